//! Nested Display, padding and every base.
#![no_std]
mod support;
use core::fmt::{self, Display, Formatter, Write};
use support::Output;

struct Point(i32, i32);

enum Tree<'a> {
    Leaf(Point),
    Branch(&'a Tree<'a>, char, &'a Tree<'a>),
}

impl Display for Point {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "<{:+}, {:03$}>{}", self.0, self.1, "", f.width().unwrap_or(2))
    }
}

impl Display for Tree<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Tree::Leaf(point) => write!(f, "{point:6}"),
            Tree::Branch(left, sign, right) => write!(f, "({left} {sign} {right})"),
        }
    }
}

fn run(out: &mut Output, input: &[u32; 256]) {
    let n = input[0];
    let leaf = Tree::Leaf(Point(n as i32 >> 20, -7));
    let pair = Tree::Branch(&leaf, '×', &Tree::Leaf(Point(0, 1)));
    let _ = write!(out, "{}", Tree::Branch(&pair, '+', &Tree::Branch(&leaf, '-', &pair)));
    let _ = write!(out, "{n:#012x} {n:o} {:#b} {n:e} {:*^9} {:<7.3}|", n as u8, n > 5, "fähre");
    let _ = write!(out, "{} {:>1$X}", i128::from(n).pow(3) * -99, n as usize % 30);
}

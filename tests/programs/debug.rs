//! Derived Debug, plain and pretty.
#![no_std]
mod support;
#[allow(dead_code)]
mod data {
    #[derive(Debug)]
    pub enum Cargo<'a> {
        Empty,
        Cars(u8, Option<&'a Cargo<'a>>),
        Mail { to: &'a str, sizes: [i16; 2] },
    }

    #[derive(Debug)]
    pub struct Boat<'a> {
        pub decks: &'a [Cargo<'a>],
        pub hours: core::ops::Range<u32>,
        pub state: Result<(), (char, bool)>,
    }
}

use core::fmt::Write;
use data::{Boat, Cargo};
use support::Output;

fn run(out: &mut Output, input: &[u32; 256]) {
    let mail = Cargo::Mail { to: "\"Å\"\n\u{301}", sizes: [input[0] as i16, -1] };
    let decks = [Cargo::Cars(input[1] as u8, Some(&mail)), Cargo::Empty];
    let boat = Boat { decks: &decks, hours: 6..input[2] % 24, state: Err(('\t', true)) };
    let _ = write!(out, "{boat:?} {boat:#?} {:02x?}", &input[..3]);
}

//! Sorting and selection, in the kernel's buffer and on its stack.
#![no_std]
mod support;
use support::{scrambled, Output};

fn run(out: &mut Output, input: &[u32; 256]) {
    *out.words = scrambled(input, 100_000);
    out.words.sort_unstable();
    let mut pairs = scrambled::<70>(input, 999).map(|n| (n as u8, f64::from(n) / 3.0));
    pairs.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    out.put_all(pairs.iter().map(|pair| pair.0));
    let mut values = scrambled::<90>(input, 5000);
    out.put((*values.select_nth_unstable_by_key(30, |n| !n).1).into());
}

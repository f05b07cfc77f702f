//! Integers and floats from text, by the fast paths and the slow.
#![no_std]
mod support;
use core::hint::black_box;
use support::Output;

const INTEGERS: &str = "0,-128,+255,65536,-9223372036854775808,18446744073709551616,1x,,-,zz";
const FLOATS: &str = "1.5 -0.1 6.02214076e23 4.9e-324 1e400 inf .e1 9007199254740993.0000000000001 \
                      2.47032822920623272088284396434110686182e-324";

fn run(out: &mut Output, input: &[u32; 256]) {
    for text in black_box(INTEGERS).split(',') {
        out.put(text.parse::<i8>().map_or_else(|error| error.kind().clone() as u64, |n| n as u64));
        out.put(text.parse::<i64>().unwrap_or(3) as u64);
        out.put(u128::from_str_radix(text, 20 + input[0] % 17).map_or(4, |n| (n % 1000003) as u64));
    }
    for text in black_box(FLOATS).split_whitespace() {
        out.put(text.parse().map_or(5, f64::to_bits));
        out.put(text.parse().map_or(6, f32::to_bits).into());
    }
}

//! Floats as text: the shortest form, and an exact number of digits.
#![no_std]
mod support;
use core::fmt::Write;
use support::Output;

fn run(out: &mut Output, input: &[u32; 256]) {
    let wide = f64::from_bits(u64::from(input[0]) << 32 | u64::from(input[1]));
    for number in [wide, f64::from(input[2]) / 1024.0, 0.1, -0.0, 5e-324, f64::NAN] {
        let _ = write!(out, "{number:?} {number:e} {number:+10.3} {number:.25e};");
    }
    let _ = write!(out, "{} {:08.2}", f32::from_bits(input[3]), input[4] as f32 / 65536.0);
}

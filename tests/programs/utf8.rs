//! Validating, decoding and searching UTF-8.
#![no_std]
mod support;
use core::hint::black_box;
use core::str::from_utf8;
use support::Output;

fn run(out: &mut Output, input: &[u32; 256]) {
    let text = black_box("  Die Fähre überquert den Fluß, ο ποταμός, 渡し船 ⛴ 🚢 and the ferry returns\n");
    out.put(text.chars().count() as u64);
    out.put_all(text.trim().chars().rev().flat_map(char::to_uppercase));
    out.put_all(text.encode_utf16().skip(45));
    out.put_all(text.split(", ").map(|part| part.chars().filter(|c| c.is_alphabetic()).count() as u64));
    out.put_all([text.find("ferry"), text.rfind('ü'), text.find("boat")].map(|at| at.unwrap_or(0) as u64));
    out.put(text.contains(black_box("the")).into());
    let mut bytes = [0; 120];
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    for word in &input[..20] {
        let mut damaged = bytes;
        damaged[*word as usize % 120] = (word >> 8) as u8;
        out.put(from_utf8(&damaged).map_or_else(|error| error.valid_up_to(), str::len) as u64);
        out.put(char::from_u32(word >> 15).map_or(0, |c| c.encode_utf8(&mut [0; 4]).len()) as u64);
    }
}

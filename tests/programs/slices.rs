//! Rotating, splitting and searching slices.
#![no_std]
mod support;
use support::{scrambled, Output};

static SQUARES: [u32; 9] = [0, 1, 4, 9, 16, 25, 36, 49, 64];

fn run(out: &mut Output, input: &[u32; 256]) {
    let mut values = scrambled::<150>(input, 70);
    for middle in [1, 149, 75, input[0] as usize % 150] {
        values.rotate_left(middle);
        out.put(values[7].into());
    }
    values[10..40].reverse();
    values.copy_within(5..25, 15);
    let (front, back) = values.split_at_mut(75);
    front[..30].swap_with_slice(&mut back[45..]);
    out.put_all(values.chunks(16).map(|chunk| chunk.iter().sum::<u32>()));
    out.put(values.windows(2).filter(|pair| pair[0] < pair[1]).count() as u64);
    out.put_all(values.split(|n| n % 9 == 0).map(|part| part.len() as u64));
    for value in &values[..30] {
        out.put(SQUARES.binary_search(value).unwrap_or_else(|at| at + 100) as u64);
    }
    for slice in [&input[..64], &values[..], &SQUARES, &[]] {
        out.put(slice.cmp(&input[64..128]) as u64);
        out.put(if let [first, .., last] = slice { (first ^ last).into() } else { 5 });
    }
}

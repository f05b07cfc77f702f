//! Chains of adapters.
#![no_std]
mod support;
use core::iter;
use support::{scrambled, Output};

fn run(out: &mut Output, input: &[u32; 256]) {
    let values = scrambled::<32>(input, 100);
    let collatz = |n: &u32| (*n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    out.put_all(values.iter().map(|n| iter::successors(Some(*n), collatz).count() as u64));
    out.put_all(values.iter().zip(input.iter().rev().step_by(3)).map(|(a, b)| a ^ b).skip(20));
    out.put_all(values.iter().flat_map(|n| 0..n % 4).chain([7, 8]).cycle().take(70));
    out.put_all(values.iter().scan(1u32, |product, n| {
        *product = product.checked_mul(n + 1)?;
        Some(*product)
    }));
    let mut runs = values.iter().map(|n| n / 50).peekable();
    while let Some(kind) = runs.next() {
        out.put(iter::from_fn(|| runs.next_if_eq(&kind)).count() as u64);
    }
    out.put(values.iter().enumerate().max_by_key(|(_, n)| **n % 17).map_or(0, |(i, _)| i as u64));
    out.put(values.iter().rposition(|n| *n < 10).unwrap_or(99) as u64);
    out.put(values.iter().map(|n| *n as f32 / 4.0).sum::<f32>().to_bits().into());
}

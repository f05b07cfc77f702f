//! Closures and function pointers, passed, returned and nested.
#![no_std]
mod support;
use support::Output;

static STEPS: [fn(u32) -> u32; 4] = [u32::reverse_bits, u32::swap_bytes, |n| n / 3, u32::count_ones];

fn compose(f: impl Fn(u32) -> u32, g: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
    move |n| g(f(n))
}

fn subsets(items: &[u32], sum: u32, visit: &mut dyn FnMut(u32)) {
    match items.split_first() {
        None => visit(sum),
        Some((first, rest)) => {
            subsets(rest, sum, visit);
            subsets(rest, sum ^ first, &mut |total| visit(total.rotate_left(1)));
        }
    }
}

fn run(out: &mut Output, input: &[u32; 256]) {
    let key = input[3];
    let mixed = compose(STEPS[key as usize % 4], compose(|n| n ^ key, STEPS[0]));
    let all: [&dyn Fn(u32) -> u32; 3] = [&mixed, &|n| input[n as usize % 256], &STEPS[2]];
    out.put_all(input[..24].iter().map(|n| all[*n as usize % 3](STEPS[*n as usize >> 9 & 3](*n))));
    subsets(&input[..6], 0, &mut |sum| out.put(sum.into()));
}

//! What the Rust programs share. Each defines `run`.
#![allow(dead_code)]

use core::fmt;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    extern "C" {
        fn abort() -> !;
    }
    unsafe { abort() }
}

/// Mixes what it is given into the words of the result, going round.
pub struct Output<'a> {
    pub words: &'a mut [u32; 256],
    count: usize,
}

impl Output<'_> {
    pub fn put(&mut self, value: u64) {
        let word = &mut self.words[self.count % 256];
        *word = word.wrapping_mul(31).wrapping_add((value ^ value >> 29) as u32 ^ 1);
        self.count += 1;
    }

    pub fn put_all<T: Into<u64>>(&mut self, values: impl IntoIterator<Item = T>) {
        values.into_iter().for_each(|value| self.put(value.into()));
    }
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put_all(text.bytes());
        Ok(())
    }
}

pub fn scrambled<const N: usize>(input: &[u32], limit: u32) -> [u32; N] {
    core::array::from_fn(|i| {
        (input[i % input.len()].wrapping_add(i as u32).wrapping_mul(2654435761) >> 11) % limit
    })
}

#[no_mangle]
pub extern "C" fn test(words: &mut [u32; 256], input: &[u32; 256]) {
    crate::run(&mut Output { words, count: 0 }, input);
}

//! A chart of how many steps Collatz's sequence takes, with a work-item for each character.
#![no_std]
use core::fmt::{self, Write};

extern "C" {
    #[link_name = "_Z13get_global_idj"]
    fn get_global_id(dimension: u32) -> usize;
    #[link_name = "_Z15get_global_sizej"]
    fn get_global_size(dimension: u32) -> usize;
    fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { abort() }
}

/// Keeps one character of the text that is written to it.
struct Cell {
    distance: isize,
    character: u8,
}

impl Write for Cell {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Some(&byte) = text.as_bytes().get(self.distance as usize) {
            self.character = byte;
        }
        self.distance -= text.len() as isize;
        Ok(())
    }
}

fn next(&n: &usize) -> Option<usize> {
    (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 })
}

/// # Safety
/// `picture` has a byte for each work-item. They all share it, so it can't be a `&mut`.
#[no_mangle]
pub unsafe extern "C" fn draw(picture: *mut u8) {
    let (column, row) = (get_global_id(0), get_global_id(1));
    let steps = core::iter::successors(Some(row + 1), next).count() - 1;
    let mut cell = Cell { distance: column as isize, character: b' ' };
    let _ = write!(cell, "{:2} {:#<steps$}", row + 1, "");
    *picture.add(row * get_global_size(0) + column) = cell.character;
}

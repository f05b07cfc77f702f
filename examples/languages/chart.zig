//! A chart of how many steps Collatz's sequence takes, with a work-item for each character.
const std = @import("std");

extern fn _Z13get_global_idj(dimension: u32) usize;
extern fn _Z15get_global_sizej(dimension: u32) usize;

pub const panic = std.debug.no_panic; // which traps

fn steps(start: usize) usize {
    var n = start;
    var count: usize = 0;
    while (n > 1) : (count += 1) n = if (n % 2 == 0) n / 2 else 3 * n + 1;
    return count;
}

export fn draw(picture: [*]u8) void {
    const column = _Z13get_global_idj(0);
    const row = _Z13get_global_idj(1);
    var buffer: [128]u8 = undefined;
    const fields = .{ row + 1, "", steps(row + 1) };
    const line = std.fmt.bufPrint(&buffer, "{0d:2} {1s:#<[2]}", fields) catch "";
    picture[row * _Z15get_global_sizej(0) + column] = if (column < line.len) line[column] else ' ';
}

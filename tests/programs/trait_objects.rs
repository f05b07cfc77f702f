//! Dynamic dispatch, objects that hold objects, Any, and Drop.
#![no_std]
mod support;
use core::any::Any;
use core::cell::Cell;
use support::Output;

trait Shape {
    fn area(&self) -> u64;
    fn cost(&self, rate: u64) -> u64 {
        self.area() * rate + core::mem::size_of_val(self) as u64
    }
}

struct Square(u32);
struct Counted<'a>(&'a Cell<u64>);
struct Group<'a>(&'a [&'a dyn Shape]);

impl Shape for Square {
    fn area(&self) -> u64 {
        u64::from(self.0).pow(2)
    }
}

impl Shape for Counted<'_> {
    fn area(&self) -> u64 {
        self.0.replace(self.0.get() + 1)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 1000);
    }
}

impl Shape for Group<'_> {
    fn area(&self) -> u64 {
        self.0.iter().map(|shape| shape.cost(2)).sum()
    }
}

fn run(out: &mut Output, input: &[u32; 256]) {
    let calls = Cell::new(1);
    {
        let (square, counted) = (Square(input[0] % 99), Counted(&calls));
        let inner: [&dyn Shape; 3] = [&square, &counted, &Square(5)];
        let outer: [&dyn Shape; 3] = [&Group(&inner), &counted, &Group(&inner[1..])];
        out.put_all(input[..9].iter().map(|n| outer[*n as usize % 3].cost(3)));
        out.put(Group(&outer).area());
    }
    out.put(calls.get());
    let things: [&dyn Any; 3] = [&input[1], &7u8, &Square(3)];
    for n in &input[..6] {
        out.put(things[*n as usize % 3].downcast_ref::<u32>().map_or(1, |n| (*n).into()));
    }
}

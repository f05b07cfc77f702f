//! A stack machine on enums, Option and Result.
#![no_std]
mod support;
use support::{scrambled, Output};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Instruction<'a> {
    Push(i64),
    Load(&'a u32),
    Divide,
    Scale { by: f32, negates: bool },
    Drop(Option<core::num::NonZeroU8>),
}

enum Fault {
    Empty,
    Full(usize),
    Division(i64),
}

#[derive(Default)]
struct Machine {
    stack: [Option<i64>; 4],
    top: usize,
}

impl Machine {
    fn pop(&mut self) -> Result<i64, Fault> {
        self.top = self.top.checked_sub(1).ok_or(Fault::Empty)?;
        self.stack[self.top].take().ok_or(Fault::Empty)
    }

    fn step(&mut self, instruction: Instruction) -> Result<i64, Fault> {
        let result = match instruction {
            Instruction::Push(number) => number,
            Instruction::Load(word) => (*word).into(),
            Instruction::Divide => {
                let number = self.pop()?;
                number.checked_div(self.pop()? % 3).ok_or(Fault::Division(number))?
            }
            Instruction::Scale { by, negates } => {
                (self.pop()? as f32 * if negates { -by } else { by }) as i64
            }
            Instruction::Drop(count) => {
                return (0..count.map_or(1, u8::from)).try_fold(0, |_, _| self.pop())
            }
        };
        *self.stack.get_mut(self.top).ok_or(Fault::Full(self.top))? = Some(result);
        self.top += 1;
        Ok(result)
    }
}

fn run(out: &mut Output, input: &[u32; 256]) {
    let (mut machine, mut last) = (Machine::default(), Instruction::Divide);
    for word in &scrambled::<100>(input, 256) {
        let instruction = match word % 7 {
            0 | 1 => Instruction::Push(i64::from(*word) - 100),
            2 => Instruction::Load(word),
            3 => Instruction::Load(&input[*word as usize]),
            4 => Instruction::Divide,
            5 => Instruction::Scale { by: *word as f32 / 8.0, negates: word & 8 != 0 },
            _ => Instruction::Drop(core::num::NonZeroU8::new(*word as u8 % 3)),
        };
        out.put(match machine.step(instruction) {
            Ok(number) | Err(Fault::Division(number)) => number as u64,
            Err(Fault::Full(size)) => size as u64,
            Err(Fault::Empty) => 77,
        });
        out.put((core::mem::replace(&mut last, instruction) < instruction).into());
    }
}

"""Chains steps into a program, and joins programs into a module."""

from dataclasses import dataclass
from itertools import accumulate

from . import aggregates, atomics, control, floats, integers, memory, vectors
from .builder import Builder, Value
from .choices import any_lanes, any_type
from .program import ALIGNMENT, INPUT, NEWEST_LLVM, OUTPUT, Program, Step
from .types import DATA_LAYOUT, GLOBAL, round_up

STEPS = [step for topic in (integers, floats, vectors, memory, aggregates, control)
         for step in topic.STEPS]
STEPS_IN_PROGRAM = range(2, 7)


@dataclass(frozen=True)
class Case:
    """A finished program: the function `@program<seed>(out, in)` and what it refers to."""

    seed: int
    text: str
    input: bytes
    output_size: int
    suits_host_once_legal: bool


def _subject(program: Program, step: Step, earlier: list[Value]) -> Value:
    """Mostly the latest result that suits the step, so that lowerings feed each other."""
    suitable = [value for value in earlier if step.accepts(value.type)]
    if suitable and program.chance(0.85):
        return suitable[-1]
    kind = any_type(program.random, step.accepts)
    return program.hidden(kind, any_lanes(program.random, kind))


def generate(seed: int, llvm: int = NEWEST_LLVM, widest_atomic: int = 64) -> Case:
    """A program that uses only what the given major version of LLVM has."""
    program = Program(seed, llvm)
    usable = [step for step in STEPS + atomics.steps(widest_atomic) if step.since <= llvm]
    chain = program.random.choices(usable, [step.weight for step in usable],
                                   k=program.random.choice(STEPS_IN_PROGRAM))
    results: list[Value] = []
    with program.function(f"void @program{seed}({OUTPUT}, {INPUT}) noinline"):
        for step in chain:
            program.do(f"; {step.apply.__module__.rpartition('.')[2]}.{step.apply.__name__}")
            results.append(step.apply(program, _subject(program, step, results)))
            program.observe(results[-1])
        program.do("ret void")
    padded = program.input.ljust(round_up(len(program.input), ALIGNMENT), b"\0")
    return Case(seed, "\n".join(program.definitions), bytes(padded), program.output_size,
                program.suits_host_once_legal)


@dataclass(frozen=True)
class Batch:
    """Programs behind one kernel, each with its own slice of the input and of the output."""

    cases: tuple[Case, ...]

    @property
    def input(self) -> bytes:
        return b"".join(case.input for case in self.cases)

    @property
    def output_size(self) -> int:
        return sum(case.output_size for case in self.cases)

    def split(self, output: bytes) -> list[bytes]:
        ends = accumulate(case.output_size for case in self.cases)
        return [output[end - case.output_size:end] for case, end in zip(self.cases, ends)]

    def module(self, constant_input: bool = False) -> str:
        """With a constant input, an optimizer works out most of the answer by itself."""
        builder = Builder("batch")
        source = Value(GLOBAL, "@input") if constant_input else INPUT
        if constant_input:
            escaped = "\\" + self.input.hex("\\")
            builder.definitions.append(f"@input = internal addrspace(1) constant "
                                       f'[{len(self.input)} x i8] c"{escaped}", align {ALIGNMENT}')
        with builder.function(f"void @test({OUTPUT}, {INPUT})", "spir_kernel"):
            read = written = 0
            for case in self.cases:
                slices = builder.advance(OUTPUT, written), builder.advance(source, read)
                builder.do(f"call spir_func void @program{case.seed}({slices[0]}, {slices[1]})")
                read, written = read + len(case.input), written + case.output_size
            builder.do("ret void")
        return "\n\n".join([f'target datalayout = "{DATA_LAYOUT}"\ntarget triple = "spir64"',
                            *(case.text for case in self.cases), *builder.definitions]) + "\n"

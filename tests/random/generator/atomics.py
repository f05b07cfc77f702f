"""Atomic steps, on a cell amid noise: one narrower than a word must leave its neighbours alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from .builder import Value
from .program import Program, Step
from .types import BOOL, PLAIN_WIDTHS, Type

INTEGER_OPERATIONS = {
    **dict.fromkeys("xchg add sub and nand or xor max min umax umin".split(), 19),
    "uinc_wrap": 19, "udec_wrap": 19, "usub_cond": 20, "usub_sat": 20}
FLOAT_OPERATIONS = {"xchg": 19, "fadd": 19, "fsub": 19, "fmax": 19, "fmin": 19,
                    "fmaximum": 21, "fminimum": 21}
ORDERINGS = "monotonic acquire release acq_rel seq_cst"
READ_ORDERINGS = "monotonic acquire seq_cst"
WRITE_ORDERINGS = "monotonic release seq_cst"


@contextmanager
def _cell(program: Program, initial: Value) -> Iterator[Value]:
    size = initial.type.store_size
    with program.area(32) as area:
        address = program.advance(area, program.index(program.random.randrange(8, 24, size)))
        program.store(initial, address, size)
        yield address


def _manner(program: Program, kind: Type, *orderings: str) -> str:
    return f"{' '.join(map(program.one_of, orderings))}, align {kind.store_size}"


def read_modify_write(program: Program, value: Value) -> Value:
    kind = value.type
    operation = program.available(FLOAT_OPERATIONS if kind.is_float else INTEGER_OPERATIONS)
    initial, operand = [value, value] if program.chance(0.15) else program.pair(value)
    with _cell(program, initial) as cell:
        program.observe(program.emit(kind, f"atomicrmw {operation} {cell}, {operand} "
                                           f"{_manner(program, kind, ORDERINGS)}"))
        result = program.settle(program.load(kind, cell), operation in ("fmin", "fmax"))
        if kind.is_float:
            program.store(result, cell)
    return result


def compare_exchange(program: Program, value: Value) -> Value:
    kind = value.type
    expected = value if program.chance(0.5) else program.operand(kind)
    with _cell(program, value) as cell:
        old, exchanged = program.unpack(
            [kind, BOOL], f"cmpxchg {cell}, {expected}, {program.operand(kind)} "
                          f"{_manner(program, kind, ORDERINGS, READ_ORDERINGS)}")
    program.observe(exchanged)
    return old


def store_and_load(program: Program, value: Value) -> Value:
    kind = value.type
    with _cell(program, program.operand(kind)) as cell:
        program.do(f"store atomic {value}, {cell} {_manner(program, kind, WRITE_ORDERINGS)}")
        if program.chance(0.3):
            program.do(f"fence {program.one_of('acquire release acq_rel seq_cst')}")
        return program.emit(kind, f"load atomic {kind}, {cell} "
                                  f"{_manner(program, kind, READ_ORDERINGS)}")


def steps(widest: int) -> list[Step]:
    """A device without 64-bit integers has no atomics of that width either."""
    def is_atomic(kind: Type) -> bool:
        return not kind.lanes and kind.width in PLAIN_WIDTHS and kind.width <= widest

    return [Step(read_modify_write, is_atomic, weight=6),
            Step(compare_exchange, lambda kind: is_atomic(kind) and kind.is_integer),
            Step(store_and_load, is_atomic, weight=1)]

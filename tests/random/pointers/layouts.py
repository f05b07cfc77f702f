"""Random types, the parts that they hold, and their values as bytes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from generator.types import (BOOL, BYTE, DOUBLE, FLOAT, HALF, INT, LONG, AnyType, Array, Struct,
                             Type, integer, layout, round_up)

# None is a byte that may hold anything. An i1 fills its byte in a way of the target's choosing, so
# the two bytes that hold one are told from all others.
Bytes = list[int | None]
FALSE, TRUE = 256, 257
Part = tuple[int, AnyType]  # with its offset

SHORT = integer(16)
WORDS = [INT, FLOAT]
SCALARS = [BOOL, BYTE, BYTE, SHORT, INT, INT, LONG, HALF, FLOAT, DOUBLE]


@dataclass(frozen=True)
class Padding(Array):
    """What clang puts between the members of a constant buffer."""

    def __str__(self) -> str:
        return f'target("spirv.Padding", {self.length})'


@cache
def room(kind: AnyType) -> int:
    return layout(kind).size


@cache
def alignment(kind: AnyType) -> int:
    return layout(kind).alignment


def extent(kind: AnyType) -> int:
    """How many bytes a load or store touches."""
    return kind.store_size if isinstance(kind, Type) else room(kind)


@cache
def members(kind: AnyType) -> list[Part]:
    if isinstance(kind, Type):
        return [(lane * kind.width // 8, kind.element) for lane in range(kind.lanes)]
    placed, end = [], 0
    for member in () if isinstance(kind, Padding) else kind.members:
        if not (isinstance(kind, Struct) and kind.packed):
            end = round_up(end, alignment(member))
        placed.append((end, member))
        end += room(member)
    return placed


@cache
def parts(kind: AnyType) -> list[Part]:
    """The type itself and all that it holds at any depth, as far as they can be loaded."""
    inner = [(start + at, part) for start, member in members(kind) for at, part in parts(member)]
    return inner if "Padding" in str(kind) else [(0, kind), *inner]


@cache
def scalars(kind: AnyType) -> list[tuple[int, Type]]:
    return [(at, part) for at, part in parts(kind) if isinstance(part, Type) and not part.lanes]


def as_value(kind: AnyType, data: Bytes) -> Bytes:
    """What is defined in a value that is loaded from `data`: no padding, and whole scalars only."""
    value: Bytes = [None] * extent(kind)
    for at, scalar in scalars(kind):
        held = data[at:at + scalar.store_size]
        if all(byte is not None and (byte >= FALSE) == (scalar == BOOL) for byte in held):
            value[at:at + len(held)] = held
    return value


def random_value(rng: random.Random, kind: AnyType, is_zero: bool = False) -> Bytes:
    data: Bytes = [*(bytes(extent(kind)) if is_zero else rng.randbytes(extent(kind)))]
    for at, scalar in scalars(kind):
        if scalar == BOOL:
            data[at] = FALSE if is_zero else rng.choice([FALSE, TRUE])
    return as_value(kind, data)


def to_number(data: Bytes) -> int:
    return int.from_bytes(bytes((byte or 0) % 256 for byte in data), "little")


def to_bytes(number: int, size: int) -> Bytes:
    return [*(number % 256**size).to_bytes(size, "little")]


def constant(kind: AnyType, data: Bytes) -> str:
    """The value's text, without its type."""
    if not any(data[:extent(kind)]):
        return "zeroinitializer"
    listed = ", ".join(f"{member} {constant(member, data[at:])}" for at, member in members(kind))
    if not isinstance(kind, Type):
        return kind.enclose(listed)
    if kind.lanes:
        return f"<{listed}>"
    bits = to_number(data[:kind.store_size])
    return f"bitcast (i{kind.width} {bits} to {kind})" if kind.is_float else str(bits)


def random_type(rng: random.Random, numbers: Sequence[Type], lanes: Sequence[int], depth: int,
                most_bytes: int) -> AnyType:
    def draw(depth: int) -> AnyType:
        form, number = rng.randrange(6 if depth else 2), rng.choice(numbers)
        if form < 2:
            return number.with_lanes(rng.choice(lanes)) if form and number != BOOL else number
        if form < 4:
            return Array(draw(depth - 1), rng.randint(1, 4))
        return Struct(tuple(draw(depth - 1) for _ in range(rng.randint(1, 4))), rng.random() < 0.3)

    while room(kind := draw(depth)) > most_bytes:
        pass
    return kind

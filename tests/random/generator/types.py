"""LLVM's types, and how they lie in memory."""

from __future__ import annotations

import math
from dataclasses import dataclass

DATA_LAYOUT = ("e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
               "-v1024:1024-G1")
PLAIN_WIDTHS = [8, 16, 32, 64]

# The alignment of integers over 64 bits is all that differs between the two data layouts.
DEVICE_WIDE_ALIGNMENT = 8
HOST_WIDE_ALIGNMENT = 16


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


@dataclass(frozen=True)
class Type:
    """An integer, float or pointer, or a vector of them."""

    name: str  # of one lane
    width: int
    fraction_bits: int = 0  # 0 unless a float
    lanes: int = 0  # 0 for a scalar

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.name}>" if self.lanes else self.name

    @property
    def count(self) -> int:
        return max(self.lanes, 1)

    @property
    def bits(self) -> int:
        return self.width * self.count

    @property
    def store_size(self) -> int:
        return round_up(self.bits, 8) // 8

    @property
    def element(self) -> Type:
        return self.with_lanes(0)

    @property
    def is_float(self) -> bool:
        return self.fraction_bits > 0

    @property
    def is_integer(self) -> bool:
        return not self.is_float

    @property
    def exponent_bias(self) -> int:
        return (1 << self.width - self.fraction_bits - 2) - 1

    def with_lanes(self, lanes: int) -> Type:
        return Type(self.name, self.width, self.fraction_bits, lanes)

    def with_width(self, width: int) -> Type:
        """Integers in as many lanes."""
        return integer(width, self.lanes)

    def signed(self, bits: int) -> int:
        return bits - (bits >> self.width - 1 << self.width)

    def float_value(self, bits: int) -> float:
        """The number that one lane with these bits stands for."""
        sign, magnitude = divmod(bits, 1 << self.width - 1)
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if exponent == 2 * self.exponent_bias + 1:
            return math.nan if fraction else (-1.0) ** sign * math.inf
        significand = fraction + (min(exponent, 1) << self.fraction_bits)
        scale = max(exponent, 1) - self.exponent_bias - self.fraction_bits
        return math.copysign(math.ldexp(significand, scale), -sign)


def integer(width: int, lanes: int = 0) -> Type:
    return Type(f"i{width}", width, lanes=lanes)


def pointer(space: int) -> Type:
    return Type(f"ptr addrspace({space})" if space else "ptr", 64)


BOOL, BYTE, INT, LONG = map(integer, (1, 8, 32, 64))
HALF, BFLOAT = Type("half", 16, 10), Type("bfloat", 16, 7)
FLOAT, DOUBLE = Type("float", 32, 23), Type("double", 64, 52)
FLOATS = [HALF, BFLOAT, FLOAT, DOUBLE]
PRIVATE, GLOBAL, GENERIC = map(pointer, (0, 1, 4))


@dataclass(frozen=True)
class Array:
    element: AnyType
    length: int

    def __str__(self) -> str:
        return f"[{self.length} x {self.element}]"

    @property
    def members(self) -> tuple[AnyType, ...]:
        return (self.element,) * self.length

    def enclose(self, members: str) -> str:
        return f"[{members}]"


@dataclass(frozen=True)
class Struct:
    members: tuple[AnyType, ...]
    packed: bool = False

    def __str__(self) -> str:
        return self.enclose(", ".join(map(str, self.members)))

    def enclose(self, members: str) -> str:
        return f"<{{{members}}}>" if self.packed else f"{{{members}}}"


AnyType = Type | Array | Struct


@dataclass(frozen=True)
class Leaf:
    """A scalar or vector somewhere inside an aggregate."""

    type: Type
    path: tuple[int, ...] = ()
    offset: int = 0


@dataclass(frozen=True)
class Layout:
    size: int
    alignment: int
    leaves: tuple[Leaf, ...]


def layout(kind: AnyType, wide_alignment: int = DEVICE_WIDE_ALIGNMENT) -> Layout:
    if isinstance(kind, Type):
        alignment = next_power_of_two(kind.store_size)
        if not kind.lanes:
            alignment = min(alignment, wide_alignment)
        return Layout(round_up(kind.store_size, alignment), alignment, (Leaf(kind),))
    packed = isinstance(kind, Struct) and kind.packed
    alignment = layout(kind.element, wide_alignment).alignment if isinstance(kind, Array) else 1
    offset = 0
    leaves: list[Leaf] = []
    for index, member in enumerate(layout(member, wide_alignment) for member in kind.members):
        if not packed:
            offset = round_up(offset, member.alignment)
            alignment = max(alignment, member.alignment)
        leaves += [Leaf(leaf.type, (index, *leaf.path), offset + leaf.offset)
                   for leaf in member.leaves]
        offset += member.size
    return Layout(round_up(offset, alignment), alignment, tuple(leaves))


def lies_alike_on_host(kind: AnyType) -> bool:
    device, host = layout(kind), layout(kind, HOST_WIDE_ALIGNMENT)
    return (device.size, device.leaves) == (host.size, host.leaves)

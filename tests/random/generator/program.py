"""A program under construction: its input bytes, its output, and the values it draws."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from .builder import Builder, Value, constant, splat
from .choices import any_lanes, any_width
from .types import (BYTE, GENERIC, GLOBAL, PRIVATE, Array, Type, integer, next_power_of_two,
                    round_up)

OLDEST_LLVM, NEWEST_LLVM = 19, 22
ALIGNMENT = 16  # of a program's input and output, and of each area
INPUT, OUTPUT = Value(GLOBAL, "%in"), Value(GLOBAL, "%out")


def _carrier(kind: Type) -> Type:
    """A type without padding bits that holds every lane of `kind`."""
    if kind.is_float:
        return kind
    whole_bytes = round_up(kind.width, 8)
    return kind.with_width(next_power_of_two(whole_bytes) if kind.lanes else whole_bytes)


def alignment_at(offset: int, base: int = ALIGNMENT) -> int:
    return math.gcd(offset, base)


class Program(Builder):
    def __init__(self, seed: int, llvm: int) -> None:
        super().__init__(f"program{seed}")
        self.random = Random(seed)
        self.llvm = llvm
        self.input = bytearray()
        self.output_size = 0
        self.suits_host_once_legal = True  # False if a modelled operation is legal as it stands

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, words: str) -> str:
        return self.random.choice(words.split())

    def available(self, first_versions: dict[str, int]) -> str:
        """One of the names that the chosen LLVM has."""
        return self.random.choice([name for name, since in first_versions.items()
                                   if since <= self.llvm])

    # ---- Operands

    def _supply(self, data: bytes) -> tuple[Value, int]:
        """Adds to the input; returns the address and its alignment."""
        offset = round_up(len(self.input), self.random.choice([1, ALIGNMENT, ALIGNMENT]))
        self.input[:] = self.input.ljust(offset, b"\xa5") + data
        return self.advance(INPUT, offset), alignment_at(offset)

    def hidden(self, kind: Type, lanes: Sequence[int]) -> Value:
        """A value with these bits that is known only at run time.

        An odd integer is cut from a wider one with noise on top, which shows a lowering that
        forgets to clear or extend the high bits.
        """
        carrier = _carrier(kind)
        noisy = [self.random.getrandbits(carrier.width - kind.width) << kind.width
                 | bits % (1 << kind.width) for bits in lanes]
        data = b"".join(bits.to_bytes(carrier.width // 8, "little") for bits in noisy)
        return self.cast("trunc", self.load(carrier, *self._supply(data)), kind)

    def known(self, kind: Type, lanes: Sequence[int]) -> Value:
        return constant(kind, lanes) if self.chance(0.25) else self.hidden(kind, lanes)

    def operand(self, kind: Type) -> Value:
        return self.known(kind, any_lanes(self.random, kind))

    def below(self, kind: Type, limit: int) -> Value:
        return self.known(kind, [self.random.randrange(limit) for _ in range(kind.count)])

    def index(self, number: int) -> Value:
        """The number in an integer of any width in which it is positive."""
        width = self.random.choice([32, 64, any_width(self.random)])
        return self.known(integer(max(width, number.bit_length() + 1)), [number])

    def pair(self, value: Value) -> list[Value]:
        """The value and another operand, in either order."""
        return self.random.sample([value, self.operand(value.type)], 2)

    # ---- Results

    def settle(self, value: Value, either_zero: bool = False) -> Value:
        """Removes what LLVM leaves open about a float: which NaN, and at times which zero."""
        if not value.type.is_float:
            return value
        if either_zero:
            value = self.binary("fadd", value, splat(value.type, 0))
        return self.select(self.compare("uno", value, value), splat(value.type, math.nan), value)

    def _reserve(self, size: int) -> Value:
        offset = self.output_size
        self.output_size += round_up(size, ALIGNMENT)
        return self.advance(OUTPUT, offset)

    def observe(self, value: Value) -> None:
        carried = self.cast(self.one_of("zext sext"), value, _carrier(value.type))
        self.store(carried, self._reserve(carried.type.store_size), ALIGNMENT)

    def observe_all_but_one(self, values: Sequence[Value]) -> Value:
        kept, *others = self.random.sample(values, len(values))
        for value in others:
            self.observe(value)
        return kept

    # ---- Memory

    def noise(self, size: int) -> Value:
        """The address of random bytes that must not be written."""
        return self._supply(self.random.randbytes(size))[0]

    def _variable(self, kind: Array) -> Value:
        space, name = self.random.choice([0, 1, 1]), self.symbol("area")
        self.definitions.append(f"{name} = internal addrspace({space}) global {kind} "
                                f"zeroinitializer, align {ALIGNMENT}")
        return Value(GLOBAL if space else PRIVATE, name)

    @contextmanager
    def area(self, size: int, private: bool = False) -> Iterator[Value]:
        """Bytes of noise in any address space. All of them end up in the output."""
        shown = address = self._reserve(size)
        if private or self.chance(0.3):
            address = self.alloca(Array(BYTE, size), ALIGNMENT)
        elif self.chance(0.15):
            address = self._variable(Array(BYTE, size))
        self.copy(address, self.noise(size), size)
        generic = not private and self.chance(0.15)
        yield self.cast("addrspacecast", address, GENERIC) if generic else address
        if address != shown:
            self.copy(shown, address, size)


@dataclass(frozen=True)
class Step:
    """A way to get from a value of an accepted type to the next value."""

    apply: Callable[[Program, Value], Value]
    accepts: Callable[[Type], bool] = lambda kind: True
    weight: int = 2
    since: int = OLDEST_LLVM

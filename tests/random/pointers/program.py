"""The text of one program, and the state that running it so far leads to."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from generator.types import BOOL, AnyType, Array, Type, pointer
from vulkan.shader_text import ShaderText

from . import layouts
from .layouts import Bytes, Part, alignment, extent, room

WORKGROUP = 3  # the address space, in kernels and in shaders


class Trait(Enum):
    """What a program does that some runtime is known to get wrong."""

    LOCAL_POINTER_FROM_INTEGER = auto()
    LOCAL_ATOMIC = auto()
    GLOBAL_ADDRESS_IN_INITIALIZER = auto()


@dataclass(eq=False)
class Variable:
    """`count` elements, `stride` bytes apart."""

    space: int
    element: AnyType
    count: int
    stride: int
    alignment: int
    data: Bytes
    start: str = ""  # a pointer to its first byte
    locate: Callable[[str], str] | None = None  # from an i32 index to a pointer, in place of that
    is_writable: bool = True
    takes_atomics: bool = True
    is_output: bool = False  # the host sees its bytes
    written: set[int] = field(default_factory=set)

    @cached_property
    def parts(self) -> list[Part]:
        return [(index * self.stride + at, part) for index in range(self.count)
                for at, part in layouts.parts(self.element)]


@dataclass(frozen=True)
class Pointer:
    name: str
    space: int  # the variable's, or the generic one
    variable: Variable
    offset: int

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def type(self) -> Type:
        return pointer(self.space)

    @property
    def alignment(self) -> int:
        both = self.offset | self.variable.alignment
        return both & -both

    def read(self, size: int) -> Bytes:
        assert 0 <= self.offset <= len(self.variable.data) - size
        return self.variable.data[self.offset:self.offset + size]

    def write(self, data: Bytes) -> None:
        assert 0 <= self.offset <= len(self.variable.data) - len(data)
        self.variable.data[self.offset:self.offset + len(data)] = data
        self.variable.written.update(range(self.offset, self.offset + len(data)))


class Program(ShaderText, ABC):
    GENERIC: int  # the address space that pointers of different spaces meet in
    UNCASTABLE: Sequence[int] = ()  # those that can't be cast to it
    BUFFER: int  # that of the input and output
    LANES: Sequence[int]
    HAS_ADDRESSES: bool  # whether a pointer is also a number, and so is data like any other

    def __init__(self, seed: int, only_words: bool = False) -> None:
        super().__init__()
        self.seed, self.rng = seed, random.Random(seed)
        self.only_words = only_words  # no type is narrower or wider than 32 bits
        self.grain = 4 if only_words else 1  # divides every offset, stride and length
        self.punning = self.rng.choice([0, 0.15, 0.7])  # how often declared types are ignored
        self.disguising = self.rng.choice([0, 0.2, 0.5])  # how often a pointer takes a detour
        self.traits: set[Trait] = set()
        self.block = "%entry"
        self.allocas: list[str] = []
        self.definitions: list[str] = []
        self.memory: list[Variable] = []
        self.input = bytearray(4)
        self.outputs: list[tuple[int, Bytes]] = []
        self.output_size = 0

    @abstractmethod
    def input_at(self, offset: int) -> str:
        """A pointer into the input."""

    @abstractmethod
    def output_at(self, offset: int) -> str:
        """A pointer into the output."""

    @abstractmethod
    def declare(self) -> None:
        """Adds random variables to `memory`, of which the first is writable."""

    @abstractmethod
    def atomic_widths(self) -> Sequence[int]:
        """Those that this program may use."""

    # ---- Choices ---------------------------------------------------------------------------------

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def random_type(self, depth: int = 2, most_bytes: int = 64) -> AnyType:
        numbers = layouts.WORDS if self.only_words else layouts.SCALARS
        return layouts.random_type(self.rng, numbers, self.LANES, depth, most_bytes)

    def element_type(self, most_bytes: int = 64) -> AnyType:
        """Often that of another variable, so that there is something to copy or choose between."""
        known = [variable.element for variable in self.memory
                 if variable.is_writable and room(variable.element) <= most_bytes]
        if known and self.chance(0.4):
            return self.rng.choice(known)
        return self.random_type(self.rng.randrange(3), most_bytes)

    # ---- Text ------------------------------------------------------------------------------------

    def start(self, label: str) -> None:
        super().start(label)
        self.block = label

    def global_name(self) -> str:
        return f"@s{self.seed}.{self.name()[1:]}"

    def alloca(self, kind: object, align: int = 8) -> str:
        self.allocas.append(f"  {(name := self.name())} = alloca {kind}, align {align}")
        return name

    def body(self) -> str:
        return "\n".join([*self.allocas, *self.lines])

    # ---- Input and output ------------------------------------------------------------------------

    def give(self, data: bytes, align: int = 4) -> str:
        """Adds to the input, and returns a pointer to that."""
        self.input += bytes(-len(self.input) % max(align, 4))
        start = self.input_at(len(self.input))
        self.input += data + bytes(-len(data) % 4)
        return start

    def secret(self, number: int, width: int = 32) -> str:
        word = self.give(number.to_bytes(4, "little", signed=True))
        name = self.value(f"load i32, {pointer(self.BUFFER)} {word}")
        if width == 32:
            return name
        return self.value(f"{'sext' if width > 32 else 'trunc'} i32 {name} to i{width}")

    def condition(self, holds: bool) -> str:
        return self.value(f"icmp ne i32 {self.secret(holds)}, 0")

    def expect(self, data: Bytes, align: int) -> str:
        """Returns a pointer to new output, which must end as `data` does."""
        at = self.output_size + -self.output_size % max(align, 4)
        self.outputs.append((at, data))
        self.output_size = at + len(data) + -len(data) % max(align, 4)
        return self.output_at(at)

    def report(self, kind: Type, name: str, data: Bytes) -> None:
        """Outputs a scalar or vector, whose narrow lanes become words."""
        if kind.width < 32:
            if kind.is_float:
                name = self.value(f"bitcast {kind} {name} to {kind.with_width(kind.width)}")
            name = self.value(f"zext {kind.with_width(kind.width)} {name} to {kind.with_width(32)}")
            size = kind.element.store_size
            lanes = [data[at:at + size] for at in range(0, len(data), size)]
            kind, data = kind.with_width(32), []
            for lane in lanes:
                data += [None] * 4 if None in lane else layouts.to_bytes(layouts.to_number(lane), 4)
        self.do(f"store {kind} {name}, {pointer(self.BUFFER)} {self.expect(data, alignment(kind))}")

    def report_truth(self, name: str, holds: bool) -> None:
        self.report(BOOL, name, [layouts.TRUE if holds else layouts.FALSE])

    def expected_output(self) -> Bytes:
        output: Bytes = [None] * (self.output_size + 4)
        for at, data in self.outputs:
            output[at:at + len(data)] = data
        return output

    # ---- Variables that both targets have --------------------------------------------------------

    def new_variable(self, space: int, most_bytes: int = 128) -> tuple[Variable, AnyType]:
        """One whose bytes are unknown, and its declared type."""
        element = self.element_type(most_bytes if self.chance(0.1) else 48)
        count = self.rng.randint(1, max(min(most_bytes // room(element), 4), 1))
        declared = Array(element, count) if count > 1 else element
        align = max(alignment(declared), self.rng.choice([self.grain, 4, 16]))
        self.memory.append(Variable(space, element, count, room(element), align,
                                    [None] * room(declared)))
        return self.memory[-1], declared

    def fill(self, variable: Variable, declared: AnyType) -> None:
        """Mostly gives a variable its first value. Only bytes can define its padding."""
        start = f"{pointer(variable.space)} align {variable.alignment} {variable.start}"
        size = len(variable.data)
        if self.chance(0.1):
            return
        if not self.chance(self.punning + 0.1):
            variable.data[:extent(declared)] = value = layouts.random_value(self.rng, declared)
            self.do(f"store {declared} {layouts.constant(declared, value)}, "
                    f"{pointer(variable.space)} {variable.start}, align {variable.alignment}")
        elif self.chance(0.3):
            variable.data[:] = [byte := self.rng.choice([0, 0x5a])] * size
            self.do(f"call void @llvm.memset({start}, i8 {byte}, i32 {size}, i1 false)")
        else:
            variable.data[:] = given = self.rng.randbytes(size)
            self.do(f"call void @llvm.memcpy({start}, {pointer(self.BUFFER)} align 4 "
                    f"{self.give(given)}, i32 {size}, i1 false)")

    def on_stack(self) -> None:
        variable, declared = self.new_variable(0)
        is_counted = variable.count > 1 and self.chance(0.2)
        variable.start = self.alloca(f"{variable.element}, i32 {variable.count}" if is_counted
                                     else declared, variable.alignment)
        self.fill(variable, declared)

    def in_module(self, space: int, is_writable: bool = True, is_set: bool = True) -> Variable:
        variable, declared = self.new_variable(space)
        variable.start, variable.is_writable = self.global_name(), is_writable
        first = self.rng.choice(["undef", "poison"])
        if is_set:
            value = layouts.random_value(self.rng, declared, is_zero=self.chance(0.25))
            variable.data[:len(value)], first = value, layouts.constant(declared, value)
        else:
            self.fill(variable, declared)
        self.definitions.append(
            f"{variable.start} = internal addrspace({space}) "
            f"{'global' if is_writable else 'constant'} {declared} {first}, "
            f"align {variable.alignment}")
        return variable

    def in_workgroup(self) -> None:
        self.in_module(WORKGROUP, is_set=self.chance(0.5))

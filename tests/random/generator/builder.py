"""Writes the text of functions, one instruction at a time. Nothing here is random."""

import itertools
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from .types import BYTE, LONG, PRIVATE, AnyType, Type


@dataclass(frozen=True)
class Value:
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def _lane_text(kind: Type, number: float) -> str:
    if kind.is_float:  # LLVM takes every format as the bits of a double
        return f"0x{struct.pack('>d', number).hex()}"
    return str(kind.signed(int(number) % (1 << kind.width)))


def splat(kind: Type, number: float) -> Value:
    text = _lane_text(kind, number)
    return Value(kind, f"splat ({kind.element} {text})" if kind.lanes else text)


def constant(kind: Type, lanes: Sequence[int]) -> Value:
    """The constant whose lanes have the given bits."""
    texts = [_lane_text(kind, kind.float_value(bits) if kind.is_float else bits) for bits in lanes]
    if not kind.lanes:
        return Value(kind, texts[0])
    return Value(kind, f"<{', '.join(f'{kind.element} {text}' for text in texts)}>")


def listed(*operands: object) -> str:
    return ", ".join(map(str, operands))


def host_text(text: str) -> str:
    """The text with each model in place of what it stands for."""
    return re.sub(r"^.* ; modelled\n|; model: ", "", text, flags=re.MULTILINE)


@dataclass
class _Body:
    allocas: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    block: str = "entry"


class Builder:
    def __init__(self, prefix: str) -> None:
        self.definitions: list[str] = []
        self._prefix = prefix
        self._numbers = itertools.count()
        self._body = _Body()
        self._line_format = "  {}"

    # ---- Names, functions and blocks

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def symbol(self, stem: str) -> str:
        return f"@{self._prefix}_{self.fresh(stem)}"

    @contextmanager
    def function(self, signature: str, manner: str = "internal spir_func") -> Iterator[None]:
        outer, self._body = self._body, _Body()
        yield
        self.definitions.append("\n".join([f"define {manner} {signature} {{", "entry:",
                                           *self._body.allocas, *self._body.lines, "}"]))
        self._body = outer

    @property
    def block(self) -> str:
        return self._body.block

    def start_block(self, label: str) -> None:
        self._body.lines.append(f"{label}:")
        self._body.block = label

    @contextmanager
    def later(self) -> Iterator[list[str]]:
        """Instructions added to the list appear here: a phi is written after what it names."""
        position = len(self._body.lines)
        instructions: list[str] = []
        yield instructions
        self._body.lines[position:position] = [f"  {text}" for text in instructions]

    # ---- Models
    #
    # LLVM's x86 back end crashes on some operations, and gets others wrong. For these the host
    # runs a model: plainer instructions with the same meaning, which are comments to anyone else.

    @contextmanager
    def _formatted(self, line_format: str) -> Iterator[None]:
        outer, self._line_format = self._line_format, line_format
        yield
        self._line_format = outer

    def modelled(self) -> AbstractContextManager[None]:
        """Instructions that the host leaves out."""
        return self._formatted("  {} ; modelled")

    def model(self) -> AbstractContextManager[None]:
        """Instructions for the host alone. They must `define` each result that is used later."""
        return self._formatted("  ; model: {}")

    def define(self, result: Value, value: Value) -> None:
        self.do(f"{result.name} = bitcast {value} to {result.type}")

    # ---- Instructions

    def do(self, instruction: str) -> None:
        self._body.lines.append(self._line_format.format(instruction))

    def named(self, instruction: str) -> str:
        name = self.fresh("%v")
        self.do(f"{name} = {instruction}")
        return name

    def emit(self, kind: Type, instruction: str) -> Value:
        return Value(kind, self.named(instruction))

    def binary(self, operation: str, left: Value, right: Value) -> Value:
        return self.emit(left.type, f"{operation} {left}, {right.name}")

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        operation = "fcmp" if left.type.is_float else "icmp"
        return self.emit(left.type.with_width(1), f"{operation} {predicate} {left}, {right.name}")

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        return self.emit(chosen.type, f"select {condition}, {chosen}, {otherwise}")

    def cast(self, operation: str, value: Value, kind: Type) -> Value:
        return value if value.type == kind else self.emit(kind, f"{operation} {value} to {kind}")

    def resize(self, value: Value, width: int, extension: str = "zext") -> Value:
        operation = "trunc" if width < value.type.width else extension
        return self.cast(operation, value, value.type.with_width(width))

    def lane(self, value: Value, index: int) -> Value:
        """A scalar is its own only lane."""
        if not value.type.lanes:
            return value
        return self.emit(value.type.element, f"extractelement {value}, i32 {index}")

    def from_lanes(self, kind: Type, lanes: Sequence[Value]) -> Value:
        if not kind.lanes:
            return lanes[0]
        vector = Value(kind, "poison")
        for index, lane in enumerate(lanes):
            vector = self.emit(kind, f"insertelement {vector}, {lane}, i32 {index}")
        return vector

    def intrinsic(self, kind: Type, name: str, *arguments: object) -> Value:
        """LLVM's parser adds the declaration and the type suffixes."""
        return self.emit(kind, f"call {kind} @llvm.{name}({listed(*arguments)})")

    def void_intrinsic(self, name: str, *arguments: object) -> None:
        self.do(f"call void @llvm.{name}({listed(*arguments)})")

    def unpack(self, kinds: Sequence[Type], instruction: str) -> list[Value]:
        """The members of the struct that an instruction yields."""
        whole = f"{{{listed(*kinds)}}} {self.named(instruction)}"
        return [self.emit(kind, f"extractvalue {whole}, {index}")
                for index, kind in enumerate(kinds)]

    def struct_intrinsic(self, kinds: Sequence[Type], name: str, *arguments: object) -> list[Value]:
        return self.unpack(kinds, f"call {{{listed(*kinds)}}} @llvm.{name}({listed(*arguments)})")

    def alloca(self, kind: AnyType, alignment: int) -> Value:
        name = self.fresh("%v")
        self._body.allocas.append(f"  {name} = alloca {kind}, align {alignment}")
        return Value(PRIVATE, name)

    def advance(self, address: Value, offset: int | Value) -> Value:
        distance = splat(LONG, offset) if isinstance(offset, int) else offset
        return self.emit(address.type.with_lanes(distance.type.lanes),
                         f"getelementptr {BYTE}, {address}, {distance}")

    def load(self, kind: Type, address: Value, alignment: int = 1) -> Value:
        return self.emit(kind, f"load {kind}, {address}, align {alignment}")

    def store(self, value: Value, address: Value, alignment: int = 1) -> None:
        self.do(f"store {value}, {address}, align {alignment}")

    def copy(self, target: Value, source: Value, size: int) -> None:
        self.void_intrinsic("memcpy", target, source, splat(LONG, size), "i1 false")

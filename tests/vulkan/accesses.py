"""Seeded shaders that access memory of every kind as any type, and a model of them in bytes."""

import operator
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass

from device import Input, Kind, pack
from shader_text import HANDLE, ShaderText, bind, buffer_type, element, shader

Bytes = list[int | None]  # None is padding, which may hold anything
FLOAT_CODES = {"half": "e", "float": "f", "double": "d"}


@dataclass(frozen=True)
class Type:
    name: str
    size: int  # without the padding at its end
    alignment: int
    members: tuple[tuple[int, "Type"], ...] = ()  # with their offsets

    @property
    def room(self) -> int:
        return self.size + -self.size % self.alignment

    def parts(self, start: int = 0) -> list[tuple[int, "Type"]]:
        """Itself, and all that it holds at any depth."""
        return [(start, self), *(part for at, member in self.members
                                 for part in member.parts(start + at))]

    def without_padding(self, data: Bytes) -> Bytes:
        held = {at + i for at, part in self.parts() if not part.members for i in range(part.size)}
        return [byte if at in held else None for at, byte in enumerate(data)]

    def constant(self, data: Bytes) -> str:
        if self.members:
            opening = "<{" if self.name.startswith("<{") else self.name[0]
            closing = {"<{": "}>", "<": ">", "[": "]", "{": "}"}[opening]
            listed = ", ".join(member.constant(data[at:]) for at, member in self.members)
            return f"{self.name} {opening}{listed}{closing}"
        bits = bytes(byte or 0 for byte in data[:self.size])
        if self.name in FLOAT_CODES:
            [value] = struct.unpack(FLOAT_CODES[self.name], bits)
            return f"{self.name} 0x{struct.pack('>d', value).hex()}"
        return f"{self.name} {int.from_bytes(bits, 'little')}"


def power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def number(name: str, size: int) -> Type:
    return Type(name, size, power_of_two(size))


def vector(count: int, lane: Type) -> Type:
    return Type(f"<{count} x {lane.name}>", count * lane.size, power_of_two(count * lane.size),
                tuple((i * lane.size, lane) for i in range(count)))


def array(count: int, item: Type) -> Type:
    return Type(f"[{count} x {item.name}]", count * item.room, item.alignment,
                tuple((i * item.room, item) for i in range(count)))


def record(*members: Type, packed: bool = False) -> Type:
    placed, end = [], 0
    for member in members:
        end += 0 if packed else -end % member.alignment
        placed.append((end, member))
        end += member.room
    name = "{" + ", ".join(member.name for member in members) + "}"
    return Type(f"<{name}>" if packed else name, end,
                1 if packed else max(member.alignment for member in members), tuple(placed))


I8, I16, I24, I32, I48, I64 = (number(f"i{8 * size}", size) for size in (1, 2, 3, 4, 6, 8))
HALF, FLOAT, DOUBLE = number("half", 2), number("float", 4), number("double", 8)
ACCESSED = [I8, I16, I24, I32, I48, I64, HALF, FLOAT, DOUBLE, vector(4, I8), vector(3, I16),
            vector(2, FLOAT), vector(4, I32), vector(5, I16), vector(1, I32), record(I8, I32),
            array(2, vector(2, HALF))]
ELEMENTS = [I8, I16, I32, I64, FLOAT, DOUBLE, I24, vector(4, FLOAT), vector(2, I16), vector(6, I32),
            array(3, I32), record(I32, FLOAT, I64), record(I16, I8, array(2, I32)),
            record(vector(3, FLOAT), I32), record(I8, I32, HALF, packed=True),
            array(2, record(HALF, I16, FLOAT))]
UPDATES: dict[str, Callable[[int, int], int]] = {
    "xchg": lambda _, new: new, "add": operator.add, "sub": operator.sub, "and": operator.and_,
    "or": operator.or_, "xor": operator.xor, "nand": lambda old, new: ~(old & new),
    "umin": min, "umax": max, "uinc_wrap": lambda old, new: 0 if old >= new else old + 1}
SPACES = {"buffer": 11, "groupshared": 3, "static": 10, "stack": 0, "uniform": 12, "push": 13}
SLOT = 64  # bytes of output for each value that is loaded


@dataclass
class Root:
    kind: str
    type: Type
    start: str  # a pointer in address space 0
    data: Bytes
    atomic_size: int

    @property
    def is_writable(self) -> bool:
        return self.kind not in ("uniform", "push")


@dataclass(frozen=True)
class Place:
    root: Root
    offset: int
    type: Type
    pointer: str
    alignment: int

    def __str__(self) -> str:
        return f"ptr {self.pointer}, align {self.alignment}"

    def read(self) -> Bytes:
        return self.type.without_padding(self.root.data[self.offset:self.offset + self.type.size])

    def write(self, data: Bytes) -> None:
        self.root.data[self.offset:self.offset + len(data)] = self.type.without_padding(data)


class Accesses:
    """Binding 0 holds the numbers that the compiler must not know, and binding 1 the output."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.punning = [0, 0.15, 0.8][seed % 3]  # how often an access ignores the declared type
        self.text = ShaderText()
        self.declarations: list[str] = []
        self.secrets = [0]
        self.output: Bytes = []
        self.inputs: list[Input] = []
        self.output_handle = self.text.value(bind(buffer_type("[0 x i8]"), 1))
        kinds = ["buffer", self.rng.choice([*SPACES][:4]), self.rng.choice([*SPACES])]
        self.roots = [self.new_root(kind, 2 + i) for i, kind in enumerate(kinds)]
        steps: list[Callable[[], None]] = [
            self.load, self.load, self.store, self.store, self.atomic, self.walk]
        for _ in range(12):
            self.rng.choice(steps + [self.transfer] * (self.punning > 0))()
        for root in self.roots:
            if root.kind in ("groupshared", "static", "stack"):
                for at, item in root.type.members:
                    self.load(self.place_in(root, at, item))

    def random_bytes(self, count: int) -> Bytes:
        return [self.rng.randrange(4, 0x7c) for _ in range(count)]  # never a NaN or a subnormal

    def new_root(self, kind: str, binding: int) -> Root:
        item = self.rng.choice(ELEMENTS)
        whole = array(max(48 // item.room, 2), item)
        data, start, space = self.random_bytes(whole.room), f"@root{binding}", SPACES[kind]
        given = bytes(byte or 0 for byte in data)
        if kind == "uniform":  # whose layout differs from LLVM's only for vectors
            whole = array(12, I32) if "<" in item.name else whole
            data = data[:whole.room]
        if kind in ("buffer", "uniform"):
            content = f"[0 x {item.name}]" if kind == "buffer" else whole.name
            if kind == "buffer" and item.name == "<6 x i32>":
                content = "[0 x i8]"
            handle = buffer_type(content, kind == "buffer", 12 if kind == "buffer" else 2)
            bound = self.text.value(bind(handle, binding))
            start = self.text.value(element(handle, bound, 0, space))
            self.inputs.append(Input(given, binding, Kind.STORAGE) if kind == "buffer"
                               else Input(given + bytes(16), binding, Kind.UNIFORM))
        elif kind == "stack":
            start = self.text.value(f"alloca {whole.name}, align 32")
        else:
            value = {"static": f"internal addrspace(10) global {whole.constant(data)}",
                     "groupshared": f"external addrspace(3) global {whole.name}",
                     "push": f"external addrspace(13) global {whole.name}"}[kind]
            self.declarations.append(f"{start} = {value}, align 32")
        if kind == "push":
            self.inputs.append(Input(given + bytes(-len(given) % 4), kind=Kind.PUSH_CONSTANTS))
        if space:
            start = self.text.value(f"addrspacecast ptr addrspace({space}) {start} to ptr")
        if kind in ("stack", "groupshared"):
            self.text.do(f"store {whole.constant(data)}, ptr {start}")
        if kind in ("stack", "groupshared", "static"):
            data = whole.without_padding(data)
        return Root(kind, whole, start, data, self.rng.choice([4, 8]))

    # ---- Pointers --------------------------------------------------------------------------------

    def secret(self, value: int) -> str:
        self.secrets.append(value)
        word = self.text.value(element(HANDLE, "%buffer", len(self.secrets) - 1))
        return self.text.value(f"load i32, ptr addrspace(11) {word}")

    def address(self, root: Root, offset: int) -> str:
        pointer = root.start
        stride = self.rng.choice([0, root.type.members[1][0]])
        if self.rng.random() < self.punning:
            stride = self.rng.choice([1, 2, 4, 12, 16])
        if stride:
            index = offset // stride + self.rng.choice([0, 0, 1])
            pointer = self.text.value(
                f"getelementptr [{stride} x i8], ptr {pointer}, i32 {self.secret(index)}")
            offset -= index * stride
        return self.text.value(f"getelementptr i8, ptr {pointer}, i64 {offset}")

    def disguise(self, pointer: str) -> str:
        """Sends the pointer through a choice, or through memory."""
        other = self.rng.choice(self.roots).start
        if self.rng.random() < 0.7:
            condition = self.text.value(f"icmp eq i32 {self.secret(1)}, 0")
            return self.text.value(f"select i1 {condition}, ptr {other}, ptr {pointer}")
        slots = self.text.value("alloca [2 x ptr]")
        self.text.do(f"store ptr {other}, ptr {slots}")
        written, read = (self.text.value(f"getelementptr ptr, ptr {slots}, i32 {self.secret(1)}")
                         for _ in range(2))
        self.text.do(f"store ptr {pointer}, ptr {written}")
        return self.text.value(f"load ptr, ptr {read}")

    def place_in(self, root: Root, offset: int, accessed: Type, is_plain: bool = True) -> Place:
        pointer, alignment = self.address(root, offset), (offset | 8) & -(offset | 8)
        if not is_plain and self.rng.random() < self.punning / 2:
            pointer, alignment = self.disguise(pointer), self.rng.choice([1, alignment])
        return Place(root, offset, accessed, pointer, alignment)

    def place(self, writes: bool, accessed: Type | None = None) -> Place:
        root = self.rng.choice([root for root in self.roots if root.is_writable or not writes])
        if accessed is None and self.rng.random() >= self.punning:
            return self.place_in(root, *self.rng.choice(root.type.parts()[1:]), is_plain=False)
        accessed = accessed or self.rng.choice(ACCESSED)
        offset = self.rng.randrange(0, len(root.data) - accessed.room, self.rng.choice([1, 4, 8]))
        return self.place_in(root, offset, accessed, is_plain=False)

    # ---- Steps -----------------------------------------------------------------------------------

    def report(self, accessed: Type, value: str, data: Bytes) -> None:
        slot = self.text.value(
            element(buffer_type("[0 x i8]"), self.output_handle, len(self.output)))
        self.text.do(f"store {accessed.name} {value}, ptr addrspace(11) {slot}")
        self.output += data + [None] * (-len(data) % SLOT)

    def load(self, place: Place | None = None) -> None:
        place = place or self.place(writes=False)
        self.report(place.type, self.text.value(f"load {place.type.name}, {place}"), place.read())

    def store(self) -> None:
        place = self.place(writes=True)
        data = self.random_bytes(place.type.room)
        self.text.do(f"store {place.type.constant(data)}, {place}")
        place.write(data if place.type.name[0] in "[{" else data[:place.type.size])

    def transfer(self) -> None:
        span = array(self.rng.choice([1, 3, 4, 12, 19, 24]), I8)
        target, source = self.place(True, span), self.place(False, span)
        length = self.secret(span.size) if self.rng.random() < 0.5 else span.size
        name, second = "memmove", f"ptr align {source.alignment} {source.pointer}"
        data = source.read()
        if self.rng.random() < 0.3:
            name, second, data = "memset", "i8 37", [37] * span.size
        elif target.root is not source.root:
            name = "memcpy"
        self.text.do(f"call void @llvm.{name}(ptr align {target.alignment} {target.pointer}, "
                     f"{second}, i32 {length}, i1 false)")
        target.write(data)

    def atomic(self) -> None:
        root = self.rng.choice([root for root in self.roots
                                if root.kind in ("buffer", "groupshared")])
        size = root.atomic_size if root.kind == "groupshared" else self.rng.choice([4, 8])
        if size == 4 and self.punning:
            size = self.rng.choice([1, 2, 4, 4])
        cell = number(f"i{8 * size}", size)
        place = self.place_in(root, self.rng.randrange(0, len(root.data) - 8, size), cell)
        before, name = place.read(), self.rng.choice([*UPDATES, "cmpxchg", "cmpxchg"])
        if None in before:
            return
        old = int.from_bytes(bytes(byte or 0 for byte in before), "little")
        new = self.rng.getrandbits(8 * size)
        if name == "cmpxchg":
            expected = old ^ self.rng.randrange(2)
            pair = self.text.value(f"cmpxchg ptr {place.pointer}, {cell.name} {expected}, "
                                   f"{cell.name} {new} acq_rel monotonic")
            result = self.text.value(f"extractvalue {{{cell.name}, i1}} {pair}, 0")
            new = new if expected == old else old
        else:
            result = self.text.value(
                f"atomicrmw {name} ptr {place.pointer}, {cell.name} {new} monotonic")
            new = UPDATES[name](old, new) % 256**size
        self.report(cell, result, before)
        place.write([*new.to_bytes(size, "little")])

    def walk(self) -> None:
        """Stores to the same part of several elements, through a pointer that a loop advances."""
        root = self.rng.choice([root for root in self.roots if root.is_writable])
        stride, item = root.type.members[1]
        offset, part = self.rng.choice([each for each in item.parts() if not each[1].members])
        data, count = self.random_bytes(part.size), self.rng.randint(1, len(root.type.members))
        first, end = self.address(root, offset), self.address(root, offset + count * stride)
        before, loop, after, advanced = (self.text.name() for _ in range(4))
        self.text.jump(before)
        self.text.start(before)
        self.text.jump(loop)
        self.text.start(loop)
        pointer = self.text.value(f"phi ptr [{first}, {before}], [{advanced}, {loop}]")
        alignment = (offset | stride | 8) & -(offset | stride | 8)
        self.text.do(f"store {part.constant(data)}, ptr {pointer}, align {alignment}")
        self.text.do(f"{advanced} = getelementptr i8, ptr {pointer}, i32 {stride}")
        self.text.branch(f"ult ptr {advanced}, {end}", loop, after)
        self.text.start(after)
        for at in range(offset, offset + count * stride, stride):
            root.data[at:at + part.size] = data

    # ---- The whole -------------------------------------------------------------------------------

    def source(self) -> str:
        return shader("\n".join(self.text.lines), "\n".join(self.declarations))

    def all_inputs(self) -> list[Input]:
        return [Input(pack(*self.secrets)), Input(bytes(len(self.output) + SLOT), 1), *self.inputs]

    def answer(self) -> list[Bytes]:
        """What the inputs after the first start with in the end."""
        return [self.output, *(root.data for root in self.roots
                               if root.kind in ("buffer", "uniform", "push"))]

"""What a program does through its pointers."""

import operator
import random
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from generator.types import BYTE, LONG, AnyType, Array, Type, integer, layout, pointer

from . import layouts
from .addresses import Addresses
from .layouts import Bytes, as_value, extent, room
from .program import WORKGROUP, Pointer, Program, Trait, Variable

STEPS = 6
MOST_REPORTS = 3  # of one aggregate's members, and of one variable's parts in the end
UPDATES: dict[str, Callable[[int, int], int]] = {
    "xchg": lambda _, new: new, "add": operator.add, "sub": operator.sub, "and": operator.and_,
    "or": operator.or_, "xor": operator.xor, "nand": lambda old, new: ~(old & new),
    "umin": min, "umax": max}
COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "eq": operator.eq, "ne": operator.ne, "ult": operator.lt, "ule": operator.le,
    "ugt": operator.gt, "uge": operator.ge}

Place = tuple[Variable, int, AnyType]
AnyProgram = TypeVar("AnyProgram", bound=Program)


def is_defined(place: Place) -> bool:
    variable, offset, kind = place
    return any(byte is not None for byte in as_value(kind, variable.data[offset:]))


class Steps:
    """A step that finds no place to work on writes nothing."""

    def __init__(self, program: Program) -> None:
        self.program, self.addresses = program, Addresses(program)
        self.writable = [variable for variable in program.memory if variable.is_writable]

    # ---- Places ----------------------------------------------------------------------------------

    def place(self, variables: Sequence[Variable], kind: AnyType | None = None,
              suits: Callable[[Place], bool] = lambda _: True) -> Place | None:
        program, rng = self.program, self.program.rng
        for _ in range(8 if variables else 0):
            variable = rng.choice(variables)
            if program.chance(program.punning):
                chosen = kind or program.random_type(rng.choice([0, 0, 1]), 32)
                offset = rng.randrange(0, max(len(variable.data) - extent(chosen), 0) + 1,
                                       rng.choice([program.grain, 4, 4, 8]))
            elif fitting := [part for part in variable.parts if kind in (None, part[1])]:
                offset, chosen = rng.choice(fitting)
            else:
                continue
            if offset + extent(chosen) <= len(variable.data) and suits((variable, offset, chosen)):
                return variable, offset, chosen
        return None

    def claimed_alignment(self, *addresses: Pointer) -> int:
        most = min(address.alignment for address in addresses)
        return self.program.rng.choice([most, most, most, min(most, 4), min(most, 4), 1])

    def operand(self, address: Pointer) -> str:
        return f"{address}, align {self.claimed_alignment(address)}"

    def volatile(self) -> str:
        return "volatile " if self.program.chance(0.05) else ""

    # ---- Loads and stores ------------------------------------------------------------------------

    def read(self, place: Place, is_plain: bool = False) -> tuple[str, Bytes]:
        address, kind = self.addresses.to(*place, is_plain), place[2]
        return (self.program.value(f"load {self.volatile()}{kind}, {self.operand(address)}"),
                as_value(kind, address.read(extent(kind))))

    def write(self, place: Place, name: str, value: Bytes) -> None:
        address = self.addresses.to(*place)
        self.program.do(f"store {self.volatile()}{place[2]} {name}, {self.operand(address)}")
        address.write(value)

    def observe(self, place: Place, is_plain: bool = False) -> None:
        program, kind = self.program, place[2]
        name, value = self.read(place, is_plain)
        leaves = [leaf for leaf in layout(kind).leaves
                  if any(byte is not None for byte in value[leaf.offset:][:leaf.type.store_size])]
        for leaf in program.rng.sample(leaves, min(len(leaves), MOST_REPORTS)):
            path = ", ".join(map(str, leaf.path))
            member = program.value(f"extractvalue {kind} {name}, {path}") if path else name
            program.report(leaf.type, member, value[leaf.offset:][:leaf.type.store_size])

    def load(self) -> None:
        if place := self.place(self.program.memory, suits=is_defined):
            self.observe(place)

    def store(self) -> None:
        if place := self.place(self.writable):
            value = layouts.random_value(self.program.rng, place[2])
            self.write(place, layouts.constant(place[2], value), value)

    def move(self) -> None:
        source = self.place(self.program.memory, suits=is_defined)
        if source and (target := self.place(self.writable, source[2])):
            self.write(target, *self.read(source))

    def walk(self) -> None:
        """A loop stores through two pointers in turn, and advances each."""
        program, addresses = self.program, self.addresses
        one = self.place(self.writable, suits=lambda place: isinstance(place[2], Type))
        other = one and self.place(self.writable, one[2])
        if not one or not other:
            return
        kind, stride = one[2], room(addresses.stride_type(one[0]))
        starts = addresses.in_one_space(addresses.to(*one), addresses.to(*other))
        value, visited = layouts.random_value(program.rng, kind), []
        for turn in range(program.rng.randint(2, 6)):
            start = starts[turn % 2]
            address = Pointer("", start.space, start.variable, start.offset + turn // 2 * stride)
            if address.offset + extent(kind) > len(start.variable.data):
                break
            address.write(value)
            visited.append(address)
        current, waiting, following = program.name(), program.name(), program.name()
        through = f"{starts[0].type} {current}"
        addresses.loop(
            len(visited), starts[0].type,
            {current: (starts[0].name, waiting), waiting: (starts[1].name, following)},
            [f"store {kind} {layouts.constant(kind, value)}, {through}, "
             f"align {self.claimed_alignment(*visited)}",
             f"{following} = getelementptr i8, {through}, i32 {stride}"])

    # ---- Runs of bytes ---------------------------------------------------------------------------

    def span(self) -> Place | None:
        program = self.program
        size = program.grain * program.rng.randint(1, 40 // program.grain)
        return self.place(self.writable,
                          Array(BYTE, size) if program.chance(program.punning) else None)

    def length(self, most: int) -> tuple[str, int]:
        program = self.program
        width = 32 if program.only_words else program.rng.choice([32, 64])
        if program.chance(0.6):
            return f"i{width} {most}", most
        size = most if program.chance(0.7) else program.rng.randrange(0, most + 1, program.grain)
        name = program.secret(size // program.grain, width)
        if program.grain > 1:
            name = program.value(f"mul i{width} {name}, {program.grain}")
        return f"i{width} {name}", size

    def argument(self, address: Pointer) -> str:
        return f"{address.type} align {self.claimed_alignment(address)} {address.name}"

    def copy(self) -> None:
        program, place = self.program, self.span()
        origin = place and self.place([place[0]] if program.chance(0.3) else program.memory,
                                      place[2])
        if not place or not origin:
            return
        target, source = self.addresses.to(*place), self.addresses.to(*origin)
        length, size = self.length(extent(place[2]))
        overlaps = target.variable is source.variable and abs(target.offset - source.offset) < size
        name = "memmove" if overlaps or program.chance(0.3) else "memcpy"
        program.do(f"call void @llvm.{name}({self.argument(target)}, {self.argument(source)}, "
                   f"{length}, i1 false)")
        target.write(source.read(size))

    def set(self) -> None:
        program = self.program
        if place := self.span():
            target, (length, size) = self.addresses.to(*place), self.length(extent(place[2]))
            byte = program.rng.choice([0, program.rng.randrange(256)])
            name = byte if program.only_words or program.chance(0.6) else program.secret(byte, 8)
            program.do(f"call void @llvm.memset({self.argument(target)}, i8 {name}, {length}, "
                       "i1 false)")
            target.write([byte] * size)

    # ---- Atomics and comparisons -----------------------------------------------------------------

    def atomic(self) -> None:
        program, rng = self.program, self.program.rng
        kind = integer(rng.choice(program.atomic_widths()))
        size = kind.store_size

        def suits(place: Place) -> bool:
            variable, offset, _ = place  # a narrow atomic touches the whole word around it
            return (is_defined(place) and offset % size == 0 and variable.alignment >= max(size, 4)
                    and offset | 3 < len(variable.data))

        place = self.place([each for each in self.writable if each.takes_atomics], kind, suits)
        if not place:
            return
        if place[0].space == WORKGROUP:
            program.traits.add(Trait.LOCAL_ATOMIC)
        address = self.addresses.to(*place)
        name = rng.choice([*UPDATES, "cmpxchg", "load", "store"])
        before = address.read(size)
        old, new = layouts.to_number(before), rng.getrandbits(kind.width)
        if name == "store":
            program.do(f"store atomic {kind} {new}, {address} monotonic, align {size}")
            address.write(layouts.to_bytes(new, size))
            return
        if name == "load":
            result, new = program.value(f"load atomic {kind}, {address} acquire, align {size}"), old
        elif name == "cmpxchg":
            guess = old ^ rng.randrange(2)
            pair = program.value(f"cmpxchg {address}, {kind} {guess}, {kind} {new} acq_rel acquire")
            result = program.value(f"extractvalue {{{kind}, i1}} {pair}, 0")
            new = new if guess == old else old
        else:
            result = program.value(f"atomicrmw {name} {address}, {kind} {new} monotonic")
            new = UPDATES[name](old, new)
        program.report(kind, result, before)
        address.write(layouts.to_bytes(new, size))

    def compare(self) -> None:
        program, addresses = self.program, self.addresses
        one = self.place(program.memory)
        if not one:
            return
        other = self.place([each for each in program.memory if addresses.can_meet(each, one[0])])
        first, second = addresses.in_one_space(
            addresses.to(*one), addresses.to(*(other if other and program.chance(0.7) else one)))
        is_same = first.variable is second.variable
        name = program.rng.choice([*COMPARISONS] if is_same else ["eq", "ne"])
        holds = COMPARISONS[name](first.offset, second.offset) if is_same else name == "ne"
        program.report_truth(program.value(f"icmp {name} {first}, {second.name}"), holds)
        if program.chance(0.2):
            program.report_truth(program.value(f"icmp eq {first}, null"), False)
        if is_same and program.HAS_ADDRESSES:
            numbers = [program.value(f"ptrtoint {each} to i64") for each in (first, second)]
            program.report(LONG, program.value(f"sub i64 {', '.join(numbers)}"),
                           layouts.to_bytes(first.offset - second.offset, 8))

    # ---- The end ---------------------------------------------------------------------------------

    def reveal(self, variable: Variable) -> None:
        """Outputs what was written to a variable: as bytes, or else as its declared parts."""
        program, size = self.program, len(variable.data)
        if program.chance(program.punning + 0.1):
            start = self.addresses.element(variable, 0)
            output = program.expect([*variable.data], 4)
            program.do(f"call void @llvm.memcpy({pointer(program.BUFFER)} align 4 {output}, "
                       f"{self.argument(start)}, i32 {size}, i1 false)")
            return
        places = [(variable, at, part) for at, part in variable.parts if isinstance(part, Type)
                  and variable.written & {*range(at, at + extent(part))}]
        places = [place for place in places if is_defined(place)]
        for place in program.rng.sample(places, min(len(places), MOST_REPORTS)):
            self.observe(place, is_plain=True)


def generate(program: AnyProgram, numbers: Iterable[int] = range(STEPS)) -> AnyProgram:
    """Each step has random numbers of its own, so a failure may outlast leaving some out."""
    program.declare()
    steps = Steps(program)
    for number in numbers:
        program.rng = random.Random(f"{program.seed}:{number}")
        program.rng.choice([steps.load, steps.load, steps.store, steps.store, steps.move,
                            steps.walk, steps.copy, steps.copy, steps.set, steps.atomic,
                            steps.atomic, steps.compare])()
    for number, variable in enumerate(program.memory):
        program.rng = random.Random(f"{program.seed}:end:{number}")
        if variable.written and not variable.is_output:
            steps.reveal(variable)
    return program

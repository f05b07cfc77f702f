"""Computing a pointer to a given byte, in ways that hide where it leads."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from generator.types import BYTE, INT, AnyType, Array, Struct, Type, pointer

from .layouts import Padding, members, room
from .program import WORKGROUP, Pointer, Program, Trait, Variable

Index = tuple[str, int]  # an operand of getelementptr, and the bytes that it moves by


class Addresses:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.known: list[Pointer] = []  # each dominates the code that is still to come
        self.detours: list[Callable[[Pointer], Pointer]] = [
            self.selected, self.selected, self.merged, self.swapped, self.advanced, self.stored,
            self.generic, self.returned]
        if program.HAS_ADDRESSES:
            self.detours += [self.numbered, self.returned, self.laned, self.tabled]

    def to(self, variable: Variable, offset: int, kind: AnyType | None = None,
           is_plain: bool = False) -> Pointer:
        """A pointer for an access as `kind`."""
        program = self.program
        earlier = [known for known in self.known if known.variable is variable]
        if earlier and program.chance(0.1 + program.punning / 3):
            result = self.moved(program.rng.choice(earlier), offset)
        else:
            start = self.element(variable, min(offset // variable.stride, variable.count - 1))
            if not is_plain and program.chance(program.disguising / 2):
                start = self.disguised(start)
            result = self.moved(self.descended(start, offset, kind), offset)
        while not is_plain and program.chance(program.disguising):
            result = self.disguised(result)
        self.known.append(result)
        return result

    # ---- Arithmetic ------------------------------------------------------------------------------

    def index(self, number: int, stride: int) -> Index:
        program = self.program
        least = 8 if abs(number) < 128 else 16
        width = program.rng.choice([32] if program.only_words else [32, 32, 64, 64, 16, least])
        name = program.secret(number, width) if program.chance(0.5) else number
        return f"i{width} {name}", number * stride

    def indexed(self, base: Pointer, source: AnyType, indices: Sequence[Index]) -> Pointer:
        program, offsets = self.program, [base.offset]
        for _, distance in indices:
            offsets.append(offsets[-1] + distance)
        flags = ""
        if all(0 <= offset <= len(base.variable.data) for offset in offsets):
            rises = offsets == sorted(offsets)
            flags = program.rng.choice(["", "inbounds ", "inbounds nuw " if rises else "nusw "])
        operands = ", ".join([str(source), str(base), *(text for text, _ in indices)])
        name = (f"getelementptr {flags}({operands})" if "%" not in operands and program.chance(0.5)
                else program.value(f"getelementptr {flags}{operands}"))
        return replace(base, name=name, offset=offsets[-1])

    def element(self, variable: Variable, number: int) -> Pointer:
        program = self.program
        if variable.locate:
            name = variable.locate(program.secret(number) if program.chance(0.6) else str(number))
            return Pointer(name, variable.space, variable, number * variable.stride)
        start = Pointer(variable.start, variable.space, variable, 0)
        if variable.count == 1:
            return start
        index = self.index(number, variable.stride)
        if program.chance(0.5):
            return self.indexed(start, variable.element, [index])
        return self.indexed(start, Array(variable.element, program.rng.choice([0, variable.count])),
                            [("i32 0", 0), index])

    def descended(self, base: Pointer, goal: int, wanted: AnyType | None) -> Pointer:
        """From an element, through the members that hold the goal, a few at a time."""
        program = self.program
        source = kind = base.variable.element
        indices: list[Index] = [("i32 0", 0)]
        rest = goal - base.offset
        while members(kind) and (rest or kind != wanted):
            if program.chance(program.punning / 4):
                break
            if isinstance(kind, Struct):
                number = max(n for n, (at, _) in enumerate(members(kind)) if at <= rest)
                at, kind = members(kind)[number]
                if isinstance(kind, Padding):
                    break
                indices.append((f"i32 {number}", at))
            else:  # which may be beyond the last element, as the padding after three lanes is
                kind = kind.element
                indices.append(self.index(rest // room(kind), room(kind)))
            rest -= indices[-1][1]
            if program.chance(0.3):
                base, source, indices = self.indexed(base, source, indices), kind, indices[:1]
        return self.indexed(base, source, indices) if indices[1:] else base

    def stride_type(self, variable: Variable) -> AnyType:
        program = self.program
        if not program.chance(program.punning):
            return Array(BYTE, variable.stride)
        return program.random_type(1, 32) if program.chance(0.6) else Array(BYTE, program.grain)

    def moved(self, base: Pointer, goal: int) -> Pointer:
        """By whole strides, which may overshoot and leave the variable, and then by the rest."""
        program = self.program
        if base.offset != goal and program.chance(0.7) or program.chance(0.1):
            kind = self.stride_type(base.variable)
            number = (goal - base.offset) // room(kind) + program.rng.choice([0, 0, 0, 1, -1])
            base = self.indexed(base, kind, [self.index(number, room(kind))])
        if distance := goal - base.offset:
            return self.indexed(base, BYTE, [(f"i32 {distance}", distance)])
        return base

    # ---- Address spaces --------------------------------------------------------------------------

    def cast(self, source: Pointer, space: int) -> Pointer:
        if space == source.space:
            return source
        operands = f"{source} to {pointer(space)}"
        name = (f"addrspacecast ({operands})" if "%" not in operands and self.program.chance(0.5)
                else self.program.value(f"addrspacecast {operands}"))
        return replace(source, name=name, space=space)

    def generic(self, source: Pointer) -> Pointer:
        if source.space in self.program.UNCASTABLE:
            return source
        is_generic = source.space == self.program.GENERIC
        return self.cast(source, source.variable.space if is_generic else self.program.GENERIC)

    def can_meet(self, first: Variable, second: Variable) -> bool:
        return (first.space == second.space
                or not {first.space, second.space} & {*self.program.UNCASTABLE})

    def in_one_space(self, first: Pointer, second: Pointer) -> tuple[Pointer, Pointer]:
        space = first.space if first.space == second.space else self.program.GENERIC
        return self.cast(first, space), self.cast(second, space)

    # ---- Detours, each of which ends at the byte where it starts ---------------------------------

    def disguised(self, source: Pointer) -> Pointer:
        return self.program.rng.choice(self.detours)(source)

    def with_decoy(self, source: Pointer) -> tuple[Pointer, str]:
        """The pointer, and another of the same type that the program will not choose."""
        program = self.program
        if program.chance(0.08):
            return source, program.rng.choice(["null", "poison"])
        variable = program.rng.choice([variable for variable in program.memory
                                       if self.can_meet(variable, source.variable)])
        here = {part for at, part in source.variable.parts if at == source.offset}
        alike = [(at, part) for at, part in variable.parts if part in here]
        decoy = self.to(variable, *program.rng.choice(alike or variable.parts), is_plain=True)
        source, decoy = self.in_one_space(source, decoy)
        return source, decoy.name

    def choice(self, source: Pointer) -> tuple[Pointer, str, list[str]]:
        """A condition, and the two pointers of which it chooses the source."""
        (source, decoy), holds = self.with_decoy(source), self.program.chance(0.5)
        names = [source.name, decoy] if holds else [decoy, source.name]
        return source, self.program.condition(holds), names

    def selected(self, source: Pointer) -> Pointer:
        source, condition, (first, second) = self.choice(source)
        return replace(source, name=self.program.value(
            f"select i1 {condition}, {source.type} {first}, {source.type} {second}"))

    def merged(self, source: Pointer) -> Pointer:
        program = self.program
        source, condition, (first, second) = self.choice(source)
        before, arm, after = program.block, program.name(), program.name()
        program.do(f"br i1 {condition}, label {arm}, label {after}")
        program.start(arm)
        program.jump(after)
        program.start(after)
        return replace(source, name=program.value(
            f"phi {source.type} [{first}, {arm}], [{second}, {before}]"))

    def loop(self, rounds: int, kind: Type, phis: dict[str, tuple[str, str]],
             body: Sequence[str] = ()) -> None:
        """Runs `body` at least once. Each phi has a first value and a next one."""
        program = self.program
        limit, before = program.secret(rounds), program.block
        header, after, count = program.name(), program.name(), program.name()
        program.jump(header)
        program.start(header)
        done = program.value(f"phi i32 [0, {before}], [{count}, {header}]")
        for name, (first, following) in phis.items():
            program.do(f"{name} = phi {kind} [{first}, {before}], [{following}, {header}]")
        for line in body:
            program.do(line)
        program.do(f"{count} = add i32 {done}, 1")
        program.branch(f"ult i32 {count}, {limit}", header, after)
        program.start(after)

    def swapped(self, source: Pointer) -> Pointer:
        program = self.program
        (source, decoy), rounds = self.with_decoy(source), program.rng.randint(1, 4)
        odd, even = program.name(), program.name()
        self.loop(rounds, source.type, {odd: (source.name, even), even: (decoy, odd)})
        return replace(source, name=odd if rounds % 2 else even)

    def advanced(self, source: Pointer) -> Pointer:
        program = self.program
        kind, rounds = self.stride_type(source.variable), program.rng.randint(1, 3)
        step, current, following = program.rng.choice([1, -1]), program.name(), program.name()
        first = self.indexed(source, kind, [self.index(-step * rounds, room(kind))])
        self.loop(rounds, source.type, {current: (first.name, following)},
                  [f"{following} = getelementptr {kind}, {source.type} {current}, i32 {step}"])
        return replace(source, name=following)

    def stored(self, source: Pointer) -> Pointer:
        """Through an array on the stack, whose other element is the decoy."""
        program = self.program
        (source, decoy), number = self.with_decoy(source), program.rng.randrange(2)
        slots = Array(source.type, 2)
        kind, path = program.rng.choice([(slots, ""), (Struct((INT, slots)), "i32 1, ")])

        def slot(holder: str, number: int) -> str:
            index = self.index(number, 0)[0]
            return program.value(f"getelementptr {kind}, ptr {holder}, i32 0, {path}{index}")

        holder = program.alloca(kind)
        program.do(f"store {source.type} {decoy}, ptr {slot(holder, 1 - number)}")
        program.do(f"store {source}, ptr {slot(holder, number)}")
        if program.HAS_ADDRESSES and program.chance(0.5):
            original, holder = holder, program.alloca(kind)
            if program.chance(0.5):
                program.do(f"store {kind} {program.value(f'load {kind}, ptr {original}')}, "
                           f"ptr {holder}")
            else:
                program.do(f"call void @llvm.memcpy(ptr {holder}, ptr {original}, "
                           f"i64 {room(kind)}, i1 false)")
        return replace(source, name=program.value(
            f"load {source.type}, ptr {slot(holder, number)}"))

    def returned(self, source: Pointer) -> Pointer:
        """Through a function that chooses between two pointers, and advances the one."""
        program = self.program
        stride, number = self.stride_type(source.variable), program.rng.randint(-1, 2)
        before = self.indexed(source, stride, [self.index(-number, room(stride))])
        before, condition, (first, second) = self.choice(before)
        name, kind = program.global_name(), before.type
        convention = "spir_func " if program.HAS_ADDRESSES else ""
        program.definitions.append(
            f"define internal {convention}{kind} {name}(i1 %which, {kind} %first, {kind} %second, "
            f"i32 %index) {'noinline ' * program.HAS_ADDRESSES}{{\n"
            f"  %chosen = select i1 %which, {kind} %first, {kind} %second\n"
            f"  %result = getelementptr {stride}, {kind} %chosen, i32 %index\n"
            f"  ret {kind} %result\n}}")
        return replace(before, offset=source.offset, name=program.value(
            f"call {convention}{kind} {name}(i1 {condition}, {kind} {first}, {kind} {second}, "
            f"i32 {program.secret(number)})"))

    def numbered(self, source: Pointer) -> Pointer:
        program = self.program
        if source.variable.space == WORKGROUP:
            program.traits.add(Trait.LOCAL_POINTER_FROM_INTEGER)
        start = self.moved(source, program.rng.randrange(len(source.variable.data)))
        number = program.value(f"ptrtoint {start} to i64")
        distance = program.secret(source.offset - start.offset, 64)
        total = program.value(f"add i64 {number}, {distance}")
        return replace(source, name=program.value(f"inttoptr i64 {total} to {source.type}"))

    def tabled(self, source: Pointer) -> Pointer:
        """From the initializer of a table, if the address is a constant."""
        program, variable = self.program, source.variable
        if not variable.start.startswith("@") or variable.space == WORKGROUP:
            return source
        if variable.space not in program.UNCASTABLE:  # constant memory
            program.traits.add(Trait.GLOBAL_ADDRESS_IN_INITIALIZER)
        kind, name = pointer(variable.space), program.global_name()
        space, index = program.rng.randint(1, 2), self.index(1, 0)[0]
        program.definitions.append(
            f"{name} = internal addrspace({space}) constant [2 x {kind}] [{kind} {variable.start}, "
            f"{kind} getelementptr (i8, {kind} {variable.start}, i64 {source.offset})]")
        slot = program.value(f"getelementptr {kind}, {pointer(space)} {name}, {index}")
        return replace(source, space=variable.space,
                       name=program.value(f"load {kind}, {pointer(space)} {slot}"))

    def laned(self, source: Pointer) -> Pointer:
        """Through a getelementptr that makes a vector of pointers."""
        program = self.program
        kind, lane = self.stride_type(source.variable), program.rng.randrange(2)
        both = program.value(
            f"getelementptr {kind}, {source}, <2 x i32> <i32 {-lane}, i32 {1 - lane}>")
        return replace(source, name=program.value(
            f"extractelement {source.type.with_lanes(2)} {both}, i32 {program.secret(lane)}"))

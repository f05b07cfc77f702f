"""The variables of kernels and of shaders, and the modules around them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from generator.types import (BYTE, DATA_LAYOUT, FLOAT, INT, LONG, AnyType, Array, Struct, Type,
                             round_up)
from vulkan.device import Input, Kind
from vulkan.shader_text import HANDLE, as_pixel_shader, bind, buffer_type, element, shader

from . import layouts
from .layouts import Bytes, Padding, extent, room
from .program import Program, Variable

BUFFER_ALIGNMENT = 128
ROW = 16  # of a constant buffer


class Kernel(Program):
    """A function of `%out` and `%in`, so that one kernel can call many."""

    GENERIC, UNCASTABLE, BUFFER = 4, (2,), 1
    LANES = (2, 3, 3, 4, 8, 16)
    HAS_ADDRESSES = True

    @staticmethod
    def has_private_globals(seed: int) -> bool:
        """One of those can change every private pointer of its module."""
        return seed % 4 == 3

    def input_at(self, offset: int) -> str:
        return self.value(f"getelementptr i8, ptr addrspace(1) %in, i64 {offset}")

    def output_at(self, offset: int) -> str:
        return self.value(f"getelementptr i8, ptr addrspace(1) %out, i64 {offset}")

    def atomic_widths(self) -> Sequence[int]:
        return (8, 16, 32, 32, 64)

    def declare(self) -> None:
        writable: list[Callable[[], object]] = [
            self.on_stack, self.on_stack, self.in_workgroup, self.in_output,
            lambda: self.in_module(1)]
        read_only: list[Callable[[], object]] = [
            self.in_input, lambda: self.in_module(1, False), lambda: self.in_module(2, False)]
        self.rng.choice(writable)()
        if self.has_private_globals(self.seed):
            self.in_module(0, self.chance(0.6))
        while len(self.memory) < 3:
            self.rng.choice(writable + read_only)()

    def in_output(self) -> None:
        variable, declared = self.new_variable(1)
        variable.data, variable.is_output = [0] * len(variable.data), True
        variable.start = self.expect(variable.data, variable.alignment)
        self.fill(variable, declared)

    def in_input(self) -> None:
        variable, _ = self.new_variable(1)
        variable.data[:] = given = self.rng.randbytes(len(variable.data))
        variable.start, variable.is_writable = self.give(given, variable.alignment), False

    def function(self) -> str:
        return "\n".join([
            *self.definitions, f"define internal spir_func void @s{self.seed}("
            "ptr addrspace(1) %out, ptr addrspace(1) %in) noinline {", "entry:", self.body(),
            "  ret void", "}"])


class Kernels:
    """A module whose kernel `test` runs several programs, each on its own part of the buffers."""

    def __init__(self, programs: Sequence[Kernel]) -> None:
        self.input, self.output_size = b"", 0
        self.starts: list[int] = []  # of each program's output
        calls = []
        for index, program in enumerate(programs):
            calls += [
                f"  %out{index} = getelementptr i8, ptr addrspace(1) %out, i64 {self.output_size}",
                f"  %in{index} = getelementptr i8, ptr addrspace(1) %in, i64 {len(self.input)}",
                f"  call spir_func void @s{program.seed}(ptr addrspace(1) %out{index}, "
                f"ptr addrspace(1) %in{index})"]
            self.starts.append(self.output_size)
            self.input += program.input + bytes(-len(program.input) % BUFFER_ALIGNMENT)
            self.output_size += round_up(len(program.expected_output()), BUFFER_ALIGNMENT)
        self.text = "\n".join([
            f'target datalayout = "{DATA_LAYOUT}"', 'target triple = "spir64-unknown-unknown"',
            *(program.function() for program in programs),
            "define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {", *calls,
            "  ret void", "}\n"])


class Shader(Program):
    """Binding 0 is the input, and binding 1 the output."""

    GENERIC, BUFFER = 0, 11
    LANES = (2, 3, 3, 4)
    HAS_ADDRESSES = False

    def __init__(self, seed: int) -> None:
        super().__init__(seed, only_words=seed % 4 == 3)
        self.resources: list[tuple[Input, Bytes]] = []  # with what each holds at present
        self.vulkan = "1.1" if seed % 5 == 4 else "1.3"
        self.output = self.value(bind(HANDLE, 1))
        # Atomics on one variable of workgroup memory must all be words, or all be wider.
        self.widths = (32,) if self.only_words else self.rng.choice([(32,), (8, 16, 32), (64,)])

    def input_at(self, offset: int) -> str:
        return self.value(element(HANDLE, "%buffer", offset // 4))

    def output_at(self, offset: int) -> str:
        return self.value(element(HANDLE, self.output, offset // 4))

    def atomic_widths(self) -> Sequence[int]:
        return self.widths

    def declare(self) -> None:
        writable: list[Callable[[], object]] = [
            self.on_stack, self.in_workgroup, self.in_private, self.in_storage]
        read_only: list[Callable[[], object]] = [
            lambda: self.in_private(False), lambda: self.in_storage(False)]
        self.rng.choice(writable)()
        self.rng.choice(writable + read_only)()
        self.rng.choice([*writable, self.in_push_constants, self.in_constant_buffer] * 2
                        + [self.in_push_constants, self.in_constant_buffer])()

    def in_private(self, is_writable: bool = True) -> None:
        self.in_module(self.rng.choice([0, 10]), is_writable).takes_atomics = False

    def provide(self, kind: Kind, size: int) -> tuple[int, Bytes]:
        """The binding and bytes of a new resource."""
        given = self.rng.randbytes(round_up(size, ROW))
        self.resources.append((Input(given, 2 + len(self.resources), kind), [*given[:size]]))
        return self.resources[-1][0].binding, self.resources[-1][1]

    def in_storage(self, is_writable: bool = True) -> None:
        item, count, is_raw = self.element_type(), self.rng.randint(2, 4), self.chance(0.3)
        stride = extent(item)  # so vectors of three lanes lie tight
        binding, data = self.provide(Kind.STORAGE, count * stride)
        handle = buffer_type(f"[0 x {BYTE if is_raw else item}]", is_writable)
        bound = self.value(bind(handle, binding))

        def locate(index: str) -> str:
            index = self.value(f"mul i32 {index}, {stride}") if is_raw else index
            return self.value(element(handle, bound, index))

        self.memory.append(Variable(11, item, count, stride, ROW, data, locate=locate,
                                    is_writable=is_writable, is_output=True))

    def in_push_constants(self) -> None:
        variable, declared = self.new_variable(13)
        variable.start, variable.is_writable = self.global_name(), False
        variable.data = self.provide(Kind.PUSH_CONSTANTS, room(declared))[1]
        self.definitions.append(f"{variable.start} = external addrspace(13) global "
                                f"{Struct((declared,), True)}, align {variable.alignment}")

    # ---- Constant buffers, as clang lays them out ------------------------------------------------

    def row_member(self, depth: int) -> AnyType:
        """A type without three lanes, for which clang's layout and LLVM's are the same."""
        form = self.rng.randrange(4 if depth else 2)
        number = self.rng.choice([INT, FLOAT] if self.only_words else [INT, FLOAT, LONG])
        if form < 2:
            return number.with_lanes(self.rng.choice([0, 2, ROW * 8 // number.width]))
        if form == 2:
            return padded_array(self.row_member(depth - 1), self.rng.randint(2, 3))
        return padded_struct([self.row_member(depth - 1) for _ in range(self.rng.randint(1, 3))])

    def in_constant_buffer(self) -> None:
        """Its last member may hold three lanes, and then only clang's own addresses are used."""
        fields = [self.row_member(self.rng.randrange(3)) for _ in range(self.rng.randint(1, 2))]
        three = self.rng.choice(layouts.WORDS).with_lanes(3)
        item: AnyType = three if self.chance(0.5) else Struct((INT.with_lanes(4), three), True)
        padded: AnyType = Struct((three, Padding(BYTE, 4)), True) if item == three else item
        last: AnyType = Struct((Array(padded, 2), three), True) if item == three else Array(item, 3)
        has_three = self.chance(0.4)
        content = padded_struct(fields + [last] * has_three)
        binding, data = self.provide(Kind.UNIFORM, room(content))
        placed = [(at, kind, self.global_name()) for at, kind in layouts.members(content)
                  if not isinstance(kind, Padding)]
        handle, holder = buffer_type(str(content), False, 2), self.global_name()
        self.do(f"store {handle} {self.value(bind(handle, binding))}, ptr {holder}")
        listed = "".join(f", ptr addrspace(12) {name}" for _, _, name in placed)
        self.definitions += [
            f"{holder} = global {handle} poison",
            *(f"{name} = external addrspace(12) global {kind}, align 4"
              for _, kind, name in placed),
            "!hlsl.cbs = !{!0}", f"!0 = !{{ptr {holder}{listed}}}"]
        variables = [Variable(12, kind, 1, room(kind), 4, data[at:at + room(kind)], name,
                              is_writable=False) for at, kind, name in placed]
        if has_three:
            index, stride = self.rng.randrange(3), ROW if item == three else 2 * ROW
            start = self.value(f"getelementptr {padded}, ptr addrspace(12) {placed[-1][2]}, "
                               f"i32 {self.secret(index)}")
            held = variables[-1].data[index * stride:][:stride - 4]
            variables[-1] = replace(variables[-1], element=item, stride=stride, data=held,
                                    start=start)
        self.memory += variables

    # ---- The whole -------------------------------------------------------------------------------

    def text(self) -> str:
        return (f'target datalayout = "{DATA_LAYOUT}0"\n'  # globals are in address space 10
                + shader(self.body(), "\n".join(self.definitions),
                         triple=f"spirv-unknown-vulkan{self.vulkan}-compute"))

    def inputs(self) -> list[Input]:
        return [Input(bytes(self.input)), Input(bytes(self.output_size + 4), 1),
                *(given for given, _ in self.resources)]

    def expected(self) -> list[Bytes]:
        """What each of `inputs` holds in the end. The bytes beyond a variable must not change."""
        return [[*self.input], self.expected_output(),
                *([*data, *given.data[len(data):]] for given, data in self.resources)]


class PixelShader(Shader):
    """For one pixel. Its three helpers run it too, but their writes to buffers have no effect."""

    def in_workgroup(self) -> None:
        self.in_private()

    def text(self) -> str:
        return as_pixel_shader(super().text())


def padded_array(item: AnyType, count: int) -> AnyType:
    if not (gap := -room(item) % ROW):
        return Array(item, count)
    return Struct((Array(Struct((item, Padding(BYTE, gap)), True), count - 1), item), True)


def padded_struct(fields: Sequence[AnyType]) -> Struct:
    """An aggregate starts a row, and nothing else straddles two."""
    listed: list[AnyType] = []
    end = 0
    for field in fields:
        start = round_up(end, field.width // 8 if isinstance(field, Type) else ROW)
        if start % ROW + room(field) > ROW:
            start = round_up(start, ROW)
        listed += [Padding(BYTE, start - end), field] if start > end else [field]
        end = start + room(field)
    return Struct(tuple(listed), True)

"""Shaders in LLVM IR that have workgroup initializers, traps, padding, special floats, or more
elements than an instruction holds.
"""

import re
import unittest

import device
from shader_text import POINTER, shader
from support import harness, long_code

LOCAL = "ptr addrspace(3)"
BARRIER = "call void @llvm.spv.group.memory.barrier.with.group.sync()\n"
NAN, INFINITY, MINUS_ZERO, ONE = 0x7FC00000, 0x7F800000, 0x80000000, 0x3F800000


def program(body: str, declarations: str = "", lanes: int = 1) -> str:
    """Each invocation turns its word from `%input` into `%result`."""
    return shader(f"%input = load i32, {POINTER} %word\n{body}\nstore i32 %result, {POINTER} %word",
                  declarations, lanes)


def results(body: str, words: list[int], declarations: str = "", size: str = "") -> list[int]:
    source = program(body, declarations, len(words))
    source = source.replace(f'"{len(words)},1,1"', f'"{size}"') if size else source
    return device.run_shaders([(device.translate(source), words)])[0]


class Processors(unittest.TestCase):
    def test_empty_assembly(self) -> None:
        body = """%box = alloca i32\nstore i32 %input, ptr %box
            call void asm sideeffect "", "r,~{memory}"(ptr %box)
            %real = uitofp i32 %input to float
            %hidden = call float asm "", "=r,0"(float %real)
            %twice = fadd float %hidden, %real
            %whole = fptoui float %twice to i32
            call void asm "", "=*m|r,0"(ptr elementtype(i32) %box, i32 %whole)
            %result = load i32, ptr %box"""
        self.assertEqual(results(body, [4, 9]), [8, 18])

    def test_a_wide_float(self) -> None:
        body = """%box = alloca fp128\n%real = bitcast i32 %input to float
            %wide = fpext float %real to fp128\n%minus = fneg fp128 %wide
            store volatile fp128 %minus, ptr %box
            %top = getelementptr i32, ptr %box, i32 3\n%result = load i32, ptr %top"""
        self.assertEqual(results(body, [ONE]), [0xBFFF0000])


class WorkgroupMemory(unittest.TestCase):
    def test_a_table_in_a_group_of_three_dimensions(self) -> None:
        table = ", ".join(f"i32 {i * i}" for i in range(100))
        body = f"""%at = getelementptr i32, {LOCAL} @table, i32 %input
            %result = atomicrmw add {LOCAL} %at, i32 1 monotonic"""
        for first in range(0, 100, 25):
            words = [*range(first, first + 24)]
            self.assertEqual(results(body, words, f"@table = addrspace(3) global [100 x i32] "
                                     f"[{table}]", "2,3,4"), [word * word for word in words])

    def test_structs_flags_and_zeros(self) -> None:
        body = f"""%member = getelementptr {{i32, <3 x i32>}}, {LOCAL} @pair, i32 0, i32 1
            %vector = load <3 x i32>, {LOCAL} %member
            %lane_value = extractelement <3 x i32> %vector, i32 %input
            %flag = load i1, {LOCAL} @flag
            %chosen = select i1 %flag, i32 %lane_value, i32 99
            %old = atomicrmw add {LOCAL} @zero, i32 10 monotonic
            {BARRIER}%count = load i32, {LOCAL} @zero
            %result = add i32 %chosen, %count"""
        self.assertEqual(results(body, [2, 0, 1], """@flag = addrspace(3) global i1 true
            @zero = internal addrspace(3) global i32 0
            @pair = addrspace(3) global {i32, <3 x i32>} {i32 1, <3 x i32> <i32 2, i32 3, i32 4>}
            """), [34, 32, 33])

    def test_zeros_are_written(self) -> None:
        """A driver may well hand out zeros by itself."""
        source = program(f"%result = load volatile i32, {LOCAL} @zero",
                         "@zero = internal addrspace(3) global i32 0", 8)
        self.assertIn("OpControlBarrier", harness.disassemble(device.translate(source)))


class Traps(unittest.TestCase):
    CHECK = """define internal void @check(i32 %x) noinline {
          %stops = icmp eq i32 %x, 0
          br i1 %stops, label %stop, label %go
          stop: call void @llvm.trap()
          unreachable
          go: ret void }"""

    def test_nothing_runs_after_one(self) -> None:
        self.assertEqual(results("call void @check(i32 %input)\n%result = add i32 %input, 5",
                                 [1, 0, 2, 0], self.CHECK), [6, 0, 7, 0])

    def test_the_others_keep_their_barriers(self) -> None:
        """Each round counts who is left. An invocation traps in the round that its word names."""
        body = f"""br label %round
            round: %number = phi i32 [0, %entry], [%next, %round]
            %distance = sub i32 %input, %number
            call void @check(i32 %distance)
            %old = atomicrmw add {LOCAL} @count, i32 1 monotonic
            {BARRIER}%result = load i32, {LOCAL} @count
            {BARRIER}%next = add i32 %number, 1
            %again = icmp ult i32 %next, 3
            br i1 %again, label %round, label %done
            done:"""
        words = [i * 5 % 7 for i in range(64)]
        total = sum(min(word, 3) for word in words)
        self.assertEqual(results(body, words, self.CHECK + "@count = addrspace(3) global i32 0"),
                         [total if word >= 3 else word for word in words])


class Padding(unittest.TestCase):
    def test_a_run_time_offset_may_reach_it(self) -> None:
        for space, variable in ((0, "%memory"), (3, "@memory"), (10, "@memory")):
            with self.subTest(space=space):
                pointer, type = f"ptr addrspace({space})", "[2 x <3 x i32>]"
                body = f"""%memory = alloca {type}
                    %second = getelementptr <3 x i32>, {pointer} {variable}, i32 1
                    store <3 x i32> <i32 1, i32 2, i32 3>, {pointer} {variable}
                    store <3 x i32> <i32 4, i32 5, i32 6>, {pointer} %second
                    %at = getelementptr i32, {pointer} {variable}, i32 %input
                    store i32 100, {pointer} %at
                    %back = load volatile i32, {pointer} %at
                    %a = load <3 x i32>, {pointer} {variable}
                    %b = load <3 x i32>, {pointer} %second
                    %both = add <3 x i32> %a, %b
                    %sum = call i32 @llvm.vector.reduce.add(<3 x i32> %both)
                    %result = add i32 %sum, %back"""
                declaration = f"@memory = internal addrspace({space}) global {type} undef" * (
                    space > 0)
                module = device.translate(program(body, declaration))
                self.assertEqual(device.run_shaders([(module, [word]) for word in (2, 3, 4, 7)]),
                                 [[218], [121], [217], [121]])


class SpecialFloats(unittest.TestCase):
    def preserved(self, operation: str) -> list[str]:
        module = device.translate(program(f"""%x = bitcast i32 %input to float
            {operation}\n%result = bitcast float %y to i32"""))
        return re.findall(r"SignedZeroInfNanPreserve (\d+)", harness.disassemble(module))

    def test_they_come_through(self) -> None:
        for operation, expected in (("fadd float %x, 0.0", [None, INFINITY, 0, ONE]),
                                    ("fmul float %x, 0.0", [None, None, MINUS_ZERO, 0]),
                                    ("fsub float %x, %x", [None, None, 0, 0])):
            output = results(f"""%x = bitcast i32 %input to float
                %y = {operation}\n%result = bitcast float %y to i32""",
                             [NAN, INFINITY, MINUS_ZERO, ONE])
            self.assertEqual([None if word % 2**31 > INFINITY else word for word in output],
                             expected, operation)

    def test_the_mode_is_for_each_width_that_needs_it(self) -> None:
        for operation, widths in {
            "%y = fadd float %x, 1.0": ["32"],
            "%y = fadd nnan ninf float %x, 1.0": ["32"],
            "%y = call float @llvm.minnum(float %x, float 1.0)": ["32"],
            "%c = fcmp uno float %x, 0.0\n%y = select i1 %c, float 0.0, float %x": ["32"],
            "%d = fpext float %x to double\n%y = fptrunc double %d to float": ["32", "64"],
            "%y = fadd fast float %x, 1.0": [],
            "%y = call nnan ninf nsz float @llvm.sqrt(float %x)": [],
            "%y = select i1 true, float %x, float 1.0": [],
        }.items():
            with self.subTest(operation):
                self.assertEqual(self.preserved(operation), widths)


class Widths(unittest.TestCase):
    def test_wide_variables_under_a_limit_of_32_bits(self) -> None:
        module = device.translate(program(f"""%byte = trunc i32 %input to i8
            %small = udiv i8 %byte, 3
            %wide = zext i8 %small to i64
            %high = shl i64 %wide, 40
            store volatile i64 %high, {LOCAL} @cell
            %back = load volatile i64, {LOCAL} @cell
            %down = lshr i64 %back, 36
            %result = trunc i64 %down to i32
            """, "@cell = addrspace(3) global i64 undef"), "--max-integer-width=32")
        self.assertNotIn("Int64", harness.disassemble(module))
        self.assertEqual(device.run_shaders([(module, [21])])[0], [7 << 4])

    def test_halves_that_are_only_copied(self) -> None:
        self.assertEqual(results(f"""%pair = load [2 x half], {POINTER} %word
            store volatile [2 x half] %pair, {LOCAL} @cell
            %result = load volatile i32, {LOCAL} @cell""", [0x3C004000],
                                 "@cell = addrspace(3) global i32 undef"), [0x3C004000])


class Lengths(unittest.TestCase):
    """lavapipe is too slow to compile these, so they are validated and read."""

    def listing(self, code: long_code.LongCode) -> str:
        return harness.disassemble(device.translate(program(code.body, code.declarations)))

    def test_a_table_has_its_elements_in_order(self) -> None:
        code = long_code.table(10)
        text = self.listing(code)
        composites = dict(re.findall(r"(%\w+) = OpConstantComposite \S+ (.*)", text))
        [rows] = re.findall(r"OpVariable \S+ Private (%\w+)", text)
        elements = " ".join(composites[row] for row in composites[rows].split()).split()
        expected = [f"%uint_{code.result(i)}" for i in range(max(code.inputs) + 1)]
        self.assertTrue(elements[:len(expected)] == expected)

    def test_switches_have_every_case(self) -> None:
        for code in (long_code.switch(16400), long_code.phi()):
            cases = {number for line in re.findall(r"OpSwitch \S+ \S+ (.*)", self.listing(code))
                     for number in line.split()[::2]}
            self.assertFalse({*re.findall(r"i32 (\d+), label", code.body)} - cases)


if __name__ == "__main__":
    unittest.main()

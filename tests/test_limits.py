"""The limits on LLVM IR and on text, each just below and just above, under caps on time and memory.

Those on SPIR-V are in test_reverse_untrusted.py. FERRY_SLOW_LIMITS=1 adds the limit on ids, which
takes gigabytes.
"""

import os
import re
import struct
import unittest

from support import harness
from support.capped import error_of, lines

GLOBAL, SHARED = "ptr addrspace(1)", "ptr addrspace(3)"
LLVM_VERSION = int(re.findall(r"LLVM (\d+)", harness.run(harness.FERRY, "--version"))[0])
HAS_SHADERS = LLVM_VERSION >= 22


def kernel(body="", before="", attachments=""):
    return f"""target triple = "spir64"
        {before}
        define spir_kernel void @test({GLOBAL} %out) {attachments} {{
        {body}
        ret void
        }}"""


def shader(body="", before=""):
    return f"""target triple = "spirv-unknown-vulkan1.3-compute"
        @shared = internal addrspace(3) global [4 x i32] undef
        {before}
        define void @main() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {{
        {body}
        ret void
        }}"""


def copy(type_name, place=f"{GLOBAL} %out"):
    return (f"%value = load volatile {type_name}, {place}\n"
            f"store volatile {type_name} %value, {place}")


def words(count):
    return ", ".join(["i32"] * count)


def nested_expression(levels):
    address = f"ptrtoint ({GLOBAL} @a to i64)"
    return kernel(f"store i64 {f'sub (i64 {address}, i64 ' * (levels - 1)}{address}"
                  f"{')' * (levels - 1)}, {GLOBAL} %out", "@a = addrspace(1) global i8 0")


def nested_loops(depth):
    return shader(f"%word = load i32, {SHARED} @shared" + lines("br label %a{k}\na{k}:", depth)
                  + lines("%c{k} = icmp eq i32 %word, {k}\n"
                          "br i1 %c{k}, label %a{k}, label %b{k}\nb{k}:", depth, backwards=True))


def compared_pointers(variables):
    return shader(
        f"%c = load i1, {SHARED} @shared\n%p0 = getelementptr i8, {SHARED} @shared, i32 0"
        + lines(f"%p{{k}} = select i1 %c, {SHARED} @v{{k}}, {SHARED} %p{{j}}", variables - 1)
        + f"%same = icmp eq {SHARED} %p{variables - 1}, %p1\nstore i1 %same, {SHARED} @shared",
        lines("@v{k} = internal addrspace(3) global i32 undef", variables - 1))


def inlined(size):
    """Its instructions count, but they can't be reached and so cost nothing to inline."""
    def padding(count):
        return "ret void\n" + "unreachable\n" * (count - 1)

    calls, rest = divmod(size - 2, 4096)
    return shader("call void @leaf()\n" * calls + padding(rest + 1),
                  f"define internal void @leaf() {{ {padding(4096)} }}")


class Limits(unittest.TestCase):
    def outcome(self, text, *flags, **caps):
        self.output = harness.scratch_path("output")
        return error_of(*flags, harness.scratch_file("input", text), "-o", self.output, **caps)

    def check(self, limit, make, *flags, **caps):
        with self.subTest(make(2)[:200]):
            self.assertEqual(self.outcome(make(limit), *flags, **caps), "")
            self.assertRegex(self.outcome(make(limit + 1), *flags, **caps),
                             rf"(limit of|more than) {limit}\b")

    def test_types_and_constants(self):
        self.check(32768, lambda bits: kernel(copy(f"i{bits}")))
        self.check(4096, lambda lanes: kernel(copy(f"<{lanes} x i8>")))
        self.check(255, lambda levels: kernel(copy("[1 x " * levels + "i8" + "]" * levels)))
        self.check(255, nested_expression)
        self.check(255, nested_expression, "--spirv-mem2reg")
        self.check(65536, lambda pieces: kernel(copy(f"[{pieces} x i1]")))
        self.check(16383, lambda members: kernel(before=f"define void @f({{{words(members)}}}) "
                                                        "{ ret void }"))

    def test_vector_of_odd_lanes_in_memory(self):
        self.assertEqual(self.outcome(kernel(copy("<7 x i4681>"))), "")
        self.assertIn("limit of 32768 bits", self.outcome(kernel(copy("<9 x i3641>"))))

    @unittest.skipUnless(os.environ.get("FERRY_SLOW_LIMITS"), "takes gigabytes")
    def test_ids(self):
        def loads(count):
            return kernel(f"load volatile i8, {GLOBAL} %out\n" * count)

        self.outcome(loads(1))
        [bound] = struct.unpack_from("<I", self.output.read_bytes(), 12)
        self.check(4194303, lambda ids: loads(ids - bound + 1), seconds=120, mebibytes=4000)

    def test_functions(self):
        self.check(524287, lambda count: kernel("alloca i8\n" * count))

    def test_instruction_in_spt(self):
        self.check(65535, lambda count: f"119734787 65536 0 9 0\n{count} TypeStruct 1"
                   + " 2" * (count - 2), "-to-binary")

    @unittest.skipUnless(HAS_SHADERS, "shaders need LLVM 22")
    def test_shaders(self):
        self.check(255, lambda levels: shader(f"alloca {'[1 x ' * levels}i32{']' * levels}"))
        self.check(1023, nested_loops)
        self.check(1 << 23, inlined)
        self.check(4095, compared_pointers)
        self.check(65536, lambda members: shader(
            copy(f"[{members - 1} x i32]", f"{SHARED} @large"),
            "@large = internal addrspace(3) global [65536 x i32] undef"))


if __name__ == "__main__":
    unittest.main()

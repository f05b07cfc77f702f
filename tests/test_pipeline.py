"""Looking into the list of passes, and functions that pass through it one at a time."""

import re
import unittest

from support import harness
from support.kernel_text import GLOBAL, TRIPLE, KernelTest, attempt, kernel, translate, words

WIDE = kernel(f"""%x = load i128, {GLOBAL} %in
    %y = add i128 %x, %x
    store i128 %y, {GLOBAL} %out""")
SHADER = """target triple = "spirv1.6-unknown-vulkan1.3-compute"
    @shared = internal addrspace(3) global i32 undef
    define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
      store i32 1, ptr addrspace(3) @shared
      ret void }"""


class Inspection(KernelTest):
    def log(self, source, *flags):
        status, log = attempt(source, *flags)
        self.assertEqual(status, 0, log)
        return log

    def test_the_ir_after_the_passes_that_are_named(self):
        _, before, after = re.split(r"; \*\*\* IR after \S+ \*\*\*",
                                    self.log(WIDE, "--print-after=triple,legalize"))
        self.assertIn("add i128", before)
        self.assertIn("add i64", after)
        self.assertNotIn("add i128", after)

    def test_printing_changes_no_output(self):
        self.assertEqual(translate(WIDE, "--print-after=all").read_bytes(),
                         translate(WIDE).read_bytes())

    def test_each_pass_that_runs_is_timed_and_can_be_printed(self):
        for source, own, other in ((WIDE, "kernels", "structurize"),
                                   (SHADER, "structurize", "kernels")):
            *timed, total = re.findall(r" ms  (\S+)", self.log(source, "--time-passes"))
            printed = re.findall(r"IR after (\S+)", self.log(source, "--print-after=all"))
            self.assertEqual(total, "total")
            self.assertIn(own, timed)
            self.assertNotIn(other, timed)
            self.assertLessEqual(set(timed), set(printed))

    def test_an_unknown_pass(self):
        self.assert_refused(WIDE, "'nothing' is not 'all' or a pass", "--print-after=nothing")


class Streaming(KernelTest):
    def test_what_a_function_does_with_a_pointer_is_known_once_its_body_has_gone(self):
        padding = f'@padding = internal addrspace(1) constant [300000 x i8] c"{"xÿ" * 100000}"\n'
        loop = kernel(f"""br label %again
            again:
            %i = phi i32 [0, %entry], [%next, %again]
            %slot = alloca i32
            store i32 %i, ptr %slot
            %next = call spir_func i32 @step(ptr %slot)
            %more = icmp ult i32 %next, 5
            br i1 %more, label %again, label %done
            done:
            store i32 %next, {GLOBAL} %word""").replace(TRIPLE, "")

        def bitcode(use):
            text = f"""{TRIPLE}{padding}@kept = addrspace(1) global ptr null
                define spir_func i32 @step(ptr %p) {{
                  {use}\n%x = load i32, ptr %p\n%y = add i32 %x, 1\nret i32 %y }}
                define spir_func void @between() {{ ret void }}{loop}
                !opencl.ocl.version = !{{!0}}\n!0 = !{{i32 2, i32 0}}"""
            path = harness.scratch_path("streamed.bc")
            harness.run(harness.LLVM_AS, harness.scratch_file("streamed.ll", text), "-o", path)
            return path

        self.expect(translate(bitcode("")), words([5]))
        self.assert_refused(bitcode(f"store ptr %p, {GLOBAL} @kept"), "variable_length_array")


if __name__ == "__main__":
    unittest.main()

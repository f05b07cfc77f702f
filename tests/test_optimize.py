"""-O1 to -O3: the same values as without, from less code."""

import re
import struct
import unittest

import test_cases
from support import harness
from support.kernel_text import (GLOBAL, LOCAL, KernelTest, attempt, from_opencl, kernel, listing,
                                 translate, words)

LEVELS = "-O1", "-O2", "-O3"
BYTES = harness.DEFAULT_INPUT
SUMS = """
    %s void add(int *sums, int at, int value) { sums[at] += value; }
    kernel void test(global int *out, global uchar *in) {
      int sums[4] = {0};
      for (int i = 0; i < 8; i++)
        add(sums, i %% 4, in[i]);
      for (int i = 0; i < 4; i++)
        out[i] = sums[i];
    }"""
SUMMED = words(BYTES[i] + BYTES[i + 4] for i in range(4))


class Optimizing(KernelTest):
    other_runtimes = harness.VULKAN

    def test_every_case_keeps_its_output(self):
        jobs = [test_cases.job(case, translate(case, LEVELS[index % 3]))
                for index, case in enumerate(test_cases.CASES)]
        faults = harness.check_kernels(jobs, [*map(test_cases.expected_output, test_cases.CASES)],
                                       ["intel", harness.VULKAN[0]])
        self.assertEqual([(job.test, fault) for job, fault in zip(jobs, faults) if fault], [])

    def test_an_array_goes_to_registers_even_from_clang_at_O0(self):
        source = from_opencl(SUMS % "static", "-O0")
        self.assertRegex(listing(source), "OpVariable .* Function")
        for level in LEVELS:
            self.expect(translate(source, level), SUMMED, name=level)
        self.assertNotRegex(listing(source, "-O2", "--whole-program"),
                            "OpVariable .* Function|OpFunctionCall|OpBranch")

    def test_only_a_loop_that_loads_from_memory_is_unrolled_in_part(self):
        """The variable's loads don't count, though they are there until `fold` is inlined."""
        for term, is_unrolled in ("i", False), ("in[i]", True):
            source = from_opencl("""
                static void fold(uint *sum, uint term) { *sum = *sum * 31 + term; }
                kernel void test(global uint *out, global uchar *in) {
                  uint sum = 0;
                  for (int i = 0; i < 1024; i++)
                    fold(&sum, %s);
                  *out = sum;
                }""" % term, "-O0")
            products = listing(source, "-O2", "--whole-program").count("OpIMul")
            self.assertEqual(products > 1, is_unrolled)
            terms = BYTES if is_unrolled else range(1024)
            total = sum(each * 31**(1023 - i) for i, each in enumerate(terms))
            self.expect(translate(source, "-O2"), words([total % 2**32]), name=term)

    def test_counts_that_ask_for_too_much_are_left_to_the_driver(self):
        text = """kernel void test(global uint *out, global uchar *in) {
                    uint sum = 0;
                    #pragma unroll %d
                    for (int i = 0; i != in[0]; i++)
                      #pragma unroll %d
                      for (int k = 0; in[k] != in[3]; k++)
                        sum = sum * 31 + in[k];
                    *out = sum;
                  }"""

        def optimized(*counts):
            source = from_opencl(text % counts, "-O2", "-Xclang", "-disable-llvm-passes")
            return translate(source, "-O2", "--whole-program")

        total = sum(byte * 31**i for i, byte in enumerate(reversed(BYTES[:3] * BYTES[0])))
        self.expect(optimized(1, 4), words([total % 2**32]))
        self.assertEqual(harness.disassemble(optimized(1, 4)).count("OpIMul"), 4)
        # These aren't run, since the runtimes obey the hints as LLVM does.
        for outer, inner in (1, 2**31 - 1), (1000, 1000):
            code = harness.disassemble(optimized(outer, inner))
            self.assertEqual(code.count("OpIMul"), 1)
            self.assertIn(f"PartialCount {inner}", code)

    def test_the_default_is_not_to(self):
        source = from_opencl(SUMS % "static", "-O0")
        self.assertEqual(translate(source, "-O2", "-O0").read_bytes(),
                         translate(source).read_bytes())
        self.assertEqual(translate(source, "-O=2").read_bytes(),
                         translate(source, "-O2").read_bytes())
        self.assert_refused(source, "'4' is not one of 0|1|2|3", "-O4")

    def test_a_function_that_must_stay_one(self):
        for attribute in "optnone", "noinline", "weak":
            source = from_opencl(SUMS % f"__attribute__(({attribute}))", "-O2",
                                 "-Xclang=-disable-llvm-passes")
            self.assertRegex(listing(source, "-O3"), r"OpFunctionCall %void %add\b", attribute)
            self.expect(translate(source, "-O3"), SUMMED, name=attribute)

    def test_a_call_of_another_convention_is_still_made(self):
        source = kernel(f"%x = call i32 @next(i32 4)\nstore i32 %x, {GLOBAL} %word",
                        "define spir_func i32 @next(i32 %x) noinline { %y = add i32 %x, 1\n"
                        "ret i32 %y }")
        self.expect(translate(source, "-O2"), words([5]))

    def test_a_barrier_that_is_not_marked_convergent_is_not_copied(self):
        source = kernel(f"""%is_first = icmp eq i32 %id, 0
            br i1 %is_first, label %fill, label %meet
            fill:
            store i32 7, {LOCAL} @shared
            br label %meet
            meet:
            call spir_func void @wait()
            br i1 %is_first, label %done, label %take
            take:
            %x = load i32, {LOCAL} @shared
            store i32 %x, {GLOBAL} %word
            br label %done
            done:""", """@shared = internal addrspace(3) global i32 undef
            declare spir_func void @_Z7barrierj(i32)
            define internal spir_func void @wait() noinline {
              call spir_func void @_Z7barrierj(i32 1)
              ret void }""")
        self.assertEqual(listing(source, "-O3").count("OpFunctionCall"), 1)
        self.expect(translate(source, "-O3"), words([0, 7, 7, 7]), size=4)

    def test_a_decorated_conversion_is_not_folded_as_a_plain_one(self):
        source = kernel(f"""%x = fptosi float 2.5 to i32, !spirv.Decorations !0
            store i32 %x, {GLOBAL} %word""", "!0 = !{!1}\n!1 = !{i32 39, i32 2}")
        self.expect(translate(source, "-O2"), words([3]))

    def test_nor_is_it_when_it_is_inlined(self):
        source = kernel(f"call spir_func void @round(float 2.5, {GLOBAL} %word)", f"""
            define internal spir_func void @round(float %x, {GLOBAL} %to) {{
              %y = fptosi float %x to i32, !spirv.Decorations !0
              store i32 %y, {GLOBAL} %to
              ret void }}
            !0 = !{{!1}}
            !1 = !{{i32 39, i32 2}}""")
        for level in "-O0", "-O2":
            self.expect(translate(source, level), words([3]), name=level)

    def test_a_rounding_mode_keeps_constants_from_being_folded(self):
        source = kernel(f"%x = fdiv float 1.0, 3.0\nstore float %x, {GLOBAL} %word",
                        "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @test, i32 4463, i32 32}")
        flags = "-O2", "--spirv-ext=+SPV_KHR_float_controls"
        self.assertIn("OpFDiv", listing(source, *flags))
        self.assertIn("isn't optimized", attempt(source, *flags)[1])

    def test_a_builtin_that_only_computes_is_called_once(self):
        source = kernel(f"""%x = load float, {GLOBAL} %in
            %a = call spir_func float @__spirv_ocl_floor(float 2.5)
            store float %a, {GLOBAL} %word
            %b = call spir_func float @__spirv_ocl_floor(float 2.5)
            %next = getelementptr float, {GLOBAL} %word, i32 1
            store float %b, {GLOBAL} %next""", "declare spir_func float @__spirv_ocl_floor(float)")
        self.assertEqual(len(re.findall(r"OpExtInst .* floor", listing(source, "-O1"))), 1)
        self.expect(translate(source, "-O1"), struct.pack("2f", 2, 2))

    def test_divisions_keep_their_accuracy(self):
        text = """kernel void test(global float4 *p, global float *q) {
                    p[0] /= *q > 1 ? *q : 3.0f; }"""
        for flags, is_exact in ((), False), (["-cl-fp32-correctly-rounded-divide-sqrt"], True):
            source = from_opencl(text, "-O0", *flags)
            self.assertEqual("ferry.fdiv" in listing(source, "-O2", "--target-env=vulkan1.3"),
                             is_exact)


if __name__ == "__main__":
    unittest.main()

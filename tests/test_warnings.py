"""A hint that is lost gives a warning, and an ordinary program gives none."""

import unittest
from pathlib import Path

from support import harness
from support.kernel_text import attempt, from_opencl, kernel

KERNELS = sorted(Path(__file__).with_name("kernels").glob("*.cl"))


def loop(hint):
    return kernel("""br label %loop
        loop: %i = phi i32 [0, %entry], [%next, %loop]
        %next = add i32 %i, 1
        %again = icmp ult i32 %next, %id
        br i1 %again, label %loop, label %done, !llvm.loop !0
        done:""", f"!0 = distinct !{{!0, !1}}\n!1 = !{{{hint}}}")


# The word that the warning has, a module, and the extension that keeps the hint.
LOSSES = [
    ("llvm.loop.vectorize.width", loop('!"llvm.loop.vectorize.width", i32 4'), None),
    ("InitiationInterval", loop('!"llvm.loop.ii.count", i32 4'),
     "SPV_ALTERA_fpga_loop_controls"),
    ("MaxWorkgroupSize", kernel("", "!0 = !{i32 4, i32 1, i32 1}", "!max_work_group_size !0"),
     "SPV_INTEL_kernel_attributes"),
]


class Warnings(unittest.TestCase):
    def test_a_lost_hint_is_named_once_with_its_way_out(self):
        for word, source, extension in LOSSES:
            with self.subTest(word):
                status, diagnostics = attempt(source)
                self.assertEqual(status, 0)
                self.assertRegex(diagnostics, rf"\A.*warning: .*{word}.*{extension or ''}.*\n\Z")
                self.assertEqual(attempt(source, "-w"), (0, ""))
                if extension:
                    self.assertEqual(attempt(source, f"--spirv-ext=+{extension}"), (0, ""))

    def test_ordinary_kernels_have_none(self):
        self.assertTrue(KERNELS)
        for source in KERNELS[::3]:
            for flags in (["-O0", "-g"], ["-O2"]):
                with self.subTest(source.name, flags=flags):
                    self.assertEqual(attempt(harness.compile_opencl(source, *flags)), (0, ""))

    def test_loops_that_the_optimizer_has_marked_have_none(self):
        source = """kernel void test(global float *restrict out, global float *in, int count) {
              #pragma unroll 4
              for (int i = 0; i < count; i++) out[i] += in[i];
              #pragma nounroll
              for (int i = 0; i < count; i++) out[2 * i] = i ? in[i] : 0;
              __attribute__((opencl_unroll_hint)) for (int i = 0; i < count; i++) out[i] *= 3;
              for (int i = 0, previous = 9; i < count; previous = i++) out[i] += in[previous];
            }"""
        for level in ("-O0", "-O2", "-O3"):
            with self.subTest(level):
                self.assertEqual(attempt(from_opencl(source, level)), (0, ""))


if __name__ == "__main__":
    unittest.main()

"""Ferry in the place of llvm-spirv and llc, and beside the real translator."""

import os
import struct
import subprocess
import unittest
from pathlib import Path

from support import harness
from support.harness import TRANSLATOR

DRIVER = Path("/usr/lib/llvm-19/bin/clang")  # the last that calls llvm-spirv for OpenCL

OPENCL = """kernel void test(global int *out, global int *in) {
  out[0] = abs(in[0]) + 1;
}
"""
HIP = """extern "C" __attribute__((global)) void test(int *out, int *in) {
  out[0] = in[0] * in[0];
}
"""
INPUT = struct.pack("<i", -41)


def instructions(spt):
    """With the imports sorted, since the translator writes them in any order."""
    lines = [line.strip() for line in spt.read_text().splitlines() if line.strip()]
    return sorted(lines, key=lambda line: line if "ExtInstImport" in line else "")


class ClangDriver(unittest.TestCase):
    def compile(self, name, source, *flags):
        """The driver's output, with a link to Ferry as the llvm-spirv that it finds."""
        folder = harness.scratch_path("bin")
        folder.mkdir()
        (folder / "llvm-spirv").symlink_to(harness.FERRY)
        output = harness.scratch_path("out")
        done = subprocess.run(
            [DRIVER, "-v", *flags, harness.scratch_file(name, source), "-o", output],
            env={**os.environ, "PATH": str(folder)}, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(str(folder / "llvm-spirv"), done.stderr)
        return output

    def result_of(self, module):
        harness.run(harness.SPIRV_VAL, module)
        return struct.unpack("<i", harness.run_kernel(module, input=INPUT, output_size=4))[0]

    def test_opencl(self):
        module = self.compile("in.cl", OPENCL, "--target=spirv64", "-c")
        self.assertEqual(self.result_of(module), 42)

    def test_opencl_to_assembly(self):
        assembly = self.compile("in.cl", OPENCL, "--target=spirv64", "-S")
        self.assertRegex(assembly.read_text(), r'OpEntryPoint Kernel %\w+ "test"')

    def test_hip(self):
        module = self.compile("in.hip", HIP, "--offload=spirv64", "--cuda-device-only", "-nogpuinc",
                              "-nogpulib", "--no-gpu-bundle-output", "-c")
        self.assertRegex(harness.disassemble(module), r"; Version: 1\.[01]\n")
        self.assertEqual(self.result_of(module), 41 * 41)


class LlcFlags(unittest.TestCase):
    def test_those_for_the_defaults_change_nothing(self):
        bitcode = harness.compile_opencl(harness.scratch_file("in.cl", OPENCL))
        self.assertEqual(harness.translate(bitcode, "-O0", "-filetype=obj").read_bytes(),
                         harness.translate(bitcode).read_bytes())


class Translator(unittest.TestCase):
    def converted(self, tool, flag, source):
        output = harness.scratch_path("out")
        harness.run(tool, flag, source, "-o", output)
        return output

    def modules(self):
        """The translator's own, which it converts without change."""
        for name, flags in (("math", []), ("printf", []), ("image_reads", []), ("pipes", []),
                            ("language", ["-g"])):
            bitcode, module = harness.scratch_path("in.bc"), harness.scratch_path("in.spv")
            harness.run(DRIVER, "-target", "spir64", "-cl-std=CL2.0", "-O0", "-emit-llvm", "-c",
                        *flags, harness.ROOT / f"tests/kernels/{name}.cl", "-o", bitcode)
            harness.run(TRANSLATOR, bitcode, "-o", module)
            yield module

    def test_each_reads_what_the_other_writes(self):
        for module in self.modules():
            ours, theirs = (self.converted(tool, "-to-text", module)
                            for tool in (harness.FERRY, TRANSLATOR))
            self.assertEqual(instructions(ours), instructions(theirs))
            self.assertEqual(self.converted(TRANSLATOR, "-to-binary", ours).stat().st_size,
                             self.converted(TRANSLATOR, "-to-binary", theirs).stat().st_size)
            again = self.converted(harness.FERRY, "-to-binary", theirs)
            self.assertEqual(instructions(self.converted(TRANSLATOR, "-to-text", again)),
                             instructions(theirs))
            self.assertEqual(harness.run(harness.FERRY, "--spirv-print-report", theirs),
                             harness.run(TRANSLATOR, "--spirv-print-report", module))


if __name__ == "__main__":
    unittest.main()

"""The same input gives the same bytes, whatever the addresses and contents of the heap."""

import os
import subprocess
import sys
import unittest

from support import harness
from test_limits import HAS_SHADERS

sys.path += [str(harness.ROOT / "tests" / folder) for folder in ("random", "vulkan")]

import accesses  # noqa: E402
import graphs  # noqa: E402
import programs  # noqa: E402
from generator.compose import Batch  # noqa: E402

# Settings for glibc's allocator and for AddressSanitizer's. With a mapping for each allocation,
# addresses fall where they otherwise rise.
HEAPS = [{},
         {"GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0",
          "ASAN_OPTIONS": "malloc_fill_byte=90:quarantine_size_mb=0:abort_on_error=1"},
         {"GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=0:glibc.malloc.mmap_max=20000:"
                            "glibc.malloc.top_pad=0:glibc.malloc.perturb=1",
          "ASAN_OPTIONS": "redzone=128:max_malloc_fill_size=0:abort_on_error=1"}]


class Determinism(unittest.TestCase):
    def only_output(self, content, *flags):
        outputs = {subprocess.run([harness.FERRY, *flags], input=content, stdout=subprocess.PIPE,
                                  env={**os.environ, **heap}, check=True).stdout for heap in HEAPS}
        self.assertEqual(len(outputs), 1, flags)
        return outputs.pop()

    def check_both_ways(self, content, *flags):
        spirv = self.only_output(content, *flags)
        self.only_output(spirv, "-r")
        return spirv

    def test_cases(self):
        for case in sorted(harness.ROOT.glob("tests/cases/*.ll")):
            with self.subTest(case.name):
                self.only_output(case.read_bytes())

    def test_generated_programs(self):
        text = Batch(tuple(programs.case_for(seed) for seed in range(16))).module().encode()
        self.check_both_ways(text)
        self.only_output(text, "-s")

    def test_opencl_with_debug_information(self):
        for name, level in ("language", "-O2"), ("enqueue", "-O0"), ("image_reads", "-O2"):
            source = harness.ROOT / f"tests/kernels/{name}.cl"
            bitcode = harness.compile_opencl(source, level, "-g", "-cl-std=CL2.0").read_bytes()
            spirv = self.check_both_ways(bitcode, "--spirv-ext=+all", "--spirv-preserve-auxdata")
            self.only_output(self.only_output(spirv, "-to-text"), "-to-binary")

    @unittest.skipUnless(HAS_SHADERS, "shaders need LLVM 22")
    def test_shaders(self):
        for seed in range(8):
            for program in graphs.Graph(seed), accesses.Accesses(seed):
                with self.subTest(seed=seed):
                    self.only_output(program.source().encode())


if __name__ == "__main__":
    unittest.main()

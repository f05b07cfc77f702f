"""The same input gives the same bytes, whatever the addresses and contents of the heap.

And whichever compiler built Ferry: FERRY_OTHER names a second build against the same LLVM.
"""

import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import harness
from test_limits import HAS_SHADERS

sys.path += [str(harness.ROOT / folder) for folder in ("tests/random", "tests/vulkan", "tools")]

import accesses  # noqa: E402
import find_unsequenced  # noqa: E402
import graphs  # noqa: E402
import programs  # noqa: E402
import stress  # noqa: E402
from generator.compose import Batch  # noqa: E402
from pointers.steps import generate  # noqa: E402
from pointers.targets import Kernel, Kernels, Shader  # noqa: E402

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


class StaticCheck(unittest.TestCase):
    def finds(self, statement):
        program = find_unsequenced.Program([f"""# 1 "{find_unsequenced.SOURCES}sample.c"
            int pure(int, int);
            int test(int (*pointer)(void), int *list) {{ {statement} }}
            int outer(void) {{ return inner(); }}
            int inner(void) {{ if (1) {{ return LLVMBuildAdd(); }} }}"""])
        program.search()
        return bool(program.findings)

    def test_siblings_with_effects(self):
        for statement in ("pure(outer(), inner());", "return outer() + -pure(1, inner());",
                          "int two[] = {outer(), pointer()};", "list[outer()] = 1 ? inner() : 0;",
                          "switch (1) { case 1: if (outer() < (*pointer)()) break; }"):
            self.assertTrue(self.finds(statement), statement)

    def test_effects_in_order(self):
        for statement in ("int a = outer(), b = inner();", "return outer() && inner();",
                          "pure(outer() ? inner() : outer(), pure(1, 2));",
                          "pure(outer(), sizeof(inner()));", "if (outer()) inner(); else outer();",
                          "LLVMBuildNot((int)(outer()));"):
            self.assertFalse(self.finds(statement), statement)


@unittest.skipUnless(os.environ.get("FERRY_OTHER"), "FERRY_OTHER names no second build")
class Compilers(unittest.TestCase):
    def differs(self, content, flags):
        """Follows a kernel back to LLVM IR too."""
        ours, other = (subprocess.run([ferry, *flags], input=content, capture_output=True)
                       for ferry in (harness.FERRY, os.environ["FERRY_OTHER"]))
        self.assertGreaterEqual(min(ours.returncode, other.returncode), 0, other.stderr)
        if (ours.stdout, ours.stderr) != (other.stdout, other.stderr):
            return True
        self.translated += not ours.returncode
        is_kernel = not ours.returncode and b"OpenCL.std" in ours.stdout and "-r" not in flags
        return is_kernel and self.differs(ours.stdout, ["-r"])

    def compare(self, keys, content, flags=lambda key: []):
        self.translated = 0
        with ThreadPoolExecutor(2) as pool:
            verdicts = list(pool.map(lambda key: self.differs(content(key), flags(key)), keys))
        self.assertEqual([key for key, differs in zip(keys, verdicts) if differs], [])
        self.assertGreater(self.translated, len(keys) // 2)

    def test_cases(self):
        self.compare(sorted(harness.ROOT.glob("tests/cases/*.ll")), lambda case: case.read_bytes())
        self.compare(sorted(harness.ROOT.glob("tests/cases/*.spvasm")),
                     lambda case: case.read_bytes(), lambda case: ["-r"])

    def test_opencl_with_debug_information(self):
        forms = "ocl-100", "nonsemantic-shader-100"
        sources = sorted(harness.ROOT.glob("tests/kernels/*.cl"))
        self.compare(sources,
                     lambda source: harness.compile_opencl(source, "-O1", "-g",
                                                           "-cl-std=CL2.0").read_bytes(),
                     lambda source: ["--spirv-ext=+all", "--spirv-debug-info-version="
                                     + forms[sources.index(source) % len(forms)]])

    def test_generated_kernels(self):
        self.compare(range(200), lambda seed: Batch((programs.case_for(seed),)).module().encode(),
                     programs.flags_for)
        self.compare(range(30), lambda seed: Kernels((generate(Kernel(seed)),)).text.encode())
        self.compare(range(30), lambda seed: stress.module(seed).encode())

    @unittest.skipUnless(HAS_SHADERS, "shaders need LLVM 22")
    def test_generated_shaders(self):
        self.compare(range(60), lambda seed: generate(Shader(seed)).text().encode())
        for kind in graphs.Graph, accesses.Accesses:
            self.compare(range(40), lambda seed: kind(seed).source().encode())


if __name__ == "__main__":
    unittest.main()

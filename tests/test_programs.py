"""Programs on the standard libraries of C++ and Rust, against the same on the host.

lavapipe is slow to build most, so Vulkan gets those that match FERRY_VULKAN_PROGRAMS, a regex.
"""

import itertools
import os
import re
import unittest

from support import harness, rust
from support.c_programs import AS_KERNEL, compiled, on_host
from support.kernel_text import translate
from support.runtime_faults import WITHOUT_VECTORIZER, judged

PROGRAMS = harness.ROOT / "tests/programs"
CPP = "-std=gnu++20"
HIP = (CPP, "-xhip", "--offload=spirv64", "--offload-device-only", "-nogpulib", "-nogpuinc")
HIP_DEBUG = ("-Xclang", "-debug-info-kind=constructor")  # the driver drops -g for this target
QUICK = "bits|closures|enums|from_chars|heaps|iterators|selection|variants|words"
ON_VULKAN = os.environ.get("FERRY_VULKAN_PROGRAMS", QUICK)


class Programs(unittest.TestCase):
    def setUp(self):
        os.environ.update(WITHOUT_VECTORIZER)
        self.runs, self.vulkan = [], itertools.cycle(harness.VULKAN)

    def expect(self, source, name, module, output, is_everywhere=False):
        """PoCL is slow to build a program, so it gets only one form of each."""
        self.assertTrue(any(output))
        runtimes = harness.judges()[:None if is_everywhere else 1]
        if name.endswith("-O2") and re.fullmatch(ON_VULKAN, source.stem):
            runtimes.append(next(self.vulkan))
        for runtime in runtimes:
            self.runs.append((runtime, name, harness.Job(module, test=f"programs/{source.name}"),
                              harness.Result(output)))

    def tearDown(self):
        report = ""
        for runtime in *harness.judges(), *harness.VULKAN:
            runs = [run[1:] for run in self.runs if run[0] == runtime]
            results = harness.run_kernels([job for _, job, _ in runs], runtime)
            for (name, job, expected), result in zip(runs, results):
                fault = judged(runtime, job.test, harness.difference(result, expected))
                report += fault and f"\n{job.test} {name}\n{fault}"
        self.assertFalse(report, report)

    def with_debug_information(self, bitcode, *flags):
        module = translate(bitcode, *flags)
        self.assertIn(b"programs/", module.read_bytes())
        return module

    def test_cpp(self):
        for index, source in enumerate(sorted(PROGRAMS.glob("*.cpp"))):
            bitcodes = [compiled(source, CPP, "-g", level) for level in ("-O0", "-O2")]
            self.check_levels(source, bitcodes, index)

    def test_rust(self):
        for index, source in enumerate(sorted(PROGRAMS.glob("*.rs"))):
            bitcodes = [rust.compiled(source, "-g", f"-Copt-level={level}") for level in (0, 2)]
            self.check_levels(source, bitcodes, index)

    def check_levels(self, source, bitcodes, index):
        """The levels take turns at going to every runtime, and at keeping debug information."""
        output = on_host(bitcodes[1], "-lstdc++")
        for name, bitcode, is_plain in zip(("-O0", "-O2"), bitcodes, (index % 2, 1 - index % 2)):
            if is_plain:
                harness.run(harness.LLVM_TOOLS / "opt", "--strip-debug", bitcode, "-o", bitcode)
            module = (translate if is_plain else self.with_debug_information)(bitcode, *AS_KERNEL)
            self.expect(source, name, module, output, is_everywhere=is_plain)
        if re.fullmatch(ON_VULKAN, source.stem):
            self.check_optimizer(source, bitcodes[0], output)

    def check_optimizer(self, source, bitcode, output):
        """Intel's runtime may crash on a second module with the same debug types, and lavapipe on
        a device address in a branch that isn't taken.
        """
        translate(bitcode, "-O2", *AS_KERNEL)
        plain = harness.scratch_path(bitcode.name)
        harness.run(harness.LLVM_TOOLS / "opt", "--strip-debug", bitcode, "-o", plain)
        job = harness.Job(translate(plain, "-O2", *AS_KERNEL), test=f"programs/{source.name}")
        for runtime in "intel", harness.VULKAN[0]:
            self.runs.append((runtime, "by Ferry's -O2", job, harness.Result(output)))

    def test_hip(self):
        """These need no more of the library than is constexpr."""
        for name in "expressions", "heaps", "searching", "sort":
            source = PROGRAMS / f"{name}.cpp"
            output = on_host(source, CPP)
            for level in "-O0", "-O2":
                plain = translate(compiled(source, *HIP, level), "--whole-program")
                self.expect(source, f"HIP {level}", plain, output, is_everywhere=level == "-O2")
                self.expect(source, f"HIP {level} -g", self.with_debug_information(
                    compiled(source, *HIP, level, *HIP_DEBUG), "--whole-program"), output)


if __name__ == "__main__":
    unittest.main()

"""What goes to SPIR-V comes back, in each dialect, with clang's names and the same meaning."""

import re
import unittest
from pathlib import Path

import test_cases
import test_kernels
from support import assembly, harness, opencl_builtins

ASSEMBLY_CASES = sorted(Path(__file__).with_name("cases").glob("*.spvasm"))

# clang calls these without declaring them in its header.
IMPLICIT = re.compile(r"__translate_sampler_initializer")


class Builtins(unittest.TestCase):
    def test_every_overload_comes_back_as_one_that_clang_declares(self):
        for target in opencl_builtins.TARGETS:
            compiled = {str(batch): batch.compile() for batch in opencl_builtins.batches(target)
                        if batch.family != "motion estimation"}
            known = set().union(*map(opencl_builtins.declared_names, compiled.values()))
            for batch, bitcode in compiled.items():
                module = harness.scratch_path("builtins.spv")
                harness.run(harness.FERRY, "--spirv-ext=+all", bitcode, "-o", module)
                for dialect in ("CL1.2", "CL2.0"):
                    with self.subTest(f"{batch} as {dialect}"):
                        names = assembly.declared_functions(assembly.lift(module, dialect))
                        self.assertEqual(sorted(name for name in names - known
                                                if not IMPLICIT.fullmatch(name))[:20], [])
                with self.subTest(f"{batch} as SPV-IR"):
                    names = assembly.declared_functions(assembly.lift(module, "SPV-IR"))
                    self.assertEqual({name for name in names if "__spirv_" not in name
                                      and not IMPLICIT.fullmatch(name)}, harness.imports(module))


class Values(unittest.TestCase):
    def test_cases(self):
        self.assertTrue(ASSEMBLY_CASES)
        jobs, expected = {}, {}
        for case in test_cases.CASES + ASSEMBLY_CASES:
            module = (assembly.assemble(case.read_text()) if case in ASSEMBLY_CASES
                      else harness.translate(case, harness.RUNNABLE))
            answer, seen = test_cases.expected_output(case), set()
            for dialect in assembly.DIALECTS:
                with self.subTest(f"{case.name} as {dialect}"):
                    again = assembly.round_trip(module, dialect)
                    if again.read_bytes() not in seen:
                        seen.add(again.read_bytes())
                        jobs[case, dialect], expected[case, dialect] = harness.Job(again), answer
        faults = harness.check_kernels(list(jobs.values()), list(expected.values()))
        for (case, dialect), fault in zip(jobs, faults):
            with self.subTest(f"{case.name} as {dialect}"):
                self.assertFalse(fault, fault)

    def test_kernels(self):
        pending = {}
        for kernel in test_kernels.KERNELS:
            modules = {level: harness.translate(harness.compile_opencl(kernel, level),
                                                harness.RUNNABLE) for level in ("-O0", "-O2")}
            for dialect, level in zip(assembly.DIALECTS, ("-O2", "-O0", "-O2")):
                with self.subTest(f"{kernel.name} as {dialect}"):
                    pending[kernel, dialect] = assembly.round_trip(modules[level], dialect)
                    self.assertEqual(harness.imports(pending[kernel, dialect]), set())

        # Runtimes have faults and gaps of their own, so agreement on either is a pass.
        faults = dict.fromkeys(pending, "")
        for runtime in harness.RUNTIMES:
            for key, fault in test_kernels.compare_on(runtime, pending).items():
                faults[key] += f"\n{runtime}: {fault}"
                if not fault:
                    del pending[key]
        for kernel, dialect in pending:
            with self.subTest(f"{kernel.name} as {dialect}"):
                self.fail(faults[kernel, dialect])


if __name__ == "__main__":
    unittest.main()

"""Runs the kernel of each cases/NAME.ll, and compares its output with cases/NAME.hex.

A case without that file must compute what the same IR computes on the host.
"""

import re
import unittest
from pathlib import Path
from unittest import mock

from support import harness, runtime_faults

CASES = sorted(Path(__file__).with_name("cases").glob("*.ll"))


def expected_output(case):
    answer = case.with_suffix(".hex")
    return bytes.fromhex(answer.read_text()) if answer.exists() else harness.run_on_host(case)


def job(case, module):
    return harness.Job(module, test=f"cases/{case.name}")


class Cases(unittest.TestCase):
    def test_output(self):
        self.assertTrue(CASES)
        jobs = {}
        for case in CASES:
            with self.subTest(case.stem):
                jobs[case] = job(case, harness.translate(case, harness.RUNNABLE))
        faults = harness.check_kernels(list(jobs.values()), list(map(expected_output, jobs)),
                                       [*harness.judges(), *harness.VULKAN])
        for case, fault in zip(jobs, faults):
            with self.subTest(case.stem):
                self.assertFalse(fault, fault)


class RuntimeFaults(unittest.TestCase):
    def test_each_names_a_runtime_and_a_test(self):
        for runtime, test in runtime_faults.FAULTS:
            self.assertIn(runtime, [*harness.RUNTIMES, *harness.VULKAN, "vulkan"])
            self.assertTrue((harness.ROOT / "tests" / test.split()[0]).is_file(), test)

    @unittest.skipIf(len(harness.judges()) == 1, "only one runtime judges")
    def test_a_listed_test_must_fail_and_any_other_must_pass(self):
        case = CASES[0]
        right, module = expected_output(case), harness.translate(case, harness.RUNNABLE)
        jobs = [harness.Job(module, test=test) for test in ("listed", "listed", "other")]
        with mock.patch.dict(runtime_faults.FAULTS, {("pocl", "listed"): "a diagnosis"}):
            faults = harness.check_kernels(jobs, [right, b"wrong", b"wrong"])
        self.assertEqual([re.findall(r"(?m)^(\w+):", fault) for fault in faults],
                         [["pocl"], ["intel"], ["intel", "pocl"]])


if __name__ == "__main__":
    unittest.main()

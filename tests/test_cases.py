"""Runs the kernel of each cases/NAME.ll, and compares its output with cases/NAME.hex.

A case without that file must compute what the same IR computes on the host.
"""

import unittest
from pathlib import Path

from support import harness

CASES = sorted(Path(__file__).with_name("cases").glob("*.ll"))


def expected_output(case):
    answer = case.with_suffix(".hex")
    return bytes.fromhex(answer.read_text()) if answer.exists() else harness.run_on_host(case)


class Cases(unittest.TestCase):
    def test_output(self):
        self.assertTrue(CASES)
        jobs = {}
        for case in CASES:
            with self.subTest(case.stem):
                jobs[case] = harness.Job(harness.translate(case, harness.RUNNABLE))
        faults = harness.check_kernels(list(jobs.values()), list(map(expected_output, jobs)))
        for case, fault in zip(jobs, faults):
            with self.subTest(case.stem):
                self.assertFalse(fault, fault)


if __name__ == "__main__":
    unittest.main()

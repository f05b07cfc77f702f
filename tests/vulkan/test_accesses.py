"""Logical addressing: random accesses on lavapipe, against a model of memory as bytes.

FERRY_ACCESS_SEEDS=FIRST:END runs other seeds than the usual ones.
"""

import os
import unittest

import device
from accesses import Accesses

SEEDS = range(*map(int, os.environ.get("FERRY_ACCESS_SEEDS", "0:45").split(":")))


class RandomAccesses(unittest.TestCase):
    def test_against_bytes(self) -> None:
        programs, jobs = {}, []
        for seed in SEEDS:
            with self.subTest(seed=seed):
                program = Accesses(seed)
                jobs.append((device.translate(program.source()), program.all_inputs()))
                programs[seed] = program
        for (seed, program), results in zip(programs.items(), device.run_jobs(jobs), strict=True):
            for index, (result, answer) in enumerate(zip(results[1:], program.answer()), 1):
                with self.subTest(seed=seed, input=index):
                    self.assertFalse([at for at, byte in enumerate(answer)
                                      if byte not in (None, result[at])], "these bytes differ")


if __name__ == "__main__":
    unittest.main()

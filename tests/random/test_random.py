"""A short run of each campaign of run.py that needs only LLVM's tools."""

import unittest
from collections.abc import Sequence

import programs
import stress
from generator.compose import Batch
from support import harness
from verdict import Status, Verdict

MOST_SKIPPED = 0.05


class Campaigns(unittest.TestCase):
    def assert_passed(self, verdicts: Sequence[Verdict]) -> None:
        failed = [str(verdict) for verdict in verdicts if verdict.status is Status.FAILED]
        skipped = [str(verdict) for verdict in verdicts if verdict.status is Status.SKIPPED]
        self.assertFalse(failed, "\n".join(failed))
        self.assertLessEqual(len(skipped), MOST_SKIPPED * len(verdicts), "\n".join(skipped))

    def test_generated_programs_keep_their_meaning(self) -> None:
        self.assert_passed([verdict for seeds in programs.batches(range(96))
                            for verdict in programs.check(seeds)])

    def test_stress_modules_become_valid(self) -> None:
        self.assert_passed(stress.check(range(20)))


class Judging(unittest.TestCase):
    """The campaign itself must notice a fault, and blame the right seed."""

    SEEDS = [0, 2, 4]

    def test_one_wrong_bit_and_one_crash_are_blamed_on_their_seeds(self) -> None:
        answers = programs.host_answers([programs.case_for(seed) for seed in self.SEEDS])

        def crash_on_seed_2(batch: Batch) -> None:
            if any(case.seed == 2 for case in batch.cases):
                raise harness.Failure("crashed")

        def spoil_seed_4(batch: Batch) -> bytes:
            output = bytearray()
            for case in batch.cases:
                answer = answers[case]
                assert isinstance(answer, bytes)
                output += answer
                output[-1] ^= case.seed == 4
            return bytes(output)

        stage = programs.Stage(crash_on_seed_2, {"spoilt": spoil_seed_4})
        self.assertEqual([verdict.status for verdict in programs.check(self.SEEDS, [stage])],
                         [Status.PASSED, Status.FAILED, Status.FAILED])

    def test_illegal_types_are_found_in_code_only(self) -> None:
        text = '%i7 = zext <5 x i24> %a.i9 to <5 x i32> ; i11\n@s = constant [3 x i8] c"i13"'
        self.assertEqual(programs.illegal_types(text), ["i24", "<5 x _>"])

"""A short run of the pointer programs; run.py makes long ones."""

import unittest
from collections.abc import Sequence

import pointer_programs
from pointers.steps import generate
from pointers.targets import Shader
from programs import llvm_version
from support import harness
from verdict import Status, Verdict


def failures(verdicts: Sequence[Verdict]) -> list[str]:
    return [str(verdict) for verdict in verdicts if verdict.status is not Status.PASSED]


class Kernels(unittest.TestCase):
    maxDiff = None

    def test_the_host_and_each_runtime_agree_with_the_model(self) -> None:
        """By addresses lavapipe crashes now and then, in a load that no lane has asked for."""
        for seeds in pointer_programs.kernel_batches(range(52)):
            verdicts = pointer_programs.check_kernels(seeds, ["host", *harness.RUNTIMES,
                                                              harness.VULKAN[0]])
            self.assertEqual(failures(verdicts), [])


@unittest.skipIf(llvm_version() < 22, "shaders need the intrinsics of LLVM 22")
class Shaders(unittest.TestCase):
    maxDiff = None

    def test_lavapipe_agrees_with_the_model(self) -> None:
        self.assertEqual(failures(pointer_programs.check_shaders(range(64))), [])

    def test_as_pixel_shaders(self) -> None:
        self.assertEqual(failures(pointer_programs.check_pixel_shaders(range(100, 112))), [])

    def test_a_wrong_value_and_a_needless_width_are_noticed(self) -> None:
        shaders = [generate(Shader(3), numbers=()) for _ in range(3)]
        shaders[1].report_truth(shaders[1].condition(True), False)
        shaders[2].do(f"atomicrmw add ptr addrspace(11) {shaders[2].expect([None] * 8, 8)}, "
                      "i64 1 monotonic")
        right, wrong, wide = pointer_programs.judge_shaders(shaders)
        self.assertIs(right.status, Status.PASSED, right)
        self.assertRegex(wrong.detail, "byte 0 is 01, not 00")
        self.assertRegex(wide.detail, "needs .*Int64")


if __name__ == "__main__":
    unittest.main()

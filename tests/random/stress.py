"""llvm-stress modules are full of undefined behaviour, so they only have to come out valid."""

from collections.abc import Sequence

from generator.types import DATA_LAYOUT
from support import harness
from verdict import TOOL_ERRORS, Status, Verdict

INSTRUCTIONS = 150


def module(seed: int) -> str:
    """Unless asked for more, llvm-stress uses no float that a device lacks."""
    text = harness.run(harness.LLVM_TOOLS / "llvm-stress", f"-seed={seed}", f"-size={INSTRUCTIONS}")
    return f'target datalayout = "{DATA_LAYOUT}"\ntarget triple = "spir64"\n{text}'


def _check_one(seed: int) -> Verdict:
    text = module(seed)
    try:
        harness.translate(harness.scratch_file("stress.ll", text))
    except TOOL_ERRORS as error:
        return Verdict(seed, Status.FAILED, str(error), {"program.ll": text.encode()})
    return Verdict(seed, Status.PASSED)


def check(seeds: Sequence[int]) -> list[Verdict]:
    return [_check_one(seed) for seed in seeds]

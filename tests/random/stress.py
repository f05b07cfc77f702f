"""Takes llvm-stress modules through Ferry. They are full of undefined behaviour, so they only have
to come out valid."""

from collections.abc import Sequence

from generator.types import DATA_LAYOUT
from support import harness
from verdict import TOOL_ERRORS, Status, Verdict

# Besides these, llvm-stress uses only types that every device has.
EXTRA_TYPES: list[list[str]] = [[], ["-types=i3,i24,i48"], ["-types=i65,i128,i256"], ["-types=half"]]
INSTRUCTIONS = 150


def module(seed: int) -> str:
    text = harness.run(harness.LLVM_TOOLS / "llvm-stress", f"-seed={seed}",
                       f"-size={INSTRUCTIONS}", *EXTRA_TYPES[seed % len(EXTRA_TYPES)])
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

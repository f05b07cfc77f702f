#!/usr/bin/env python3
"""Long runs of random programs through Ferry.

  programs         generated IR: the same answer on the host, once legal, on OpenCL and on Vulkan
  generator        generated IR without Ferry: it verifies, and has one answer on the host
  stress           llvm-stress modules: valid SPIR-V
  csmith           Csmith programs at -O3: the host's checksum through OpenCL
  pointer-kernels  generated pointer programs: a model's answer on OpenCL and on Vulkan
  pointer-shaders  the same as Vulkan shaders, on lavapipe
  pointer-pixels   the same as pixel shaders

Exits with 1 if a seed failed, or if none passed.
"""

import argparse
import multiprocessing
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

import csmith  # noqa: E402
import pointer_programs  # noqa: E402
import programs  # noqa: E402
import stress  # noqa: E402
from verdict import Status, Verdict  # noqa: E402

Seeds = Sequence[int]


def slices(size: int, seeds: Seeds) -> list[Seeds]:
    return [seeds[start:start + size] for start in range(0, len(seeds), size)]


# Name: (how seeds are grouped, how a group is judged).
CAMPAIGNS: dict[str, tuple[Callable[[Seeds], list[Seeds]], Callable[[Seeds], list[Verdict]]]] = {
    "programs": (programs.batches, programs.check),
    "generator": (programs.batches, programs.check_generator),
    "stress": (partial(slices, 50), stress.check),
    "csmith": (partial(slices, 10), csmith.check),
    "pointer-kernels": (pointer_programs.kernel_batches, pointer_programs.check_kernels),
    "pointer-shaders": (partial(slices, pointer_programs.SHADERS_PER_RUN),
                        pointer_programs.check_shaders),
    "pointer-pixels": (partial(slices, pointer_programs.SHADERS_PER_RUN),
                       pointer_programs.check_pixel_shaders),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("campaign", choices=CAMPAIGNS)
    parser.add_argument("--first", "--seed", type=int, default=0, metavar="N",
                        help="the first seed")
    parser.add_argument("--count", type=int, default=400, metavar="N", help="how many seeds")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="where to leave the files of each seed that does not pass")
    parser.add_argument("--runtime", action="append", choices=[*pointer_programs.RUNTIMES, "host"],
                        help="where pointer-kernels run, if not on every runtime; may be "
                             "repeated. The host runs the IR itself, which checks the model")
    arguments = parser.parse_args()
    if arguments.runtime and arguments.campaign != "pointer-kernels":
        parser.error("--runtime is for pointer-kernels")
    return arguments


def report(verdict: Verdict, keep: Path | None) -> None:
    if verdict.status is Status.FAILED:
        print("\n    ".join(line[:200] for line in str(verdict).splitlines()[:6]), flush=True)
    if keep and verdict.status is not Status.PASSED:
        verdict.keep(keep / f"{verdict.status.value}-{verdict.seed}")


def main() -> int:
    arguments = parse_arguments()
    group, judge = CAMPAIGNS[arguments.campaign]
    if arguments.runtime:
        judge = partial(pointer_programs.check_kernels, runtimes=arguments.runtime)
    seeds = range(arguments.first, arguments.first + arguments.count)
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # it takes seconds each time that clang crashes
    counts: Counter[Status] = Counter()
    disputed: list[Verdict] = []
    start = time.monotonic()
    # A process for each group, so that scratch files go when the group is done.
    with multiprocessing.get_context("spawn").Pool(arguments.jobs, maxtasksperchild=1) as pool:
        for verdicts in pool.imap_unordered(judge, group(seeds)):
            for verdict in verdicts:
                counts[verdict.status] += 1
                report(verdict, arguments.keep)
                if verdict.detail.startswith(pointer_programs.DISPUTED):
                    disputed.append(verdict)
        pool.close()
        pool.join()
    print(", ".join(f"{counts[status]} {status.value}" for status in Status),
          f"in {time.monotonic() - start:.0f} s")
    for status, title in ((Status.PASSED, "passed but for a runtime's known fault:"),
                          (Status.FAILED, "failed on only some runtimes:")):
        if listed := sorted(verdict.seed for verdict in disputed if verdict.status is status):
            print(title, *listed)
    return 1 if counts[Status.FAILED] or not counts[Status.PASSED] else 0


if __name__ == "__main__":
    sys.exit(main())

"""Times Ferry beside its peers on real kernels, and on shaders. Run it on an idle machine.

Figures are CPU time and peak memory, the best of several interleaved runs. Each row is a geometric
mean over the modules of one size that its contender translates, and each ratio is the contender's
cost over Ferry's on those same modules. The floor only starts, reads and verifies.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import shaders
from programs import DEPS, Program, all_programs

Command = list[str]
FERRY = "ferry"
TRANSLATOR = "{deps}/pocl/bin/llvm-spirv-19"
BLOCK_COUNTS = (5_000, 50_000)
LIBRARY_BASELINE = "LLVMParseBitcode"


@dataclass(frozen=True)
class Direction:
    make_input: Callable[[Program], Path]
    contenders: dict[str, str]  # command templates by name


DIRECTIONS = {
    "LLVM IR to SPIR-V": Direction(Program.bitcode, {
        FERRY: "{build}/ferry {input} -o {output}",
        "floor": "{build}/bench/bench_floor {input}",
        "llvm-spirv 19": TRANSLATOR + " {input} -o {output}",
        "llc 22": "llc-22 -O0 -mtriple=spirv64-unknown-unknown -filetype=obj {input} -o {output}",
    }),
}


@dataclass(frozen=True)
class Size:
    name: str
    limit: float  # in bytes of bitcode
    runs: int


SIZES = (Size("small", 50e3, 5), Size("medium", 1e6, 5), Size("large", math.inf, 2))


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def size_of(program: Program) -> Size:
    return next(size for size in SIZES if program.bitcode().stat().st_size < size.limit)


# ---- Measuring -----------------------------------------------------------------------------------

def cpu_seconds(command: Command) -> float | None:
    """None if the command fails."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    return None if child.returncode else usage.ru_utime + usage.ru_stime


def peak_mebibytes(command: Command) -> float:
    """Read by GNU time, since a child of Python inherits Python's own peak."""
    done = subprocess.run(["/usr/bin/time", "-f", r"\n%M", *command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def race(commands: dict[str, Command], runs: int) -> dict[str, Cost]:
    """The cost of each command that succeeds."""
    best = dict.fromkeys(commands, math.inf)
    for _ in range(runs):
        for name in list(best):
            if (seconds := cpu_seconds(commands[name])) is None:
                del best[name]
            else:
                best[name] = min(best[name], seconds)
    return {name: Cost(seconds, peak_mebibytes(commands[name])) for name, seconds in best.items()}


def race_commands(direction: Direction, program: Program, build: Path) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        places = {"build": build, "deps": DEPS, "input": direction.make_input(program),
                  "output": Path(scratch) / "output"}
        costs = race({name: [word.format(**places) for word in template.split()]
                      for name, template in direction.contenders.items()}, size_of(program).runs)
    if FERRY not in costs:
        sys.exit(f"ferry fails on {places['input']}")
    return costs


def time_library(program: Program, build: Path) -> dict[str, float]:
    lines = subprocess.check_output(
        [build / "bench/bench_library", program.bitcode(), str(size_of(program).runs)], text=True)
    return {name: float(seconds) for name, seconds in map(str.split, lines.splitlines())}


# ---- Reporting -----------------------------------------------------------------------------------

def print_row(*cells: object) -> None:
    print(f"{cells[0]:8}{cells[1]:24}" + "".join(f"{cell:>10}" for cell in cells[2:]), flush=True)


def report_commands(title: str, groups: dict[Size, list[Program]], build: Path) -> None:
    print(f"\n{title}: the command")
    print_row("size", "", "modules", "ms", "x Ferry", "lowest", "MiB", "x Ferry")
    for size, programs in groups.items():
        races = [race_commands(DIRECTIONS[title], program, build) for program in programs]
        for name in DIRECTIONS[title].contenders:
            pairs = [(costs[name], costs[FERRY]) for costs in races if name in costs]
            print_row(size.name, name, f"{len(pairs)}/{len(races)}", *summarize(pairs))


def summarize(pairs: list[tuple[Cost, Cost]]) -> list[str]:
    """The cells of a row, from a contender's and Ferry's cost on each module."""
    if not pairs:
        return []
    time_ratios = [theirs.seconds / ours.seconds for theirs, ours in pairs]
    return [f"{geometric_mean(theirs.seconds for theirs, _ in pairs) * 1000:.1f}",
            f"{geometric_mean(time_ratios):.2f}",
            f"{min(time_ratios):.2f}",
            f"{geometric_mean(theirs.mebibytes for theirs, _ in pairs):.1f}",
            f"{geometric_mean(theirs.mebibytes / ours.mebibytes for theirs, ours in pairs):.2f}"]


def report_library(groups: dict[Size, list[Program]], build: Path) -> None:
    print("\nThe library, beside LLVM's reading of the same bitcode")
    print_row("size", "", "modules", "ms", "x reading")
    for size, programs in groups.items():
        timings = [time_library(program, build) for program in programs]
        means = {name: geometric_mean(each[name] for each in timings) for name in timings[0]}
        for name, seconds in means.items():
            print_row(size.name, name, len(timings), f"{seconds * 1000:.2f}",
                      f"{seconds / means[LIBRARY_BASELINE]:.2f}")


def report_shaders(build: Path, scratch: Path) -> None:
    print("\nVulkan shaders: the command. The aim is 4 times llc's speed.")
    print_row("", "", "modules", "ms", "x Ferry", "lowest", "MiB", "x Ferry")
    modules = [str(shaders.compiled(source, scratch)) for source in shaders.SOURCES]
    output = ["-o", str(scratch / "output")]
    races = [race({FERRY: [f"{build}/ferry", module, *output],
                   "llc 22": ["llc-22", "-O0", "-filetype=obj", module, *output]}, runs=15)
             for module in modules]
    if any(FERRY not in costs for costs in races):
        sys.exit("ferry fails on a shader")
    for name in (FERRY, "llc 22"):
        pairs = [(costs[name], costs[FERRY]) for costs in races if name in costs]
        print_row("", name, f"{len(pairs)}/{len(races)}", *summarize(pairs))


def report_growth(build: Path, scratch: Path) -> None:
    print("\nOne Vulkan function of many blocks: the command, in ms. The aim is a ratio up to 12.")
    print_row("", "blocks", *BLOCK_COUNTS, "ratio")
    for shape in shaders.PIECES:
        modules = [str(shaders.generated(shape, blocks, scratch)) for blocks in BLOCK_COUNTS]
        costs = race({module: [f"{build}/ferry", module, "-o", str(scratch / "output")]
                      for module in modules}, runs=5)
        if len(costs) < len(BLOCK_COUNTS):
            sys.exit(f"ferry fails on the function of {shape}")
        few, many = (cost.seconds * 1000 for cost in costs.values())
        print_row("", shape, f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}")


def group_by_size(programs: list[Program]) -> dict[Size, list[Program]]:
    groups = defaultdict(list)
    for program in programs:
        groups[size_of(program)].append(program)
    return {size: groups[size] for size in SIZES if size in groups}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--quick", action="store_true", help="take every seventh module")
    parser.add_argument("--only", default="", metavar="REGEX",
                        help="such as 'darktable/.*O2', or 'vulkan'")
    arguments = parser.parse_args()

    programs = [each for each in all_programs() if re.search(arguments.only, each.name)]
    if re.search(arguments.only, "vulkan"):
        with tempfile.TemporaryDirectory() as scratch:
            report_shaders(arguments.build.absolute(), Path(scratch))
            report_growth(arguments.build.absolute(), Path(scratch))
        if not programs:
            return
    if not programs:
        parser.error("no module matches")
    print("Compiling the modules; the first time, this takes minutes.", flush=True)
    groups = group_by_size(programs[::7 if arguments.quick else 1])
    for title in DIRECTIONS:
        report_commands(title, groups, arguments.build.absolute())
    report_library(groups, arguments.build.absolute())


if __name__ == "__main__":
    main()

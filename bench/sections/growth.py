"""What ten times the input costs, in every shape and both directions.

The targets are for executed instructions and memory. Time can grow faster without a worse
algorithm, as a large module no longer fits the processor's caches; the floor's own ratio shows how
much of that LLVM suffers too.
"""

from pathlib import Path

from inputs import shaders, shapes
from measure import count_instructions, race_commands, translate
from report import Report, at_most
from routes import FERRY, FLOOR, FORWARD, KERNELS, REVERSE, VULKAN, Route
from settings import Settings

EXECUTED_RATIO, MEMORY_RATIO = at_most(12), at_most(10)
KERNEL_SIZE, SHADER_BLOCKS = 10_000, 5_000
QUICK_DIVISOR = 5
RUNS = 3


def _sizes(smaller: int, settings: Settings) -> tuple[int, int]:
    smaller //= QUICK_DIVISOR if settings.quick else 1
    return smaller, 10 * smaller


def _print_table(route: Route, pairs: dict[str, list[Path]], settings: Settings,
                 report: Report) -> None:
    if not pairs:
        return
    report.table(f"Ten times the input: {route.title}",
                 f"The ms and MiB are Ferry's on the larger input. The floor {route.floor}.",
                 "ms", "MiB", "x time", "floor's", "x memory", "floor's", "x executed")
    for shape, paths in pairs.items():
        few, many = (race_commands(route.among(FLOOR, FERRY), path, RUNS, settings)
                     for path in paths)
        times = [many[name].seconds / few[name].seconds for name in (FERRY, FLOOR)]
        peaks = [many[name].mebibytes / few[name].mebibytes for name in (FERRY, FLOOR)]
        fewer, more = (count_instructions(route, path, settings) for path in paths)
        report.row(shape, many[FERRY].seconds * 1000, many[FERRY].mebibytes, *times, *peaks,
                   more / fewer, judged={"x executed": (more / fewer, EXECUTED_RATIO),
                                         "x memory": (peaks[0], MEMORY_RATIO)})


def run(settings: Settings, report: Report) -> None:
    kernels = {shape: [shapes.generated(shape, size) for size in _sizes(KERNEL_SIZE, settings)]
               for shape in shapes.SHAPES if settings.wants(shape)}
    _print_table(FORWARD, kernels, settings, report)
    _print_table(KERNELS, kernels, settings, report)

    # Ferry's own SPIR-V, since llvm-spirv refuses the wide integers.
    spirv = {shape: [output for path in paths
                     if (output := translate(FORWARD, FERRY, path, settings))]
             for shape, paths in kernels.items()}
    _print_table(REVERSE, spirv, settings, report)

    functions = {shape: [shaders.generated(shape, size) for size in _sizes(SHADER_BLOCKS, settings)]
                 for shape in shaders.SHAPES if settings.wants(shape)}
    _print_table(VULKAN, functions, settings, report)

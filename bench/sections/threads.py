"""The library on 1,000 small kernels, on one thread and on two."""

from dataclasses import dataclass
from pathlib import Path

from inputs import cache, modules, programs
from inputs.modules import SMALL
from measure import bitcode_of, output_of
from report import Report, at_least, at_most
from routes import FORWARD, REVERSE
from settings import Settings

KERNELS = 1000
SPEEDUP = at_least(1.8)
# Memory counts as flat up to this. Peaks vary a little with what the threads hold at one time.
MEMORY_GROWTH = at_most(1.05)


@dataclass(frozen=True, order=True)
class Throughput:
    rate: float
    mebibytes: float
    memory_growth: float


def _throughput(threads: int, call: str, paths: list[Path], settings: Settings) -> Throughput:
    lines = output_of(settings.build / "bench/bench_threads", str(threads), str(KERNELS), call,
                      *paths)
    seconds, kibibytes = zip(*(map(float, line.split()) for line in lines.splitlines()))
    return Throughput(KERNELS / min(seconds), kibibytes[-1] / 1024, kibibytes[-1] / kibibytes[0])


def _print_call(call: str, paths: list[Path], settings: Settings, report: Report) -> None:
    runs = [_throughput(threads, call, paths, settings)
            for threads in (1, 2) * (1 if settings.quick else 2)]
    one, two = max(runs[::2]), max(runs[1::2])
    speedup = two.rate / one.rate
    judged = {"speedup": (speedup, SPEEDUP), "growth": (two.memory_growth, MEMORY_GROWTH)}
    is_ferrys = call.startswith("ferry")
    report.row(call if is_ferrys else f"  floor: {call}", one.rate, two.rate, speedup,
               two.mebibytes, two.memory_growth, judged=judged if is_ferrys else {})


def run(settings: Settings, report: Report) -> None:
    bitcode = modules.compiled(programs.darktable(), settings).get(SMALL, [])
    spirv = list(filter(None, map(cache.translated, bitcode)))
    if not spirv:
        return
    report.table("Threads", "Kernels a second, by the wall clock. Growth is the peak memory of "
                 f"two threads after {2 * KERNELS:,} over that after {KERNELS:,}.",
                 "1 thread", "2 threads", "speedup", "MiB", "growth")
    for route, call, paths in ((FORWARD, "ferry_ir_to_spirv", bitcode),
                               (REVERSE, "ferry_spirv_to_ir", spirv)):
        _print_call(call, paths, settings, report)
        _print_call(str(route.calls[call]), [bitcode_of(path, settings) for path in paths],
                    settings, report)

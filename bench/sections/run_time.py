"""How fast the kernels run on OpenCL runtimes, as Ferry and as its peers translate them.

Each is also given to the runtime as OpenCL C. That shows what the runtime can do without SPIR-V,
and is the answer that a translation must give for its time to count.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean

from from_tests import harness
from inputs import kernels
from measure import Failure, translate
from report import Report, at_most
from routes import FERRY, FORWARD, PEERS
from settings import Settings

SOURCE, BY_HAND = "source", "by hand"
AGAINST_PEERS, AGAINST_HAND = at_most(1.03), at_most(1)
LAUNCH = {"input": kernels.INPUT, "output_size": kernels.OUTPUT_SIZE,
          "global_size": kernels.GLOBAL_SIZE, "local_size": kernels.LOCAL_SIZE}
QUICK_STRIDE = 4

Entries = dict[str, Path]  # the programs that compute one thing, by contender


def _race(entries: Entries, runtime: str, settings: Settings) -> dict[str, float]:
    """The best milliseconds of each entry that runs and gives the right answer."""
    names = list(entries) * (1 if settings.quick else 2)
    results = harness.run_kernels([harness.Job(entries[name], **LAUNCH) for name in names], runtime)
    expected = results[names.index(SOURCE)]
    if expected.error:
        raise Failure(f"{entries[SOURCE]} on {runtime}: {expected.error}")
    best: dict[str, float] = {}
    for name, result in zip(names, results):
        if not result.error and kernels.agree(result.output, expected.output):
            best[name] = min(best.get(name, math.inf), float(result.printed) * 1000)
        elif name not in PEERS:
            raise Failure(f"{entries[SOURCE].name}, {name}, on {runtime}: "
                          f"{result.error or 'a wrong answer'}")
    return best


def _entries(source: Path, translations: dict[str, Path | None]) -> Entries:
    return {SOURCE: source} | {name: path for name, path in translations.items() if path}


def _against_peers(source: Path, settings: Settings) -> Entries:
    return _entries(source, {name: translate(FORWARD, name, kernels.compiled(source), settings)
                             for name in (FERRY, *PEERS)})


def _against_hand(source: Path, settings: Settings) -> Entries:
    bitcode = {FERRY: kernels.compiled(source, "LEGALIZED"), BY_HAND: kernels.compiled(source)}
    return _entries(source, {name: translate(FORWARD, FERRY, path, settings)
                             for name, path in bitcode.items()})


def _print_table(title: str, contests: dict[str, Entries], rivals: tuple[str, ...], runtime: str,
                 settings: Settings, report: Report) -> None:
    if not contests:
        return
    target = AGAINST_PEERS if rivals == PEERS else AGAINST_HAND
    names = (SOURCE, FERRY, *rivals)
    report.table(f"{title}, on {runtime}", "In CPU ms. The ratio is Ferry's time over the best to "
                 "its right. '-' failed, or gave a wrong answer.",
                 *(name.rstrip("0123456789 ") for name in names), "ratio")
    ratios = []
    for kernel, entries in contests.items():
        times = _race(entries, runtime, settings)
        ratio = max((times[FERRY] / times[name] for name in rivals if name in times), default=None)
        ratios += [ratio] if ratio else []
        report.row(kernel, *map(times.get, names), ratio,
                   judged={"ratio": (ratio, target)} if ratio else {})
    if ratios and rivals == PEERS:
        report.row("geometric mean", *[""] * len(names), geometric_mean(ratios),
                   judged={"ratio": (geometric_mean(ratios), target)})


@contextmanager
def _one_processor() -> Iterator[None]:
    """The CPU time of a thread on another processor is known only to the last tick."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(settings: Settings, report: Report) -> None:
    harness.RUNNER = settings.build / "bench/bench_run_kernel"  # type: ignore[attr-defined]
    plain = {source.stem: _against_peers(source, settings)
             for source in kernels.PLAIN[::QUICK_STRIDE if settings.quick else 1]
             if settings.wants(source.stem)}
    legalized = {source.stem: _against_hand(source, settings)
                 for source in kernels.LEGALIZED if settings.wants(source.stem)}
    with _one_processor():
        for runtime in list(harness.RUNTIMES)[:1 if settings.quick else None]:
            _print_table("Run time", plain, PEERS, runtime, settings, report)
            _print_table("Run time of legalized code against OpenCL C, both through Ferry",
                         legalized, (BY_HAND,), runtime, settings, report)

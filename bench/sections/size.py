"""The size of Ferry's SPIR-V against llvm-spirv's."""

from itertools import product
from pathlib import Path

from inputs import cache, modules, programs
from measure import translate
from report import Report, at_most
from routes import FERRY, FORWARD
from settings import Settings

RATIO = at_most(1)


def _sizes(bitcode: Path, settings: Settings) -> tuple[int, int] | None:
    theirs = cache.translated(bitcode)
    ours = theirs and translate(FORWARD, FERRY, bitcode, settings)
    return (ours.stat().st_size, theirs.stat().st_size) if ours and theirs else None


def _print_group(label: str, paths: list[Path], settings: Settings, report: Report) -> None:
    pairs = list(filter(None, (_sizes(path, settings) for path in paths)))
    share = f"{len(pairs)}/{len(paths)}"
    if not pairs:
        report.row(label, share)
        return
    ratios = [ours / theirs for ours, theirs in pairs]
    our_total, their_total = map(sum, zip(*pairs))
    ratio = our_total / their_total
    report.row(label, share, our_total / 1024, their_total / 1024,
               sum(each > 1 for each in ratios), max(ratios), ratio,
               judged={"ratio": (ratio, RATIO)})


def run(settings: Settings, report: Report) -> None:
    report.table("Output size", "Totals in KiB, of the modules that llvm-spirv translates. "
                 "'larger' counts those of which Ferry's is.",
                 "modules", "ferry", "llvm-spirv", "larger", "highest", "ratio")
    for application, level in product(("darktable", "hashcat"), programs.LEVELS):
        groups = modules.compiled((each for each in programs.applications()
                                   if each.application == application and level in each.flags),
                                  settings)
        if paths := [path for paths in groups.values() for path in paths]:
            _print_group(f"{application} -{level}", paths, settings, report)

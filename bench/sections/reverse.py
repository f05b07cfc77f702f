"""SPIR-V to LLVM IR, on what llvm-spirv makes of the same kernels."""

import contest
from inputs import cache, modules, programs
from report import Report
from routes import REVERSE
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    bitcode = modules.compiled(programs.applications(), settings)
    groups = modules.converted(bitcode, cache.translated)
    contest.hold("Applications", REVERSE, groups, settings, report)

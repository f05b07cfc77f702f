"""-O2 on IR that no pass has seen, beside opt -O2 and then llvm-spirv."""

import contest
from inputs import modules, programs
from report import Report
from routes import OPTIMIZED
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    groups = modules.compiled(programs.unoptimized(), settings)
    contest.hold("Applications", OPTIMIZED, groups, settings, report)

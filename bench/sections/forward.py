"""LLVM IR to SPIR-V, on darktable's and hashcat's kernels."""

from dataclasses import replace

import contest
from inputs import modules, programs
from report import Report
from routes import FORWARD
from settings import Settings

# This target is for modules that need next to no legalization, as these do.
ROUTE = replace(FORWARD, call_limits={"ferry_module_to_spirv": 0.3})


def run(settings: Settings, report: Report) -> None:
    groups = modules.compiled(programs.applications(), settings)
    contest.hold("Applications", ROUTE, groups, settings, report)

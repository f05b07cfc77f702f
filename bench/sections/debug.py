"""Kernels compiled with -g, in both directions."""

import contest
from inputs import cache, modules, programs
from report import Report
from routes import FORWARD, REVERSE
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    # An odd stride takes both levels of optimization.
    chosen = programs.darktable("g")[::3] + programs.hashcat(programs.HASHCAT_KERNELS[:1], "g")
    groups = modules.compiled(chosen, settings)
    contest.hold("With -g", FORWARD, groups, settings, report)
    contest.hold("With -g", REVERSE, modules.converted(groups, cache.translated), settings, report)

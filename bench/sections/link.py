"""Linking: the applications' modules, each cut into four, made whole again and translated."""

import contest
from inputs import cache, modules, programs
from report import Report
from routes import LINK
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    groups = modules.converted(modules.compiled(programs.complete(), settings), cache.with_parts)
    contest.hold("Linking", LINK, groups, settings, report)

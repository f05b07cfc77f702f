"""Inputs that Ferry was not tuned to: other modes of hashcat, and libclc's SPIR-V."""

import contest
from inputs import cache, modules, programs
from report import Report
from routes import FORWARD, REVERSE
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    hashcat = modules.compiled(programs.hashcat(programs.UNTUNED_HASHCAT_KERNELS), settings)
    for subject, route, groups in (
            ("Untuned hashcat", FORWARD, hashcat),
            ("Untuned hashcat", REVERSE, modules.converted(hashcat, cache.translated)),
            ("Untuned libclc", REVERSE, modules.by_size(programs.libclc(), settings))):
        contest.hold(subject, route, groups, settings, report)

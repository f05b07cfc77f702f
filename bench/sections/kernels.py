"""Compiling the applications' kernels for Vulkan, from IR and from source, beside clspv."""

import contest
from inputs import modules, programs
from report import Report
from routes import KERNELS, KERNELS_FROM_SOURCE
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    chosen = programs.complete()
    contest.hold("Kernels", KERNELS, modules.compiled(chosen, settings), settings, report)
    sources = {program.preprocessed() for program in chosen if settings.wants(program.name)}
    contest.hold("Kernels", KERNELS_FROM_SOURCE, modules.by_size(sorted(sources), settings),
                 settings, report)

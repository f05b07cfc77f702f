"""Compute, vertex and pixel shaders: small ones from HLSL, and larger generated ones."""

import contest
from inputs import modules, shaders
from report import Report
from routes import VULKAN
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    for stage in shaders.STAGES:
        paths = [*shaders.compiled(stage),
                 *(shaders.generated(shape, 3_000, stage) for shape in ("branches", "loops")),
                 shaders.straight(40_000, stage)]
        contest.hold(f"{stage.capitalize()} shaders", VULKAN, modules.by_size(paths, settings),
                     settings, report)

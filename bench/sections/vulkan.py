"""Compute shaders: small ones from HLSL, and larger generated ones."""

import contest
from inputs import modules, shaders
from report import Report
from routes import VULKAN
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    paths = [*map(shaders.compiled, shaders.SOURCES),
             *(shaders.generated(shape, 3_000) for shape in ("branches", "loops")),
             shaders.straight(40_000)]
    contest.hold("Shaders", VULKAN, modules.by_size(paths, settings), settings, report)

"""--whole-program, beside llvm-spirv alone and after opt has dropped what no kernel reaches."""

import contest
from inputs import cache, modules, programs
from report import Report
from routes import WHOLE
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    bitcode = modules.compiled(programs.complete(), settings)
    contest.hold("Applications", WHOLE, modules.converted(bitcode, cache.with_kernel_names),
                 settings, report)

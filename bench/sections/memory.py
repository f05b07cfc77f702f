"""Peak memory on large modules in both directions, as a share of llvm-spirv's."""

from statistics import geometric_mean

from inputs import cache, modules, programs
from inputs.modules import LARGE
from measure import race_commands
from report import Report, at_most
from routes import FERRY, FLOOR, FORWARD, LLVM_SPIRV, REVERSE
from settings import Settings

CONTENDERS = (FLOOR, FERRY, LLVM_SPIRV)
SHARE = at_most(0.4)


def run(settings: Settings, report: Report) -> None:
    bitcode = modules.compiled(programs.hashcat(programs.HASHCAT_KERNELS), settings).get(LARGE, [])
    spirv = {path: translated for path in bitcode if (translated := cache.translated(path))}
    if not spirv:
        return
    report.table("Peak memory", "In MiB, on the large modules that llvm-spirv translates.",
                 "modules", "floor", "ferry", "llvm-spirv", "highest", "share")
    for route, paths in ((FORWARD, list(spirv)), (REVERSE, list(spirv.values()))):
        races = [race_commands(route.among(*CONTENDERS), path, 0, settings) for path in paths]
        shares = [costs[FERRY].mebibytes / costs[LLVM_SPIRV].mebibytes for costs in races]
        report.row(route.title, len(races),
                   *(geometric_mean(costs[name].mebibytes for costs in races)
                     for name in CONTENDERS),
                   max(shares), geometric_mean(shares),
                   judged={"share": (geometric_mean(shares), SHARE)})

"""The two tables that most sections consist of: a route through the command, and the library."""

from statistics import geometric_mean

from inputs.modules import Groups
from measure import Cost, absent_peers, race_commands, time_calls
from report import Report, at_least, at_most
from routes import FERRY, FLOOR, Route
from settings import Settings

FASTER_PEER = "faster peer"


def _with_faster_peer(costs: dict[str, Cost]) -> dict[str, Cost]:
    peers = [cost for name, cost in costs.items() if name not in (FLOOR, FERRY)]
    return costs | {FASTER_PEER: min(peers, key=lambda cost: cost.seconds)} if peers else costs


def _print_contender(label: str, name: str, races: list[dict[str, Cost]], speedup: float | None,
                     report: Report) -> None:
    finished = [costs for costs in races if name in costs]
    share = f"{len(finished)}/{len(races)}"
    if not finished:
        report.row(label, share)
        return
    ratios = [costs[name].seconds / costs[FERRY].seconds for costs in finished]
    report.row(label, share, geometric_mean(costs[name].seconds * 1000 for costs in finished),
               geometric_mean(costs[name].mebibytes for costs in finished),
               geometric_mean(costs[name].seconds / costs[FLOOR].seconds for costs in finished),
               min(ratios), geometric_mean(ratios),
               judged={"x Ferry": (geometric_mean(ratios), at_least(speedup))} if speedup else {})


def compare_commands(title: str, route: Route, groups: Groups, settings: Settings,
                     report: Report) -> None:
    absent = absent_peers(route)
    route = route.among(*(name for name in route.commands if name not in absent))
    report.table(f"{title}, the command", f"The floor {route.floor}."
                 + "".join(f" {name} is absent, and left out." for name in absent),
                 "modules", "ms", "MiB", "x floor", "lowest", "x Ferry")
    names = [FLOOR, FERRY, *route.peers, *([FASTER_PEER] if len(route.peers) > 1 else [])]
    for size, modules in groups.items():
        races = [_with_faster_peer(race_commands(route, module, size.runs, settings))
                 for module in modules]
        for name in names:
            speedup = route.speedups.get(size) if route.peers and name == names[-1] else None
            _print_contender(f"{size.name:8}{name}", name, races, speedup, report)


def compare_calls(title: str, route: Route, groups: Groups, settings: Settings,
                  report: Report) -> None:
    floors = [floor for floor in route.calls.values() if floor]
    report.table(f"{title}, the library",
                 f"The floors, in LLVM alone and on the same module's bitcode: {', '.join(floors)}."
                 if floors else "LLVM has no part in this, so there is no floor.",
                 "modules", "ms", "floor, ms", "x floor")
    for size, modules in groups.items():
        timings = [time_calls(route, module, size.runs, settings) for module in modules]
        means = {name: geometric_mean(each[name] * 1000 for each in timings) for name in timings[0]}
        for call, floor in route.calls.items():
            ratio = means[call] / means[floor] if floor else None
            limit = route.call_limits.get(call)
            report.row(f"{size.name:8}{call}", len(modules), means[call],
                       means[floor] if floor else None, ratio,
                       judged={"x floor": (ratio, at_most(limit))} if ratio and limit else {})


def hold(subject: str, route: Route, groups: Groups, settings: Settings, report: Report) -> None:
    if groups:
        compare_commands(f"{subject}: {route.title}", route, groups, settings, report)
    if groups and route.calls:
        compare_calls(f"{subject}: {route.title}", route, groups, settings, report)

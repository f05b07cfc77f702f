"""Runs commands and the library's calls, and says what they cost."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from places import TRANSLATOR
from routes import FERRY, FLOOR, Route
from settings import Settings

Command = Sequence[Path | str]
CPU_LIMIT_SECONDS = 30  # a command that needs more counts as failing


class Failure(Exception):
    """Ferry, or a program of the benchmark's own, failed."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def output_of(*command: Path | str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
    return done.stdout


def cpu_seconds(command: Command) -> float | None:
    """None if the command fails."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    return None if child.returncode else usage.ru_utime + usage.ru_stime


def limited(command: Command) -> Command:
    return ["prlimit", f"--cpu={CPU_LIMIT_SECONDS}", "--core=0", *command]


def _first_run(command: Command, scratch: Path) -> Cost | None:
    """GNU time reads the memory, since a child of Python inherits Python's own peak.

    The time includes that of the wrappers, so it is the best only for a command too slow to repeat.
    """
    peak = scratch / "peak"
    seconds = cpu_seconds(limited(["/usr/bin/time", "-f", "%M", "-o", peak, *command]))
    return None if seconds is None else Cost(seconds, int(peak.read_text()) / 1024)


def race(commands: dict[str, Command], runs: int, settings: Settings) -> dict[str, Cost]:
    """The best cost of each command that succeeds, from runs in turns."""
    first = {name: cost for name, command in commands.items()
             if (cost := _first_run(command, settings.scratch))}
    times = {name: [cost.seconds] for name, cost in first.items()}
    for _ in range(runs):
        for name in [name for name, spent in times.items() if sum(spent) < settings.enough_seconds]:
            if (seconds := cpu_seconds(commands[name])) is None:
                del times[name]
            else:
                times[name].append(seconds)
    return {name: Cost(min(spent), first[name].mebibytes) for name, spent in times.items()}


# ---- Along a route -------------------------------------------------------------------------------

def bitcode_of(module: Path, settings: Settings) -> Path:
    if module.suffix in (".bc", ".cl"):
        return module
    bitcode = settings.scratch / f"{module.stem}.lifted.bc"
    output_of(settings.build / "ferry", "-r", module, "-o", bitcode)
    return bitcode


def _command(template: str, places: dict[str, Path]) -> Command:
    steps = [[word.format(**places) for word in step.split()] for step in template.split("&&")]
    return steps[0] if len(steps) == 1 else ["sh", "-c", " && ".join(map(shlex.join, steps))]


def _commands(route: Route, module: Path, output: Path, settings: Settings) -> dict[str, Command]:
    places = {"build": settings.build, "translator": TRANSLATOR, "input": module, "output": output,
              "bitcode": bitcode_of(module, settings), "stem": module.with_suffix("")}
    return {name: _command(template, places) for name, template in route.commands.items()}


def absent_peers(route: Route) -> list[str]:
    return [name for name in route.peers
            if not all(shutil.which(step.split()[0].format(translator=TRANSLATOR))
                       for step in route.commands[name].split("&&"))]


def _failure(command: Command) -> Failure:
    return Failure(f"{' '.join(map(str, command))} failed")


def race_commands(route: Route, module: Path, runs: int, settings: Settings) -> dict[str, Cost]:
    """Only peers may fail, and are then left out."""
    commands = _commands(route, module, settings.scratch / "output", settings)
    costs = race(commands, runs, settings)
    for name in (FERRY, FLOOR):
        if name not in costs:
            raise _failure(commands[name])
    return costs


def count_instructions(route: Route, module: Path, settings: Settings) -> int:
    """How many instructions Ferry executes, which no cache or neighbour has a part in."""
    counts = settings.scratch / "counts"
    output_of("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}",
              *_commands(route, module, settings.scratch / "output", settings)[FERRY])
    return int(counts.read_text().split("summary:")[-1])


def translate(route: Route, name: str, module: Path, settings: Settings) -> Path | None:
    """What one contender makes of the module; None from a peer that fails."""
    output = settings.scratch / f"{module.stem}.{name.split()[0]}.spv"
    command = _commands(route, module, output, settings)[name]
    if cpu_seconds(limited(command)) is not None:
        return output
    if name == FERRY:
        raise _failure(command)
    return None


def time_calls(route: Route, module: Path, runs: int, settings: Settings) -> dict[str, float]:
    """The best CPU time of each of the library's calls, and of their floors."""
    given = module.with_suffix(route.call_suffix or module.suffix)
    files = dict.fromkeys(route.calls, given) | dict.fromkeys(
        filter(None, route.calls.values()), bitcode_of(module, settings))
    lines = output_of(settings.build / "bench/bench_library", str(runs), *route.switches,
                      *(str(word) for pair in files.items() for word in pair))
    return {name: float(seconds) for name, seconds in map(str.split, lines.splitlines())}

"""Kernels on Vulkan on a GPU, beside the vendor's OpenCL compiler and clspv, in device time.

A folder holds the runner, the sources, and a subfolder of modules for each contender. on_gpu.py
makes one and runs it as two steps, for a GPU on a machine without compilers.
"""

import json
import math
import shutil
from collections.abc import Sequence
from ctypes import c_void_p
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import devices
from from_tests import clspv_reflection, harness
from inputs import workloads
from inputs.cache import digest, kept
from inputs.kernels import agree
from inputs.workloads import Workload
from measure import Failure, output_of
from report import Report, Target, at_most
from routes import CLSPV, CLSPV_FLAGS
from settings import Settings

RUNNER, SOURCES, VENDOR = "bench_run_vulkan", "sources", "OpenCL"
MEAN, WORST, AGAINST_CLSPV = at_most(1.1), at_most(1.5), at_most(1.03)
SETS = {"the benchmark's kernels": workloads.TUNED,
        "applications' kernels": workloads.TUNED_APPLICATIONS,
        "applications' kernels, not tuned to": workloads.UNTUNED}
CLANG = "clang-22 -target spir64 -cl-std=CL1.2 -w".split()

Times = dict[str, float]  # by contender


@dataclass(frozen=True)
class Contender:
    name: str
    compiler: Path  # a ferry, or if its name ends in "clspv" a compiler with that command line
    flags: Sequence[str] = ()
    clang_flags: Sequence[str] = ()

    def compile(self, source: Path, module: Path) -> None:
        reflection = module.with_suffix(".json")
        if self.compiler.name.endswith(CLSPV):
            output_of(self.compiler, *CLSPV_FLAGS.split(), *self.flags, source, "-o", module)
            reflection.write_text(json.dumps(clspv_reflection.read(module)))
            return
        name = f"{source.stem}.{digest(' '.join([source.read_text(), *self.clang_flags]))}"
        bitcode = kept(f"gpu/{name}.bc", *CLANG, "-emit-llvm", "-c", "-O2", *self.clang_flags,
                       source)
        output_of(self.compiler, "--target-env=vulkan1.3", *self.flags,
                  f"--reflection={reflection}", bitcode, "-o", module)


def _wanted(candidates: Sequence[Workload], settings: Settings) -> list[Workload]:
    return [workload for workload in candidates if settings.wants(workload.name)]


def prepare(folder: Path, contender: Contender, settings: Settings) -> None:
    """Sources are preprocessed, so that every compiler has the same text and needs no header."""
    for part in (SOURCES, contender.name):
        (folder / part).mkdir(parents=True, exist_ok=True)
    shutil.copy(settings.build / "bench" / RUNNER, folder)
    for workload in _wanted([each for group in SETS.values() for each in group], settings):
        source = folder / SOURCES / f"{workload.name}.cl"
        module = folder / contender.name / f"{workload.name}.spv"
        shutil.copy(workload.program.preprocessed(), source)
        try:
            contender.compile(source, module)
        except Failure as failure:
            module.unlink(missing_ok=True)
            print(failure)


@dataclass
class Race:
    folder: Path
    vendor: devices.OpenCL
    copies: int | None  # in place of each workload's own
    rounds: int
    faults: list[str]
    vulkan_device: str = "no device"

    def contenders(self) -> list[str]:
        return sorted({module.parent.name for module in self.folder.glob("*/*.spv")})

    def times(self, workload: Workload) -> Times:
        """The best milliseconds of the vendor, and of each contender that gives its answer."""
        launch = workload.launch(self.copies)
        modules = {name: path for name in self.contenders()
                   if (path := self.folder / name / f"{workload.name}.spv").exists()}
        program = self.vendor.build(self.folder / SOURCES / f"{workload.name}.cl")
        best: Times = {}
        for _ in range(self.rounds):
            expected = self.vendor.time(program, launch)
            if expected.outputs == [getattr(each, "data", b"") for each in launch.arguments]:
                raise harness.Failure("the kernel writes nothing")
            best[VENDOR] = min(best.get(VENDOR, math.inf), expected.milliseconds)
            for name, module in list(modules.items()):
                try:
                    timing = devices.time_on_vulkan(module, launch)
                    if not all(agree(ours, theirs, workload.slack)
                               for ours, theirs in zip(timing.outputs, expected.outputs)):
                        raise harness.Failure(f"a wrong answer, in {timing.milliseconds:.4g} ms")
                except harness.Failure as failure:
                    self.faults.append(f"{workload.name}, {name}: {failure}")
                    del modules[name]
                    best.pop(name, None)
                    continue
                self.vulkan_device = timing.device
                best[name] = min(best.get(name, math.inf), timing.milliseconds)
        return best


def _print_ratios(title: str, rival: str, results: dict[str, Times], names: list[str],
                  targets: tuple[Target | None, Target], report: Report) -> None:
    """A contender that lacks a kernel has no verdict, since its figures are of fewer."""
    report.table(title, f"Device time: {rival}'s in ms, and each contender's over it. "
                 "'-' is absent, failed, or gave a wrong answer.", rival, *names)
    ratios = {kernel: {name: times[name] / times[rival] for name in names if name in times}
              for kernel, times in results.items() if rival in times}
    for kernel, row in ratios.items():
        report.row(kernel, results[kernel][rival], *map(row.get, names))
    columns = {name: column for name in names
               if (column := [row[name] for row in ratios.values() if name in row])}
    means = {name: geometric_mean(column) for name, column in columns.items()}
    worst = {name: max(column) for name, column in columns.items()}
    for label, figures, target in zip(("geometric mean", "worst"), (means, worst), targets):
        report.row(label, "", *map(figures.get, names),
                   judged={name: (figure, target) for name, figure in figures.items()
                           if target and name != CLSPV and len(columns[name]) == len(ratios)})


def compare(folder: Path, device: c_void_p, copies: int | None, settings: Settings,
            report: Report) -> None:
    launches, rounds = (2, 1) if settings.quick else (10, 2)
    devices.use_vulkan(folder / RUNNER, launches)
    race = Race(folder, devices.OpenCL(device, launches), copies, rounds, [])
    names = race.contenders()
    for title, candidates in SETS.items():
        results = {}
        for workload in _wanted(candidates, settings):
            try:
                if (folder / SOURCES / f"{workload.name}.cl").exists():
                    results[workload.name] = race.times(workload)
            except harness.Failure as failure:
                race.faults.append(f"{workload.name}, {VENDOR}: {failure}")
        if results:
            _print_ratios(f"Vulkan on {race.vulkan_device} against OpenCL on {race.vendor.name}: "
                          f"{title}", VENDOR, results, names, (MEAN, WORST), report)
        if results and CLSPV in names:
            _print_ratios(f"Against clspv: {title}", CLSPV, results,
                          [name for name in names if name != CLSPV], (None, AGAINST_CLSPV), report)
    if race.faults:
        print("", *race.faults, sep="\n")


def run(settings: Settings, report: Report) -> None:
    if not (device := devices.find_opencl_device(devices.GPU)):
        print("\nOpenCL finds no GPU, so kernels are not timed on one.")
        return
    folder = settings.scratch / "gpu"
    for buffers in ("descriptors", "addresses"):
        prepare(folder, Contender(buffers, settings.build / "ferry",
                                  ("-O2", f"--buffers={buffers}"),
                                  ["-Xclang=-disable-llvm-passes"]), settings)
    if clspv := shutil.which(CLSPV):
        prepare(folder, Contender(CLSPV, Path(clspv)), settings)
    else:
        print("\nNo clspv is on PATH, so it is left out.")
    compare(folder, device, None, settings, report)

#!/usr/bin/env python3
"""SYCL programs through Intel's DPC++, with Ferry in the place of its llvm-spirv.

Each source is compiled once for each build, and linked three ways: with Intel's translator, with
Ferry, and with Intel's output sent back and forward through Ferry. All three must print the same.
Where no device runs the programs, Intel's reader must find the same instructions in the modules.
"""

import argparse
import math
import os
import re
import resource
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import harness  # noqa: E402

DPCPP = Path(os.environ.get("FERRY_DPCPP", harness.ROOT / ".deps/dpcpp")).absolute()
TRANSLATOR = DPCPP / "bin/compiler/llvm-spirv"
COMPILER = (DPCPP / "bin/icpx", "-w", "-fsycl", "-fsycl-device-code-split=per_kernel")
RUNTIME = {"LD_LIBRARY_PATH": str(DPCPP / "lib"),
           "OCL_ICD_VENDORS": str(DPCPP / "etc/OpenCL/vendors")}
BUILDS = {"optimized": ("-O2",), "debug": ("-O0", "-g")}
SOURCES = sorted(Path(__file__).resolve().parent.glob("*.cpp"))
NEVER_RUN = "gpu_only"

# DPC++ calls `llvm-spirv -o OUTPUT FLAGS... INPUT`.
RECORDER = """kept=$(mktemp -d {folder}/module.XXXXXX) output=$2
    shift 2
    printf '%s\\n' "${{@:1:$#-1}}" >"$kept/flags"
    cp "${{@: -1}}" "$kept/input.bc"
    {translator} "$@" -o "$output"
    cp "$output" "$kept/intel.spv"
"""
BACK_AND_FORTH = """{translator} "$@"
    {ferry} -r --keep-spec-constants --spirv-target-env=SPV-IR "$2" -o - |
      {ferry} "${{@:1:$#-1}}" -
"""

Verdict = tuple[str, str]  # a name, and what is wrong or nothing


@dataclass(frozen=True)
class Module:
    """One call of the translator."""

    folder: Path

    def translate(self, tool: Path) -> Path:
        output = self.folder / f"{tool.name}.spv"
        harness.run(tool, *(self.folder / "flags").read_text().split(), self.folder / "input.bc",
                    "-o", output)
        return output

    def seconds(self, tool: Path) -> float:
        """Of the processor, which depends less on other work than the clock does."""
        def used() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        def once() -> float:
            start = used()
            self.translate(tool)
            return used() - start
        return min(once() for _ in range(3))


def tool_folder(script: str = "") -> Path:
    """A folder for DPC++'s -B, whose llvm-spirv is the script or else a link to Ferry."""
    folder = harness.scratch_path("tools")
    folder.mkdir()
    tool = folder / "llvm-spirv"
    if not script:
        tool.symlink_to(harness.FERRY)
        return folder
    paths = {"folder": folder, "translator": TRANSLATOR, "ferry": harness.FERRY}
    tool.write_text("#!/usr/bin/env bash\nset -eo pipefail\n" + script.format(
        **{name: shlex.quote(str(path)) for name, path in paths.items()}))
    tool.chmod(0o755)
    return folder


def output_of(executable: Path, program: str) -> list[str]:
    done = subprocess.run([executable, program], env={**os.environ, **RUNTIME}, text=True,
                          capture_output=True, timeout=harness.TIME_LIMIT_SECONDS, check=False)
    if done.returncode:
        return [f"exit {done.returncode}: {done.stderr[-300:]}"]
    return done.stdout.split()


def agree(one: str, other: str) -> bool:
    """DPC++ allows approximate math, of which the two translators take different advantage."""
    try:
        return math.isclose(float(one), float(other), rel_tol=1e-3)
    except ValueError:
        return one == other


def fault_of(got: list[str], expected: list[str]) -> str:
    if len(expected) < 2:
        return f"fails with Intel's translator: {expected}"
    if len(got) != len(expected):
        return " ".join(got)[:400]
    return next((f"{one}, not {other}" for one, other in zip(got, expected)
                 if not agree(one, other)), "")


def instructions(module: Path) -> Counter[str]:
    """The builtins that Intel's reader calls, with their types. Built-in variables are left out,
    since each read of one is three calls.
    """
    bitcode = harness.scratch_path("read.bc")
    harness.run(TRANSLATOR, "-r", "--spirv-target-env=SPV-IR", module, "-o", bitcode)
    text = harness.run(harness.LLVM_TOOLS / "llvm-dis", bitcode, "-o", "-")
    return Counter(re.findall(r"call .*@(_Z\d+__spirv_(?!BuiltIn)\w+|llvm\.genx\.[\w.]+|"
                              r"llvm\.experimental\.matrix\.[\w.]+)\(", text))


def compare(module: Module) -> str:
    theirs = instructions(module.folder / "intel.spv")
    ours = instructions(module.translate(harness.FERRY))
    if not theirs:
        return "Intel's module calls no builtin"
    return "" if ours == theirs else f"lacks {dict(theirs - ours)}, adds {dict(ours - theirs)}"


def check_source(source: Path, build: str, modules: list[Module]) -> Iterator[Verdict]:
    compiled = harness.scratch_path("compiled.o")
    harness.run(*COMPILER, *BUILDS[build], "-c", source, "-o", compiled)

    def link(tools: Path) -> Path:
        harness.run(*COMPILER, *BUILDS[build], "-B", tools, compiled, "-o", tools / "program")
        return tools / "program"

    reference = link(tool_folder(RECORDER))
    own = [Module(folder) for folder in sorted(reference.parent.glob("module.*"))]
    modules += own
    executables = {"ferry": link(tool_folder()),
                   "back and forth": link(tool_folder(BACK_AND_FORTH))}
    if source.stem == NEVER_RUN:
        for number, module in enumerate(own):
            yield f"{source.stem} {build}, module {number}", compare(module)
        return
    for program in re.findall(r'\brun\("(\w+)"', source.read_text()):
        expected = output_of(reference, program)
        for way, executable in executables.items():
            yield f"{program} {build}, {way}", fault_of(output_of(executable, program), expected)


def check_libraries() -> Iterator[Verdict]:
    for library in sorted(DPCPP.glob("lib/*.spv")):
        lifted = harness.scratch_path("library.bc")
        try:
            harness.run(harness.FERRY, "-r", library, "-o", lifted)
            harness.translate(lifted, "--spirv-ext=+all")
            yield library.name, ""
        except harness.Failure as failure:
            yield library.name, str(failure)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="of 'SOURCE BUILD'")
    only = parser.parse_args().only
    modules: list[Module] = []
    checks = [check_libraries(), *(check_source(source, build, modules)
                                   for source in SOURCES for build in BUILDS
                                   if re.search(only, f"{source.stem} {build}"))]
    passed: Counter[bool] = Counter()
    for check in checks:
        for name, fault in check:
            passed[not fault] += 1
            if fault:
                print(f"{name}: {fault}", flush=True)
    print(f"{passed[True]} of {passed.total()} passed")
    ours, theirs = (sum(module.seconds(tool) for module in modules)
                    for tool in (harness.FERRY, TRANSLATOR))
    print(f"{len(modules)} modules: Ferry {ours:.2f} s, Intel's translator {theirs:.2f} s")
    return 1 if passed[False] else 0


if __name__ == "__main__":
    sys.exit(main())

"""What the tests share: where the tools are, translating, and running on a device or the host.

CTest says where everything is through the FERRY* variables below. Their defaults fit `make`, so
after one `make test` a file also runs by hand: `PYTHONPATH=tests python3 tests/test_cases.py`.
"""

import functools
import itertools
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import runtime_faults

ROOT = Path(__file__).resolve().parents[2]


def _located(variable: str, default: Path | str) -> Path:
    return Path(os.environ.get(variable, default)).absolute()


FERRY = _located("FERRY", ROOT / "build/ferry")
SANITIZED = os.environ.get("FERRY_SANITIZED", "")  # the absolute path of a second build, if any
SANITIZED_TURNS = itertools.cycle(range(int(os.environ.get("FERRY_SANITIZED_EVERY", 1))))
FINDING = re.compile(r"Sanitizer:|: runtime error: ")
RUNNER = _located("FERRY_RUNNER", ROOT / "build/tests/run_kernel")
LLVM_TOOLS = _located("FERRY_LLVM_TOOLS", "/usr/lib/llvm-22/bin")
SPIRV_TOOLS = _located("FERRY_SPIRV_TOOLS", ROOT / ".deps/spirv-tools/bin")
SPIRV_GRAMMAR = _located("FERRY_SPIRV_GRAMMAR", ROOT / ".deps/spirv-headers/include/spirv/unified1")
CLANG = LLVM_TOOLS / "clang"
LLVM_AS = LLVM_TOOLS / "llvm-as"
SPIRV_VAL = SPIRV_TOOLS / "spirv-val"
SPIRV_DIS = SPIRV_TOOLS / "spirv-dis"
SPIRV_AS = SPIRV_TOOLS / "spirv-as"

# The folders in which the ICD loader finds each OpenCL runtime.
RUNTIMES = {
    "intel": _located("FERRY_INTEL_ICD", ROOT / ".deps/intel-opencl/etc/OpenCL/vendors"),
    "pocl": _located("FERRY_POCL_ICD", ROOT / ".deps/pocl/etc/OpenCL/vendors"),
}
RUNNABLE = "--spirv-max-version=1.4"  # the newest version that both runtimes load
TRANSLATOR = RUNTIMES["pocl"].parents[2] / "bin/llvm-spirv-19"  # Khronos', which comes with PoCL

# "vulkan" is a runtime too, and any flags after it say how it translates a job's program.
VULKAN = ("vulkan --buffers=descriptors", "vulkan --buffers=addresses")
ORIGINS: dict[Path, tuple[Path, Sequence[str]]] = {}  # for that, each module's source and flags

BUFFER_SIZE = 1024
DEFAULT_INPUT = bytes((k * 37 + 11) % 256 for k in range(BUFFER_SIZE))
TIME_LIMIT_SECONDS = 300

_scratch = tempfile.TemporaryDirectory(prefix="ferry-test-")
_scratch_numbers = itertools.count()


class Failure(AssertionError):
    """A tool failed; the text is what it said."""


def scratch_path(name: str) -> Path:
    """An unused path ending in `name`, removed when the process ends."""
    return Path(_scratch.name) / f"{next(_scratch_numbers)}-{name}"


def scratch_file(name: str, text: str) -> Path:
    path = scratch_path(name)
    path.write_text(text)
    return path


def attempt(*command: Path | str, input: str | None = None) -> subprocess.CompletedProcess[str]:
    """Ferry's commands go to the build that FERRY_SANITIZED names too, which must end alike."""
    def ended(*words: Path | str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(words, input=input, capture_output=True, text=True, errors="replace",
                              timeout=TIME_LIMIT_SECONDS, check=False)

    is_due = SANITIZED and command[0] == FERRY and next(SANITIZED_TURNS) == 0
    checked = ended(SANITIZED, *command[1:]) if is_due else None
    done = ended(*command)
    if checked and (checked.returncode != done.returncode or FINDING.search(checked.stderr)):
        # Not a Failure, which a test may be expecting.
        raise RuntimeError(f"{checked.args} exited with {checked.returncode}:\n{checked.stderr}")
    return done


def run(*command: Path | str) -> str:
    """Returns what the command prints, or raises Failure."""
    done = attempt(*command)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} exited with {done.returncode}:\n"
                      f"{done.stderr or done.stdout}")
    return done.stdout


# ---- Compiling -----------------------------------------------------------------------------------

def compile_opencl(source: Path, *flags: str) -> Path:
    """OpenCL C to bitcode. The flags may override the target and the standard."""
    bitcode = scratch_path(f"{source.stem}.bc")
    run(CLANG, "-target", "spir64", "-cl-std=CL3.0", "-emit-llvm", "-c", *flags, source,
        "-o", bitcode)
    return bitcode


def translate(source: Path, *flags: str) -> Path:
    """LLVM IR to SPIR-V that spirv-val accepts."""
    module = scratch_path(f"{source.stem}.spv")
    run(FERRY, *flags, source, "-o", module)
    run(SPIRV_VAL, module)
    ORIGINS[module] = source, flags
    return module


def disassemble(module: Path, *flags: str) -> str:
    return run(SPIRV_DIS, "--no-indent", *flags, module)


def imports(module: Path) -> set[str]:
    """The names that the module leaves for a linker to supply, built-in variables aside."""
    text = disassemble(module, "--raw-id")
    built_in = set(re.findall(r"(%\d+) BuiltIn ", text))
    return {name for target, name in re.findall(r'(%\d+) LinkageAttributes "(.*)" Import', text)
            if target not in built_in}


# ---- Running on a device -------------------------------------------------------------------------

@dataclass(frozen=True)
class Job:
    """One launch of the kernel `test(out, in, ...)`, with `out` starting as zeros."""

    program: Path  # SPIR-V, or OpenCL C for the runtime itself to compile
    input: bytes = DEFAULT_INPUT
    output_size: int = BUFFER_SIZE
    global_size: int = 1
    local_size: int = 1
    extras: tuple[str, ...] = ()  # further arguments, as run_kernel.c names them
    test: str = ""  # as runtime_faults.py would name it

    def line(self) -> str:
        fields = (self.program, self.input.hex(), self.output_size, self.global_size,
                  self.local_size, *self.extras)
        return "\t".join(map(str, fields)) + "\n"


@dataclass(frozen=True)
class Result:
    output: bytes = b""
    printed: str = ""
    error: str = ""  # why the job did not finish; empty if it did


@functools.cache
def is_sanitized() -> bool:
    return b"__asan_init" in FERRY.read_bytes()


def judges() -> list[str]:
    """The runtimes that must be right. The quicker will do for a build that repeats another's."""
    return [*RUNTIMES][:1 if is_sanitized() or os.environ.get("FERRY_ONE_RUNTIME") else None]


def runtime_environment(runtime: str) -> dict[str, str]:
    return {**os.environ, "OCL_ICD_VENDORS": str(RUNTIMES[runtime]), "POCL_KERNEL_CACHE": "0",
            "POCL_CACHE_DIR": str(scratch_path("pocl"))}


@functools.cache
def features(runtime: str) -> set[str]:
    """The extensions and optional features that the runtime claims."""
    return set(subprocess.check_output([RUNNER, "--features"], env=runtime_environment(runtime),
                                       text=True).split())


def run_kernels(jobs: Sequence[Job], runtime: str = "intel") -> list[Result]:
    """Runs the jobs in one process. One that fails or crashes costs only a new process."""
    if runtime.startswith("vulkan"):
        from . import vulkan  # which builds on this module
        return [vulkan.run_job(job, *runtime.split()[1:]) for job in jobs]
    environment = runtime_environment(runtime)
    results: list[Result] = []
    while len(results) < len(jobs):
        done = subprocess.run([RUNNER], input="".join(job.line() for job in jobs[len(results):]),
                              env=environment, capture_output=True, text=True, errors="replace",
                              check=False)
        pieces = re.split(r"\nresult: ([0-9a-f]*)\n", done.stdout)
        results += [Result(bytes.fromhex(output), printed)
                    for printed, output in zip(pieces[::2], pieces[1::2])]
        if len(results) < len(jobs):
            results.append(Result(error=f"exit {done.returncode}: {done.stderr[-2000:].strip()}"))
    return results


def run_kernel(module: Path, runtime: str | None = None, **options: Any) -> bytes:
    """The output of one job, whose other fields are `options`. Unless a runtime is named, all must
    give the same.
    """
    results = {name: run_kernels([Job(module, **options)], name)[0]
               for name in ([runtime] if runtime else judges())}
    [first, *_] = results.values()
    for name, result in results.items():
        if fault := difference(result, first):
            raise Failure(f"{module} on {name}: {fault}")
    return first.output


def difference(got: Result, expected: Result) -> str:
    """Says where two results first differ; empty if they agree."""
    if got.error:
        return got.error
    if got.printed != expected.printed:
        return f"printed {got.printed!r}, not {expected.printed!r}"
    for at in range(0, max(len(got.output), len(expected.output)), 4):
        ours, theirs = got.output[at:at + 4], expected.output[at:at + 4]
        if ours != theirs:
            return f"the bytes at {at} are {ours.hex()}, not {theirs.hex()}"
    return ""


def check_kernels(jobs: Sequence[Job], expected: Sequence[bytes],
                  runtimes: Sequence[str] = ()) -> list[str]:
    """For each job, what is wrong with its output on any runtime; empty if nothing is."""
    faults = [""] * len(jobs)
    for runtime in runtimes or judges():
        for index, result in enumerate(run_kernels(jobs, runtime)):
            faults[index] += runtime_faults.judged(runtime, jobs[index].test,
                                                   difference(result, Result(expected[index])))
    return faults


# ---- Running on the host -------------------------------------------------------------------------

def run_on_host(ir: Path, input: bytes = DEFAULT_INPUT, output_size: int = BUFFER_SIZE,
                level: str = "-O0") -> bytes:
    """What `test(out, in)` computes on this processor. The IR must call no OpenCL builtin."""
    text = run(LLVM_TOOLS / "llvm-dis", ir, "-o", "-") if ir.suffix == ".bc" else ir.read_text()
    portable = re.sub(r"^target .*|\bspir_(kernel|func)\b", "", text, flags=re.MULTILINE)
    program = scratch_path(ir.stem)
    run(CLANG, "-w", level, scratch_file("host.ll", portable),
        Path(__file__).with_name("host_main.c"), "-lm", "-o", program)
    return subprocess.run([program, str(output_size)], input=input, stdout=subprocess.PIPE,
                          timeout=TIME_LIMIT_SECONDS, check=True).stdout

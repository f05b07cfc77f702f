"""Checks generated programs: before and after legalization on the host, on OpenCL and on Vulkan.

Starting a compiler or a runtime costs more than a program does, so programs go through each tool in
batches. A batch on which a tool fails is halved until the failure has a seed.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from generator.builder import host_text
from generator.compose import Batch, Case, generate
from support import harness, runtime_faults, vulkan
from verdict import TOOL_ERRORS, Status, Verdict

BATCH_SIZE = 50

Flags = tuple[str, ...]
NARROW = "--max-integer-width=32"
TARGETS: list[Flags] = [(), (NARROW,), (), ("--max-vector-length=1",),
                        (), ("--max-vector-length=4",), (), (NARROW, "--max-vector-length=4")]
# Each of those goes to Vulkan in a way of its own.
ADDRESSES = "--buffers=addresses"
ON_VULKAN = dict(zip(dict.fromkeys(TARGETS), [
    (), (ADDRESSES,), (ADDRESSES, "--device=-storage8,-storage16"), ("--device=-int8,-int16",),
    ("--device=-int8,-int16,-int64",)]))
LEGAL_WIDTHS = {1, 8, 16, 32, 64}
LEGAL_LENGTHS = {2, 3, 4, 8, 16}

Attempt = Callable[[Batch], bytes]  # runs a batch somehow, and returns its output
Outcome = bytes | str  # a program's output, or why there is none


@cache
def llvm_version() -> int:
    return int(re.findall(r"version (\d+)", harness.run(harness.LLVM_AS, "--version"))[0])


def flags_for(seed: int) -> Flags:
    return TARGETS[seed % len(TARGETS)]


def case_for(seed: int) -> Case:
    return generate(seed, llvm_version(), widest_atomic=32 if NARROW in flags_for(seed) else 64)


def batches(seeds: Sequence[int]) -> list[Sequence[int]]:
    """Groups of seeds that share their flags."""
    groups = [[seed for seed in seeds if flags_for(seed) == flags]
              for flags in dict.fromkeys(TARGETS)]
    return sorted((group[start:start + BATCH_SIZE] for group in groups
                   for start in range(0, len(group), BATCH_SIZE)), key=min)


# ---- Ways to run a batch -------------------------------------------------------------------------

def _on_host(text: str, batch: Batch, level: str) -> bytes:
    support = Path(__file__).with_name("bfloat.ll").read_text() if "bfloat" in text else ""
    return harness.run_on_host(harness.scratch_file("host.ll", text + support), batch.input,
                               batch.output_size, level)


def _unoptimized(batch: Batch) -> bytes:
    return _on_host(host_text(batch.module()), batch, "-O0")


def _folded(batch: Batch) -> bytes:
    """Mostly the work of LLVM's constant folder, which shares no fault with the back end."""
    text = host_text(batch.module(constant_input=True))
    return _on_host(re.sub(r"(_callee.*) noinline", r"\1", text), batch, "-O2")


def illegal_types(text: str) -> list[str]:
    """The integers and vectors in the IR that OpenCL lacks."""
    code = re.sub(r'"[^"]*"|;.*', "", text)
    widths = {*map(int, re.findall(r"(?<![\w.%@!])i(\d+)\b(?!:)", code))} - LEGAL_WIDTHS
    lengths = {*map(int, re.findall(r"<(\d+) x ", code))} - LEGAL_LENGTHS
    return [*(f"i{width}" for width in sorted(widths)),
            *(f"<{length} x _>" for length in sorted(lengths))]


def _source(batch: Batch) -> tuple[Flags, Path]:
    return flags_for(batch.cases[0].seed), harness.scratch_file("program.ll", batch.module())


@cache
def _legal_text(batch: Batch) -> str:
    (flags, source), legal = _source(batch), harness.scratch_path("legal.ll")
    harness.run(harness.FERRY, "-s", "-S", *flags, source, "-o", legal)
    harness.run(harness.LLVM_AS, "-disable-output", legal)
    text = legal.read_text()
    if not flags and (left := illegal_types(text)):
        raise harness.Failure(f"legalization left {', '.join(left)}")
    return text


@cache
def _spirv(batch: Batch) -> Path:
    flags, source = _source(batch)
    return harness.translate(source, harness.RUNNABLE, *flags)


def _legalized(level: str, batch: Batch) -> bytes:
    return _on_host(_legal_text(batch), batch, level)


def _on_device(runtime: str, batch: Batch) -> bytes:
    return harness.run_kernel(_spirv(batch), runtime, input=batch.input,
                              output_size=batch.output_size)


@cache
def _for_vulkan(batch: Batch) -> Path:
    flags, source = _source(batch)
    return vulkan.translate(source, *flags, *ON_VULKAN[flags])


def _on_vulkan(batch: Batch) -> bytes:
    return harness.run_kernel(_for_vulkan(batch), "vulkan", input=batch.input,
                              output_size=batch.output_size)


def _suits_device(runtime: str, case: Case) -> bool:
    return "cl_khr_fp16" in harness.features(runtime) or not re.search(r"\bhalf\b", case.text)


def _only_compiled(compile_batch: Callable[[Batch], object], batch: Batch) -> bytes:
    compile_batch(batch)
    return b""


@dataclass(frozen=True)
class Stage:
    compile: Callable[[Batch], object]  # Ferry's part, where no failure is excused
    attempts: dict[str, Attempt]  # one right answer is enough, as the host's compiler has faults
    suits: Callable[[Case], bool] = lambda case: True
    runtime: str = ""  # whose listed faults are expected


STAGES = [
    Stage(_legal_text, {f"legalized, on the host at {level}": partial(_legalized, level)
                        for level in ("-O0", "-O2")}, lambda case: case.suits_host_once_legal),
    *(Stage(_spirv, {"on the device": partial(_on_device, runtime)},
            partial(_suits_device, runtime), runtime) for runtime in harness.judges()),
    Stage(_for_vulkan, {"on the device": _on_vulkan}, runtime="vulkan"),
]


# ---- Judging -------------------------------------------------------------------------------------

def outcomes(attempt: Attempt, cases: Sequence[Case]) -> dict[Case, Outcome]:
    if not cases:
        return {}
    batch = Batch(tuple(cases))
    try:
        return dict(zip(cases, batch.split(attempt(batch))))
    except TOOL_ERRORS as error:
        complaint = str(error)
    if len(cases) == 1:
        return {cases[0]: complaint}
    middle = len(cases) // 2
    found = outcomes(attempt, cases[:middle]) | outcomes(attempt, cases[middle:])
    if not any(isinstance(outcome, str) for outcome in found.values()):
        found[cases[0]] = f"only beside seeds {[case.seed for case in cases[1:]]}: {complaint}"
    return found


def host_answers(cases: Sequence[Case]) -> dict[Case, Outcome]:
    """What each program computes, where two very different builds agree on it."""
    answers = outcomes(_unoptimized, cases)
    compiled = [case for case in cases if isinstance(answers[case], bytes)]
    for case, folded in outcomes(_folded, compiled).items():
        if fault := _fault(folded, answers[case]):
            answers[case] = f"at -O2, against -O0: {fault}"
    return answers


def _fault(got: Outcome, expected: Outcome) -> str:
    assert isinstance(expected, bytes)
    if isinstance(got, str):
        return got
    return harness.difference(harness.Result(got), harness.Result(expected))


def _wrong_everywhere(stage: Stage, cases: Sequence[Case],
                      answers: dict[Case, Outcome]) -> dict[Case, str]:
    faults = dict.fromkeys(cases, "")
    for name, attempt in stage.attempts.items():
        faults = {case: f"{faults[case]}\n{name}: {fault}"
                  for case, outcome in outcomes(attempt, list(faults)).items()
                  if (fault := _fault(outcome, answers[case]))}
    return faults


def _stage_faults(stage: Stage, cases: Sequence[Case],
                  answers: dict[Case, Outcome]) -> dict[Case, str]:
    cases = [case for case in cases if stage.suits(case)]
    compiled = outcomes(partial(_only_compiled, stage.compile), cases)
    faults = {case: outcome for case, outcome in compiled.items() if isinstance(outcome, str)}
    runnable = [case for case in cases if case not in faults and isinstance(answers[case], bytes)]
    wrong = _wrong_everywhere(stage, runnable, answers)
    for case in runnable:
        if fault := wrong.get(case, ""):
            alone = _wrong_everywhere(stage, [case], answers)
            fault = alone.get(case, f"only beside other programs: {fault}")
        if stage.runtime:
            fault = runtime_faults.judged(stage.runtime, f"random/programs.py {case.seed}", fault)
        if fault:
            faults[case] = fault
    return faults


def _files(case: Case, answer: Outcome) -> dict[str, bytes]:
    text = Batch((case,)).module()
    files = {"program.ll": text.encode(), "host.ll": host_text(text).encode(),
             "flags.txt": " ".join(flags_for(case.seed)).encode(), "input.bin": case.input}
    return files | ({"expected.bin": answer} if isinstance(answer, bytes) else {})


def _verdict(case: Case, answer: Outcome, fault: str | None) -> Verdict:
    if fault is not None:
        return Verdict(case.seed, Status.FAILED, fault, _files(case, answer))
    if isinstance(answer, str):
        return Verdict(case.seed, Status.SKIPPED, answer, _files(case, answer))
    return Verdict(case.seed, Status.PASSED)


def check(seeds: Sequence[int], stages: Sequence[Stage] = STAGES) -> list[Verdict]:
    """Judges one of `batches`. A program that the host can't answer must still compile."""
    cases = [case_for(seed) for seed in seeds]
    answers = host_answers(cases)
    faults: dict[Case, str] = {}
    for stage in stages:
        faults |= _stage_faults(stage, [case for case in cases if case not in faults], answers)
    return [_verdict(case, answers[case], faults.get(case)) for case in cases]


def check_generator(seeds: Sequence[int]) -> list[Verdict]:
    """The same without Ferry: each program verifies, and has one answer on the host."""
    def verify(batch: Batch) -> None:
        harness.run(harness.LLVM_AS, "-disable-output", _source(batch)[1])

    return check(seeds, [Stage(verify, {"on the host": _unoptimized})])

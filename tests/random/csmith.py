"""Runs Csmith programs, optimized at -O3, as kernels, against the checksum of a native build."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support import harness
from verdict import TOOL_ERRORS, Status, Verdict

CSMITH_HEADERS = os.environ.get("FERRY_CSMITH_HEADERS", "/usr/include/csmith")
C_FLAGS = ("-w", "-ffreestanding", f"-I{Path(__file__).with_name('csmith_runtime')}",
           f"-idirafter{CSMITH_HEADERS}")
HOST_SECONDS = 1  # some programs never end
CHECKSUM_SIZE = 8

# C has no way to spell a kernel.
KERNEL = """
define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %sum = call spir_func i64 @checksum()
  store i64 %sum, ptr addrspace(1) %out
  ret void
}
"""


@dataclass(frozen=True)
class Program:
    seed: int
    source: Path
    ir: Path
    checksum: bytes

    def failure(self, detail: str) -> Verdict:
        return Verdict(self.seed, Status.FAILED, detail,
                       {"program.c": self.source.read_bytes(), "program.ll": self.ir.read_bytes(),
                        "expected.bin": self.checksum})


def prepare(seed: int) -> Program:
    """Raises TimeoutExpired if the program doesn't end on the host."""
    source, native = harness.scratch_path("csmith.c"), harness.scratch_path("csmith")
    # Csmith leaves a file in the folder that it runs in.
    subprocess.run(["csmith", "--seed", str(seed), "--no-argc", "--output", source],
                   cwd=source.parent, check=True)
    harness.run(harness.CLANG, *C_FLAGS, source, "-o", native)
    checksum = int(subprocess.check_output([native], timeout=HOST_SECONDS))
    text = harness.run(harness.CLANG, *C_FLAGS, "-target", "spir64", "-O3", "-S", "-emit-llvm",
                       source, "-o", "-")
    return Program(seed, source, harness.scratch_file("csmith.ll", text + KERNEL),
                   checksum.to_bytes(CHECKSUM_SIZE, "little"))


def _run(modules: dict[Program, Path]) -> list[Verdict]:
    jobs = [harness.Job(module, output_size=CHECKSUM_SIZE, test=f"random/csmith.py {program.seed}")
            for program, module in modules.items()]
    faults = harness.check_kernels(jobs, [program.checksum for program in modules])
    return [program.failure(fault) if fault else Verdict(program.seed, Status.PASSED)
            for program, fault in zip(modules, faults)]


def check(seeds: Sequence[int]) -> list[Verdict]:
    verdicts, modules = [], {}
    for seed in seeds:
        try:
            program = prepare(seed)
        except subprocess.TimeoutExpired:
            verdicts.append(Verdict(seed, Status.SKIPPED, "it does not end on the host"))
            continue
        try:
            modules[program] = harness.translate(program.ir, harness.RUNNABLE)
        except TOOL_ERRORS as error:
            verdicts.append(program.failure(str(error)))
    return verdicts + _run(modules)

"""Fills a folder with the SPIR-V of the tests, for the fuzzer to start from."""

import shutil
import sys
from pathlib import Path

import test_reverse
from support import assembly, harness


def modules():
    tests = harness.ROOT / "tests"
    for case in tests.glob("cases/*.spvasm"):
        yield case.stem, assembly.assemble(case.read_text())
    for case in tests.glob("cases/*.ll"):
        yield case.stem, harness.translate(case, "--spirv-ext=+all")
    for kernel in tests.glob("kernels/*.cl"):
        yield kernel.stem, harness.translate(harness.compile_opencl(kernel, "-O2"))
    for number, (instruction, *_) in enumerate(test_reverse.NAMES):
        yield f"builtin-{number}", assembly.assemble(test_reverse.with_operands(instruction))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name, module in modules():
        shutil.copy(module, folder / f"{name}.spv")

"""Small kernels in LLVM IR or OpenCL C, and the checks that their tests share."""

import struct
import unittest
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import harness

TRIPLE = 'target triple = "spir64-unknown-unknown"\n'
GLOBAL = "ptr addrspace(1)"
LOCAL = "ptr addrspace(3)"


def words(numbers: Iterable[int]) -> bytes:
    return b"".join(struct.pack("I", number % 2**32) for number in numbers)


def kernel(body: str, declarations: str = "", attributes: str = "") -> str:
    """A module around `body`, which may use `%out`, `%in`, `%id`, and its own `%word` of `%out`."""
    return f"""{TRIPLE}{declarations}
        declare spir_func i64 @_Z13get_global_idj(i32)
        define spir_kernel void @test({GLOBAL} %out, {GLOBAL} %in) {attributes} {{
        entry:
          %wide_id = call spir_func i64 @_Z13get_global_idj(i32 0)
          %id = trunc i64 %wide_id to i32
          %word = getelementptr i32, {GLOBAL} %out, i32 %id
          {body}
          ret void
        }}
        """


def as_file(source: Path | str) -> Path:
    return harness.scratch_file("module.ll", source) if isinstance(source, str) else source


def from_opencl(text: str, *flags: str) -> Path:
    return harness.compile_opencl(harness.scratch_file("kernel.cl", text), *flags)


def translate(source: Path | str, *flags: str) -> Path:
    return harness.translate(as_file(source), harness.RUNNABLE, *flags)


def listing(source: Path | str, *flags: str) -> str:
    return harness.disassemble(harness.translate(as_file(source), *flags))


def attempt(source: Path | str, *flags: str) -> tuple[int, str]:
    """The command's exit status and diagnostics."""
    done = harness.attempt(harness.FERRY, *flags, as_file(source), "-o",
                           harness.scratch_path("attempt.spv"))
    return done.returncode, done.stderr


class KernelTest(unittest.TestCase):
    """The kernels that a class's tests expect something of run together, since a runtime is slow
    to start.
    """

    expectations: list[tuple[str, harness.Job, bytes]]
    other_runtimes: Sequence[str] = ()  # beside OpenCL's

    @classmethod
    def setUpClass(cls) -> None:
        cls.expectations = []

    def expect(self, module: Path, output: bytes, size: int = 1, group: int = 0,
               input: bytes = harness.DEFAULT_INPUT, name: str = "") -> None:
        """`size` work-items, in groups of `group` or else in one, must write `output`."""
        job = harness.Job(module, input, len(output), size, group or size)
        self.expectations.append((f"{self.id()} {name}", job, output))

    @classmethod
    def tearDownClass(cls) -> None:
        faults = harness.check_kernels([job for _, job, _ in cls.expectations],
                                       [output for _, _, output in cls.expectations],
                                       [*harness.judges(), *cls.other_runtimes])
        if report := "".join(f"\n{name}\n{fault}"
                             for (name, _, _), fault in zip(cls.expectations, faults) if fault):
            raise harness.Failure(report)

    def assert_refused(self, source: Path | str, message: str, *flags: str) -> None:
        status, diagnostics = attempt(source, *flags)
        self.assertEqual(status, 1, diagnostics)
        self.assertIn(message, diagnostics)

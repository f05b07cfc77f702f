"""C and C++ around the function `test(out, in)`, for this processor and as a kernel."""

import functools
import subprocess
from pathlib import Path

from . import harness
from .kernel_text import KernelTest, translate

AS_KERNEL = ("-mtriple=spirv64", "--kernel=test")
LEVELS = ("-O0", "-O2")


def source_of(declarations: str, body: str, suffix: str = "c") -> Path:
    linkage = 'extern "C" ' if suffix == "cpp" else ""
    return harness.scratch_file(f"program.{suffix}", f"""{declarations}
        {linkage}void test(unsigned *out, const unsigned *in) {{ {body} }}""")


def compiled(source: Path, *flags: str) -> Path:
    bitcode = harness.scratch_path(f"{source.stem}.bc")
    harness.run(harness.CLANG, "-w", "-emit-llvm", "-c", *flags, source, "-o", bitcode)
    return bitcode


@functools.cache
def _host_main() -> Path:
    main = harness.scratch_path("main.o")
    harness.run(harness.CLANG, "-c", Path(__file__).with_name("host_main.c"), "-o", main)
    return main


def on_host(source: Path, *flags: str) -> bytes:
    program = harness.scratch_path("host")
    harness.run(harness.CLANG, "-w", *flags, source, _host_main(), "-lm",
                *(["-lstdc++"] if source.suffix == ".cpp" else []), "-o", program)
    return subprocess.run([program, str(harness.BUFFER_SIZE)], input=harness.DEFAULT_INPUT,
                          stdout=subprocess.PIPE, check=True).stdout


class ProgramTest(KernelTest):
    def expect_as_on_host(self, source: Path, *flags: str,
                          targets: tuple[str, ...] = ("",)) -> list[Path]:
        """At each level, and for each triple or else the host's. Returns the modules."""
        expected, modules = on_host(source, *flags), []
        self.assertTrue(any(expected))
        for target in targets:
            for level in LEVELS:
                triple = [f"--target={target}"] if target else []
                modules.append(translate(compiled(source, level, *flags, *triple), *AS_KERNEL))
                self.expect(modules[-1], expected, name=f"{target} {level}")
        return modules

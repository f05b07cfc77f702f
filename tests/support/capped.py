"""Runs the command under caps on time, memory and stack."""

import os
import resource
import subprocess
from pathlib import Path

from . import harness

# Generous enough for a build with sanitizers.
MOST_SECONDS, MOST_MEBIBYTES = 20, 700


def lines(pattern: str, count: int, backwards: bool = False) -> str:
    """The pattern for each {k} from 1, with {j} one less."""
    numbers = range(count, 0, -1) if backwards else range(1, count + 1)
    return "".join("\n" + pattern.format(k=k, j=k - 1) for k in numbers) + "\n"


def error_of(*arguments: Path | str, seconds: int = MOST_SECONDS, mebibytes: int = MOST_MEBIBYTES,
             stack: int = 8 << 20) -> str:
    """The command's one line, or nothing if it succeeds. Any other end raises Failure.

    Memory is measured rather than limited, since a sanitizer needs terabytes of addresses.
    """
    def set_caps() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))

    with subprocess.Popen([harness.FERRY, "-w", *arguments], stderr=subprocess.PIPE, text=True,
                          errors="replace", preexec_fn=set_caps) as process:
        assert process.stderr
        error = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != bool(error) or error.count("\n") > 1 or ": out of stack" in error:
        raise harness.Failure(f"exited with {process.returncode}:\n{error}")
    if usage.ru_maxrss >> 10 > mebibytes:
        raise harness.Failure(f"took {usage.ru_maxrss >> 10} MiB")
    return error

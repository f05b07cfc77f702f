"""A Rust compiler whose bitcode the build's LLVM can read, and crates compiled by it."""

import functools
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from . import harness

OLDEST_LLVM = 20  # of the compilers that tools/install-dependencies accepts


@functools.cache
def compiler() -> Path:
    """Skips the test with an LLVM that is older than them all."""
    own = int(harness.run(harness.LLVM_TOOLS / "llvm-config", "--version").partition(".")[0])
    if own < OLDEST_LLVM:
        raise unittest.SkipTest(f"LLVM {own} can't read what rustc writes")
    for name in "rustc", f"{harness.ROOT}/.deps/rust/bin/rustc":
        if not (path := shutil.which(name)):
            continue
        version = subprocess.run([path, "-vV"], capture_output=True, text=True, check=False).stdout
        match = re.search(r"LLVM version: (\d+)", version)
        if match and OLDEST_LLVM <= int(match[1]) <= own:
            return Path(path)
    raise harness.Failure(f"no rustc suits LLVM {own}; `make test` installs one")


def compiled(source: Path, *flags: str) -> Path:
    """Optimization at link time brings the parts of `core` that the crate uses into its module,
    but only if a library is asked for too.
    """
    bitcode = harness.scratch_path(f"{source.stem}.bc")
    harness.run(compiler(), "--edition=2021", "--crate-type=staticlib", "-Cpanic=abort",
                "-Clto=fat", f"--emit=llvm-bc={bitcode},link={bitcode.with_suffix('.a')}", *flags,
                source)
    return bitcode

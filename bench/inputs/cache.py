"""Keeps inputs between runs, since making them takes far longer than what is measured."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

from places import DEPS, TRANSLATOR

FOLDER = DEPS / "bench-inputs"
PARTS = 4


def kept(name: str, *command: Path | str, text: str | None = None, may_fail: bool = False) -> Path:
    """The file that the command writes when given `-o`, and the text as its standard input."""
    path = FOLDER / name
    if not path.exists():
        print(f"Making {name}", file=sys.stderr, flush=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"unfinished-{os.getpid()}{path.suffix}")
        try:
            subprocess.run([*command, "-o", unfinished], input=text, text=True, check=True,
                           stderr=subprocess.DEVNULL if may_fail else None)
            unfinished.rename(path)
        finally:
            unfinished.unlink(missing_ok=True)
    return path


def digest(text: str) -> str:
    """For the name of what is made from the text, so that changing the text makes a new file."""
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def assembled(name: str, text: str, llvm: int = 19) -> Path:
    """Bitcode, by default of the oldest peer's LLVM."""
    return kept(f"{name}.{digest(text)}.bc", f"llvm-as-{llvm}", text=text)


def _beside(path: Path, suffix: str) -> str:
    return str(path.relative_to(FOLDER).with_suffix(suffix))


def translated(bitcode: Path) -> Path | None:
    """llvm-spirv's SPIR-V for kept bitcode; None if it refuses the module."""
    refusal = FOLDER / _beside(bitcode, ".refused")
    if refusal.exists():
        return None
    try:
        return kept(_beside(bitcode, ".spv"), TRANSLATOR, bitcode, may_fail=True)
    except subprocess.CalledProcessError:
        refusal.touch()
        return None


def as_text(spirv: Path) -> Path:
    """llvm-spirv's .spt for kept SPIR-V."""
    return kept(_beside(spirv, ".spt"), TRANSLATOR, "--to-text", spirv)


def with_parts(bitcode: Path) -> Path:
    """Cuts kept bitcode into modules beside it: .part0 and so on, and all of them in .parts."""
    if not bitcode.with_suffix(".parts").exists():
        subprocess.run(["llvm-split-19", f"-j{PARTS}", "--preserve-locals", bitcode,
                        "-o", bitcode.with_suffix(".part")], check=True)
        kept(_beside(bitcode, ".parts"), "llvm-cat-19", "-b",
             *(bitcode.with_suffix(f".part{number}") for number in range(PARTS)))
    return bitcode


def with_kernel_names(bitcode: Path) -> Path:
    """Lists the kernels of kept bitcode beside it, in .kernels."""
    names = bitcode.with_suffix(".kernels")
    if not names.exists():
        text = subprocess.check_output(["llvm-dis-19", bitcode, "-o", "-"], text=True)
        names.write_text("\n".join(re.findall(r"(?m)^define.* spir_kernel .*?@(\w+)", text)))
    return bitcode

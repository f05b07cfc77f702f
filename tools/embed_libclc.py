#!/usr/bin/env python3
"""Writes the part of libclc that Ferry calls as a C array, which is empty if there is no libclc.

embed_libclc.py OUTPUT OPT [BITCODE]
"""
import shutil
import subprocess
import sys
from pathlib import Path

# The mangled math functions on scalar floats and doubles, with pointers to private memory. The
# names of conversions and stores have more than nine letters.
ENDINGS = "[a-z02][fd]", "m1[fd]", "[a-z][fd]i", "[fd]P[fdi]"
CALLED = ",".join(f"_Z[3-9][a-z]*{ending}" for ending in ENDINGS)
LINE_BYTES = 24


def trimmed(opt: str, library: str) -> bytes:
    if not shutil.which(opt):
        return Path(library).read_bytes()
    result = subprocess.run([opt, "-passes=internalize,globaldce", "-o", "-", library,
                             f"-internalize-public-api-list={CALLED}"], capture_output=True)
    if result.returncode:
        print(f"{library} is left out, since this LLVM can't read it")
    return b"" if result.returncode else result.stdout


def main(output: str, opt: str, library: str = "") -> None:
    data = trimmed(opt, library) if library else b""
    lines = ("".join(f"\\{byte:o}" for byte in data[at:at + LINE_BYTES])
             for at in range(0, len(data) + 1, LINE_BYTES))
    literal = "\n".join(f'"{line}"' for line in lines)
    Path(output).write_text(f"static const char embedded_libclc[] =\n{literal};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

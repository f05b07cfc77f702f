"""Kernels that compute for long enough to time. Each is `test(out, in)`, as the tests' are."""

import math
from array import array
from pathlib import Path
from random import Random

from inputs.cache import digest, kept
from inputs.programs import CLANG
from places import ROOT

PLAIN = sorted((ROOT / "bench/kernels").glob("*.cl"))
# With LEGALIZED defined these use what SPIR-V lacks, and without it they do the same in OpenCL C.
LEGALIZED = sorted((ROOT / "bench/kernels/legalized").glob("*.cl"))

INPUT, OUTPUT_SIZE, GLOBAL_SIZE, LOCAL_SIZE = Random(0).randbytes(1 << 16), 1 << 17, 1024, 64


def agree(output: bytes, expected: bytes, slack: float = 0) -> bool:
    """Translators may fuse products and sums differently, so floats need only be close."""
    if output == expected:
        return True
    words = zip(array("I", output), array("I", expected), array("f", output), array("f", expected))
    return all(word == right or abs(number - exact) < slack
               or (abs(exact) > 1e-20 and math.isclose(number, exact, rel_tol=1e-3))
               for word, right, number, exact in words)


def compiled(source: Path, *defines: str) -> Path:
    name = ".".join([source.stem, *defines, digest(source.read_text())])
    return kept(f"kernels/{name}.bc", *CLANG, "-O2", *(f"-D{define}" for define in defines), source)

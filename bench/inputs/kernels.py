"""Kernels that compute for long enough to time. Each is `test(out, in)`, as the tests' are."""

from pathlib import Path

from inputs.cache import digest, kept
from inputs.programs import CLANG
from places import ROOT

PLAIN = sorted((ROOT / "bench/kernels").glob("*.cl"))
# With LEGALIZED defined these use what SPIR-V lacks, and without it they do the same in OpenCL C.
LEGALIZED = sorted((ROOT / "bench/kernels/legalized").glob("*.cl"))


def compiled(source: Path, *defines: str) -> Path:
    name = ".".join([source.stem, *defines, digest(source.read_text())])
    return kept(f"kernels/{name}.bc", *CLANG, "-O2", *(f"-D{define}" for define in defines), source)

"""Makes the folder of inputs that the fuzzers start from, with a folder in it for each.

They are the modules that the tests make, so a feature that has a test also has a seed.
"""

import hashlib
import re
import subprocess
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

from support import assembly, harness

TESTS = harness.ROOT / "tests"
SUITES = ("test_debug_info", "test_decorations", "test_extensions", "test_module", "test_options",
          "test_reverse", "test_operations", "test_resources", "test_languages", "test_linking",
          "test_address_spaces", "test_routines")
LARGEST = 1 << 16


def load_suites() -> unittest.TestSuite:
    """Without runtimes they translate their modules, and run none."""
    harness.RUNTIMES.clear()
    sys.path.append(str(TESTS / "vulkan"))
    return unittest.defaultTestLoader.loadTestsFromNames(SUITES)


def make_modules() -> Path:
    """Returns the folder that they are in. Whether the tests pass doesn't matter here."""
    load_suites().run(unittest.TestResult())
    for case in TESTS.glob("cases/*.spvasm"):
        assembly.assemble(case.read_text())
    for case in TESTS.glob("cases/*.ll"):
        harness.translate(harness.scratch_file(case.name, case.read_text()), "--spirv-ext=+all")
    for kernel in TESTS.glob("kernels/*.cl"):
        harness.translate(harness.compile_opencl(kernel, "-O2"))
    return harness.scratch_path("any").parent


def converted(*command: Path | str) -> bytes:
    return subprocess.run([*command, "-o", "-"], capture_output=True, check=False).stdout


def seeds(folder: Path) -> Iterator[tuple[str, bytes]]:
    for module in {each.read_bytes(): each for each in folder.glob("*.spv")}.values():
        yield "reverse", module.read_bytes()
        yield "spt", converted(harness.FERRY, "-to-text", module)
    texts = [converted(harness.LLVM_TOOLS / "llvm-dis", each) for each in folder.glob("*.bc")]
    for text in texts + [each.read_bytes() for each in folder.glob("*.ll")]:
        yield "forward", text
        yield from (("demangler", name) for name in re.findall(rb"_Z\w+", text))


def main(corpus: Path) -> None:
    if corpus.exists():
        return
    for target, seed in set(seeds(make_modules())):
        if 0 < len(seed) <= LARGEST:
            (corpus / target).mkdir(parents=True, exist_ok=True)
            (corpus / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

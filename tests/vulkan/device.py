"""Translating compute shaders, and running them on lavapipe."""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from support import harness

RUNNER = Path(os.environ.get("FERRY_SHADER_RUNNER", harness.ROOT / "build/tests/run_shader"))
DRIVERS = Path(os.environ.get("FERRY_VULKAN_ICD",
                              harness.ROOT / ".deps/lavapipe/share/vulkan/icd.d"))


def translate(source: Path, *flags: str) -> Path:
    """LLVM IR to SPIR-V that spirv-val accepts for Vulkan."""
    module = harness.scratch_path(f"{source.stem}.spv")
    harness.run(harness.FERRY, *flags, source, "-o", module)
    harness.run(harness.SPIRV_VAL, "--target-env", "vulkan1.3", module)
    return module


def run_shaders(jobs: Sequence[tuple[Path, Sequence[int]]]) -> list[list[int]]:
    """Runs one workgroup of each module on its words, at set 0, binding 0, and returns them."""
    lines = [f"{module} {struct.pack(f'{len(words)}I', *words).hex()}\n" for module, words in jobs]
    # The vector width gives subgroups of 8 lanes on every processor.
    output = harness.run("env", f"VK_DRIVER_FILES={DRIVERS}", "LP_NATIVE_VECTOR_WIDTH=256",
                         "MESA_SHADER_CACHE_DISABLE=true", RUNNER,
                         harness.scratch_file("jobs", "".join(lines)))
    return [[word for (word,) in struct.iter_unpack("I", bytes.fromhex(line))]
            for line in output.splitlines()]

"""Translating compute shaders, and running them on lavapipe."""

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from support import harness

RUNNER = Path(os.environ.get("FERRY_SHADER_RUNNER", harness.ROOT / "build/tests/run_shader"))
DRIVERS = Path(os.environ.get("FERRY_VULKAN_ICD",
                              harness.ROOT / ".deps/lavapipe/share/vulkan/icd.d"))


class Kind(IntEnum):
    """Vulkan's descriptor types, and the two other inputs of run_shader.c."""

    FETCHED_TEXELS = 4
    TEXELS = 5
    UNIFORM = 6
    STORAGE = 7
    PUSH_CONSTANTS = 100
    SPECIALIZATION = 101


@dataclass(frozen=True)
class Input:
    data: bytes
    binding: int = 0
    kind: Kind = Kind.STORAGE
    set: int = 0
    format: int = 0  # the VkFormat of texels

    def field(self) -> str:
        return f"{self.kind.value}:{self.set}:{self.binding}:{self.format}:{self.data.hex()}"


def pack(*words: int) -> bytes:
    return struct.pack(f"{len(words)}I", *(word % 2**32 for word in words))


def unpack(data: bytes) -> list[int]:
    return [word for (word,) in struct.iter_unpack("I", data)]


def translate(source: Path | str, *flags: str, vulkan: str = "1.3") -> Path:
    """LLVM IR, in a file or as text, to SPIR-V that spirv-val accepts for Vulkan."""
    if isinstance(source, str):
        source = harness.scratch_file("shader.ll", source)
    module = harness.scratch_path(f"{source.stem}.spv")
    harness.run(harness.FERRY, *flags, source, "-o", module)
    harness.run(harness.SPIRV_VAL, "--target-env", f"vulkan{vulkan}", module)
    return module


def run_jobs(jobs: Sequence[tuple[Path, Sequence[Input]]]) -> list[list[bytes]]:
    """Runs one workgroup of each module, and returns what its inputs then hold."""
    lines = ["\t".join([str(module), *map(Input.field, inputs)]) + "\n" for module, inputs in jobs]
    # The vector width gives subgroups of 8 lanes on every processor. The driver leaks.
    output = harness.run("env", f"VK_DRIVER_FILES={DRIVERS}", "LP_NATIVE_VECTOR_WIDTH=256",
                         "MESA_SHADER_CACHE_DISABLE=true", "ASAN_OPTIONS=detect_leaks=0", RUNNER,
                         harness.scratch_file("jobs", "".join(lines)))
    return [[*map(bytes.fromhex, line.split())] for line in output.splitlines()]


def run_shaders(jobs: Sequence[tuple[Path, Sequence[int]]]) -> list[list[int]]:
    """The same for modules that have just a buffer of words, at set 0, binding 0."""
    results = run_jobs([(module, [Input(pack(*words))]) for module, words in jobs])
    return [unpack(data) for [data] in results]

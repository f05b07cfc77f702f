"""Translating compute shaders, and running them on lavapipe."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from support import driver, harness


class Kind(IntEnum):
    """Vulkan's descriptor types, and a shader's two other kinds of input."""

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


def run_job(module: Path, inputs: Sequence[Input]) -> list[bytes]:
    """Neighbours with the same binding make an array, and a constant's binding is its id."""
    device, buffers = driver.cleared(), {}
    for index, given in enumerate(inputs):
        if given.kind == Kind.PUSH_CONSTANTS:
            device.ask("push", data=given.data)
        elif given.kind == Kind.SPECIALIZATION:
            device.ask("specialize", given.binding, data=given.data)
        else:
            buffers[index] = device.create("buffer", given.format, data=given.data)
            device.ask("bind", given.set, given.binding, given.kind, buffers[index].number)
    device.ask("module", data=module.read_bytes())
    device.ask("dispatch", 1, 1, 1, data=b"main")
    return [device.read(buffers[index]) if index in buffers else given.data
            for index, given in enumerate(inputs)]


def run_jobs(jobs: Sequence[tuple[Path, Sequence[Input]]]) -> list[list[bytes]]:
    """Runs one workgroup of each module, and returns what its inputs then hold."""
    return [run_job(*job) for job in jobs]


def run_shaders(jobs: Sequence[tuple[Path, Sequence[int]]]) -> list[list[int]]:
    """The same for modules that have just a buffer of words, at set 0, binding 0."""
    results = run_jobs([(module, [Input(pack(*words))]) for module, words in jobs])
    return [unpack(data) for [data] in results]

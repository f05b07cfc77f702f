"""Kernels to time on a GPU, each with its launch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from from_tests import arguments, vulkan
from inputs import kernels


@dataclass(frozen=True)
class Workload:
    name: str
    source: Path
    launch: Callable[[int], Any]  # a vulkan.Launch, given the number of rows
    flags: tuple[str, ...] = ()  # for the preprocessor


def _plain_launch(rows: int) -> Any:
    """These kernels ask only for their first dimension, so every row does the same work."""
    buffers = map(arguments.Buffer, (bytes(kernels.OUTPUT_SIZE), kernels.INPUT))
    return vulkan.Launch("test", [*buffers], (kernels.GLOBAL_SIZE, rows), (kernels.LOCAL_SIZE, 1))


TUNED = [Workload(source.stem, source, _plain_launch) for source in kernels.PLAIN]
UNTUNED: list[Workload] = []

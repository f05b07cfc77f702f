"""Kernels to time on a GPU, each with its launch."""

import functools
import struct
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from from_tests import arguments, vulkan
from inputs import kernels
from inputs.programs import DARKTABLE, HASHCAT, HASHCAT_DEFINES, Program

Buffer, Local = arguments.Buffer, arguments.Local


@dataclass(frozen=True)
class Workload:
    name: str
    program: Program
    kernel: str
    arguments: Callable[[], Sequence[Any]]
    size: tuple[int, ...]
    group: tuple[int, ...]
    # How many times the range repeats, along a dimension that the kernel never asks for. That fills
    # a GPU with little data. None if copies would race, since the kernel reads what it writes.
    copies: int | None = None
    slack: float = 0  # an absolute error that is allowed, since sums may cancel

    def launch(self, copies: int | None) -> Any:
        depth = (copies or self.copies) if self.copies else 1
        return vulkan.Launch(self.kernel, self.arguments(), (*self.size, depth), (*self.group, 1))


TUNED = [Workload(source.stem, Program("kernels", source, ()), "test",
                  lambda: [Buffer(bytes(kernels.OUTPUT_SIZE)), Buffer(kernels.INPUT)],
                  (kernels.GLOBAL_SIZE,), (kernels.LOCAL_SIZE,), copies=1)
         for source in kernels.PLAIN]


# ---- darktable -----------------------------------------------------------------------------------

SIDE, GROUP_SIDE, COPIES = 256, 16, 256
LEVELS, RADIUS, RGGB = 17, 8, 0x94949494


@functools.cache
def _random_floats(count: int) -> bytes:
    return array("f", map(Random(count).uniform, [0.05] * count, [0.95] * count)).tobytes()


def _images(outputs: int) -> list[Any]:
    """One to read, and those to write."""
    return [arguments.Image(data, (SIDE, SIDE))
            for data in [_random_floats(4 * SIDE**2), *[bytes(16 * SIDE**2)] * outputs]]


def _floats(*numbers: float) -> bytes:
    return array("f", numbers).tobytes()


def _integers(*numbers: int) -> list[bytes]:
    return [struct.pack("I", number) for number in numbers]


def _mixer_arguments() -> list[Any]:
    matrix = _floats(0.8, 0.15, 0.05, 0, 0.1, 0.8, 0.1, 0, 0.05, 0.15, 0.8, 0)
    return [*_images(1), *_integers(SIDE, SIDE), *map(Buffer, [matrix] * 3),
            _floats(0.95, 1, 1.05, 0), *[_floats(0.1, 0.05, -0.1, 0)] * 3, _floats(1), _floats(1.5),
            *_integers(1, 0, 2)]


def _darktable(program: str, kernel: str, given: Callable[[], Sequence[Any]],
               group: tuple[int, int] = (GROUP_SIDE, GROUP_SIDE)) -> Workload:
    return Workload(program, Program("darktable", DARKTABLE / f"{program}.cl", ()), kernel, given,
                    (SIDE, SIDE), group, COPIES, slack=1e-4)


# ---- hashcat -------------------------------------------------------------------------------------

def _hashcat(name: str, mode: str, state_size: int, turns: int, count: int, group: int) -> Workload:
    """A slow hash's inner kernel, which advances a state. The structs are in inc_types.h."""
    def given() -> list[Any]:
        passwords = (struct.pack("256sI", b"ferry%07d" % number, 12) for number in range(count))
        by_position = {0: b"".join(passwords), 4: Random(0).randbytes(state_size * count),
                       17: struct.pack("512sI508x", b"sixteen of salt.", 16),
                       24: struct.pack("11I2Q", *[0] * 5, turns, *[0] * 6, count)}
        return [Buffer(by_position.get(position, bytes(1024))) for position in range(25)]
    return Workload(name, Program("hashcat", HASHCAT / f"{mode}-pure.cl", (), HASHCAT_DEFINES),
                    f"{mode}_loop", given, (count,), (group,))


TUNED_APPLICATIONS = [
    _darktable("channelmixer", "channelmixerrgb_CAT16", _mixer_arguments),
    _darktable("lut3d", "lut3d_tetrahedral", lambda: [
        *_images(1), *_integers(SIDE, SIDE), Buffer(_random_floats(3 * LEVELS**3)),
        *_integers(LEVELS)]),
    _darktable("nlmeans", "nlmeans_horiz", lambda: [
        Buffer(_random_floats(SIDE**2)), Buffer(bytes(4 * SIDE**2)), *_integers(SIDE, SIDE),
        bytes(8), *_integers(RADIUS), Local(4 * (SIDE + 2 * RADIUS))], group=(SIDE, 1)),
]

# Never tune to these: they show whether tuning to the others carries over.
UNTUNED = [
    _darktable("atrous", "eaw_decompose", lambda: [
        *_images(2), *_integers(SIDE, SIDE, 1), _floats(0.5), Buffer(_random_floats(25))]),
    _darktable("demosaic_ppg", "ppg_demosaic_redblue", lambda: [
        *_images(1), *_integers(SIDE, SIDE, RGGB), Local(16 * (GROUP_SIDE + 2)**2)]),
    _darktable("extended", "velvia", lambda: [
        *_images(1), *_integers(SIDE, SIDE), _floats(0.25), _floats(0.5)]),
    _darktable("negadoctor", "negadoctor", lambda: [
        *_images(1), *_integers(SIDE, SIDE), *[_floats(1, 1, 1, 1)] * 2, _floats(0, 0, 0, 0),
        *map(_floats, (0.9, -1, 2, 0.6, 0.4))]),
    _darktable("sharpen", "sharpen_mix", lambda: [
        *_images(0), *_images(1), *_integers(SIDE, SIDE), _floats(0.5), _floats(0.01)]),
    _hashcat("phpass", "m00400", state_size=16, turns=1024, count=16384, group=64),
    _hashcat("pbkdf2_sha256", "m10900", state_size=320, turns=256, count=16384, group=64),
    _hashcat("bcrypt", "m03200", state_size=4240, turns=2, count=1024, group=8),
]

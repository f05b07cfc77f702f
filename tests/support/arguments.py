"""What a kernel is launched with, on OpenCL or on Vulkan. The numbers are those of CL/cl.h."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag


class Order(IntEnum):
    R = 0x10B0
    RG = 0x10B2
    RGBA = 0x10B5
    BGRA = 0x10B6


class Channel(IntEnum):
    SNORM_INT8 = 0x10D0
    SNORM_INT16 = 0x10D1
    UNORM_INT8 = 0x10D2
    UNORM_INT16 = 0x10D3
    SIGNED_INT8 = 0x10D7
    SIGNED_INT16 = 0x10D8
    SIGNED_INT32 = 0x10D9
    UNSIGNED_INT8 = 0x10DA
    UNSIGNED_INT16 = 0x10DB
    UNSIGNED_INT32 = 0x10DC
    HALF_FLOAT = 0x10DD
    FLOAT = 0x10DE


class Sampler(IntFlag):
    """A sum of OpenCL C's CLK_ constants."""

    NORMALIZED = 1
    CLAMP_TO_EDGE = 2
    CLAMP = 4
    REPEAT = 6
    MIRRORED_REPEAT = 8
    NEAREST = 16
    LINEAR = 32


@dataclass(frozen=True, eq=False)
class Buffer:
    """On Vulkan, one that is passed twice is the same memory."""

    data: bytes
    pointers: tuple[tuple[int, "Buffer"], ...] = ()  # where it holds others' addresses, on Vulkan


@dataclass(frozen=True, eq=False)
class Image:
    data: bytes
    size: tuple[int, ...]  # in each of its dimensions, and then an array's count of layers
    type: str = "image2d"  # OpenCL C's, without "_t"
    channel: Channel = Channel.FLOAT
    order: Order = Order.RGBA


@dataclass(frozen=True)
class Local:
    size: int


Argument = Buffer | Image | Sampler | Local | bytes | None  # the last is a null pointer

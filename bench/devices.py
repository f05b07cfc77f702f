"""Launches a kernel several times, on OpenCL or on Vulkan, and asks the device how long it took.

The loaders' own variables choose the drivers: OCL_ICD_VENDORS and VK_DRIVER_FILES.
"""

import ctypes
import os
from ctypes import byref, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from from_tests import driver, opencl, vulkan

# From CL/cl.h.
GPU, ANY_DEVICE = 1 << 2, 0xFFFFFFFF
DEVICE_NAME, PROFILING, COMMAND_START, COMMAND_END = 0x102B, 1 << 1, 0x1282, 0x1283


@dataclass(frozen=True)
class Timing:
    milliseconds: float  # of the best launch
    outputs: list[bytes]  # after the last
    device: str


def find_opencl_device(kind: int) -> c_void_p | None:
    try:
        library = opencl._library()
    except OSError:
        return None
    platforms, count, device = (c_void_p * 16)(), c_uint(), c_void_p()
    library.clGetPlatformIDs(len(platforms), platforms, byref(count))
    for platform in platforms[:count.value]:
        if not library.clGetDeviceIDs(c_void_p(platform), c_uint64(kind), 1, byref(device), None):
            return device
    return None


class OpenCL(opencl.Device):  # type: ignore[name-defined,misc]
    def __init__(self, device: c_void_p, launches: int) -> None:
        self.id, self.launches = device, launches
        self.name = opencl._text(opencl._query("clGetDeviceInfo", device, DEVICE_NAME))
        self.context = opencl._create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = opencl._create("clCreateCommandQueue", self.context, device,
                                    c_uint64(PROFILING))

    def time(self, program: c_void_p, launch: Any) -> Timing:
        kernel = opencl._create("clCreateKernel", program, launch.name.encode())
        memories = [self._pass(kernel, *pair) for pair in enumerate(launch.arguments)]
        events = [c_void_p() for _ in range(self.launches)]
        for event in events:
            opencl._call("clEnqueueNDRangeKernel", self.queue, kernel, len(launch.size), None,
                         opencl._sizes(*launch.size), opencl._sizes(*launch.group), 0, None,
                         byref(event))
        opencl._call("clFinish", self.queue)
        best = min(_moment(event, COMMAND_END) - _moment(event, COMMAND_START) for event in events)
        return Timing(best / 1e6, [*map(self._take, memories, launch.arguments)], self.name)


def _moment(event: c_void_p, which: int) -> int:
    nanoseconds = c_uint64()
    opencl._call("clGetEventProfilingInfo", event, which, ctypes.c_size_t(8), byref(nanoseconds),
                 None)
    return nanoseconds.value


def use_vulkan(runner: Path, launches: int) -> None:
    vars(driver).update(RUNNER=runner,
                        ENVIRONMENT={**os.environ, "FERRY_BENCH_LAUNCHES": str(launches)})


def time_on_vulkan(module: Path, launch: Any) -> Timing:
    """The launch must be one dispatch: whole groups, and at most 65535 each way."""
    outputs = vulkan.launch_each(module, [launch]).outputs
    seconds, device = driver.cleared().log.read_text().splitlines()[-1].split(maxsplit=1)
    return Timing(float(seconds) * 1000, outputs, device)

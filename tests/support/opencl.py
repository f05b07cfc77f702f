"""Launching any kernel on an OpenCL runtime, for programs that have no `test(out, in)`."""

import ctypes
import functools
import os
from collections.abc import Sequence
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import harness
from support.arguments import Argument, Buffer, Image, Local

# From CL/cl.h.
ANY_DEVICE, COPY_HOST_MEMORY = c_uint64(0xFFFFFFFF), c_uint64(1 << 5)
KERNEL_NAMES, BUILD_LOG, ARGUMENT_COUNT = 0x1168, 0x1183, 0x1191
ARGUMENT_SPACE, ARGUMENT_TYPE, ARGUMENT_NAME = 0x1196, 0x1198, 0x119A
SPACES = {0x119B: "global", 0x119C: "local", 0x119D: "constant", 0x119E: "private"}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    space: str


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libOpenCL.so.1")


def _call(name: str, *arguments: Any) -> None:
    if status := _library()[name](*arguments):
        raise harness.Failure(f"{name} failed with {status}")


def _create(name: str, *arguments: Any) -> c_void_p:
    function, status = _library()[name], ctypes.c_int()
    function.restype = c_void_p
    created = c_void_p(function(*arguments, byref(status)))
    if status.value:
        raise harness.Failure(f"{name} failed with {status.value}")
    return created


def _query(name: str, *arguments: Any) -> bytes:
    size = c_size_t()
    _call(name, *arguments, c_size_t(0), None, byref(size))
    answer = ctypes.create_string_buffer(size.value)
    _call(name, *arguments, size, answer, None)
    return answer.raw


def _text(answer: bytes) -> str:
    return answer.rstrip(b"\0").decode(errors="replace")


def _number(answer: bytes) -> int:
    return int.from_bytes(answer, "little")


def _sizes(*sizes: int) -> Any:
    return (c_size_t * len(sizes))(*sizes)


class Device:
    """A process can open only one runtime, since the loader reads its environment once."""

    def __init__(self, runtime: str) -> None:
        os.environ.update(harness.runtime_environment(runtime))
        platform, self.id = c_void_p(), c_void_p()
        _call("clGetPlatformIDs", 1, byref(platform), None)
        _call("clGetDeviceIDs", platform, ANY_DEVICE, 1, byref(self.id), None)
        self.context = _create("clCreateContext", None, 1, byref(self.id), None, None)
        self.queue = _create("clCreateCommandQueueWithProperties", self.context, self.id, None)

    def build(self, path: Path, *options: str) -> c_void_p:
        """The file is OpenCL C if its name ends in ".cl", and otherwise SPIR-V."""
        data = path.read_bytes()
        if path.suffix == ".cl":
            options = ("-cl-kernel-arg-info", *options)
            program = _create("clCreateProgramWithSource", self.context, 1,
                              byref(ctypes.c_char_p(data)), None)
        else:
            program = _create("clCreateProgramWithIL", self.context, data, c_size_t(len(data)))
        if _library().clBuildProgram(program, 0, None, " ".join(options).encode(), None, None):
            raise harness.Failure(
                _text(_query("clGetProgramBuildInfo", program, self.id, BUILD_LOG)))
        return program

    def _pass(self, kernel: c_void_p, index: int, argument: Argument) -> c_void_p | None:
        if isinstance(argument, Local):
            _call("clSetKernelArg", kernel, index, c_size_t(argument.size), None)
            return None
        if isinstance(argument, bytes):
            _call("clSetKernelArg", kernel, index, c_size_t(len(argument)), argument)
            return None
        if isinstance(argument, Image):
            memory = _create("clCreateImage2D", self.context, COPY_HOST_MEMORY,
                             (c_uint * 2)(argument.order, argument.channel),
                             *map(c_size_t, argument.size), c_size_t(0), argument.data)
        else:
            assert isinstance(argument, Buffer)
            memory = _create("clCreateBuffer", self.context, COPY_HOST_MEMORY,
                             c_size_t(len(argument.data)), argument.data)
        _call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(memory)), byref(memory))
        return memory

    def _take(self, memory: c_void_p | None, argument: Argument) -> bytes:
        if not isinstance(argument, Buffer | Image):
            return b""
        data = ctypes.create_string_buffer(len(argument.data))
        if isinstance(argument, Image):
            _call("clEnqueueReadImage", self.queue, memory, True, _sizes(0, 0, 0),
                  _sizes(*argument.size, 1), c_size_t(0), c_size_t(0), data, 0, None, None)
        else:
            _call("clEnqueueReadBuffer", self.queue, memory, True, c_size_t(0), c_size_t(len(data)),
                  data, 0, None, None)
        _call("clReleaseMemObject", memory)
        return data.raw

    def launch(self, program: c_void_p, name: str, arguments: Sequence[Argument],
               size: Sequence[int], group: Sequence[int]) -> list[bytes]:
        """Returns what each buffer and image then holds, and nothing for the other arguments."""
        kernel = _create("clCreateKernel", program, name.encode())
        memories = [self._pass(kernel, index, argument) for index, argument in enumerate(arguments)]
        _call("clEnqueueNDRangeKernel", self.queue, kernel, len(size), None, _sizes(*size),
              _sizes(*group), 0, None, None)
        return [*map(self._take, memories, arguments)]


def kernels(program: c_void_p) -> dict[str, list[Parameter]]:
    """The parameters of each kernel of a program that was built from source."""
    def parameters(kernel: c_void_p) -> list[Parameter]:
        count = _number(_query("clGetKernelInfo", kernel, ARGUMENT_COUNT))
        ask = functools.partial(_query, "clGetKernelArgInfo", kernel)
        return [Parameter(_text(ask(i, ARGUMENT_NAME)), _text(ask(i, ARGUMENT_TYPE)),
                          SPACES[_number(ask(i, ARGUMENT_SPACE))]) for i in range(count)]
    return {name: parameters(_create("clCreateKernel", program, name.encode()))
            for name in _text(_query("clGetProgramInfo", program, KERNEL_NAMES)).split(";")}

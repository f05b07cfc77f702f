"""A JIT with nothing but ctypes: traces a Python function to LLVM IR, has libferry translate that,
and runs it over lists of floats on the first OpenCL device.
"""

from __future__ import annotations

from collections.abc import Callable
from ctypes import (CDLL, POINTER, Structure, byref, c_char_p, c_float, c_int, c_size_t, c_uint64,
                    c_void_p, sizeof, string_at)
from dataclasses import dataclass
from typing import Any

# ---- Python to LLVM IR ---------------------------------------------------------------------------

KERNEL = """target triple = "spir64"
declare spir_func i64 @_Z13get_global_idj(i32)
declare float @llvm.sqrt.f32(float)
define spir_kernel void @run({parameters}) {{
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  {body}
  ret void
}}"""


@dataclass
class Value:
    """Stands for a float, and records in `code` what is done to it."""

    code: list[str]
    name: str = ""

    def emit(self, instruction: str) -> Value:
        result = Value(self.code, f"%v{len(self.code)}")
        self.code.append(f"{result.name} = {instruction}")
        return result

    def __add__(self, other: Value) -> Value:
        return self.emit(f"fadd float {self.name}, {other.name}")

    def __mul__(self, other: Value) -> Value:
        return self.emit(f"fmul float {self.name}, {other.name}")

    def sqrt(self) -> Value:
        return self.emit(f"call float @llvm.sqrt.f32(float {self.name})")


def trace(function: Callable[..., Value], count: int) -> str:
    """A kernel that reads `count` buffers and writes to one more."""
    start = Value([])
    buffers = [f"ptr addrspace(1) %buffer{index}" for index in range(count + 1)]
    *inputs, output = (start.emit(f"getelementptr float, {each}, i64 %id") for each in buffers)
    result = function(*(start.emit(f"load float, ptr addrspace(1) {at.name}") for at in inputs))
    start.code.append(f"store float {result.name}, ptr addrspace(1) {output.name}")
    return KERNEL.format(parameters=", ".join(buffers), body="\n  ".join(start.code))


# ---- LLVM IR to SPIR-V ---------------------------------------------------------------------------

class FerryError(Structure):
    _fields_ = [("kind", c_int), ("text", c_char_p)]  # and more that isn't needed here


class Handle(c_void_p):
    """As a result's type, a subclass stays a pointer rather than becoming an int."""


def translate(ir: str) -> bytes:
    ferry = CDLL("libferry.so.0")
    ferry.ferry_options_create.restype = ferry.ferry_ir_to_spirv.restype = Handle
    ferry.ferry_result_bytes.restype = Handle
    ferry.ferry_result_error.restype = POINTER(FerryError)

    options, text, size = ferry.ferry_options_create(), ir.encode(), c_size_t()
    ferry.ferry_options_set(options, b"spirv-max-version", b"1.2")
    result = ferry.ferry_ir_to_spirv(text, c_size_t(len(text)), options)
    try:
        if error := ferry.ferry_result_error(result):
            raise ValueError(error.contents.text.decode())
        start = ferry.ferry_result_bytes(result, byref(size))
        return string_at(start, size.value)
    finally:
        ferry.ferry_result_destroy(result)
        ferry.ferry_options_destroy(options)


# ---- Running it ----------------------------------------------------------------------------------

class Device:
    ALL_TYPES, COPY_HOST_POINTER = c_uint64(0xFFFFFFFF), c_uint64(1 << 5)

    def __init__(self) -> None:
        self.opencl = CDLL("libOpenCL.so.1")
        platform, device = Handle(), Handle()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, self.ALL_TYPES, 1, byref(device), None)
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self.create("clCreateCommandQueueWithProperties", self.context, device, None)

    def call(self, name: str, *arguments: Any) -> None:
        if status := self.opencl[name](*arguments):
            raise OSError(f"{name} failed with {status}")

    def create(self, name: str, *arguments: Any) -> Handle:
        function, status = self.opencl[name], c_int()
        function.restype = Handle
        made: Handle = function(*arguments, byref(status))
        if status:
            raise OSError(f"{name} failed with {status.value}")
        return made

    def launch(self, kernel: Handle, *inputs: list[float]) -> list[float]:
        count = min(map(len, inputs))
        Floats = c_float * count
        arrays = [*(Floats(*each[:count]) for each in inputs), Floats()]
        size = c_size_t(sizeof(Floats))
        buffers = [self.create("clCreateBuffer", self.context, self.COPY_HOST_POINTER, size, array)
                   for array in arrays]
        for index, buffer in enumerate(buffers):
            self.call("clSetKernelArg", kernel, index, c_size_t(sizeof(buffer)), byref(buffer))
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, 1, None, byref(c_size_t(count)),
                  None, 0, None, None)
        self.call("clEnqueueReadBuffer", self.queue, buffers[-1], 1, c_size_t(0), size, arrays[-1],
                  0, None, None)
        for buffer in buffers:
            self.call("clReleaseMemObject", buffer)
        return list(arrays[-1])

    def jit(self, function: Callable[..., Value]) -> Callable[..., list[float]]:
        spirv = translate(trace(function, function.__code__.co_argcount))
        program = self.create("clCreateProgramWithIL", self.context, spirv, c_size_t(len(spirv)))
        self.call("clBuildProgram", program, 0, None, None, None, None)
        kernel = self.create("clCreateKernel", program, b"run")
        return lambda *inputs: self.launch(kernel, *inputs)


def main() -> None:
    device = Device()  # before libferry, since a runtime may bring a newer C++ library than LLVM's

    @device.jit
    def hypotenuse(a: Value, b: Value) -> Value:
        return (a * a + b * b).sqrt()

    print(*(f"{each:g}" for each in hypotenuse([3, 5, 8], [4, 12, 15])))


if __name__ == "__main__":
    main()

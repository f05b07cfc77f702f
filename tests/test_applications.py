"""darktable's and hashcat's kernels compute the same through Ferry as when the runtime compiles
them, on OpenCL and on Vulkan, and Intel's compiler for GPUs builds the same modules.

The sources are those of Debian's packages, which tools/install-dependencies unpacks. If
FERRY_DARKTABLE is a pattern such as "*", the programs that match run on Vulkan, and not a sample.
"""

import functools
import hashlib
import itertools
import math
import multiprocessing
import os
import random
import re
import struct
import unittest
from array import array
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from support import harness, opencl, runtime_faults, vulkan
from support.arguments import Buffer, Image, Local

DARKTABLE = harness.ROOT / ".deps/darktable/usr/share/darktable/kernels"
HASHCAT = harness.ROOT / ".deps/hashcat-data/usr/share/hashcat/OpenCL"

# Between them: images, local memory and barriers, atomics, tables, branches and much math.
DARKTABLE_PROGRAMS = {"bilateral": "-O2", "channelmixer": "-O3", "demosaic_ppg": "-O3",
                      "gaussian": "-O2", "lut3d": "-O3", "nlmeans": "-O2"}
SIDE, GROUP_SIDE, GRID_SIDE = 32, 8, 8
FLOATS = array("f", map(random.Random(1).uniform, [0.05] * 2**14, [0.95] * 2**14)).tobytes()

# By the parameter's name. Any other integer is 1, and any other float is from FLOATS.
NUMBERS = {
    "w|width|height": SIDE,
    "blocksize": GROUP_SIDE,
    "size[xyz123]|level": GRID_SIDE,
    "offset1": GRID_SIDE**2,
    "offset2": GRID_SIDE,
    "Labmin": 0.1,
    "Labmax": 0.9,
    "sigma_s": 5.0,
    "sigma_r": 0.2,
    "filters": 0x94949494,  # an RGGB sensor
}

# These write channels that they haven't set, which devices may fill differently.
UNDEFINED = {"passthrough_monochrome", "ppg_demosaic_green"}

# MD5 of each word with each suffix. Making hashcat's functions static, as it does itself for some
# devices, spares the compilers the 10 MB of them that this kernel doesn't call.
HASHCAT_PROGRAM = harness.scratch_file("hashcat.cl", """
    #include "inc_vendor.h"
    #undef DECLSPEC
    #define DECLSPEC static
    #include "m00000_a1-pure.cl"
""")
HASHCAT_OPTIONS = [f"-I{HASHCAT}", *(f"-D{define}" for define in """
    KERNEL_STATIC M2S(x)=XM2S(x) XM2S(x)=#x INCLUDE_PATH=. LOCAL_MEM_TYPE=1 VENDOR_ID=2147483648
    DEVICE_TYPE=2 VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 ATTACK_MODE=1
""".split())]
WORDS = [b"%d" % number + b"ferry" * number for number in range(32)]  # one to three blocks
SUFFIXES = [b"", b"!", b"2468", b"over the water" * 5]


@functools.cache
def translated(source, *flags):
    bitcode = harness.compile_opencl(source, "-cl-std=CL1.2", "-cl-kernel-arg-info", "-w", *flags)
    return harness.translate(bitcode, harness.RUNNABLE)


def darktable_module(name):
    return translated(DARKTABLE / f"{name}.cl", DARKTABLE_PROGRAMS.get(name, "-O2"))


def hashcat_module():
    return translated(HASHCAT_PROGRAM, "-O2", *HASHCAT_OPTIONS)


def darktable_argument(index, parameter):
    floats = FLOATS[64 * index:]
    if parameter.type == "image2d_t":
        return Image(floats[:16 * SIDE**2], (SIDE, SIDE))
    if parameter.space != "private":
        return Local(8192) if parameter.space == "local" else Buffer(floats)
    lanes = int(re.search(r"\d*$", parameter.type)[0] or 1)
    given = [number for names, number in NUMBERS.items() if re.fullmatch(names, parameter.name)]
    if parameter.type.startswith("float"):
        return struct.pack("f", *given) * lanes if given else floats[:4 * lanes]
    return struct.pack("I", *given or [1]) * lanes


def first_difference(ours, theirs):
    """Either compiler may fuse a product into a sum, and atomics add in any order."""
    for index, (got, expected) in enumerate(zip(array("f", ours), array("f", theirs))):
        if not math.isclose(got, expected, rel_tol=1e-4, abs_tol=1e-5) and not (
                math.isnan(got) and math.isnan(expected)):
            return f"float {index} is {got}, not {expected}"
    return ""


def passwords(texts):
    return b"".join(struct.pack("256sI", text, len(text)) for text in texts)


def hashcat_arguments(parameters, digests):
    """The structs are those of inc_types.h. The bitmaps, with a mask of 0, let every hash by."""
    given = {
        "pws": passwords(WORDS),
        "combs_buf": passwords(SUFFIXES),
        "digests_buf": b"".join(digests),
        "kernel_param": struct.pack("11I2Q", *[0] * 6, len(SUFFIXES), len(digests), *[0] * 4,
                                    len(WORDS)),
    }
    return [Buffer(given.get(it.name, (b"\xFF" if "bitmaps" in it.name else b"\0") * 8192))
            for it in parameters]


def gpu_binaries(module):
    folder = harness.scratch_path("ocloc")
    harness.run("ocloc", "compile", "-spirv_input", "-file", module, "-device", "tgllp",
                "-out_dir", folder)
    return [*folder.glob("*.bin")]


def darktable_arguments(parameters):
    return [*itertools.starmap(darktable_argument, enumerate(parameters))]


def differences(parameters, ours, theirs):
    return "; ".join(f"{parameter.name}: {fault}"
                     for parameter, got, expected in zip(parameters, ours, theirs)
                     if got != expected and (fault := first_difference(got, expected)))


def kernel_fault(device, programs, name, parameters):
    arguments = darktable_arguments(parameters)
    ours, theirs = (device.launch(program, name, arguments, [SIDE] * 2, [GROUP_SIDE] * 2)
                    for program in programs)
    if theirs == [getattr(argument, "data", b"") for argument in arguments]:
        return "the kernel writes nothing"
    return differences(parameters, ours, theirs)


def darktable_faults(runtime, modules):
    device, faults = opencl.Device(runtime), {}
    for name, module in modules.items():
        programs = device.build(module), device.build(DARKTABLE / f"{name}.cl", f"-I{DARKTABLE}")
        for kernel, parameters in opencl.kernels(programs[1]).items():
            faults[kernel] = kernel_fault(device, programs, kernel, parameters)
    return faults


opened = functools.cache(opencl.Device)


@functools.cache
def darktable_from_source(runtime, name):
    device = opened(runtime)
    return device, device.build(DARKTABLE / f"{name}.cl", f"-I{DARKTABLE}")


def darktable_kernels(runtime, name):
    return opencl.kernels(darktable_from_source(runtime, name)[1])


def darktable_outputs(runtime, name, kernel, parameters):
    device, program = darktable_from_source(runtime, name)
    return device.launch(program, kernel, darktable_arguments(parameters), [SIDE] * 2,
                         [GROUP_SIDE] * 2)


class Reference:
    """A runtime in a process of its own, which arguments that a kernel isn't meant for may end."""

    def __init__(self, runtime):
        self.runtime, self.process = runtime, None

    def ask(self, function, *arguments):
        self.process = self.process or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self.process.submit(function, self.runtime, *arguments).result()
        except (BrokenExecutor, harness.Failure):
            self.process = None
            return None


def hashcat_fault(parameters, launch):
    """Two candidates of three are sought. Each find is a word, a suffix and a digest."""
    sought = {hashlib.md5(word + suffix).digest(): (left, right)
              for left, word in enumerate(WORDS)
              for right, suffix in enumerate(SUFFIXES) if (left + right) % 3}
    digests = sorted(sought, key=lambda digest: struct.unpack("4x3I", digest))
    expected = sorted((*sought[digest], index) for index, digest in enumerate(digests))
    outputs = launch("m00000_mxx", hashcat_arguments(parameters, digests), [len(WORDS)],
                     [GROUP_SIDE])
    named = {parameter.name: output for parameter, output in zip(parameters, outputs)}
    [count] = struct.unpack_from("I", named["d_return_buf"])
    finds = sorted(struct.iter_unpack("QI4xI12x", named["plains_buf"][:32 * count]))
    return "" if finds == expected else f"found {finds}"


def hashcat_faults(runtime, module):
    device, faults = opencl.Device(runtime), {}
    from_source = device.build(HASHCAT_PROGRAM, *HASHCAT_OPTIONS)
    parameters = opencl.kernels(from_source)["m00000_mxx"]
    programs = {"source": from_source}
    try:
        programs["Ferry"] = device.build(module)
    except harness.Failure as error:
        faults["hashcat from Ferry"] = str(error)
    for route, program in programs.items():
        faults[f"hashcat from {route}"] = hashcat_fault(parameters,
                                                        functools.partial(device.launch, program))
    return faults


@unittest.skipIf(harness.is_sanitized(), "the time goes to other tools")
class Applications(unittest.TestCase):
    def check_on_each_runtime(self, find_faults, modules):
        for runtime in harness.RUNTIMES:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                faults = process.submit(find_faults, runtime, modules).result()
            for name, fault in faults.items():
                with self.subTest(name):
                    self.assertEqual(
                        runtime_faults.judged(runtime, f"test_applications.py {name}", fault), "")

    def test_darktable(self):
        self.check_on_each_runtime(darktable_faults,
                                   {name: darktable_module(name) for name in DARKTABLE_PROGRAMS})

    def test_hashcat(self):
        self.check_on_each_runtime(hashcat_faults, hashcat_module())

    def check_on_vulkan(self, name, module, references):
        """Outside the sample, a kernel has a reference only if both runtimes give the same."""
        first, second = references
        for kernel, parameters in first.ask(darktable_kernels, name).items():
            with self.subTest(f"{name}: {kernel}"):
                if kernel in UNDEFINED:
                    continue
                question = darktable_outputs, name, kernel, parameters
                if not (theirs := first.ask(*question)) and name not in DARKTABLE_PROGRAMS:
                    self.skipTest("it fails on OpenCL")
                ours = vulkan.launch(module, kernel, darktable_arguments(parameters), [SIDE] * 2,
                                     [GROUP_SIDE] * 2).outputs
                fault = differences(parameters, ours, theirs)
                if fault and name not in DARKTABLE_PROGRAMS and (
                        not (others := second.ask(*question))
                        or differences(parameters, others, theirs)):
                    self.skipTest("the OpenCL runtimes differ")
                self.assertFalse(fault, fault)

    def test_darktable_on_vulkan(self):
        pattern = os.environ.get("FERRY_DARKTABLE")
        names = sorted(it.stem for it in DARKTABLE.glob(f"{pattern}.cl")) if pattern else [
            *DARKTABLE_PROGRAMS]
        references = [*map(Reference, harness.RUNTIMES)]
        for name, runtime in zip(names, itertools.cycle(harness.VULKAN)):
            with self.subTest(name):
                module = vulkan.module_for(darktable_module(name), *runtime.split()[1:])
                self.check_on_vulkan(name, module, references)

    def test_hashcat_on_vulkan(self):
        for runtime in harness.VULKAN:
            module = vulkan.module_for(hashcat_module(), *runtime.split()[1:])
            [arguments] = (entry["arguments"] for entry in vulkan.reflection(module)["entry_points"]
                           if entry["name"] == "m00000_mxx")
            parameters = [opencl.Parameter(it["name"], it["type_name"], "") for it in arguments]
            self.assertEqual(
                hashcat_fault(parameters, lambda *given: vulkan.launch(module, *given).outputs), "")

    def test_intels_gpu_compiler_builds_them(self):
        for module in (*map(darktable_module, DARKTABLE_PROGRAMS), hashcat_module()):
            with self.subTest(module.name):
                self.assertTrue(gpu_binaries(module))

    def test_intels_gpu_compiler_builds_vectors_of_booleans(self):
        """As in hashcat's vectorized search for a zero bit."""
        for name in ("bool-arithmetic-and-ordering", "bool-vector-reductions"):
            source = harness.ROOT / f"tests/cases/{name}.ll"
            self.assertTrue(gpu_binaries(harness.translate(source, harness.RUNNABLE)))

    def test_intels_gpu_compiler_builds_a_kernel_after_much_other_code(self):
        """As in hashcat's programs when their functions aren't static."""
        sums = "".join(f"%v{i + 1} = add nsw i32 %v{i}, %v0\n" for i in range(70000))
        self.assertTrue(gpu_binaries(harness.translate(harness.scratch_file("late.ll", f"""
            target triple = "spir64"
            @table = addrspace(2) constant [2 x i32] [i32 3, i32 4]
            declare spir_func i64 @_Z13get_global_idj(i32)
            define spir_func void @unused(i32 %v0) {{ {sums} ret void }}
            define spir_kernel void @test(ptr addrspace(1) %out) {{
              %id = call spir_func i64 @_Z13get_global_idj(i32 0)
              %entry = getelementptr i32, ptr addrspace(2) @table, i64 %id
              %value = load i32, ptr addrspace(2) %entry
              store i32 %value, ptr addrspace(1) %out
              ret void
            }}"""), harness.RUNNABLE)))


if __name__ == "__main__":
    unittest.main()

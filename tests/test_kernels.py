"""Each kernels/NAME.cl gives the same values through Ferry as when the runtime compiles it.

A line such as `// extras: image2d sampler` asks for further arguments, as run_kernel.c names them.
One such as `// needs: __opencl_c_pipes` leaves out the runtimes that don't claim a feature.
On Vulkan, whose reference is another device, the floats of a line marked `// inexact` may differ.
"""

import re
import struct
import unittest
from array import array
from dataclasses import replace
from pathlib import Path

from support import harness, runtime_faults

FOLDER = Path(__file__).with_name("kernels")
KERNELS = sorted(FOLDER.glob("*.cl"))
LEVELS = ("-O0", "-O2")
GLOBAL_SIZE, LOCAL_SIZE = 32, 16
SLOT = struct.Struct("32s I 28x")  # as in record.h
SLOTS_PER_ITEM = 128
# Vulkan lacks the first two, and the others' results needn't be exact.
NOT_ON_VULKAN = {"enqueue", "pipes", "common_and_geometric", "math", "math_with_pointers"}


def stated(kernel, key):
    lines = re.findall(rf"^// {key}: (.*)", kernel.read_text(), re.MULTILINE)
    return tuple(" ".join(lines).split())


def self_contained(kernel):
    header = (FOLDER / "record.h").read_text()
    text = kernel.read_text().replace('#include "record.h"', "")
    return harness.scratch_file(kernel.name, f"{header}#line 1\n{text}")


def job(kernel, program):
    return harness.Job(program, output_size=GLOBAL_SIZE * SLOTS_PER_ITEM * SLOT.size,
                       global_size=GLOBAL_SIZE, local_size=LOCAL_SIZE,
                       extras=stated(kernel, "extras"))


def is_near(ours, theirs):
    return all(abs(one - other) < 0.01 for one, other in zip(array("f", ours), array("f", theirs)))


def difference(got, reference, inexact_lines=()):
    """Names each source line that recorded another value, with the first such value."""
    if reference.error:
        return f"from source: {reference.error}"
    slots = list(SLOT.iter_unpack(reference.output))
    if not slots[0][1] or slots[SLOTS_PER_ITEM - 1][1]:
        return "the kernel records no value, or too many"
    lines = {}
    for (ours, _), (theirs, line) in zip(SLOT.iter_unpack(got.output), slots):
        if ours != theirs and not (line in inexact_lines and is_near(ours, theirs)):
            lines.setdefault(line, f"\n  line {line}: {ours.hex(' ', 4)}, not {theirs.hex(' ', 4)}")
    return got.error or "".join(lines.values()) or harness.difference(
        replace(got, output=reference.output), reference)


def compare_on(runtime, modules):
    """What is wrong with each module, keyed as `modules` is by kernel and level."""
    kernels = sorted({kernel for kernel, _ in modules})
    jobs = [*(job(kernel, self_contained(kernel)) for kernel in kernels),
            *(job(kernel, module) for (kernel, _), module in modules.items())]
    results = dict(zip([*kernels, *modules], harness.run_kernels(jobs, runtime)))
    return {key: difference(results[key], results[key[0]]) for key in modules}


def compare(modules):
    """The same, on each runtime that has what the kernel needs."""
    faults = {}
    for runtime in harness.judges():
        suitable = {key: module for key, module in modules.items()
                    if harness.features(runtime).issuperset(stated(key[0], "needs"))}
        for key, fault in compare_on(runtime, suitable).items():
            faults[key] = faults.get(key, "") + runtime_faults.judged(
                runtime, f"kernels/{key[0].name}", fault)
    return {key: faults.get(key, "no runtime has what it needs") for key in modules}


class Kernels(unittest.TestCase):
    def checked_module(self, kernel, *clang_flags):
        module = harness.translate(harness.compile_opencl(kernel, *clang_flags), harness.RUNNABLE)
        self.assertEqual(harness.imports(module), set())
        return module

    def test_values(self):
        self.assertTrue(KERNELS)
        modules = {}
        for kernel in KERNELS:
            for level in LEVELS:
                with self.subTest(f"{kernel.name} {level}"):
                    modules[kernel, level] = self.checked_module(kernel, level)
        for (kernel, level), fault in compare(modules).items():
            with self.subTest(f"{kernel.name} {level}"):
                self.assertFalse(fault, fault)

    def test_values_on_vulkan(self):
        """The levels take turns at the two ways of taking buffers."""
        kernels = [kernel for kernel in KERNELS if kernel.stem not in NOT_ON_VULKAN]
        references = harness.run_kernels([job(it, self_contained(it)) for it in kernels])
        integers = FOLDER / "integers.cl"  # Intel's runtime gets mad_sat wrong
        [references[kernels.index(integers)]] = harness.run_kernels(
            [job(integers, self_contained(integers))], "pocl")
        for index, (kernel, reference) in enumerate(zip(kernels, references)):
            inexact = [number for number, line in enumerate(kernel.read_text().splitlines(), 1)
                       if line.endswith("// inexact")]
            for level, runtime in zip(LEVELS, harness.VULKAN[::-1 if index % 2 else 1]):
                with self.subTest(f"{kernel.name} {level} {runtime}"):
                    [got] = harness.run_kernels(
                        [job(kernel, harness.compile_opencl(kernel, level))], runtime)
                    fault = difference(got, reference, inexact)
                    self.assertFalse(fault, fault)

    def test_valid_with_32_bit_addresses(self):
        for kernel in KERNELS:
            with self.subTest(kernel.name):
                self.checked_module(kernel, "-O1", "-target", "spir")


if __name__ == "__main__":
    unittest.main()

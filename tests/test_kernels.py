"""Each kernels/NAME.cl gives the same values through Ferry as when the runtime compiles it.

A line such as `// extras: image2d sampler` asks for further arguments, as run_kernel.c names them.
One such as `// needs: __opencl_c_pipes` leaves out the runtimes that don't claim a feature.
"""

import re
import struct
import unittest
from pathlib import Path

from support import harness, runtime_faults

FOLDER = Path(__file__).with_name("kernels")
KERNELS = sorted(FOLDER.glob("*.cl"))
LEVELS = ("-O0", "-O2")
GLOBAL_SIZE, LOCAL_SIZE = 32, 16
SLOT = struct.Struct("32s I 28x")  # as in record.h
SLOTS_PER_ITEM = 128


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


def difference(got, reference):
    """Names each source line that recorded another value, with the first such value."""
    if reference.error:
        return f"from source: {reference.error}"
    slots = list(SLOT.iter_unpack(reference.output))
    if not slots[0][1] or slots[SLOTS_PER_ITEM - 1][1]:
        return "the kernel records no value, or too many"
    lines = {}
    for (ours, _), (theirs, line) in zip(SLOT.iter_unpack(got.output), slots):
        if ours != theirs:
            lines.setdefault(line, f"\n  line {line}: {ours.hex(' ', 4)}, not {theirs.hex(' ', 4)}")
    return "".join(lines.values()) or harness.difference(got, reference)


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

    def test_valid_with_32_bit_addresses(self):
        for kernel in KERNELS:
            with self.subTest(kernel.name):
                self.checked_module(kernel, "-O1", "-target", "spir")


if __name__ == "__main__":
    unittest.main()

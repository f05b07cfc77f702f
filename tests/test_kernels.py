"""Each kernels/NAME.cl gives the same values through Ferry as when the runtime compiles it.

A line such as `// extras: image2d sampler` asks for further arguments, as run_kernel.c names them.
"""

import re
import struct
import unittest
from pathlib import Path

from support import harness

FOLDER = Path(__file__).with_name("kernels")
KERNELS = sorted(FOLDER.glob("*.cl"))
LEVELS = ("-O0", "-O2")
GLOBAL_SIZE, LOCAL_SIZE = 32, 16
SLOT = struct.Struct("32s I 28x")  # as in record.h
SLOTS_PER_ITEM = 128


def extras(kernel):
    lines = re.findall(r"^// extras: (.*)", kernel.read_text(), re.MULTILINE)
    return tuple(" ".join(lines).split())


def self_contained(kernel):
    header = (FOLDER / "record.h").read_text()
    text = kernel.read_text().replace('#include "record.h"', "")
    return harness.scratch_file(kernel.name, f"{header}#line 1\n{text}")


def job(kernel, program):
    return harness.Job(program, output_size=GLOBAL_SIZE * SLOTS_PER_ITEM * SLOT.size,
                       global_size=GLOBAL_SIZE, local_size=LOCAL_SIZE, extras=extras(kernel))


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


class Kernels(unittest.TestCase):
    def checked_module(self, kernel, *clang_flags):
        module = harness.translate(harness.compile_opencl(kernel, *clang_flags), harness.RUNNABLE)
        self.assertEqual(harness.imports(module), set())
        return module

    def test_values(self):
        self.assertTrue(KERNELS)
        pending = {}
        for kernel in KERNELS:
            for level in LEVELS:
                with self.subTest(f"{kernel.name} {level}"):
                    pending[kernel, level] = self.checked_module(kernel, level)

        # Runtimes have faults and gaps of their own, so agreement on either is a pass.
        faults = dict.fromkeys(pending, "")
        for runtime in harness.RUNTIMES:
            for key, fault in compare_on(runtime, pending).items():
                faults[key] += f"\n{runtime}: {fault}"
                if not fault:
                    del pending[key]
        for kernel, level in pending:
            with self.subTest(f"{kernel.name} {level}"):
                self.fail(faults[kernel, level])

    def test_valid_with_32_bit_addresses(self):
        for kernel in KERNELS:
            with self.subTest(kernel.name):
                self.checked_module(kernel, "-O1", "-target", "spir")


if __name__ == "__main__":
    unittest.main()

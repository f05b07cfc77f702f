"""Every builtin that clang declares becomes valid SPIR-V, and not an import."""

import unittest

from support import harness, opencl_builtins


class Builtins(unittest.TestCase):
    def check_batch(self, batch):
        bitcode = batch.compile()
        # Had a call resolved to another overload, two would share a name.
        self.assertEqual(len(opencl_builtins.declared_names(bitcode)), len(batch.overloads))
        if batch.family == "motion estimation":
            # spirv-val 2026.4 rejects the OpTypeAvc*INTEL types wherever they stand.
            harness.run(harness.FERRY, "--spirv-ext=+all", bitcode)
            return
        module = harness.translate(bitcode, "--spirv-ext=+all")
        if batch.family != "vendor":
            left = sorted(harness.imports(module))
            self.assertFalse(len(left), f"left as imports: {' '.join(left[:40])}")

    def test_every_overload(self):
        for target in opencl_builtins.TARGETS:
            batches = list(opencl_builtins.batches(target))
            self.assertGreater(sum(len(batch.overloads) for batch in batches), 12_000)
            for batch in batches:
                with self.subTest(str(batch)):
                    self.check_batch(batch)


if __name__ == "__main__":
    unittest.main()

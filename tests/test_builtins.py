"""Every builtin that clang declares becomes valid SPIR-V, and not an import."""

import unittest

from support import harness, opencl_builtins

# spirv-val 2026.4 rejects the OpTypeAvc*INTEL types wherever they stand, and the Lod operand of
# OpImageWrite, which is how cl_khr_mipmap_image_writes names a level.
UNVALIDATED = {"motion estimation", "mipmap writes"}
MAY_IMPORT = {"motion estimation", "vendor"}


class Builtins(unittest.TestCase):
    def check_batch(self, batch):
        bitcode = batch.compile()
        # Had a call resolved to another overload, two would share a name.
        self.assertEqual(len(opencl_builtins.declared_names(bitcode)), len(batch.overloads))
        module = harness.scratch_path("builtins.spv")
        harness.run(harness.FERRY, "--spirv-ext=+all", bitcode, "-o", module)
        if batch.family not in UNVALIDATED:
            harness.run(harness.SPIRV_VAL, module)
        if batch.family not in MAY_IMPORT:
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

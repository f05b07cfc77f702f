"""What an access that comes back from SPIR-V may assume about its memory."""

import re
import struct
import unittest

from support import assembly, harness

PACKED = """
    %packed = OpTypeStruct %uchar %uint4
    %global_packed = OpTypePointer CrossWorkgroup %packed"""


def lifted(body, declarations="", notes=""):
    return assembly.lift(assembly.assemble(assembly.kernel(body, declarations, notes)))


class Accesses(unittest.TestCase):
    def test_members_of_packed_structs_are_not_aligned(self):
        """On x86 a vector that is wrongly taken for aligned crashes the kernel."""
        ir = lifted("""
            %source = OpBitcast %global_packed %in
            %target = OpBitcast %global_packed %out
            %from = OpAccessChain %global_uint4 %source %uint_1
            %to = OpAccessChain %global_uint4 %target %uint_1
            %next = OpPtrAccessChain %global_uint4 %target %uint_1 %uint_1
            %value = OpLoad %uint4 %from
            %twice = OpIAdd %uint4 %value %value
            OpStore %to %twice
            OpCopyMemory %next %from""", PACKED, "OpDecorate %packed CPacked")
        self.assertEqual(re.findall(r"align (\d+)", ir.read_text()), ["1"] * 4)
        given = harness.DEFAULT_INPUT[1:17]
        doubled = struct.pack("4I", *(2 * word % 2**32 for word in struct.unpack("4I", given)))
        self.assertEqual(harness.run_on_host(ir, output_size=34), b"\0" + doubled + b"\0" + given)

    def test_first_member_of_a_packed_variable(self):
        ir = lifted("""
            %first = OpAccessChain %local_uint %shared %uint_0
            OpStore %first %uint_7
            OpStore %out %uint_7""", """
            %packed = OpTypeStruct %uint %uchar
            %pointer = OpTypePointer Workgroup %packed
            %shared = OpVariable %pointer Workgroup""", "OpDecorate %packed CPacked")
        self.assertEqual(re.findall(r"store .* align (\d+)", ir.read_text()), ["1", "4"])

    def test_copy_of_volatile_memory(self):
        for name in ("in", "out"):
            ir = lifted("OpCopyMemory %out %in", notes=f"OpDecorate %{name} Volatile")
            self.assertRegex(ir.read_text(), r"call void @llvm.memcpy.*i1 true\)")


if __name__ == "__main__":
    unittest.main()

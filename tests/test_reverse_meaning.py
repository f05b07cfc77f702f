"""What LLVM IR could lose in silence comes back, is refused, or gets a warning if it is a hint."""

import re
import struct
import subprocess
import unittest

from support import assembly, harness
from support.assembly import assemble, kernel, lift

CROSS_DEVICE, DEVICE, WORKGROUP, SUBGROUP = range(4)
ACQUIRE, RELEASE, SEQUENTIAL, LOCAL, GLOBAL, IMAGE = 0x2, 0x4, 0x10, 0x100, 0x200, 0x800


def lifted(text, dialect="CL1.2"):
    return lift(assemble(text), dialect).read_text()


def optimized(text, passes="default<O2>"):
    return harness.run(harness.LLVM_TOOLS / "opt", f"-passes={passes}", "-S", lift(assemble(text)))


def calls(ir):
    """Each builtin that is called, with its constant arguments."""
    return [(rest[:int(length)], *map(int, re.findall(r"i32 (\d+)", arguments)))
            for length, rest, arguments in re.findall(r"call .*?@_Z(\d+)(\w+)\((.*)", ir)]


class MemoryModel(unittest.TestCase):
    def check(self, instruction, scope, semantics, *expected):
        body = instruction.format(f"%uint_{scope} %uint_{semantics}")
        with self.subTest(body):
            text = kernel(body, parameters=("out: global_uint", "near: local_uint", "x: uint"))
            self.assertEqual(calls(lifted(text)), list(expected))

    def test_fences_and_barriers_keep_their_scope(self):
        fence, barrier = "OpMemoryBarrier {}", "OpControlBarrier %uint_2 {}"
        self.check(fence, WORKGROUP, SEQUENTIAL | GLOBAL, ("mem_fence", 2))
        self.check(fence, DEVICE, RELEASE | GLOBAL, ("atomic_work_item_fence", 2, 3, 2))
        self.check(fence, CROSS_DEVICE, ACQUIRE | GLOBAL, ("atomic_work_item_fence", 2, 2, 3))
        self.check(fence, SUBGROUP, ACQUIRE | LOCAL, ("atomic_work_item_fence", 1, 2, 4))
        self.check(fence, WORKGROUP, ACQUIRE | IMAGE, ("atomic_work_item_fence", 4, 2, 1))
        self.check(barrier, WORKGROUP, SEQUENTIAL | LOCAL, ("barrier", 1))
        self.check(barrier, DEVICE, SEQUENTIAL | GLOBAL, ("work_group_barrier", 2, 2))
        self.check("OpControlBarrier %uint_2 %x %uint_528", 0, 0, ("work_group_barrier", 2))

    def test_atomics_keep_their_scope_and_order(self):
        add, later = "%r = OpAtomicIAdd %uint %out {} %x", "atomic_fetch_add_explicit"
        self.check(add, DEVICE, 0, ("atomic_add",))
        self.check(add, WORKGROUP, GLOBAL, ("atomic_add",))
        self.check(add.replace("%out", "%near"), CROSS_DEVICE, 0, ("atomic_add",))
        self.check(add, CROSS_DEVICE, 0, (later, 0, 3))
        self.check(add, DEVICE, SEQUENTIAL | GLOBAL, (later, 5, 2))
        self.check("OpAtomicStore %out {} %x", DEVICE, 0, ("atomic_xchg",))
        self.check("%r = OpAtomicLoad %uint %out {}", DEVICE, 0, ("atomic_load_explicit", 0, 2))
        self.check("%r = OpAtomicCompareExchange %uint %out {} %uint_514 %x %x", DEVICE, 0,
                   ("atomic_compare_exchange_strong_explicit", 0, 2, 2))

    def test_atomic_orders_memory_that_its_pointer_does_not_reach(self):
        fence = "atomic_work_item_fence"
        self.check("OpAtomicStore %near {} %x", WORKGROUP, RELEASE | GLOBAL,
                   (fence, 3, 3, 1), ("atomic_store_explicit", 3, 1))
        self.check("%r = OpAtomicLoad %uint %out {}", DEVICE, SEQUENTIAL | GLOBAL | LOCAL,
                   ("atomic_load_explicit", 5, 2), (fence, 3, 5, 2))

    def test_opencl_1_comes_back_as_it_was(self):
        source = harness.scratch_file("old.cl", """
            kernel void test(global int *p, local int *q, uint flags) {
              atomic_inc(p); mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_cmpxchg(q, 1, 2);
              barrier(flags);
            }""")
        module = harness.translate(harness.compile_opencl(source, "-cl-std=CL1.2", "-O0"))
        self.assertEqual([name for name, *_ in calls(lift(module, "CL1.2").read_text())],
                         ["atomic_inc", "mem_fence", "atomic_cmpxchg", "barrier"])


class Texels(unittest.TestCase):
    SOURCE = """
        kernel void test(global uint4 *out, global int *in, read_write image2d_t naturals,
                         read_write image2d_t integers) {
          write_imageui(naturals, (int2)0, (uint4)(200, 255, 128, 7));
          write_imagei(integers, (int2)0, (int4)(-100, -1, 127, 7));
          work_group_barrier(CLK_IMAGE_MEM_FENCE);
          out[0] = read_imageui(naturals, (int2)0);
          out[1] = as_uint4(read_imagei(integers, (int2)0));
        }"""

    def test_a_round_trip_adds_no_sign(self):
        bitcode = harness.compile_opencl(harness.scratch_file("texels.cl", self.SOURCE), "-O2")
        jobs = []
        for version, expected in (("1.2", set()), ("1.4", {"Zero", "Sign"})):
            module = harness.translate(bitcode, f"--spirv-max-version={version}")
            for dialect in assembly.DIALECTS:
                again = assembly.round_trip(module, dialect)
                self.assertEqual(set(re.findall(r"(Sign|Zero)Extend", harness.disassemble(again))),
                                 expected)
                jobs.append(harness.Job(again, extras=("unsigned_image2d", "signed_image2d")))
        for runtime in harness.RUNTIMES:
            self.assertEqual([result.error or struct.unpack_from("8i", result.output)
                              for result in harness.run_kernels(jobs[::3], runtime)],
                             [(200, 255, 128, 7, -100, -1, 127, 7)] * 2)


class Linkage(unittest.TestCase):
    def test_initializers_and_finalizers(self):
        names = {"first": "Initializer", "second": "Initializer", "last": "Finalizer"}
        ir = lifted(kernel(
            declarations="%plain = OpTypeFunction %void",
            notes="\n".join([*(f'OpEntryPoint Kernel %{name} "{name}"' for name in names),
                             *(f"OpExecutionMode %{name} {mode}" for name, mode in names.items())]),
            functions="".join(f"%{name} = OpFunction %void None %plain\n%{name}_entry = OpLabel\n"
                              "OpReturn\nOpFunctionEnd\n" for name in names)))
        self.assertEqual([re.findall(r"@([\w.]+)", line) for line in re.findall(r"@llvm.*", ir)],
                         [["llvm.global_ctors", "first", "second"], ["llvm.global_dtors", "last"]])
        self.assertNotIn("spirv.ExecutionMode", ir)
        with self.assertRaisesRegex(harness.Failure, "can't have parameters"):
            lifted(kernel(notes="OpExecutionMode %test Initializer"))

    def test_link_once_definition_is_not_discarded(self):
        self.assertRegex(optimized(kernel(
            declarations="%v = OpVariable %global_uint CrossWorkgroup %uint_7",
            notes='OpDecorate %v LinkageAttributes "v" LinkOnceODR')), "@v = weak_odr")

    def test_what_others_may_write_is_not_folded(self):
        export, host = 'LinkageAttributes "v" Export', 'HostAccessINTEL WriteINTEL "v"'
        for space, decorations, is_folded in (
                ("constant", [], True), ("constant", [export, "Constant"], True),
                ("constant", [export], False), ("constant", [host], False), ("global", [], True),
                ("global", [export], False), ("global", [host], False),
                ("global", [host, "Constant"], False)):
            with self.subTest(space=space, decorations=decorations):
                ir = optimized(kernel(
                    "%x = OpLoad %uint %v\nOpStore %out %x",
                    f"%v = OpVariable %{space}_uint {assembly.SPACES[space]} %uint_7",
                    "\n".join(f"OpDecorate %v {each}" for each in decorations)))
                self.assertEqual("store i32 7" in ir, is_folded)

    def test_what_the_host_reads_is_stored(self):
        text = kernel("OpStore %v %uint_7", "%v = OpVariable %global_uint CrossWorkgroup",
                      'OpDecorate %v HostAccessINTEL ReadINTEL "v"')
        self.assertIn("store i32 7", optimized(text))
        again = harness.translate(lift(assemble(text)), "--spirv-ext=+all")
        self.assertIn('HostAccessINTEL ReadINTEL "v"', harness.disassemble(again))

    def test_alignment_that_is_defined_later(self):
        self.assertIn("align 256", lifted(kernel(
            declarations="%v = OpVariable %global_uint CrossWorkgroup\n%n = OpConstant %uint 256",
            notes="OpDecorateId %v AlignmentId %n")))


class Memory(unittest.TestCase):
    TYPES = """
        %row = OpTypeArray %uint %uint_2
        %pair = OpTypeStruct %uchar %row
        %pointer = OpTypePointer CrossWorkgroup %pair"""

    def with_struct(self, notes):
        return lifted(kernel("%s = OpBitcast %pointer %in\n"
                             "%p = OpAccessChain %global_uint %s %uint_1 %uint_0\n"
                             "%x = OpLoad %uint %p\nOpStore %out %x", self.TYPES, notes))

    def test_layout_is_the_natural_one_or_refused(self):
        for notes, natural in (("OpMemberDecorate %pair 1 Offset {}", 4),
                               ("OpDecorate %row ArrayStride {}", 4),
                               ("OpDecorate %pointer ArrayStride {}", 12),
                               ("OpDecorate %group Offset {}\n%group = OpDecorationGroup\n"
                                "OpGroupMemberDecorate %group %pair 1", 4)):
            with self.subTest(notes):
                self.assertEqual(self.with_struct(notes.format(natural)), self.with_struct(""))
                with self.assertRaisesRegex(harness.Failure, r"word \d+: .*another layout"):
                    self.with_struct(notes.format(16))

    def test_volatile_member(self):
        ir = self.with_struct("OpMemberDecorate %pair 1 Volatile")
        self.assertEqual(re.findall(r"(\w+) volatile", ir), ["load"])

    def test_volatile_pointer_that_is_chosen(self):
        loop = """OpBranch %loop
            %loop = OpLabel
            %p = OpPhi %global_uint {}
            %next = OpPtrAccessChain %global_uint %in %uint_1
            %x = OpLoad %uint %p
            %done = OpIEqual %bool %x %uint_0
            OpBranchConditional %done %end %loop
            %end = OpLabel"""
        for body in ("%p = OpSelect %global_uint %true %in %out\n%x = OpLoad %uint %p",
                     loop.format("%in %entry %out %loop"), loop.format("%out %entry %next %loop")):
            with self.subTest(body):
                self.assertIn("load volatile",
                              lifted(kernel(body, notes="OpDecorate %in Volatile")))

    def test_variable_lives_on_where_a_start_is_dropped(self):
        text = kernel("""
            %v = OpVariable %private_ulong Function
            %bytes = OpBitcast %private_uint %v
            OpLifetimeStart %v 0
            OpLifetimeStop %v 0
            OpLifetimeStart %bytes 4
            OpStore %bytes %uint_7
            OpLifetimeStop %v 0""")
        self.assertNotRegex(lifted(text), r"call .*lifetime.*ptr %")
        assembly.round_trip(assemble(text))

    def test_vulkan_s_memory_operands_are_refused(self):
        with self.assertRaisesRegex(harness.Failure, "Vulkan's memory model"):
            lifted(kernel("OpStore %out %uint_1 MakePointerAvailable|NonPrivatePointer %uint_1"))


class Instructions(unittest.TestCase):
    def test_rounded_arithmetic(self):
        text = kernel("%r = OpFDiv %float %float_1 %float_3",
                      notes="OpDecorate %r FPRoundingMode RTZ")
        self.assertRegex(lifted(text, "SPV-IR"), "fdiv .*!spirv.Decorations")
        with self.assertRaisesRegex(harness.Failure, "only to nearest"):
            lifted(text)

    def test_indirect_call_may_hold_a_barrier(self):
        ir = lifted(kernel("%r = OpFunctionPointerCallINTEL %void %in"))
        group = re.search(r"call .* (#\d+)", ir)[1]
        self.assertRegex(ir, rf"attributes {group} = {{ convergent }}")

    def test_pure_and_const_functions_only_read(self):
        for control in ("Pure", "Const"):
            self.assertIn("memory(read)", lifted(kernel(functions=f"""
                %f = OpFunction %void {control} %kernel_type
                %a = OpFunctionParameter %global_uint
                %b = OpFunctionParameter %global_uint
                %start = OpLabel
                OpReturn
                OpFunctionEnd""")))

    def test_lost_hints_give_warnings(self):
        branch = "\nOpBranchConditional %true %end %end\n%end = OpLabel"
        for expected, text in {
                "^$": kernel("OpSelectionMerge %end None" + branch),
                "Flatten": kernel("OpSelectionMerge %end Flatten" + branch),
                "MinIterations": kernel("OpLoopMerge %end %entry MinIterations 4" + branch),
                "Nontemporal": kernel("OpCopyMemory %out %in Nontemporal"),
                "NonSemantic.Unknown": kernel(notes='%set = OpExtInstImport "NonSemantic.Unknown"'),
                "RoundingModeRTZ": kernel(notes="OpExecutionMode %test RoundingModeRTZ 32"),
                "folds away": kernel("%r = OpFAdd %float %float_1 %float_2",
                                     notes="OpDecorate %r NoContraction")}.items():
            with self.subTest(expected):
                done = subprocess.run(
                    [harness.FERRY, "-r", assemble(text), "-o", harness.scratch_path("out.bc")],
                    capture_output=True, text=True, check=True)
                self.assertRegex(done.stderr, expected)


if __name__ == "__main__":
    unittest.main()

"""What LLVM IR could lose in silence comes back, is refused, or gets a warning if it is a hint."""

import re
import struct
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
                done = harness.attempt(harness.FERRY, "-r", assemble(text), "-o",
                                       harness.scratch_path("out.bc"))
                done.check_returncode()
                self.assertRegex(done.stderr, expected)


def words(data, count):
    return list(struct.unpack_from(f"{count}I", data))


def stores(*names):
    return "".join(f"\n%out{k} = OpPtrAccessChain %global_uint %out %uint_{k}"
                   f"\nOpStore %out{k} %{name}" for k, name in enumerate(names))


class ComputedConstants(unittest.TestCase):
    """LLVM can't tell that %yes is true, so it folds nothing that is made from it."""

    COMMON = """
        %row = OpTypeArray %uint %uint_4
        %row_pointer = OpTypePointer CrossWorkgroup %row
        %numbers = OpConstantComposite %row %uint_10 %uint_11 %uint_12 %uint_13
        %pool = OpVariable %row_pointer CrossWorkgroup %numbers
        %address = OpSpecConstantOp %ulong ConvertPtrToU %pool
        %bits = OpSpecConstantOp %ulong BitwiseOr %address %address
        %yes = OpSpecConstantOp %bool IEqual %bits %bits
        %two = OpSpecConstantOp %uint Select %yes %uint_2 %uint_0
        """

    def check(self, body, declarations, expected, **rest):
        module = assemble(kernel(body, self.COMMON + declarations, **rest))
        for output in (harness.run_on_host(lift(module, "SPV-IR")),
                       harness.run_kernel(assembly.round_trip(module))):
            self.assertEqual(words(output, len(expected)), expected)

    def test_each_opcode_folded_and_computed(self):
        operands = {"i": "uint 4294967289", "j": "uint 3", "s": "ushort 65529", "x": "float -7.5",
                    "y": "float 2.5", "z": "float 2"}
        integers = {"SConvert %s": -7, "UConvert %s": 65529, "ConvertFToS %x": -7,
                    "ConvertFToU %y": 2, "Bitcast %z": 0x40000000, "SNegate %i": 7, "Not %i": 6,
                    "IAdd": -4, "ISub": -10, "IMul": -21, "UDiv": 1431655763, "SDiv": -2, "UMod": 0,
                    "SRem": -1, "SMod": 2, "ShiftRightLogical": 0x1FFFFFFF,
                    "ShiftRightArithmetic": -1, "ShiftLeftLogical": -56, "BitwiseOr": -5,
                    "BitwiseXor": -6, "BitwiseAnd": 1, "Select %f %i %j": 3}
        floats = {"ConvertSToF %i": -7, "ConvertUToF %i": 2**32, "FConvert %wide": -7.5,
                  "FNegate %x": 7.5, "FAdd %x %y": -5, "FSub %x %y": -10, "FMul %x %y": -18.75,
                  "FDiv %x %z": -3.75, "FRem %x %z": -1.5, "FMod %x %z": 0.5, "FMod %x %y": 0.0}
        booleans = {"LogicalOr %t %f": 1, "LogicalAnd %t %f": 0, "LogicalNot %f": 1,
                    "LogicalEqual %t %f": 0, "LogicalNotEqual %t %f": 1, "IEqual": 0,
                    "INotEqual": 1, "ULessThan": 0, "SLessThan": 1, "UGreaterThan": 1,
                    "SGreaterThan": 0, "ULessThanEqual": 0, "SLessThanEqual": 1,
                    "UGreaterThanEqual": 1, "SGreaterThanEqual": 0}
        results = []
        for type, table, to_word in (("uint", integers, "IAdd {} %uint_0"),
                                     ("float", floats, "Bitcast {}"),
                                     ("bool", booleans, "Select {} %uint_1 %uint_0")):
            for operation in table:
                k = len(results)
                results.append(f"%r{k} = OpSpecConstantOp %{type} {operation}"
                               f"{'' if ' ' in operation else ' %i %j'}\n"
                               f"%w{k} = OpSpecConstantOp %uint {to_word.format(f'%r{k}')}")
        expected = [*(number % 2**32 for number in integers.values()),
                    *words(struct.pack(f"{len(floats)}f", *floats.values()), len(floats)),
                    *booleans.values()]
        for condition in "%true", "%yes":
            with self.subTest(condition):
                lines = [f"%{name}0 = OpConstant %{value}\n%{name} = OpSpecConstantOp "
                         f"%{value.split()[0]} Select {condition} %{name}0 %{name}0"
                         for name, value in operands.items()]
                lines += [f"%t = OpSpecConstantOp %bool LogicalAnd {condition} %true",
                          "%f = OpSpecConstantOp %bool LogicalNot %t",
                          "%wide = OpSpecConstantOp %double FConvert %x"]
                self.check(stores(*(f"w{k}" for k in range(len(results)))),
                           "\n".join(lines + results), expected)

    def test_addresses(self):
        self.check("".join(f"%{name} = OpLoad %uint %{name}_at\n" for name in "abcdef")
                   + stores(*"abcdef"), """
            %a_at = OpSpecConstantOp %global_uint AccessChain %pool %two
            %b_at = OpSpecConstantOp %global_uint InBoundsAccessChain %pool %two
            %c_at = OpSpecConstantOp %global_uint PtrAccessChain %a_at %uint_1
            %wide = OpSpecConstantOp %generic_uint PtrCastToGeneric %c_at
            %d_at = OpSpecConstantOp %global_uint GenericCastToPtr %wide
            %raised = OpSpecConstantOp %ulong IAdd %address %ulong_7
            %rounded = OpSpecConstantOp %ulong BitwiseAnd %raised %ulong_18446744073709551612
            %e_at = OpSpecConstantOp %global_uint ConvertUToPtr %rounded
            %f_at = OpSpecConstantOp %global_uint InBoundsPtrAccessChain %e_at %two""",
                   [12, 12, 13, 13, 11, 13])

    def test_low_bits_of_an_address_follow_its_alignment(self):
        for note in "OpDecorate %v Alignment 1", "OpDecorateId %v AlignmentId %late":
            self.assertRegex(lifted(kernel(stores("low"), """
                %v = OpVariable %global_uint CrossWorkgroup
                %address = OpSpecConstantOp %uint ConvertPtrToU %v
                %low = OpSpecConstantOp %uint BitwiseAnd %address %uint_3
                %late = OpConstant %uint 1""", note)), "and i32 ptrtoint")

    def test_composites_and_a_variable_that_starts_with_one(self):
        self.check("""
            %slot = OpVariable %pair_pointer Function %changed
            %whole = OpLoad %pair %slot
            %a = OpCompositeExtract %uint %whole 0 2
            %b = OpCompositeExtract %uint %whole 1 0
            %c = OpCompositeExtract %uint %whole 1 1""" + stores("a", "b", "c", "d", "e"), """
            %pair = OpTypeStruct %row %uint2
            %pair_pointer = OpTypePointer Function %pair
            %some = OpSpecConstantComposite %row %uint_5 %two %uint_7 %two
            %lanes = OpSpecConstantComposite %uint2 %two %uint_9
            %turned = OpSpecConstantOp %uint2 VectorShuffle %lanes %lanes 1 2
            %both = OpSpecConstantComposite %pair %some %turned
            %changed = OpSpecConstantOp %pair CompositeInsert %two %both 0 2
            %d = OpSpecConstantOp %uint CompositeExtract %both 0 2
            %e = OpSpecConstantOp %uint CompositeExtract %changed 0 3""", [2, 9, 2, 7, 2])

    def test_phis_other_functions_and_a_division_that_is_not_reached(self):
        self.check("""
            OpBranchConditional %yes %loop %never
            %never = OpLabel
            OpBranch %end
            %loop = OpLabel
            %sum = OpPhi %uint %two %entry %next %loop
            %step = OpPhi %uint %four %entry %two %loop
            %next = OpIAdd %uint %sum %step
            %more = OpULessThan %bool %next %uint_9
            OpBranchConditional %more %loop %end
            %end = OpLabel
            %a = OpPhi %uint %trap %never %next %loop
            %b = OpFunctionCall %uint %other""" + stores("a", "b", "four"), """
            %four = OpSpecConstantOp %uint IMul %two %two
            %none = OpSpecConstantOp %uint ISub %two %two
            %trap = OpSpecConstantOp %uint UDiv %four %none
            %other_type = OpTypeFunction %uint""", [10, 4, 4], functions="""
            %other = OpFunction %uint None %other_type
            %start = OpLabel
            OpReturnValue %four
            OpFunctionEnd""")

    def test_address_within_a_built_in_variable(self):
        for storage in "Input", "UniformConstant", "CrossWorkgroup":
            module = assemble(kernel("""
                %x = OpLoad %ulong %first
                %y = OpLoad %ulong %second
                %a = OpUConvert %uint %x
                %b = OpUConvert %uint %y""" + stores("a", "b"), f"""
                %whole = OpTypePointer {storage} %ulong3
                %lane = OpTypePointer {storage} %ulong
                %size = OpVariable %whole {storage}
                %first = OpSpecConstantOp %lane Bitcast %size
                %second = OpSpecConstantOp %lane InBoundsPtrAccessChain %first %uint_1""",
                                     "OpDecorate %size BuiltIn GlobalSize"))
            for dialect in assembly.DIALECTS:
                with self.subTest(storage=storage, dialect=dialect):
                    output = harness.run_kernel(assembly.round_trip(module, dialect), global_size=5)
                    self.assertEqual(words(output, 2), [5, 1])

    def test_rounded_conversion(self):
        module = assemble(kernel(stores("up"), self.COMMON + """
            %fraction = OpConstant %float 2.25
            %up = OpSpecConstantOp %uint ConvertFToU %fraction""",
                                 "OpDecorate %up FPRoundingMode RTP"))
        self.assertEqual(words(harness.run_kernel(assembly.round_trip(module)), 1), [3])

    def test_cooperative_matrices(self):
        ir = lifted(kernel("%first = OpCompositeExtract %uint %sum 0" + stores("length", "first"),
                           self.COMMON + """
            %matrix = OpTypeCooperativeMatrixKHR %uint %uint_3 %uint_8 %uint_8 %uint_2
            %length = OpSpecConstantOp %uint CooperativeMatrixLengthKHR %matrix
            %ones = OpConstantComposite %matrix %uint_1
            %twos = OpSpecConstantComposite %matrix %two
            %sum = OpSpecConstantOp %matrix IAdd %ones %twos"""), "SPV-IR")
        self.assertEqual([name.split("_")[3] for name, *_ in calls(ir)],
                         ["CompositeConstruct", "CompositeConstruct", "IAdd", "CompositeExtract",
                          "CooperativeMatrixLengthKHR"])

    def test_what_cannot_be_expressed_is_refused(self):
        for declaration, note, message in (
                ("%v = OpVariable %global_uint CrossWorkgroup %two", "", "only as a kernel runs"),
                ("%t = OpTypeArray %uint %two", "", "only as a kernel runs"),
                ("%r = OpSpecConstantOp %float FAdd %two %two", "", "not a float"),
                ("%r = OpSpecConstantOp %float FDiv %float_1 %float_3",
                 "OpDecorate %r FPRoundingMode RTZ", "can't keep the rounding")):
            with self.subTest(declaration), self.assertRaisesRegex(harness.Failure, message):
                lifted(kernel("", self.COMMON + declaration, note), "SPV-IR")


class ImportedIntrinsics(unittest.TestCase):
    @staticmethod
    def importing(name, result, parameters, body="", declarations=""):
        """A kernel in a module that imports the function %f."""
        types = [f"%{type}" for type in parameters.split()]
        return kernel(body, "\n".join([
            "%pair = OpTypeStruct %uint %bool",
            f"%f_type = OpTypeFunction %{result} {' '.join(types)}", declarations]),
            f'OpDecorate %f LinkageAttributes "{name}" Import', "\n".join([
                f"%f = OpFunction %{result} Pure %f_type",
                *(f"%f{k} = OpFunctionParameter {type}" for k, type in enumerate(types)),
                "OpFunctionEnd"]))

    def check(self, text, *expected):
        module = assemble(text)
        for output in (harness.run_on_host(lift(module)),
                       harness.run_kernel(assembly.round_trip(module))):
            self.assertEqual(words(output, len(expected)), list(expected))

    def test_the_type_chooses_the_overload(self):
        for name in "llvm.bswap.i32", "llvm.bswap", "llvm.bswap.i64":
            with self.subTest(name):
                self.check(self.importing(name, "uint", "uint",
                                          "%r = OpFunctionCall %uint %f %uint_1" + stores("r")),
                           1 << 24)

    def test_name_from_the_time_of_typed_pointers(self):
        self.check(self.importing(
            "llvm.memset.p1i8.i64", "void", "global_uint uchar ulong bool",
            "%r = OpFunctionCall %void %f %out %uchar_1 %ulong_5 %false"), 0x01010101, 1)

    def test_result_that_is_a_struct(self):
        self.check(self.importing("llvm.uadd.with.overflow.i32", "pair", "uint uint", """
            %r = OpFunctionCall %pair %f %uint_4294967295 %uint_8
            %sum = OpCompositeExtract %uint %r 0
            %flag = OpCompositeExtract %bool %r 1
            %carry = OpSelect %uint %flag %uint_1 %uint_0""" + stores("sum", "carry")), 7, 1)

    def test_unknown_name_stays_an_import(self):
        ir = lift(assemble(self.importing("llvm.vendor.thing", "uint", "uint",
                                          "%r = OpFunctionCall %uint %f %uint_1" + stores("r"))))
        again = harness.translate(ir, "--spirv-allow-unknown-intrinsics")
        self.assertIn('"llvm.vendor.thing" Import', harness.disassemble(again))

    def test_misuse_is_refused(self):
        kept = """%address = OpConstantFunctionPointerINTEL %private_uchar %f
                  %place = OpTypePointer CrossWorkgroup %private_uchar
                  %v = OpVariable %place CrossWorkgroup %address"""
        varying = "%x = OpLoad %bool %in\n%r = OpFunctionCall %uint %f %uint_1 %x"
        for message, *arguments in (
                ("with a type that", "llvm.bswap.i32", "uint", "uint uint"),
                ("with a type that", "llvm.trap", "uint", ""),
                ("another processor", "llvm.arm.hint", "void", "uint"),
                ("immarg", "llvm.ctlz.i32", "uint", "uint bool", varying),
                ("malformed", "llvm.bswap.i32", "uint", "uint", "", kept),
                ("malformed", "llvm.vendor.thing", "uint", "uint", "", kept)):
            with self.subTest(arguments[0]), self.assertRaisesRegex(harness.Failure, message):
                lifted(self.importing(*arguments))


if __name__ == "__main__":
    unittest.main()

"""SPIR-V that other producers write keeps its meaning, and says what runtimes look for."""

import array
import re
import struct
import unittest

from support import assembly, harness
from support.assembly import assemble, kernel, lift


def store(*values):
    """Instructions that write 32-bit values to `out`, in order."""
    return "".join(f"\n%at{k} = OpPtrAccessChain %global_uint %out %uint_{k}"
                   f"\n%bits{k} = OpBitcast %uint {value}\nOpStore %at{k} %bits{k}"
                   for k, value in enumerate(values))


def words(output, count, code="I"):
    return list(struct.unpack_from(f"{count}{code}", output))


def on_host(text, count, *flags, code="I"):
    return words(harness.run_on_host(lift(assemble(text), "CL2.0", *flags)), count, code)


def on_device(text, count, items, dialect="CL2.0"):
    module = assembly.round_trip(assemble(text), dialect)
    return words(harness.run_kernel(module, global_size=items, local_size=items), count)


def lifted(text, dialect="CL2.0", *flags):
    return lift(assemble(text), dialect, *flags).read_text()


def metadata(ir, key):
    """The operands of the node that the kernel, or else the module, has under this key."""
    number = re.search(rf"!{key} (?:= !{{)?(!\d+)", ir)[1]
    return re.search(rf"^{number} = !{{(.*)}}", ir, re.MULTILINE)[1].replace('!"', '"')


class Structure(unittest.TestCase):
    def test_big_endian_input_gives_the_same_module(self):
        module = assemble(kernel("%x = OpUConvert %uint %ulong_81985529216486895" + store("%x"),
                                 notes='OpName %out "results"'))
        swapped = array.array("I", module.read_bytes())
        swapped.byteswap()
        other = harness.scratch_path("swapped.spv")
        other.write_bytes(swapped.tobytes())
        self.assertEqual(lift(other).read_text(), lift(module).read_text())
        self.assertEqual(words(harness.run_on_host(lift(other)), 1), [0x89ABCDEF])

    def test_forward_pointer_links_a_list(self):
        text = kernel("""
            %last = OpVariable %link Function
            %first = OpVariable %link Function
            %end = OpCompositeConstruct %node %uint_7 %nowhere
            %start = OpCompositeConstruct %node %uint_3 %last
            OpStore %last %end
            OpStore %first %start
            %field = OpAccessChain %link_address %first %uint_1
            %next = OpLoad %link %field
            %number = OpAccessChain %private_uint %next %uint_0
            %x = OpLoad %uint %number""" + store("%x"), """
            OpTypeForwardPointer %link Function
            %node = OpTypeStruct %uint %link
            %link = OpTypePointer Function %node
            %link_address = OpTypePointer Function %link
            %nowhere = OpConstantNull %link""")
        self.assertEqual(on_host(text, 1), [7])

    def test_decoration_group_reaches_each_target(self):
        text = kernel("%a = OpSizeOf %uint %p\n%b = OpSizeOf %uint %q\n%c = OpSizeOf %uint %r"
                      + store("%a", "%b", "%c"),
                      "".join(f"%{name}_struct = OpTypeStruct %uchar %uint\n"
                              f"%{name} = OpTypePointer Function %{name}_struct\n"
                              for name in "pqr"),
                      "OpDecorate %group CPacked\n%group = OpDecorationGroup\n"
                      "OpGroupDecorate %group %p_struct %r_struct")
        self.assertEqual(on_host(text, 3), [5, 8, 5])

    def test_volatile_object_is_accessed_as_such(self):
        ir = lifted(kernel("%p = OpPtrAccessChain %global_uint %in %uint_1\n"
                           "%x = OpLoad %uint %p Aligned 4" + store("%x"),
                           notes="OpDecorate %in Volatile"))
        self.assertIn("load volatile", ir)
        self.assertNotIn("store volatile", ir)

    def test_bit_fields_may_be_empty_or_whole(self):
        fields = [(0, 0), (0, 32), (4, 8), (28, 4), (32, 0)]
        word, body, expected = words(harness.DEFAULT_INPUT, 1)[0], "%x = OpLoad %uint %in", []
        for k, (offset, count) in enumerate(fields):
            field, mask = f"%uchar_{offset} %ulong_{count}", (1 << count) - 1
            body += (f"\n%r{3 * k} = OpBitFieldUExtract %uint %x {field}"
                     f"\n%r{3 * k + 1} = OpBitFieldSExtract %uint %x {field}"
                     f"\n%r{3 * k + 2} = OpBitFieldInsert %uint %x %uint_5 {field}")
            bits = word >> offset & mask
            expected += [bits, (bits - (bits << 1 & 1 << count)) % 2**32,
                         word & ~(mask << offset) | (5 & mask) << offset]
        text = kernel(body + store(*(f"%r{k}" for k in range(len(expected)))))
        self.assertEqual(on_host(text, len(expected)), expected)

    def test_function_pointer(self):
        text = kernel("%x = OpFunctionPointerCallINTEL %uint %address %uint_4" + store("%x"), """
            %type = OpTypeFunction %uint %uint
            %pointer = OpTypePointer CodeSectionINTEL %type
            %address = OpConstantFunctionPointerINTEL %pointer %square""", functions="""
            %square = OpFunction %uint None %type
            %number = OpFunctionParameter %uint
            %start = OpLabel
            %product = OpIMul %uint %number %number
            OpReturnValue %product
            OpFunctionEnd""")
        self.assertEqual(on_host(text, 1), [16])

    def test_kernel_takes_the_body_that_is_exported_under_its_name(self):
        text = kernel("%r = OpFunctionCall %void %body %out %in",
                      notes='OpDecorate %body LinkageAttributes "test" Export', functions="""
            %body = OpFunction %void None %kernel_type
            %first = OpFunctionParameter %global_uint
            %second = OpFunctionParameter %global_uint
            %start = OpLabel
            OpStore %first %uint_9
            OpReturn
            OpFunctionEnd""")
        self.assertEqual(lifted(text).count("define "), 1)
        self.assertEqual(on_host(text, 1), [9])

    def test_matrices(self):
        shapes = {"%t = OpTranspose %three_columns %a": ("0 1", "2 0"),
                  "%s = OpMatrixTimesScalar %two_columns %a %float_2": ("1 2",),
                  "%v = OpVectorTimesMatrix %float2 %second %a": ("0", "1"),
                  "%w = OpMatrixTimesVector %float3 %a %pair": ("0", "2"),
                  "%m = OpMatrixTimesMatrix %square %t %a": ("0 0", "1 0", "1 1"),
                  "%o = OpOuterProduct %two_columns %first %pair": ("0 2", "1 1")}
        picks = [f"{line[:2]} {index}" for line, indexes in shapes.items() for index in indexes]
        body = [*shapes, *(f"%e{k} = OpCompositeExtract %float {pick}"
                           for k, pick in enumerate(picks))]
        text = kernel("\n".join(body) + store(*(f"%e{k}" for k in range(len(picks)))), """
            %two_columns = OpTypeMatrix %float3 2
            %three_columns = OpTypeMatrix %float2 3
            %square = OpTypeMatrix %float2 2
            %first = OpConstantComposite %float3 %float_1 %float_2 %float_3
            %second = OpConstantComposite %float3 %float_4 %float_5 %float_6
            %pair = OpConstantComposite %float2 %float_10 %float_100
            %a = OpConstantComposite %two_columns %first %second""")
        self.assertEqual(on_host(text, len(picks), code="f"),
                         [4, 3, 12, 32, 77, 410, 630, 14, 32, 77, 30, 200])

    def test_builtin_variable_in_any_storage_class(self):
        marks = {"input": "BuiltIn WorkgroupSize", "constant": "BuiltIn WorkgroupSize",
                 "global": 'LinkageAttributes "__spirv_BuiltInWorkgroupSize" Import'}
        for space, mark in marks.items():
            with self.subTest(space):
                body = f"""
                    %whole = OpLoad %ulong3 %size
                    %first = OpCompositeExtract %ulong %whole 0
                    %lanes = OpBitcast %{space}_ulong %size
                    %address = OpPtrAccessChain %{space}_ulong %lanes %uint_1
                    %second = OpLoad %ulong %address
                    %x = OpUConvert %uint %first
                    %y = OpUConvert %uint %second""" + store("%x", "%y")
                variable = f"%size = OpVariable %{space}_ulong3 {assembly.SPACES[space]}"
                text = kernel(body, variable, f"OpDecorate %size {mark}")
                self.assertEqual(on_device(text, 2, items=4), [4, 1])

    def test_variable_holds_a_constant_sampler(self):
        ir = lifted(kernel("%loaded = OpLoad %sampler %variable", """
            %sampler = OpTypeSampler
            %pointer = OpTypePointer UniformConstant %sampler
            %bits = OpConstantSampler %sampler Repeat 1 Linear
            %variable = OpVariable %pointer UniformConstant %bits"""))
        self.assertIn("@__translate_sampler_initializer(i32 39)", ir)

    def test_pipe_storage(self):
        ir = lifted(kernel("%made = OpCreatePipeFromPipeStorage %pipe %storage", """
            %pipe = OpTypePipe ReadOnly
            %storage_type = OpTypePipeStorage
            %storage = OpConstantPipeStorage %storage_type 16 8 100"""), "SPV-IR")
        self.assertIn("{ i32 16, i32 8, i32 100 }", ir)


class Groups(unittest.TestCase):
    ITEMS = 8

    def test_narrow_and_vector_scans(self):
        def signed(byte):
            return byte - 256 * (byte > 127)
        scans = {"IAdd": (sum, 0), "UMin": (min, 255), "UMax": (max, 0),
                 "SMin": (lambda bytes: min(bytes, key=signed), 127),
                 "SMax": (lambda bytes: max(bytes, key=signed), 128)}
        body = ["%ids = OpLoad %ulong3 %index", "%id = OpCompositeExtract %ulong %ids 0",
                "%from = OpPtrAccessChain %global_uint %in %id",
                "%word = OpLoad %uint %from", "%lanes = OpBitcast %uchar4 %word"]
        for k, name in enumerate(scans):
            body += [f"%scan{k} = OpGroup{name} %uchar4 %uint_2 ExclusiveScan %lanes",
                     f"%bits{k} = OpBitcast %uint %scan{k}",
                     f"%place{k} = OpIAdd %ulong %id %ulong_{k * self.ITEMS}",
                     f"%to{k} = OpPtrAccessChain %global_uint %out %place{k}",
                     f"OpStore %to{k} %bits{k}"]
        text = kernel("\n".join(body), "%index = OpVariable %input_ulong3 Input",
                      "OpDecorate %index BuiltIn LocalInvocationId")
        expected = bytes(fold([identity, *harness.DEFAULT_INPUT[lane:4 * item:4]]) % 256
                         for fold, identity in scans.values()
                         for item in range(self.ITEMS) for lane in range(4))
        count = len(expected) // 4
        self.assertEqual(on_device(text, count, self.ITEMS), words(expected, count))


IMAGES = """
    %plane = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
    %canvas = OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly
    %lines = OpTypeImage %void 1D 0 1 0 0 Unknown ReadOnly
    %volume = OpTypeImage %void 3D 0 0 0 0 Unknown ReadOnly"""
ATOMIC = "PU3AS4VU7_Atomici"
ORDER_AND_SCOPE = "12memory_order12memory_scope"

# An instruction, and what it calls as CL1.2, CL2.0 and SPV-IR; "=" is the same as the one before.
NAMES = [
    ("%r = OpAtomicIIncrement %uint %out %uint_1 %uint_0", "_Z10atomic_incPU3AS1Vi",
     f"_Z25atomic_fetch_add_explicit{ATOMIC}i{ORDER_AND_SCOPE}",
     "_Z24__spirv_AtomicIIncrementPU3AS1iii"),
    ("%r = OpAtomicUMax %uint %untyped %uint_1 %uint_0 %x", "_Z10atomic_maxPU3AS1Vjj",
     f"_Z25atomic_fetch_max_explicitPU3AS4VU7_Atomicjj{ORDER_AND_SCOPE}",
     "_Z18__spirv_AtomicUMaxPU3AS1jiij"),
    ("OpMemoryBarrier %uint_2 %uint_272", "_Z9mem_fencej",
     f"_Z22atomic_work_item_fencej{ORDER_AND_SCOPE}", "_Z21__spirv_MemoryBarrierii"),
    ("OpControlBarrier %uint_2 %uint_2 %uint_272", "_Z7barrierj",
     "_Z18work_group_barrierj12memory_scope", "_Z22__spirv_ControlBarrieriii"),
    ("OpControlBarrier %uint_3 %uint_3 %uint_272", "_Z17sub_group_barrierj12memory_scope", "=",
     "_Z22__spirv_ControlBarrieriii"),
    ("%r = OpGroupUMin %ushort %uint_2 Reduce %ushort_1", "_Z21work_group_reduce_minj", "=",
     "_Z17__spirv_GroupUMiniit"),
    ("%r = OpGroupSMin %ushort %uint_3 InclusiveScan %ushort_1",
     "_Z28sub_group_scan_inclusive_mins", "=", "_Z17__spirv_GroupSMiniis"),
    ("%r = OpGroupBroadcast %uint2 %uint_2 %pair %pair", "_Z20work_group_broadcastimm", "=",
     "_Z22__spirv_GroupBroadcastiDv2_iS_"),
    ("%r = OpGroupBroadcast %uint2 %uint_3 %pair %x", "_Z19sub_group_broadcastDv2_ij", "=",
     "_Z22__spirv_GroupBroadcastiDv2_ii"),
    ("%r = OpGroupNonUniformShuffle %uint2 %uint_3 %pair %x", "_Z17sub_group_shuffleij", "=",
     "_Z30__spirv_GroupNonUniformShuffleiDv2_ij"),
    ("%r = OpGroupNonUniformAllEqual %bool %uint_3 %pair", "_Z31sub_group_non_uniform_all_equali",
     "=", "_Z31__spirv_GroupNonUniformAllEqualiDv2_i"),
    ("%r = OpImageRead %float4 %read %pair Lod %uint_0", "_Z11read_imagef14ocl_image2d_roDv2_i",
     "=", "_Z25__spirv_ImageRead_Rfloat4PU3AS133__spirv_Image__void_1_0_0_0_0_0_0Dv2_iii"),
    ("%r = OpImageRead %uint4 %read %pair ZeroExtend", "_Z12read_imageui14ocl_image2d_roDv2_i", "=",
     "_Z24__spirv_ImageRead_Ruint4PU3AS133__spirv_Image__void_1_0_0_0_0_0_0Dv2_ii"),
    ("OpImageWrite %written %pair %texel Lod %uint_0", "_Z12write_imagef14ocl_image2d_woDv2_iDv4_f",
     "=", "_Z18__spirv_ImageWritePU3AS133__spirv_Image__void_1_0_0_0_0_0_1Dv2_iDv4_fii"),
    ("%r = OpImageQuerySizeLod %ulong2 %layers %uint_0",
     "_Z15get_image_width20ocl_image1d_array_ro _Z20get_image_array_size20ocl_image1d_array_ro",
     "=", "_Z32__spirv_ImageQuerySizeLod_Rlong2PU3AS133__spirv_Image__void_0_0_1_0_0_0_0i"),
    ("%r = OpImageQuerySize %uint3 %cube", "_Z13get_image_dim14ocl_image3d_ro", "=",
     "_Z28__spirv_ImageQuerySize_Rint3PU3AS133__spirv_Image__void_2_0_0_0_0_0_0"),
    ("%r = OpSConvert %ulong2 %pair", "_Z13convert_long2Dv2_i", "=", ""),
    ("%r = OpSatConvertSToU %uchar %x", "_Z17convert_uchar_sati", "=",
     "_Z29__spirv_SatConvertSToU_Ruchari"),
    ("%r = OpReadPipe %uint %pipe %out %uint_4 %uint_4", "__read_pipe_2", "=",
     "_Z16__spirv_ReadPipePU3AS115__spirv_Pipe__0PU3AS1iii"),
    ("%r = OpExtInst %float2 %std vloadn %ulong_0 %untyped 2", "_Z6vload2mPU3AS1Kf", "=",
     "_Z26__spirv_ocl_vloadn_Rfloat2lPU3AS1fi"),
]


def with_operands(body):
    return kernel(body, IMAGES + """
        %pipe_type = OpTypePipe ReadOnly
        %anything = OpTypeUntypedPointerKHR CrossWorkgroup""", parameters=(
        "out: global_uint", "x: uint", "pair: uint2", "texel: float4", "untyped: anything",
        "read: plane", "written: canvas", "layers: lines", "cube: volume", "pipe: pipe_type"))


class Builtins(unittest.TestCase):
    def test_names(self):
        for instruction, *columns in NAMES:
            module, names = assemble(with_operands(instruction)), ""
            for dialect, column in zip(assembly.DIALECTS, columns, strict=True):
                names = names if column == "=" else column
                with self.subTest(f"{instruction} as {dialect}"):
                    self.assertEqual(assembly.declared_functions(lift(module, dialect)),
                                     set(names.split()))

    def test_atomic_prefix(self):
        ir = lifted(with_operands("%r = OpAtomicLoad %uint %out %uint_1 %uint_0"), "CL2.0",
                    "--spirv-atomic-prefix=U4atom")
        self.assertIn("@_Z20atomic_load_explicitPU3AS4VU4atomi12memory_order", ir)

    def test_scope_and_order_are_mapped_at_run_time(self):
        # SPIR-V's scope and semantics, and clang's memory_order and memory_scope.
        cases = [(0, 0x000, 0, 3), (1, 0x102, 2, 2), (2, 0x204, 3, 1), (3, 0x308, 4, 4),
                 (4, 0x010, 5, 0)]
        ir = lifted(kernel("""
            %second = OpPtrAccessChain %global_uint %in %uint_1
            %scope = OpLoad %uint %in
            %semantics = OpLoad %uint %second
            %r = OpAtomicLoad %uint %out %scope %semantics""" + store("%r")))
        spy = (r"define i32 \1(ptr addrspace(4) %p, i32 %order, i32 %scope) {\n"
               r"%high = shl i32 %order, 8\n%both = or i32 %high, %scope\nret i32 %both\n}")
        ir = re.sub(r".*atomic_work_item_fence.*", "", ir)
        program = harness.scratch_file("spy.ll", re.sub(r"declare .*?(@\w+)\(.*", spy, ir))
        for scope, semantics, order, opencl_scope in cases:
            given = struct.pack("2I", scope, semantics).ljust(harness.BUFFER_SIZE, b"\0")
            self.assertEqual(words(harness.run_on_host(program, given), 1),
                             [order << 8 | opencl_scope])

    def test_compare_exchange_yields_the_original(self):
        exchange = "OpAtomicCompareExchange %uint %cell %uint_1 %uint_0 %uint_0"
        text = kernel(f"""
            %cell = OpPtrAccessChain %global_uint %out %uint_3
            %a = {exchange} %uint_5 %uint_0
            %b = {exchange} %uint_6 %uint_1
            %c = OpAtomicIDecrement %uint %cell %uint_1 %uint_0""" + store("%a", "%b", "%c"))
        for dialect in assembly.DIALECTS:
            with self.subTest(dialect):
                self.assertEqual(on_device(text, 4, 1, dialect), [0, 5, 5, 4])


class Metadata(unittest.TestCase):
    PARAMETERS = ("a: global_float4", "b: constant_uint", "c: uchar", "d: canvas", "e: rows")
    DECLARATIONS = IMAGES + """
        %row = OpTypeArray %ushort %uint_3
        %rows = OpTypePointer Workgroup %row"""

    def described(self, notes):
        return lifted(kernel("", self.DECLARATIONS, notes, parameters=self.PARAMETERS))

    def test_arguments(self):
        ir = self.described("".join(f'OpName %{name} "{name}"\n' for name in "abcde") + """
            OpDecorate %a FuncParamAttr NoAlias
            OpDecorate %a Volatile
            OpDecorate %c FuncParamAttr Zext""")
        for key, value in {"addr_space": "i32 1, i32 2, i32 0, i32 1, i32 3",
                           "access_qual": '"none", "none", "none", "write_only", "none"',
                           "type": '"float4*", "int*", "uchar", "image2d_t", "short*"',
                           "type_qual": '"restrict volatile", "const", "", "", ""',
                           "name": '"a", "b", "c", "d", "e"'}.items():
            self.assertEqual(metadata(ir, f"kernel_arg_{key}"), value)

    def test_recorded_types_are_preferred(self):
        ir = self.described('%s = OpString "kernel_arg_type.zebra.no,"\n'
                            '%t = OpString "kernel_arg_type.test.pixel*,pair<a,b>*,"\n'
                            '%u = OpString "kernel_arg_type.other.no,"')
        self.assertRegex(metadata(ir, "kernel_arg_type"), r'^"pixel\*", "pair<a,b>\*", "char"')
        self.assertRegex(metadata(ir, "kernel_arg_base_type"), r'^"float4\*", "int\*"')

    def test_execution_modes_and_versions(self):
        ir = self.described("""
            OpExecutionMode %test LocalSizeHint 8 4 2
            OpExecutionModeId %test LocalSizeId %uint_16 %uint_2 %uint_1
            OpExecutionMode %test SubgroupSize 8
            OpExecutionMode %test VecTypeHint 262149
            OpSource OpenCL_C 300000""")
        for key, value in {"work_group_size_hint": "i32 8, i32 4, i32 2",
                           "reqd_work_group_size": "i32 16, i32 2, i32 1",
                           "intel_reqd_sub_group_size": "i32 8",
                           "vec_type_hint": "<4 x float> undef, i32 0",
                           "opencl.ocl.version": "i32 3, i32 0",
                           "opencl.spir.version": "i32 2, i32 0"}.items():
            self.assertEqual(metadata(ir, key), value)


class Specialization(unittest.TestCase):
    TEXT = kernel("%chosen = OpSelect %uint %flag %uint_1 %uint_2\n%wide = OpUConvert %uint %small"
                  + store("%twice", "%real", "%chosen", "%wide"), """
        %number = OpSpecConstant %uint 5
        %real = OpSpecConstant %float 1
        %flag = OpSpecConstantFalse %bool
        %small = OpSpecConstant %uchar 9
        %twice = OpSpecConstantOp %uint IAdd %number %number""", """
        OpDecorate %number SpecId 0
        OpDecorate %real SpecId 7
        OpDecorate %flag SpecId 8
        OpDecorate %group SpecId 4000000000
        %group = OpDecorationGroup
        OpGroupDecorate %group %small""")

    def test_values(self):
        for given, expected in {
                "": [10, 0x3F800000, 2, 9],
                "0:i32:21 7:f32:-2.5 8:i1:1 4000000000:i8:-1": [42, 0xC0200000, 1, 255],
                "7:f32:0x7F800000 0:i32:1 0:i32:0x10": [32, 0x7F800000, 2, 9],
                "7:i32:3 8:i8:1": [10, 3, 1, 9]}.items():
            with self.subTest(given):
                self.assertEqual(on_host(self.TEXT, 4, f"--spec-const={given}"), expected)

    def test_wrong_values(self):
        for given, message in {"3:i32:1": "no specialization constant with the id 3",
                               "0:i64:1": "constant 0 is i32", "0:f32:1.5": "constant 0 is i32",
                               "0:i8:256": "not ID:TYPE:VALUE"}.items():
            with self.subTest(given), self.assertRaisesRegex(harness.Failure, message):
                lifted(self.TEXT, "CL2.0", f"--spec-const={given}")

    def test_listing(self):
        self.assertEqual(harness.run(harness.FERRY, "--spec-const-info", assemble(self.TEXT)),
                         "Number of scalar specialization constants in the module = 4\n"
                         "Spec const id = 0, size in bytes = 4, type = i32\n"
                         "Spec const id = 7, size in bytes = 4, type = f32\n"
                         "Spec const id = 8, size in bytes = 1, type = i1\n"
                         "Spec const id = 4000000000, size in bytes = 1, type = i8\n")


if __name__ == "__main__":
    unittest.main()

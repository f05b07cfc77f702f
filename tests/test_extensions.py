"""Extensions that bring types or calls of their own, there and back."""

import re
import struct
import sys
import unittest
from pathlib import Path

from support import assembly, harness

GLOBAL = "ptr addrspace(1)"
CASES = sorted(Path(__file__).with_name("cases").glob("*.ll"))
MATRIX = 'target("spirv.CooperativeMatrixKHR", {}, 3, 8, 8, 2)'


def allowing(*names):
    return "--spirv-ext=" + ",".join(f"+SPV_{name}" for name in names)


def module(body, rest=""):
    return harness.scratch_file("module.ll", f"""target triple = "spir64"
        define spir_kernel void @test({GLOBAL} %out, {GLOBAL} %in) {{
        {body}
        ret void
        }}
        {rest}""")


def unary(name, source, result):
    return module(f"""%value = load {source}, {GLOBAL} %in
                      %result = call {result} @{name}({source} %value)
                      store {result} %result, {GLOBAL} %out""",
                  f"declare {result} @{name}({source})")


def call(name, result, *arguments):
    """An argument is a constant with its type, or a type, for which a value is loaded."""
    loads, passed, types = [], [], []
    for index, argument in enumerate(arguments):
        is_constant = re.fullmatch(r"i\d+ \d+", argument)
        types.append(argument.split()[0] if is_constant else argument)
        passed.append(argument if is_constant else f"{argument} %a{index}")
        loads += [] if is_constant else [f"%a{index} = load {argument}, {GLOBAL} %in"]
    text = f"call {result} @{name}({', '.join(passed)})"
    if result != "void":
        text = f"%result = {text}\nstore {result} %result, {GLOBAL} %out"
    return module("\n".join([*loads, text]), f"declare {result} @{name}({', '.join(types)})")


def described_kernel(metadata):
    source = module("")
    source.write_text(source.read_text().replace("%in) {", f"%in) {metadata} {{"))
    return source


class Extensions(unittest.TestCase):
    def assert_kept(self, source, flag, *patterns):
        """Each pattern is in the SPIR-V, and still is after a trip back to IR. Returns that IR."""
        first = harness.translate(source, flag)
        ir = assembly.lift(first)
        for listing in map(harness.disassemble, (first, harness.translate(ir, flag))):
            for pattern in patterns:
                self.assertRegex(listing, pattern)
        return ir

    def assert_computes(self, ir, expected):
        """No runtime here has these extensions, so what came back is run without them."""
        job = harness.Job(harness.translate(ir, harness.RUNNABLE))
        [fault] = harness.check_kernels([job], [expected.ljust(harness.BUFFER_SIZE, b"\0")])
        self.assertFalse(fault, fault)

    def assert_refused(self, source, pattern, *flags):
        with self.assertRaisesRegex(harness.Failure, pattern):
            harness.run(harness.FERRY, *flags, source)

    def test_every_case_computes_the_same_through_untyped_pointers(self):
        cases = [case for case in CASES if case.with_suffix(".hex").exists()]
        untyped = [harness.translate(case, allowing("KHR_untyped_pointers")) for case in cases]
        self.assertTrue(all("OpTypeUntypedPointerKHR" in harness.disassemble(each)
                            for each in untyped))
        faults = harness.check_kernels(
            [harness.Job(assembly.round_trip(each)) for each in untyped],
            [bytes.fromhex(case.with_suffix(".hex").read_text()) for case in cases])
        self.assertEqual([], [(case.stem, fault) for case, fault in zip(cases, faults) if fault])

    def test_an_untyped_step_over_pointers(self):
        source = module(f"""%slots = alloca [2 x {GLOBAL}]
                            %by_step = getelementptr {GLOBAL}, ptr %slots, i64 1
                            store {GLOBAL} %out, ptr %by_step
                            %by_index = getelementptr [2 x {GLOBAL}], ptr %slots, i64 0, i64 1
                            %place = load {GLOBAL}, ptr %by_index
                            store i32 42, {GLOBAL} %place""")
        ir = self.assert_kept(source, allowing("KHR_untyped_pointers"),
                              "OpUntypedPtrAccessChainKHR")
        self.assert_computes(ir, struct.pack("I", 42))

    def test_function_pointers(self):
        source = module(f"""%which = load i8, {GLOBAL} %in
                            %odd = trunc i8 %which to i1
                            %function = select i1 %odd, ptr @triple, ptr @same
                            %result = call spir_func i32 %function(i32 14)
                            store i32 %result, {GLOBAL} %out""", """
            define internal spir_func i32 @triple(i32 %x) { %y = mul i32 %x, 3
                                                            ret i32 %y }
            define internal spir_func i32 @same(i32 %x) { ret i32 %x }""")
        ir = self.assert_kept(source, allowing("INTEL_function_pointers"),
                              r"OpConstantFunctionPointerINTEL %\w+ %triple",
                              "OpFunctionPointerCallINTEL")
        self.assert_computes(ir, struct.pack("I", 42))
        portable = harness.translate(source, "--spirv-ext=+all")
        self.assertNotIn("INTEL", harness.disassemble(portable))

    def test_a_call_through_a_pointer_says_how_it_passes_arguments(self):
        source = module(f"""%function = load ptr, {GLOBAL} %in
            %pair = alloca [2 x i32]
            call spir_func void %function(i8 signext 1, ptr byval([2 x i32]) %pair)""")
        spirv = harness.scratch_path("call.spv")  # spirv-val doesn't know the decoration
        harness.run(harness.FERRY, allowing("INTEL_function_pointers"), source, "-o", spirv)
        ir = assembly.lift(spirv).read_text()
        self.assertIn("(i8 signext 1, ptr byval([2 x i32]) %pair)", ir)

    def test_gather_keeps_inactive_lanes(self):
        pointers = f"<2 x {GLOBAL}>"
        source = module(f"""%places = getelementptr i32, {GLOBAL} %in, <2 x i64> <i64 3, i64 1>
            %got = call <2 x i32> @llvm.masked.gather.v2i32.v2p1({pointers} %places, i32 4,
                <2 x i1> <i1 false, i1 true>, <2 x i32> <i32 7, i32 8>)
            %goals = getelementptr i32, {GLOBAL} %out, <2 x i64> <i64 1, i64 0>
            call void @llvm.masked.scatter.v2i32.v2p1(<2 x i32> %got, {pointers} %goals, i32 4,
                <2 x i1> <i1 true, i1 true>)""", f"""
            declare <2 x i32> @llvm.masked.gather.v2i32.v2p1({pointers}, i32, <2 x i1>, <2 x i32>)
            declare void @llvm.masked.scatter.v2i32.v2p1(<2 x i32>, {pointers}, i32, <2 x i1>)""")
        ir = self.assert_kept(source, allowing("INTEL_masked_gather_scatter"),
                              "OpMaskedGatherINTEL", "OpMaskedScatterINTEL")
        self.assert_computes(ir, harness.DEFAULT_INPUT[4:8] + struct.pack("I", 7))

    def test_long_constants(self):
        table = "[140000 x i32]"  # PoCL can't build a writable one this long, even from source
        source = module(f"""%place = getelementptr i32, ptr addrspace(2) @table, i32 139999
                            %value = load volatile i32, ptr addrspace(2) %place
                            store i32 %value, {GLOBAL} %out""",
                        f"@table = internal addrspace(2) constant {table} ["
                        + ", ".join(f"i32 {i % 1001}" for i in range(140000)) + "]")
        spirv = harness.scratch_path("long.spv")  # spirv-val doesn't know where these may stand
        harness.run(harness.FERRY, allowing("INTEL_long_composites"), source, "-o", spirv)
        self.assertEqual(2, harness.disassemble(spirv).count("OpConstantCompositeContinuedINTEL"))
        ir = assembly.lift(spirv)
        self.assertIn(table, ir.read_text())
        self.assert_computes(ir, struct.pack("I", 139999 % 1001))

    def test_bfloat(self):
        source = module(f"""%value = load bfloat, {GLOBAL} %in
                            %twice = fadd bfloat %value, %value
                            store bfloat %twice, {GLOBAL} %out""")
        ir = self.assert_kept(source, allowing("KHR_bfloat16"), "OpTypeFloat 16 BFloat16KHR")
        [bits] = struct.unpack_from("H", harness.DEFAULT_INPUT)
        self.assert_computes(ir, struct.pack("H", bits + (1 << 7)))

    def test_narrow_floats(self):
        flag = allowing("EXT_float8", "EXT_ocp_microscaling_types", "INTEL_int4")
        for name, source, result, pattern in [
                ("ConvertE4M3ToFP16EXT", "<4 x i8>", "<4 x half>", "OpTypeFloat 8 Float8E4M3EXT"),
                ("ConvertFP16ToE5M2EXT", "half", "i8", "OpTypeFloat 8 Float8E5M2EXT"),
                ("ClampConvertFP16ToE4M3INTEL", "half", "i8", "SaturatedToLargestFloat8"),
                ("ConvertE2M1ToFP16EXT", "i32", "<8 x half>", "OpTypeFloat 4 Float4E2M1EXT"),
                ("ConvertInt4ToE4M3INTEL", "i8", "<2 x i8>", "OpConvertSToF")]:
            with self.subTest(name):
                self.assert_kept(unary(f"__builtin_spirv_{name}", source, result), flag, pattern)
        self.assert_refused(unary("__builtin_spirv_ConvertE4M3ToFP16EXT", "i16", "half"),
                            "same number of values", flag)
        self.assert_refused(unary("__builtin_spirv_ConvertE4M3ToFP16EXT", "i8", "half"),
                            r"\+SPV_EXT_float8")

    def test_odd_integers_reach_builtins_whole(self):
        source = module(f"""%value = load i13, {GLOBAL} %in
            %root = call i70 @__spirv_FixedSqrtINTEL(i13 %value, i1 true,
                i32 2, i32 3, i32 0, i32 0)
            store i70 %root, {GLOBAL} %out""",
                        "declare i70 @__spirv_FixedSqrtINTEL(i13, i1, i32, i32, i32, i32)")
        self.assert_kept(source, allowing("INTEL_arbitrary_precision_integers",
                                          "INTEL_arbitrary_precision_fixed_point"),
                         "OpTypeInt 13", "OpTypeInt 70", r"OpFixedSqrt\w+ %\w+ %\w+ 1 2 3 0 0")
        self.assert_refused(source, "arbitrary_precision_integers")

    def test_inline_assembly(self):
        source = module(f"""%sum = call i32 asm sideeffect "add $0 $1 \\22", "=r,r"(i32 5)
                            store i32 %sum, {GLOBAL} %out""")
        ir = self.assert_kept(source, allowing("INTEL_inline_assembly"), "SideEffectsINTEL",
                              re.escape(r'"add $0 $1 \"" "=r,r"'), r"OpAsmCallINTEL .* %uint_5")
        self.assertIn('asm sideeffect "add $0 $1 \\22", "=r,r"(i32 5)', ir.read_text())
        self.assert_refused(source, r"\+SPV_INTEL_inline_assembly")

    def test_a_constraint_that_ends_within_its_code(self):
        def lift(constraint):
            return assembly.lift(assembly.assemble(assembly.kernel(
                "%done = OpAsmCallINTEL %void %code %uint_1", f"""
                %type = OpTypeFunction %void %uint
                %target = OpAsmTargetINTEL "spir64"
                %code = OpAsmINTEL %void %type %target "nop" "{constraint}" """)))

        for whole in "^ab", "@3abc":
            self.assertIn(f'"nop", "{whole}"', lift(whole).read_text())
        for cut in "^", "^a", "@", "@ r", "@0", "@3ab", "@3ab,r":
            with self.subTest(cut), self.assertRaisesRegex(harness.Failure, "constraints"):
                lift(cut)

    def test_cooperative_matrix_arithmetic(self):
        matrix = MATRIX.format("float")
        source = module(f"""%ones = call {matrix} @__spirv_CompositeConstruct(float 1.0)
                            %twos = call {matrix} @__spirv_FAdd({matrix} %ones, {matrix} %ones)
                            %count = call i32 @__spirv_CooperativeMatrixLengthKHR({matrix} %twos)
                            store i32 %count, {GLOBAL} %out""", f"""
            declare {matrix} @__spirv_CompositeConstruct(float)
            declare {matrix} @__spirv_FAdd({matrix}, {matrix})
            declare i32 @__spirv_CooperativeMatrixLengthKHR({matrix})""")
        self.assert_kept(source, allowing("KHR_cooperative_matrix"), "OpFAdd",
                         r"(?s)(%\w+) = OpTypeCooperativeMatrixKHR.*LengthKHR %uint \1\n")

    def test_elements_of_a_cooperative_matrix(self):
        wrapped, generic = "{" + MATRIX.format("float") + "}", "ptr addrspace(4)"
        ir = module(f"""%slot = alloca {wrapped}
            %any = addrspacecast ptr %slot to {generic}
            %element = call {generic} @__spirv_AccessChain({generic} %any, i32 1)
            store float 2.0, {generic} %element""",
                    f"declare {generic} @__spirv_AccessChain({generic}, i32)")
        for more in [], ["KHR_untyped_pointers"]:
            self.assert_kept(ir, allowing("KHR_cooperative_matrix", *more),
                             "OpAccessChain %_ptr_Generic_float")
        self.assert_refused(module(f"call {GLOBAL} @__spirv_AccessChain({GLOBAL} %in, i32 1)",
                                   f"declare {GLOBAL} @__spirv_AccessChain({GLOBAL}, i32)"),
                            "cooperative matrix")

    def test_a_constant_matrix_is_made_where_it_is_used(self):
        ir = assembly.lift(assembly.assemble(assembly.kernel(
            "OpCooperativeMatrixStoreKHR %out %sevens %uint_0 %uint_8",
            """%matrix = OpTypeCooperativeMatrixKHR %uint %uint_3 %uint_8 %uint_8 %uint_2
               %sevens = OpConstantComposite %matrix %uint_7""")))
        listing = harness.disassemble(harness.translate(ir, allowing("KHR_cooperative_matrix")))
        self.assertRegex(listing, r"(%\w+) = OpCompositeConstruct %\w+ %uint_7\s+"
                                  r"OpCooperativeMatrixStoreKHR %\w+ \1")

    def test_what_comes_back_as_plain_ir(self):
        ir = assembly.lift(assembly.assemble(assembly.kernel(
            """%five = OpCompositeExtract %uint %fives 2 1
               %one = OpCompositeConstructReplicateEXT %single %five
               %twice = OpIAdd %single %one %one
               %ten = OpCompositeExtract %uint %twice 0
               %tens = OpCompositeConstructReplicateEXT %triple %ten
               %last = OpCompositeExtract %uint %tens 2
               %real = OpConvertUToF %float %last
               %fused = OpFmaKHR %float %real %real %float_3
               %frozen = OpFreezeKHR %float %fused
               %result = OpConvertFToU %uint %frozen
               OpStore %out %result""",
            """%single = OpTypeVector %uint 1
               %triple = OpTypeVectorIdEXT %uint %uint_3
               %rows = OpTypeArray %triple %uint_4
               %row = OpConstantCompositeReplicateEXT %triple %uint_5
               %fives = OpConstantCompositeReplicateEXT %rows %row""")))
        self.assertEqual(assembly.declared_functions(ir), set())
        self.assert_computes(ir, struct.pack("I", 103))

    def test_abort_ends_its_block(self):
        flag, stop = allowing("KHR_abort"), r"OpAbortKHR %uint {}\s+(%\w+ = OpLabel|OpFunctionEnd)"
        after = f"\nstore i32 1, {GLOBAL} %out"
        self.assert_kept(module("call void @__spirv_AbortKHR(i32 7)" + after,
                                "declare void @__spirv_AbortKHR(i32)"),
                         flag, stop.format("%uint_7"))
        trap = module("call void @llvm.trap()" + after, "declare void @llvm.trap()")
        self.assert_kept(trap, flag, stop.format("%uint_4294967295"))
        self.assertNotIn("Abort", harness.disassemble(harness.translate(trap, "--spirv-ext=+all")))

    def test_all_takes_nothing_from_a_name_before_it(self):
        trap = module("call void @llvm.trap()", "declare void @llvm.trap()")
        for names, aborts in [("+SPV_KHR_abort,+all", True), ("+all,+SPV_KHR_abort", True),
                              ("+SPV_KHR_abort,-all,+all", False),
                              ("+SPV_KHR_abort,+all,-SPV_KHR_abort", False)]:
            listing = harness.disassemble(harness.translate(trap, f"--spirv-ext={names}"))
            self.assertEqual(aborts, "OpAbortKHR" in listing, names)

    def test_fused_multiply_add(self):
        ir = module(f"""%x = load float, {GLOBAL} %in
                        %r = call float @llvm.fma.f32(float %x, float %x, float %x)""",
                    "declare float @llvm.fma.f32(float, float, float)")
        self.assert_kept(ir, allowing("KHR_fma"), "OpFmaKHR")
        self.assert_kept(ir, "--spirv-ext=+all", "OpExtInst %float %\\w+ fma")

    def test_narrow_floats_from_wide_ones(self):
        self.assert_kept(unary("__builtin_spirv_ConvertFP32ToE4M3EXT", "float", "i8"),
                         allowing("EXT_float8"), r"OpFConvert %fp8e4m3")

    def test_long_vectors_reach_builtins_whole(self):
        flag, five = allowing("EXT_long_vector"), "<5 x float>"
        convert = unary("__spirv_ConvertFToS_Rint5", five, "<5 x i32>")
        self.assertIn("OpConvertFToS %v5uint",
                      harness.disassemble(harness.translate(convert, flag)))
        self.assert_refused(convert, "SPV_EXT_long_vector")
        self.assert_refused(unary("__spirv_ocl_fabs", five, five), "no vector of 5 lanes", flag)

    def test_a_counted_array_stays_one_of_variable_length(self):
        ir = module(f"%slot = alloca i32, i32 3\nstore ptr %slot, {GLOBAL} %out")
        self.assert_kept(ir, allowing("INTEL_variable_length_array"), "OpVariableLengthArray")
        self.assert_kept(ir, "--spirv-ext=+all", "OpTypeArray %uint %uint_3")

    def test_an_arithmetic_fence_holds_without_its_extension(self):
        self.assert_computes(module(f"""%slot = alloca float
            store volatile float 1.0, ptr %slot
            %one = load volatile float, ptr %slot
            %sum = fadd fast float %one, 0x4190000000000000
            %fenced = call float @llvm.arithmetic.fence.f32(float %sum)
            %rest = fsub fast float %fenced, 0x4190000000000000
            %result = fadd float %rest, 2.0
            store float %result, {GLOBAL} %out""",
                                    "declare float @llvm.arithmetic.fence.f32(float)"),
                             struct.pack("f", 2))

    @unittest.skipIf("LLVM 22" not in harness.run(harness.FERRY, "--version"), "needs LLVM 22")
    def test_the_back_ends_barrier_and_waves_in_kernels(self):
        self.assert_kept(module(f"""call void @llvm.spv.group.memory.barrier.with.group.sync()
            %votes = call <4 x i32> @llvm.spv.wave.ballot(i1 true)
            %index = call i32 @llvm.spv.flattened.thread.id.in.group()
            %other = call i32 @llvm.spv.wave.readlane.i32(i32 %index, i32 1)
            %sum = call float @llvm.spv.wave.reduce.sum.f32(float 1.0)
            store i32 %other, {GLOBAL} %out""", """
            declare void @llvm.spv.group.memory.barrier.with.group.sync()
            declare <4 x i32> @llvm.spv.wave.ballot(i1)
            declare i32 @llvm.spv.flattened.thread.id.in.group()
            declare i32 @llvm.spv.wave.readlane.i32(i32, i32)
            declare float @llvm.spv.wave.reduce.sum.f32(float)"""), "--spirv-ext=-all",
                         "OpControlBarrier %uint_2 %uint_2", "BuiltIn LocalInvocationIndex",
                         "OpGroupNonUniformBallot %v4uint %uint_3 %true",
                         r"OpGroupNonUniformShuffle %uint %uint_3 %\w+ %uint_1",
                         "OpGroupNonUniformFAdd %float %uint_3 Reduce")

    def test_unknown_intrinsics_are_imported_on_request(self):
        source = unary("llvm.vendor.thing", "i32", "i32")
        for prefixes in "", "=x,llvm.ven":
            self.assert_kept(source, f"--spirv-allow-unknown-intrinsics{prefixes}",
                             '"llvm.vendor.thing" Import')
        self.assert_refused(source, "no meaning", "--spirv-allow-unknown-intrinsics=llvm.other")

    def test_specialization_constants_make_composites_and_lengths(self):
        source = module(f"""%length = call i32 @__spirv_SpecConstant(i32 4, i32 3)
            %pair = call <2 x i32> @__spirv_SpecConstantComposite(i32 %length, i32 9)
            %slots = alloca <2 x i32>, i32 %length
            %last = getelementptr <2 x i32>, ptr %slots, i32 2
            store <2 x i32> %pair, ptr %last
            %back = load <2 x i32>, ptr %last
            store <2 x i32> %back, {GLOBAL} %out""", """
            declare i32 @__spirv_SpecConstant(i32, i32)
            declare <2 x i32> @__spirv_SpecConstantComposite(i32, i32)""")
        ir = assembly.lift(harness.translate(source), "CL2.0", "--spec-const=4:i32:20")
        self.assertIn("[20 x <2 x i32>]", ir.read_text())
        self.assert_computes(ir, struct.pack("II", 20, 9))

    @unittest.skipIf("LLVM 22" not in harness.run(harness.FERRY, "--version"), "needs LLVM 22")
    def test_truth_as_numbers_and_the_back_ends_intrinsics(self):
        self.assert_computes(module(f"""
            %lanes = call <2 x i8> @__spirv_IsInf(<2 x float> <float 0x7FF0000000000000, float 1.0>)
            store <2 x i8> %lanes, {GLOBAL} %out
            %size = call i32 @llvm.spv.global.size.i32(i32 0)
            %clamped = call i32 @llvm.spv.sclamp.i32(i32 -5, i32 %size, i32 9)
            %place = getelementptr i32, {GLOBAL} %out, i32 1
            store i32 %clamped, {GLOBAL} %place""", """
            declare <2 x i8> @__spirv_IsInf(<2 x float>)
            declare i32 @llvm.spv.global.size.i32(i32)
            declare i32 @llvm.spv.sclamp.i32(i32, i32, i32)"""), struct.pack("II", 0xFF, 1))

    def test_the_manual_lists_the_extensions(self):
        table = harness.run(sys.executable, harness.ROOT / "tools/list_extensions.py",
                            harness.SPIRV_GRAMMAR)
        self.assertIn(table, (harness.ROOT / "docs/extensions.md").read_text())


class BeyondTheHeaders(unittest.TestCase):
    """What extra.grammar.json adds. SPIRV-Tools doesn't know it, so these read .spt."""

    def assert_written(self, source, extensions, *patterns):
        """Also after a trip through .spt and IR, and with no import. Returns that IR."""
        flag = allowing(*extensions.split())
        for _ in range(2):
            binary, text, again = map(harness.scratch_path, ("a.spv", "a.spt", "b.spv"))
            harness.run(harness.FERRY, flag, source, "-o", binary)
            harness.run(harness.FERRY, "-to-text", binary, "-o", text)
            harness.run(harness.FERRY, "-to-binary", text, "-o", again)
            self.assertEqual(binary.read_bytes(), again.read_bytes())
            self.assertNotRegex(text.read_text(), r'spirv_(?!BuiltIn).*" Import')
            for pattern in (*patterns, f'Extension "SPV_{extensions.split()[0]}"'):
                self.assertRegex(text.read_text(), pattern)
            source = harness.scratch_path("back.ll")
            harness.run(harness.FERRY, "-r", "--spirv-target-env=SPV-IR", text, "-o", source)
        return source.read_text()

    def assert_needs(self, source, extension, *others):
        with self.assertRaisesRegex(harness.Failure, rf"needs --spirv-ext=\+SPV_{extension}"):
            harness.run(harness.FERRY, allowing("KHR_expect_assume", *others), source)

    def test_names_that_add_nothing_to_the_grammar(self):
        harness.translate(module(""), allowing("INTEL_optimization_hints", "INTEL_arithmetic_fence",
                                               "INTEL_long_constant_composite"))

    def test_instructions(self):
        pair = "<2 x float>"
        for extension, name, result, arguments, operands in [
                ("predicated_io", "PredicatedLoad", "i32", [GLOBAL, "i1", "i32"], "( \\d+){5}"),
                ("predicated_io", "PredicatedStore", "void",
                 [GLOBAL, "i32", "i1", "i32 2", "i32 4"], "( \\d+){3} 2 4"),
                ("sigmoid", "FSigmoid", "float", ["float"], "( \\d+){3}"),
                ("complex_float_mul_div", "ComplexFMul", pair, [pair, pair], "( \\d+){4}"),
                ("complex_float_mul_div", "ComplexFDiv", pair, [pair, pair], "( \\d+){4}"),
                ("fp_conversions", "StochasticRoundFToF", "half", ["float", "i32"], "( \\d+){4}"),
                ("subgroup_scaled_matrix_multiply_accumulate",
                 "SubgroupScaledMatrixMultiplyAccumulate", "float",
                 ["i32 16", "i16", "i32", "float", "i8", "i8", f"i32 {3 << 20}"],
                 f"( \\d+){{8}} {3 << 20}")]:
            with self.subTest(name):
                source = call(f"__spirv_{name}INTEL", result, *arguments)
                self.assert_written(source, f"INTEL_{extension}", f"{name}INTEL{operands} *\n")
                self.assert_needs(source, f"INTEL_{extension}")

    def test_operands_that_need_an_extension_of_their_own(self):
        base = "INTEL_subgroup_matrix_multiply_accumulate"
        for suffix, mask in ("float8", 0xC000), ("float4", 0xC0000):
            source = call("__spirv_SubgroupMatrixMultiplyAccumulateINTEL", "float", "i32 32", "i16",
                          "i32", "float", f"i32 {mask}")
            self.assert_written(source, f"{base}_{suffix} {base}", f" {mask} *\n")
            self.assert_needs(source, f"{base}_{suffix}", base)

    def test_built_in_variables(self):
        for extension, name, result, number in [("hw_thread_queries", "SubDeviceID", "i32", 6135),
                                                ("device_barrier", "DeviceBarrierValid", "i1",
                                                 6186)]:
            source = call(f"__spirv_BuiltIn{name}INTEL", result)
            self.assert_written(source, f"INTEL_{extension}", f"BuiltIn {number}")
            self.assert_needs(source, f"INTEL_{extension}")

    def test_matrices(self):
        matrix = MATRIX.format("float")
        for name, result, arguments, capability in [
                ("LoadChecked", matrix, [GLOBAL, *["i32"] * 5, "i64", "i32 0"], "Checked"),
                ("StoreOffset", "void", [GLOBAL, "i32", "i32", matrix, "i32", "i64"], "Offset"),
                ("Prefetch", "void", [GLOBAL, "i32", "i32", "i32 1", "i32"], "Prefetch"),
                ("ApplyFunction", matrix, [GLOBAL, matrix], "Invocation")]:
            self.assert_written(call(f"__spirv_CooperativeMatrix{name}INTEL", result, *arguments),
                                "INTEL_joint_matrix KHR_cooperative_matrix", f"Matrix{name}INTEL",
                                f"Capability CooperativeMatrix{capability}")
        self.assert_written(call("__spirv_RoundFToTF32INTEL", matrix, matrix),
                            "INTEL_joint_matrix KHR_cooperative_matrix "
                            "INTEL_tensor_float32_conversion", "TF32ComponentTypeINTEL")

    def test_the_older_joint_matrix(self):
        matrix = 'target("spirv.JointMatrixINTEL", float, 8, 16, 3, 3, 2)'
        for name, result, arguments in [("JointMatrixMadINTEL", matrix, [matrix] * 3 + ["i32 3"]),
                                        ("CompositeConstruct", matrix, ["float"]),
                                        ("VectorExtractDynamic", "float", [matrix, "i64"])]:
            ir = self.assert_written(call(f"__spirv_{name}", result, *arguments),
                                     "INTEL_joint_matrix", "8 TypeJointMatrixINTEL", name)
            self.assertIn(matrix, ir)

    def test_capabilities_that_follow_from_operands(self):
        for extensions, source, capability in [
                ("INTEL_device_barrier", call("__spirv_ControlBarrier", "void", "i32 1", "i32 1",
                                              "i32 528"), "DeviceBarrier"),
                ("INTEL_16bit_atomics", call("__spirv_AtomicOr", "i16", GLOBAL, "i32 1", "i32 0",
                                             "i16"), "Int16Atomics"),
                ("INTEL_bfloat16_arithmetic KHR_bfloat16",
                 call("__spirv_ocl_fabs", "bfloat", "bfloat"), "BFloat16Arithmetic")]:
            self.assert_written(source, extensions, f"Capability {capability}INTEL")
        self.assert_needs(call("__spirv_ocl_nextafter", "bfloat", "bfloat", "bfloat"),
                          "INTEL_bfloat16_arithmetic", "KHR_bfloat16")

    def test_conversions_of_narrow_floats(self):
        for name, result, arguments, extensions, pattern in [
                ("StochasticRoundFP16ToE5M2", "i8", ["half", "i32", "ptr"],
                 "INTEL_fp_conversions EXT_float8", "6 StochasticRoundFToFINTEL"),
                ("ClampStochasticRoundFP16ToE4M3", "i8", ["half", "i32"],
                 "INTEL_fp_conversions EXT_float8", "SaturatedToLargestFloat8"),
                ("ClampStochasticRoundFP16ToInt4", "i4", ["half", "i32"],
                 "INTEL_fp_conversions INTEL_int4", "5 ClampStochasticRoundFToSINTEL"),
                ("ClampConvertFP16ToInt4", "i4", ["half"],
                 "INTEL_fp_conversions INTEL_int4", "4 ClampConvertFToSINTEL"),
                ("ConvertE2M1ToFP16", "<2 x half>", ["i8"], "INTEL_float4 INTEL_int4",
                 r"TypeFloat \d+ 4 6214")]:
            with self.subTest(name):
                name = f"__builtin_spirv_{name}INTEL"
                ir = self.assert_written(call(name, result, *arguments), extensions, pattern)
                self.assertIn(name, ir)

    def test_decorations_that_share_their_names_with_later_ones(self):
        source = module(f"store i32 1, {GLOBAL} @old\nstore i32 1, {GLOBAL} @new", """
            @old = addrspace(1) global i32 0, !spirv.Decorations !{!0, !1, !2}
            @new = addrspace(1) global i32 0, !spirv.Decorations !{!3}
            !0 = !{i32 6147, i32 2, !"old"}
            !1 = !{i32 6148, i32 1}
            !2 = !{i32 6149, i1 true}
            !3 = !{i32 6188, i32 2, !"new"}""")
        ir = self.assert_written(
            source, "INTEL_global_variable_decorations INTEL_global_variable_host_access",
            'HostAccessINTEL 2 "old"', "InitModeINTEL 1", "ImplementInCSRINTEL 1",
            'HostAccessINTEL WriteINTEL "new"')
        for node in '6147, i32 2, !"old"', "6148, i32 1", '6188, i32 2, !"new"':
            self.assertIn(node, ir)

    def test_the_primary_subgroup_size(self):
        ir = self.assert_written(described_kernel("!intel_reqd_sub_group_size !{i32 -1}"),
                                 "INTEL_subgroup_requirements", r"ExecutionMode \d+ 6446 0")
        self.assertIn("!intel_reqd_sub_group_size", ir)

    def test_what_metadata_says_of_buffers(self):
        source = described_kernel("!kernel_arg_buffer_location !{i32 -1, i32 3} "
                                  "!kernel_arg_runtime_aligned !{i1 true, i1 false}")
        spirv = harness.translate(source, allowing("INTEL_fpga_buffer_location",
                                                   "INTEL_runtime_aligned"))
        found = re.findall(r"OpDecorate %(in|out) (.*)", harness.disassemble(spirv))
        self.assertEqual(found, [("out", "FuncParamAttr RuntimeAlignedALTERA"),
                                 ("in", "BufferLocationALTERA 3")])


if __name__ == "__main__":
    unittest.main()

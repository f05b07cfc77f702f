"""Input that once gave invalid SPIR-V: either it is translated and valid, or it gets an error."""

import re
import struct
import subprocess
import unittest

from support import harness

ALL = "--spirv-ext=+all"
UNTYPED = "--spirv-ext=+all,+SPV_KHR_untyped_pointers"
IMAGE = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)'
EVENT = 'target("spirv.Event")'
PIPE = 'target("spirv.Pipe", 0)'
SAMPLER = 'target("spirv.Sampler")'
GLOBAL = "ptr addrspace(1)"


def kernel(body, rest="", parameters=f"{GLOBAL} %out, {GLOBAL} %in"):
    return harness.scratch_file("validity.ll", f"""
        target triple = "spir64"
        define spir_kernel void @test({parameters}) {{
          {body}
          ret void
        }}
        {rest}""")


def call(name, result, *arguments):
    """An argument is a type, for a parameter of the caller, or a type and a number."""
    types = [re.sub(r" \d+$", "", each) for each in arguments]
    given = [f"{each} %a{i}" if each == types[i] else each for i, each in enumerate(arguments)]
    return harness.scratch_file("validity.ll", f"""
        target triple = "spir64"
        declare {result} @{name}({", ".join(types)})
        define void @test({", ".join(each for each in given if "%" in each)}) {{
          call {result} @{name}({", ".join(given)})
          ret void
        }}""")


def modes(*listed):
    nodes = ", ".join(f"!{i}" for i in range(len(listed)))
    return kernel("", f"!spirv.ExecutionMode = !{{{nodes}}}\n" + "".join(
        f"!{i} = !{{ptr @test, {each}}}\n" for i, each in enumerate(listed)))


class Case(unittest.TestCase):
    def text(self, source, *flags):
        return harness.disassemble(harness.translate(source, *flags))

    def assert_refused(self, source, message):
        done = subprocess.run([harness.FERRY, ALL, source, "-o", harness.scratch_path("no.spv")],
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1, source.read_text())
        self.assertIn(message, done.stderr)
        self.assertRegex(done.stderr, "in function 'test'|at '@")


class WholeVectors(Case):
    FLAG = "--spirv-ext=+SPV_INTEL_vector_compute,+SPV_INTEL_function_pointers"

    def test_returned_and_passed_through_a_pointer(self):
        module = harness.scratch_path("whole.spt")
        harness.run(harness.FERRY, self.FLAG, "--spirv-text", kernel("", """
            define <5 x i32> @twice(<5 x i32> %x, ptr %f) {
              %y = add <5 x i32> %x, %x
              call void %f(<5 x i32> %y)
              ret <5 x i32> %y }"""), "-o", module)
        text = module.read_text()
        [vector] = re.findall(r"TypeVector (\d+) \d+ 5", text)
        [returned] = re.findall(r"ReturnValue (\d+)", text)
        self.assertRegex(text, rf"[A-Za-z] {vector} {returned} ")


class UntypedPointers(Case):
    def test_gather(self):
        pointers = f"<2 x {GLOBAL}>"
        self.assertNotIn("MaskedGather", self.text(kernel(f"""
            %p = getelementptr i32, {GLOBAL} %in, <2 x i64> <i64 1, i64 5>
            %m = load <2 x i1>, {GLOBAL} %in
            %x = call <2 x i32> @llvm.masked.gather.v2i32.v2p1({pointers} %p, i32 4, <2 x i1> %m,
                                                                <2 x i32> poison)
            store <2 x i32> %x, {GLOBAL} %out""", f"""declare <2 x i32>
            @llvm.masked.gather.v2i32.v2p1({pointers}, i32, <2 x i1>, <2 x i32>)
            """), UNTYPED + ",+SPV_INTEL_masked_gather_scatter"))

    def test_lifetimes_and_debug_declarations(self):
        source = harness.scratch_file("stack.cl", """kernel void test(global int *o) {
            int a[8]; for (int i = 0; i < 8; i++) a[i] = o[i]; o[0] = a[o[9]]; }""")
        self.assertIn("OpLifetimeStart", self.text(harness.compile_opencl(source, "-O2"), UNTYPED))
        self.assertIn("DebugDeclare",
                      self.text(harness.compile_opencl(source, "-O0", "-g"), UNTYPED))

    def test_pipes_and_copies(self):
        self.assertIn("OpReadPipe", self.text(
            call("__read_pipe_2", "i32", PIPE, "ptr addrspace(4)", "i32 4", "i32 4"), UNTYPED))
        self.assertIn("OpGroupAsyncCopy", self.text(
            call("__spirv_GroupAsyncCopy", EVENT, "i32 2", "ptr addrspace(3)", GLOBAL, "i64 1",
                 "i64 1", EVENT), UNTYPED))

    def test_chain_into_a_matrix(self):
        self.assertIn("OpUntypedAccessChainKHR", self.text(kernel(
            """%matrix = alloca target("spirv.CooperativeMatrixKHR", i32, 3, 12, 12, 0)
               %element = call ptr @__spirv_UntypedAccessChainKHR(ptr %matrix, i32 1)
               store i32 1, ptr %element""",
            "declare ptr @__spirv_UntypedAccessChainKHR(ptr, i32)"), ALL))


class Translated(Case):
    def test_aggregates_pass_member_by_member(self):
        pair = "{i32, [2 x float]}"
        module = harness.translate(kernel(
            f"""%got = call {pair} @__spirv_GroupBroadcast(i32 2,
                    {pair} {{i32 7, [2 x float] [float 1.0, float 2.0]}}, i64 0)
                store {pair} %got, {GLOBAL} %out""",
            f"declare {pair} @__spirv_GroupBroadcast(i32, {pair}, i64)"), harness.RUNNABLE)
        self.assertEqual(struct.unpack_from("iff", harness.run_kernel(module)), (7, 1, 2))

    def test_aggregates_through_pointers(self):
        text = self.text(call("__spirv_GroupNonUniformShuffle", "void", "ptr sret({i8, ptr})",
                              "i32 3", "ptr byval({i8, ptr})", "i32"))
        self.assertEqual(text.count("OpGroupNonUniformShuffle"), 2)

    def test_sampled_image_follows_from_its_image(self):
        text = self.text(call("__spirv_SampledImage", 'target("spirv.SampledImage", void, 2, 0, '
                              '0, 0, 0, 0, 0)', IMAGE, SAMPLER))
        self.assertNotIn(" 3D ", text)

    def test_scopes_and_semantics_of_other_widths(self):
        self.assertIn("OpControlBarrier %uint_2 %uint_2 %uint_272", self.text(
            call("__spirv_ControlBarrier", "void", "i8 2", "i64 2", "i16 272")))
        self.assertIn("OpUConvert", self.text(call("__spirv_MemoryBarrier", "void", "i64", "i16")))

    def test_orders_that_an_access_lacks_become_the_strongest(self):
        self.assertRegex(self.text(call("__spirv_AtomicLoad", "i32", GLOBAL, "i32 1", "i32 516")),
                         r"OpAtomicLoad .* %uint_528")
        self.assertRegex(self.text(call("__spirv_AtomicCompareExchange", "i32", GLOBAL, "i32 1",
                                        "i32 0", "i32 4", "i32", "i32")), "%uint_16 %uint_16")

    def test_atomics_on_kinds_of_global_memory(self):
        for source in (kernel("atomicrmw add ptr addrspace(5) %p, i32 1 seq_cst",
                              parameters="ptr addrspace(5) %p"),
                       call("__spirv_AtomicIIncrement", "i32", "ptr addrspace(6)", "i32 1",
                            "i32 0")):
            self.assertIn("OpPtrCastToCrossWorkgroup", self.text(source, ALL))

    def test_bfloat_is_computed_as_float(self):
        module = harness.translate(kernel(
            f"""%root = call bfloat @__spirv_ocl_sqrt(bfloat 9.0)
                %is_nan = call i1 @__spirv_IsNan(bfloat %root)
                %result = select i1 %is_nan, bfloat 0.0, bfloat %root
                store bfloat %result, {GLOBAL} %out""",
            "declare bfloat @__spirv_ocl_sqrt(bfloat)\ndeclare i1 @__spirv_IsNan(bfloat)"),
            harness.RUNNABLE)
        self.assertEqual(harness.run_kernel(module)[:2], struct.pack("f", 3)[2:])

    def test_null_of_a_handle_that_has_none(self):
        self.assertRegex(self.text(kernel(f"call void @use({PIPE} zeroinitializer)",
                                          f"declare void @use({PIPE})")), "OpUndef %Pipe")

    def test_modes_are_written_once(self):
        text = self.text(modes("i32 4463, i32 32", "i32 4463, i32 32", "i32 4463, i32 64"))
        self.assertEqual(text.count("RoundingModeRTZ 32"), 1)
        self.assertIn("RoundingModeRTZ 64", text)
        self.assertIn("FPFastMathDefault %float %uint_458767",
                      self.text(modes("i32 6028, float poison, i32 16"), ALL))


class Refused(Case):
    def test_types_and_operands(self):
        for message, *arguments in [
                ("operand 2 of u_min", "__spirv_ocl_u_min", "i32", "i32", "i16"),
                ("operand 3 of select", "__spirv_ocl_select", "double", "double", "double", "i32"),
                ("result of GroupNonUniformBallot", "__spirv_GroupNonUniformBallot", "<3 x i32>",
                 "i32 3", "i1"),
                ("result of AtomicIIncrement", "__spirv_AtomicIIncrement", "i1", GLOBAL, "i32 1",
                 "i32 0"),
                ("operand 1 of WritePipe", "__spirv_WritePipe", "i32", PIPE, GLOBAL, "i32", "i32"),
                ("two different types", "__spirv_SConvert", "i32", "i32"),
                ("as many lanes", "__spirv_ocl_vloadn", "<8 x float>", "i64", GLOBAL, "i32 2"),
                ("operand 2 of ImageRead", "__spirv_ImageRead", "<4 x i32>", IMAGE, "i32"),
                ("result of ImageQuerySize", "__spirv_ImageQuerySize", "<3 x i32>", IMAGE),
                ("image operands 0x40", "__spirv_ImageRead", "<4 x i32>", IMAGE, "<2 x i32>",
                 "i32 64", "i32"),
                ("a local and a global", "__spirv_GroupAsyncCopy", EVENT, "i32 2", GLOBAL, GLOBAL,
                 "i64", "i64", EVENT),
                ("memory operands 0x1", "__spirv_PredicatedStoreINTEL", "void", GLOBAL, "i32", "i1",
                 "i32 1"),
                ("memory operands 0x20", "__spirv_Load", "i32", GLOBAL, "i32 32"),
                ("a message of numbers", "__spirv_AbortKHR", "void", "i1"),
                ("result can't have", "_Z13get_image_dim14ocl_image2d_ro", "<2 x float>", IMAGE),
                ("at most 64 bits", "__spirv_SpecConstant", "i128", "i32 4", "i128 3"),
                ("the scope 7", "__spirv_MemoryBarrier", "void", "i32 7", "i32 272"),
                ("memory semantics 0x50", "__spirv_MemoryBarrier", "void", "i32 1", "i32 80"),
                ("can't stand for the instruction Return", "__spirv_Return", "void"),
                ("the same number of values", "__builtin_spirv_ConvertInt4ToE4M3INTEL", "<2 x i65>",
                 "i65"),
                ("knows no conversion", "__builtin_spirv_ConvertFP16ToE9M9EXT", "i8", "half")]:
            with self.subTest(message):
                self.assert_refused(call(*arguments), message)

    def test_call_that_differs_from_its_builtin(self):
        self.assert_refused(kernel(
            f"call {SAMPLER} @__translate_sampler_initializer({GLOBAL} %in)",
            f"declare {SAMPLER} @__translate_sampler_initializer(i32)"), "the call's type differs")

    def test_result_with_an_empty_array(self):
        range = "{i32, [0 x i64]}"
        self.assert_refused(kernel(
            f"%range = alloca {range}\ncall void @_Z10ndrange_1Dm(ptr sret({range}) %range, i64 3)",
            f"declare void @_Z10ndrange_1Dm(ptr sret({range}), i64)"), "no array of length 0")

    def test_member_of_another_type(self):
        self.assert_refused(kernel(
            "call <2 x i32> @__spirv_SpecConstantComposite(i32 1, i1 true)",
            "declare <2 x i32> @__spirv_SpecConstantComposite(i32, i1)"), "types of its members")

    def test_inputs(self):
        self.assert_refused(kernel("store i32 0, ptr addrspace(7) @input",
                                   "@input = external addrspace(7) global i32"), "only be loaded")
        self.assert_refused(kernel("", "@input = addrspace(7) global i32 0"), "can't define")

    def test_decoration_of_members(self):
        self.assert_refused(kernel("%a = alloca i32, !spirv.Decorations !{!{i32 4}}"),
                            "RowMajor is for the members")

    def test_contradictory_modes(self):
        self.assert_refused(modes("i32 4462, i32 32", "i32 4463, i32 32"), "contradicts")
        self.assert_refused(modes("i32 17, i32 1, i32 1, i32 1", "i32 17, i32 2, i32 1, i32 1"),
                            "contradicts")


if __name__ == "__main__":
    unittest.main()

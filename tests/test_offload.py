"""What SYCL, HIP and OpenMP need, as small modules. `make test-sycl` runs DPC++ itself."""

import re
import struct
import unittest
from pathlib import Path

from support import assembly, harness
from support.kernel_text import GLOBAL, KernelTest, as_file, attempt, kernel, listing, words

# Those of DPC++'s flags that bear on these tests.
DPCPP = ("-spirv-max-version=1.4", "-spirv-allow-unknown-intrinsics=llvm.genx.",
         "-spirv-ext=-all,+SPV_INTEL_global_variable_decorations,+SPV_INTEL_vector_compute,"
         "+SPV_INTEL_bindless_images,+SPV_KHR_cooperative_matrix,+SPV_INTEL_joint_matrix,"
         "+SPV_INTEL_memory_access_aliasing")
IMAGE = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, {})'
SAMPLED_IMAGE = 'target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0)'
MATRIX = 'target("spirv.CooperativeMatrixKHR", float, 3, 8, 16, 2)'


def unvalidated(source, *flags):
    """For what spirv-val doesn't know."""
    module = harness.scratch_path("module.spv")
    harness.run(harness.FERRY, *flags, as_file(source), "-o", module)
    return module


def header(module):
    """The version and the generator."""
    return struct.unpack("<2I", module.read_bytes()[4:12])


class Sycl(KernelTest):
    def test_device_global(self):
        module = unvalidated(kernel(
            f"%value = load i32, {GLOBAL} @seven\nstore i32 %value, {GLOBAL} %out",
            '@seven = addrspace(1) global i32 7, !spirv.Decorations !{!{i32 6147, i32 2, !"id"}}'),
            *DPCPP)
        self.assertRegex(harness.run(harness.FERRY, "-to-text", module, "-o", "-"),
                         r'HostAccessINTEL 2 "id"')
        self.assertEqual(harness.run_kernel(module, "intel", output_size=4), words([7]))

    def test_bindless_sampled_image(self):
        """The mangled name of its maker mentions the type __spirv_SampledImage."""
        make = "@_Z40__spirv_ConvertHandleToSampledImageINTELIP32__spirv_SampledImage__image2d_roEm"
        sample = "@__spirv_ImageSampleExplicitLod"
        text = listing(kernel(f"""%image = call {SAMPLED_IMAGE} {make}(i64 %wide_id)
            %texel = call <4 x float> {sample}({SAMPLED_IMAGE} %image, <2 x float> zeroinitializer,
                                               i32 2, float 0.0)
            store <4 x float> %texel, {GLOBAL} %out""", f"""declare {SAMPLED_IMAGE} {make}(i64)
            declare <4 x float> {sample}({SAMPLED_IMAGE}, <2 x float>, i32, float)"""), *DPCPP)
        self.assertRegex(text, r"(%\d+) = OpConvertHandleToSampledImageINTEL .*\n"
                               r".* OpImageSampleExplicitLod %v4float \1 ")

    @staticmethod
    def texel_copy(read, letter):
        write = f"@_Z18__spirv_ImageWriteI14ocl_image2d_woDv2_iDv4_{letter}EvT_T0_T1_"
        source, target = IMAGE.format(0), IMAGE.format(1)
        return f"""target triple = "spir64"
            declare <4 x i32> {read}({source}, <2 x i32>)
            declare void {write}({target}, <2 x i32>, <4 x i32>)
            define spir_kernel void @test({source} %from, {target} %to, <2 x i32> %at) {{
              %texel = call <4 x i32> {read}({source} %from, <2 x i32> %at)
              call void {write}({target} %to, <2 x i32> %at, <4 x i32> %texel)
              ret void }}"""

    def test_unsigned_texels(self):
        template = "@_Z17__spirv_ImageReadIDv4_{}14ocl_image2d_roDv2_iET_T0_T1_"
        for read in template.format("j"), "@__spirv_ImageRead_Ruint4":
            source = self.texel_copy(read, "j")
            self.assertEqual(listing(source).count("ZeroExtend"), 2)
            self.assertNotIn("ZeroExtend", listing(source, "--spirv-max-version=1.2"))
        self.assertNotIn("ZeroExtend", listing(self.texel_copy(template.format("i"), "i")))

    def test_length_of_a_matrix_as_a_size_t(self):
        source = kernel(f"""%length = call i64 @__spirv_CooperativeMatrixLengthKHR({MATRIX} undef)
            store i64 %length, {GLOBAL} %out""",
                        f"declare i64 @__spirv_CooperativeMatrixLengthKHR({MATRIX})")
        self.assertIn("OpCooperativeMatrixLengthKHR %ulong",
                      harness.disassemble(unvalidated(source, *DPCPP)))
        self.assertRegex(harness.disassemble(unvalidated(source, "--spirv-ext=+all")),
                         r"(%\d+) = OpCooperativeMatrixLengthKHR %uint .*\n.* OpUConvert %ulong \1")

    def test_scopes_of_what_is_folded_give_no_warning(self):
        module = assembly.assemble(assembly.kernel(
            "%sum = OpIAdd %uint %uint_1 %uint_2\nOpStore %out %sum",
            notes="""%domain = OpAliasDomainDeclINTEL
                %scope = OpAliasScopeDeclINTEL %domain
                %list = OpAliasScopeListDeclINTEL %scope
                OpDecorateId %sum NoAliasINTEL %list"""))
        self.assertEqual(attempt(module, "-r"), (0, ""))

    def test_prefixes_of_imported_intrinsics_add_up(self):
        source = kernel("call void @llvm.one.a()\ncall void @llvm.two.b()",
                        "declare void @llvm.one.a()\ndeclare void @llvm.two.b()")
        flags = [f"-spirv-allow-unknown-intrinsics=llvm.{name}." for name in ("one", "two")]
        self.assertEqual(harness.imports(harness.translate(as_file(source), *flags)),
                         {"llvm.one.a", "llvm.two.b"})
        self.assert_refused(source, "llvm.one.a", flags[1])


class VectorCompute(unittest.TestCase):
    def test_vectors_stay_whole(self):
        text = harness.disassemble(unvalidated(kernel(f"""%all = load <32 x float>, {GLOBAL} %in
            %roots = call <32 x float> @__spirv_ocl_native_sqrt(<32 x float> %all)
            %some = call <5 x float> @llvm.genx.region(<32 x float> %roots)
            %squares = fmul contract <5 x float> %some, %some
            store <5 x float> %squares, {GLOBAL} %out""", """
            declare <32 x float> @__spirv_ocl_native_sqrt(<32 x float>)
            declare <5 x float> @llvm.genx.region(<32 x float>)""", '"VCFunction"'), *DPCPP))
        self.assertRegex(text, r"OpExtInst %v32float %\d+ native_sqrt")
        self.assertIn("OpFMul %v5float", text)
        self.assertNotIn("OpCompositeExtract %float", text)
        self.assertNotIn("ContractionOff", text)  # as for an import that isn't an intrinsic

    def test_all_extensions_choose_intels_capability(self):
        text = harness.disassemble(unvalidated(kernel(f"""%all = load <24 x float>, {GLOBAL} %in
            %rests = frem <24 x float> %all, %all
            store <24 x float> %rests, {GLOBAL} %out""", "", '"VCFunction"'), "--spirv-ext=+all"))
        self.assertIn("OpCapability VectorAnyINTEL", text)
        self.assertNotIn("LongVector", text)

    def test_whole_vectors_compute_the_same(self):
        """No runtime here takes them, so the host runs what comes back."""
        for name in ("thirty-two-lane-vector", "single-lane-vector", "bool-vector-as-bit-mask",
                     "bool-vector-reductions", "float-and-integer-reductions",
                     "vector-of-pointers-gather", "predicated-and-matrix-intrinsics"):
            with self.subTest(name):
                case = Path(__file__).with_name("cases") / f"{name}.ll"
                source = case.read_text() + '\ndeclare void @marker() "VCFunction"'
                back = assembly.lift(unvalidated(source, *DPCPP))
                expected = bytes.fromhex(case.with_suffix(".hex").read_text())
                self.assertEqual(harness.run_kernel(harness.translate(back, harness.RUNNABLE),
                                                    output_size=len(expected)), expected)


class KeptSpecializations(KernelTest):
    MODULE = assembly.kernel("""%array = OpVariable %array_pointer Function
        %first = OpBitcast %private_uint %array
        %place = OpPtrAccessChain %private_uint %first %last
        OpStore %place %count
        %stored = OpLoad %uint %place
        %value = OpSelect %uint %flag %stored %uint_0
        OpStore %out %value""", """%count = OpSpecConstant %uint 4
        %flag = OpSpecConstantTrue %bool
        %last = OpSpecConstantOp %uint ISub %count %uint_1
        %array_type = OpTypeArray %uint %count
        %array_pointer = OpTypePointer Function %array_type""",
                             "OpDecorate %count SpecId 3\nOpDecorate %flag SpecId 5")

    def test_values_can_be_given_after_a_round_trip(self):
        again = assembly.round_trip(assembly.assemble(self.MODULE), "SPV-IR",
                                    "--keep-spec-constants")
        for given, expected in ("", 4), ("3:i32:900", 900), ("5:i1:0", 0):
            self.expect(assembly.round_trip(again, "CL2.0", f"--spec-const={given}"),
                        words([expected]))
        self.assertRegex(assembly.lift(again, "CL2.0", "--spec-const=3:i32:900").read_text(),
                         r"alloca \[900 x i32\]")

    def test_one_that_is_given_a_value_goes(self):
        text = assembly.lift(assembly.assemble(self.MODULE), "CL2.0", "--keep-spec-constants",
                             "--spec-const=3:i32:6").read_text()
        self.assertEqual(re.findall(r"call .*__spirv_SpecConstant\w*\((.*)\)", text),
                         ["i32 5, i1 true"])

    def test_type_that_needs_the_value(self):
        module = assembly.assemble(self.MODULE.replace(
            "%array_pointer =", "%holder = OpTypeStruct %array_type\n%array_pointer ="))
        self.assert_refused(module, "LLVM IR needs a constant here", "-r", "--keep-spec-constants")


@unittest.skipIf(int(harness.run(harness.CLANG, "-dumpversion").split(".")[0]) < 22,
                 "older clangs lack these targets, or write other IR for them")
class Clang(KernelTest):
    HIP = """struct Pair { int a, b; };
        extern __attribute__((shared)) int scratch[];
        extern "C" __attribute__((global)) void test(float *out, Pair pair) {
          int id = __builtin_amdgcn_workitem_id_x();
          scratch[id] = pair.b;
          __hip_atomic_fetch_add(out, scratch[0] * out[id] + 1, __ATOMIC_RELAXED, 4);
        }"""
    OPENMP = """void squares(int *out) {
        #pragma omp target parallel for map(from: out[0:8])
          for (int i = 0; i < 8; i++)
            out[i] = i * i + 3;
        }"""
    # One thread runs each region, and all of each loop.
    OPENMP_RUNTIME = """target triple = "spirv64-intel"
        define i32 @__kmpc_target_init({p} %environment, {p} %launch) addrspace(9) {{ ret i32 -1 }}
        define void @__kmpc_target_deinit() addrspace(9) {{ ret void }}
        define i32 @__kmpc_global_thread_num({p} %at) addrspace(9) {{ ret i32 0 }}
        define void @__kmpc_for_static_fini({p} %at, i32 %id) addrspace(9) {{ ret void }}
        define void @__kmpc_for_static_init_4({p} %at, i32 %id, i32 %kind, {p} %last, {p} %lower,
            {p} %upper, {p} %stride, i32 %step, i32 %chunk) addrspace(9) {{
          store i32 1, {p} %stride
          store i32 0, {p} %upper
          ret void }}
        define void @__kmpc_parallel_60({p} %at, i32 %id, i32 %if, i32 %threads, i32 %bind,
            ptr addrspace(9) %region, ptr addrspace(9) %wrapper, {p} %arguments, i64 %count,
            i32 %strict) addrspace(9) {{
          %slot = alloca i32
          store i32 0, ptr %slot
          %zero = addrspacecast ptr %slot to {p}
          %out = load {p}, {p} %arguments
          call addrspace(9) void %region({p} %zero, {p} %zero, {p} %out)
          ret void }}
        """.format(p="ptr addrspace(4)")

    @staticmethod
    def device_code(name, source, *flags):
        ir = harness.scratch_path("device.ll")
        harness.run(harness.CLANG, *flags, "-nogpulib", "-nogpuinc", "--offload-device-only",
                    "-emit-llvm", "-S", harness.scratch_file(name, source), "-o", ir)
        return ir

    def test_amds_conventions_need_no_flags(self):
        source = self.device_code("a.hip", self.HIP, "--offload-arch=amdgcnspirv", "-O3")
        module = harness.translate(source)
        self.assertEqual(header(module), (0x10600, 0xFFFF))
        self.assertEqual(harness.imports(module), {"llvm.amdgcn.workitem.id.x", "scratch"})
        text = harness.disassemble(module)
        self.assertIn("OpAtomicFAddEXT", text)
        self.assertIn("%llvm_embedded_module = OpVariable %_ptr_CrossWorkgroup__arr_uchar_uint_1 ",
                      text)
        [command] = re.findall(r"%llvm_cmdline = OpVariable .* (%\d+)", text)
        [letters] = re.findall(rf"{command} = OpConstantComposite \S+ (.*)", text)
        self.assertIn("%uchar_45 %uchar_79 %uchar_51 ", letters)  # -O3
        self.assertNotIn("float_controls2", listing(source, "--spirv-ext=+SPV_KHR_float_controls2"))
        self.assertEqual(header(harness.translate(source, "--spirv-max-version=1.4"))[0], 0x10400)
        self.assertEqual(header(harness.translate(as_file(kernel("")))), (0x10000, 0))

    def test_hip_under_the_driver(self):
        folder, output = harness.scratch_path("bin"), harness.scratch_path("a.spv")
        folder.mkdir()
        (folder / "llvm-spirv").symlink_to(harness.FERRY)
        for level in ("-O2",), ("-O0", "-g"):
            harness.run(harness.CLANG, "-B", folder, "--offload-arch=amdgcnspirv", "-nogpulib",
                        "-nogpuinc", "--offload-device-only", "--no-gpu-bundle-output", *level,
                        "-c", harness.scratch_file("a.hip", self.HIP), "-o", output)
            harness.run(harness.SPIRV_VAL, output)
            self.assertEqual(header(output), (0x10600, 0xFFFF))

    def openmp(self, *flags):
        return self.device_code("a.c", self.OPENMP, "-fopenmp", "-fopenmp-targets=spirv64-intel",
                                *flags)

    def test_openmp_needs_no_flags(self):
        for flags in ("-O0",), ("-O2",), ("-O0", "-g"):
            with self.subTest(flags):
                self.assertIn("OpConstantFunctionPointerINTEL", listing(self.openmp(*flags)))

    def test_openmp_runs_on_a_runtime_of_one_thread(self):
        ir = re.sub(r"spir_kernel void @__omp_offloading\w+\((ptr.*?), (ptr.*?%[\w.]+)\)",
                    r"spir_kernel void @test(\2, \1)",
                    self.openmp("-O0", "-fno-discard-value-names").read_text())
        runtime = harness.scratch_file("runtime.ll", self.OPENMP_RUNTIME)
        self.expect(harness.translate(as_file(ir), harness.RUNNABLE, "--whole-program", runtime),
                    words(i * i + 3 for i in range(8)))


if __name__ == "__main__":
    unittest.main()

"""Kernels stay within what OpenCL's environment and SPIR-V's limits allow, and keep their meaning.
"""

import re
import unittest

from support import harness, long_code
from support.kernel_text import (GLOBAL, LOCAL, TRIPLE, KernelTest, as_file, from_opencl, kernel,
                                 listing, translate, words)

STORE = f"\nstore i32 %result, {GLOBAL} %word"
LAYOUT = ('target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-'
          'v512:512-v1024:1024-G1"\n')


def parameter_types(text):
    [entry] = re.findall(r"OpEntryPoint Kernel (%\w+)", text)
    body = text.split(f"\n{entry} = OpFunction")[1].split("OpLabel")[0]
    return re.findall(r"OpFunctionParameter %(\w+)", body)


class Memory(KernelTest):
    def test_misaligned_atomics_are_refused(self):
        for access in (f"atomicrmw add {GLOBAL} %out, i32 1 monotonic, align 2",
                       f"atomicrmw fadd {GLOBAL} %out, double 1.0 monotonic, align 4",
                       f"atomicrmw xchg {GLOBAL} %out, i16 1 monotonic, align 1",
                       f"cmpxchg {GLOBAL} %out, i64 1, i64 2 monotonic monotonic, align 4",
                       f"load atomic i32, {GLOBAL} %out monotonic, align 1",
                       f"store atomic ptr null, {GLOBAL} %out monotonic, align 4"):
            with self.subTest(access):
                self.assert_refused(kernel(access), "aligned to its size")

    def test_misaligned_accesses_touch_only_their_bytes(self):
        sizes = {"i16": 2, "i32": 4, "double": 8, GLOBAL: 8, "<3 x i32>": 12, "<4 x float>": 16,
                 "<3 x i16>": 6, "<16 x i8>": 16, "{i32, i32}": 8, "[3 x i16]": 6, "i48": 6,
                 "<5 x i32>": 20}
        body, expected = "", b""
        for i, (type, size) in enumerate(sizes.items()):
            body += f"""%from{i} = getelementptr i8, {GLOBAL} %in, i32 {2 * i + 1}
                %to{i} = getelementptr i8, {GLOBAL} %out, i32 {32 * i + 3}
                %value{i} = load {type}, {GLOBAL} %from{i}, align 1
                store {type} %value{i}, {GLOBAL} %to{i}, align 1\n"""
            expected += (bytes(3) + harness.DEFAULT_INPUT[2 * i + 1:][:size]).ljust(32, b"\0")
        self.expect(translate(kernel(body)), expected)


class Freeze(KernelTest):
    """A branch on a frozen value goes one way or the other."""

    def test_poison_from_operations(self):
        self.check("shl i32 %id, 40", "extractelement <2 x i32> %one, i32 5",
                   "extractelement <2 x i32> <i32 1, i32 2>, i32 %far",
                   "call i32 @llvm.ctlz(i32 %id, i1 true)")

    def test_poison_from_constants(self):
        self.check("extractelement <2 x i32> %shuffled, i32 1", "extractvalue {i32, i32} %part, 1",
                   "extractelement <2 x i32> %sum, i32 1")

    def test_uninitialized_memory(self):
        self.check("load i32, ptr %slot", f"load i32, {LOCAL} @unwritten",
                   "extractelement <2 x i32> %pair, i32 1", "extractvalue {i32, i32} %both, 1")

    def test_results_of_calls(self):
        self.check("call spir_func i32 @overflow(i32 2147483647)")

    def check(self, *sources):
        body = """%slot = alloca i32
            %slots = alloca {i32, i32}
            %pair = load <2 x i32>, ptr %slots, align 4
            %both = load {i32, i32}, ptr %slots
            %far = or i32 %id, 8
            %one = insertelement <2 x i32> zeroinitializer, i32 %id, i32 0
            %shuffled = shufflevector <2 x i32> %one, <2 x i32> %one, <2 x i32> <i32 0, i32 poison>
            %part = insertvalue {i32, i32} poison, i32 %id, 0
            %sum = add <2 x i32> %one, <i32 1, i32 poison>
            """
        for i, source in enumerate(sources):
            body += f"""%any{i} = {source}
                %fixed{i} = freeze i32 %any{i}
                %at{i} = getelementptr i32, {GLOBAL} %out, i32 {i}
                %is{i} = icmp eq i32 %fixed{i}, 7
                br i1 %is{i}, label %yes{i}, label %no{i}
                yes{i}: store i32 1, {GLOBAL} %at{i}
                br label %next{i}
                no{i}: store volatile i32 1, {GLOBAL} %at{i}
                br label %next{i}
                next{i}:\n"""
        self.expect(translate(kernel(body, """@unwritten = internal addrspace(3) global i32 undef
            define internal spir_func i32 @overflow(i32 %x) {
              %y = add nsw i32 %x, 1\nret i32 %y }""")), words([1] * len(sources)))


class Arguments(KernelTest):
    def test_generic_and_private_pointers_are_buffers(self):
        source = TRIPLE + """define spir_kernel void @test(ptr addrspace(4) %out, ptr %in) {
            %slot = alloca i32
            store i32 40, ptr %slot
            %first = load i32, ptr %in
            %is_set = icmp ne i32 %first, 0
            %second = getelementptr i32, ptr %in, i32 1
            %chosen = select i1 %is_set, ptr %second, ptr %slot
            %value = load i32, ptr %chosen
            store i32 %value, ptr addrspace(4) %out
            ret void }"""
        self.assertEqual([type.split("_")[2] for type in parameter_types(listing(source))],
                         ["CrossWorkgroup"] * 2)
        self.expect(translate(source), words([9]), input=words([1, 9]))

    def test_bytes_are_passed_as_a_struct_by_value(self):
        for parameter in ("[3 x i32]", "{i32, i8}", "ptr addrspace(2) byref({i32, i32})",
                          "ptr addrspace(4) byval({i32, i32})", "ptr byref({i32, i32})",
                          "<5 x i32>", "i128"):
            with self.subTest(parameter):
                text = listing(f"{TRIPLE}define spir_kernel void @test({parameter} %x) {{\n"
                               "ret void }")
                self.assertIn("FuncParamAttr ByVal", text)
                self.assertRegex(parameter_types(text)[0], "^_ptr_Function__struct")

    def test_a_struct_by_reference_holds_the_hosts_bytes(self):
        source = TRIPLE + f"""define spir_kernel void @test({GLOBAL} %out,
                ptr addrspace(2) byref({{i32, i32, i32}}) %given) {{
            %last = getelementptr i8, ptr addrspace(2) %given, i64 8
            %value = load i32, ptr addrspace(2) %last
            store i32 %value, {GLOBAL} %out
            call void @llvm.memcpy({GLOBAL} %out, ptr addrspace(2) %given, i64 8, i1 false)
            ret void }}"""
        self.assertNotIn("UniformConstant", listing(source))
        self.assertIn("FuncParamAttr ByVal", listing(source, "-mtriple=spirv64-amd-amdhsa"))


class Targets(KernelTest):
    SIZES = """kernel void test(global uint *out, global uint *in) {
          local uint copy[8];
          event_t event = async_work_group_strided_copy(copy, in, 8, 2, 0);
          wait_group_events(1, &event);
          prefetch(in, 4);
          size_t id = get_global_id(0);
          vstore2(vload2(get_local_size(0) - 1 - id, copy), id, out);
        }"""

    def test_another_pointer_width(self):
        narrow = from_opencl(self.SIZES, "-O2", "-target", "spir")
        self.expect(translate(narrow, "-mtriple=spirv64"), words([12, 14, 8, 10, 4, 6, 0, 2]), 4,
                    input=words(range(16)))
        self.assertIn("Physical32", listing(from_opencl(self.SIZES, "-O2"), "-mtriple=spirv32"))

    def test_a_layout_for_the_old_width_is_refused(self):
        self.assert_refused(kernel(f"""%second = getelementptr i8, {GLOBAL} %out, i64 8
            store {GLOBAL} %in, {GLOBAL} %second""", LAYOUT), "width", "-mtriple=spirv32")

    def test_opencl_1_2_has_the_devices_scope(self):
        atomics = f"""atomicrmw add {GLOBAL} %out, i32 1 monotonic
            cmpxchg {GLOBAL} %out, i32 1, i32 2 seq_cst seq_cst"""
        for version, scope in (("i32 1, i32 2", "1"), ("i32 2, i32 0", "0")):
            text = listing(kernel(atomics, f"!opencl.ocl.version = !{{!0}}\n!0 = !{{{version}}}"))
            self.assertEqual(re.findall(r"OpAtomic\w+ %uint %\w+ %uint_(\d)", text), [scope] * 2)

    def test_a_size_hint_gives_way_to_the_size(self):
        nodes, hint = "!0 = !{i32 4, i32 1, i32 1}\n", "!work_group_size_hint !0"
        self.assertIn("LocalSizeHint 4 1 1", listing(kernel("", nodes, hint)))
        self.assertEqual(re.findall(r"LocalSize.*", listing(
            kernel("", nodes, hint + " !reqd_work_group_size !0"))), ["LocalSize 4 1 1"])
        self.assert_refused(kernel("", nodes.replace("4", "0"), "!reqd_work_group_size !0"),
                            "size of 0")

    def test_a_read_needs_no_mipmap_capability(self):
        text = listing(from_opencl("""#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
            kernel void test(global float4 *out, image2d_t image, sampler_t sampler) {
              *out = read_imagef(image, sampler, (float2)0, out->x);
            }"""))
        self.assertIn(" Lod ", text)
        self.assertNotIn("ImageMipmap", text)

    def test_vector_compute_keeps_an_intrinsics_types(self):
        source = as_file(kernel(f"""%all = load <32 x i32>, {GLOBAL} %in
            %some = call <7 x i32> @llvm.genx.region(<32 x i32> %all)
            store <7 x i32> %some, {GLOBAL} %out""",
                                "declare <7 x i32> @llvm.genx.region(<32 x i32>)", '"VCFunction"'))
        for extensions in ("+SPV_INTEL_vector_compute", "+all"):
            with self.subTest(extensions):
                module = harness.scratch_path("region.spv")  # which spirv-val doesn't know
                harness.run(harness.FERRY, f"--spirv-ext={extensions}", source, "-o", module,
                            "--spirv-allow-unknown-intrinsics=llvm.genx.")
                self.assertIn("OpTypeFunction %v7uint %v32uint", harness.disassemble(module))


class Lengths(KernelTest):
    def test_table(self):
        code = long_code.table(2)
        body = f"""%own = getelementptr i32, {GLOBAL} %in, i32 %id
            %input = load i32, {GLOBAL} %own\n{code.body}{STORE}"""
        self.expect(translate(kernel(body, code.declarations)),
                    words(map(code.result, code.inputs)), len(code.inputs), 1, words(code.inputs))

    def test_switch_and_phi(self):
        """The runtimes are too slow to compile these, so LLVM interprets the way back."""
        for code in (long_code.switch(16400), long_code.phi()):
            checks = "".join(f"""%got{i} = call spir_func i32 @choose(i32 {input})
                %error{i} = icmp ne i32 %got{i}, {code.result(input)}
                %wrong{i + 1} = or i1 %wrong{i}, %error{i}\n"""
                             for i, input in enumerate(code.inputs))
            module = translate(f"""{TRIPLE}define spir_func i32 @choose(i32 %input) {{
                  {code.body}\nret i32 %result }}
                define spir_func i32 @main() {{
                  %wrong0 = or i1 false, false
                  {checks}%status = zext i1 %wrong{len(code.inputs)} to i32
                  ret i32 %status }}""")
            back = harness.scratch_path("back.bc")
            harness.run(harness.FERRY, "-r", module, "-o", back)
            harness.run(harness.LLVM_TOOLS / "lli", "--jit-kind=mcjit", "-force-interpreter", back)


if __name__ == "__main__":
    unittest.main()

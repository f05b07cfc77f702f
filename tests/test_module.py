"""What a module declares and no run can show: version, capabilities, decorations and modes."""

import re
import struct
import unittest

from support import harness

SPIR64 = "spir64-unknown-unknown"
EMPTY_KERNEL = "define spir_kernel void @test() { ret void }"
ALWAYS = {"Addresses", "Kernel"}


def translate(ir, *flags, triple=SPIR64):
    source = harness.scratch_file("module.ll", f'target triple = "{triple}"\n{ir}')
    return harness.translate(source, *flags)


def listing(ir, *flags, triple=SPIR64):
    return harness.disassemble(translate(ir, *flags, triple=triple))


def translate_as_text_and_bitcode(ir):
    source = harness.scratch_file("module.ll", f'target triple = "{SPIR64}"\n{ir}')
    harness.run(harness.LLVM_AS, source)
    return [harness.disassemble(harness.translate(path))
            for path in (source, source.with_suffix(".bc"))]


def opencl_listing(source, *clang_flags):
    bitcode = harness.compile_opencl(harness.scratch_file("module.cl", source), *clang_flags)
    return harness.disassemble(harness.translate(bitcode))


def kernel(body, parameters="ptr addrspace(1) %p"):
    return f"define spir_kernel void @test({parameters}) {{\n{body}\nret void\n}}\n"


def binary(operation, type_name):
    return kernel(f"%a = load {type_name}, ptr addrspace(1) %p, align 32\n"
                  f"%b = {operation} {type_name} %a, %a\n"
                  f"store {type_name} %b, ptr addrspace(1) %p, align 32")


def version(text):
    return re.search(r"; Version: (\S+)", text)[1]


def operands(text, opcode):
    return set(re.findall(rf"^{opcode} (.*)", text, re.MULTILINE))


def decorations(text, target):
    return operands(text, f"OpDecorate {target}")


def result_of(text, opcode):
    return re.search(rf"(%\w+) = {opcode} ", text)[1]


class Header(unittest.TestCase):
    def test_triples(self):
        for name, bits in {"spir": 32, "spir64": 64, "spirv32": 32, "spirv64": 64}.items():
            for triple in (name, f"{name}-unknown-unknown"):
                with self.subTest(triple):
                    self.assertIn(f"OpMemoryModel Physical{bits} OpenCL",
                                  listing(EMPTY_KERNEL, triple=triple))

    def test_version_in_the_triple(self):
        for name, expected in {"spirv64v1.2": "1.2", "spirv32v1.5": "1.5"}.items():
            text = listing(EMPTY_KERNEL, triple=f"{name}-unknown-unknown")
            self.assertEqual(version(text), expected)

    def test_nothing_is_declared_without_need(self):
        text = listing(EMPTY_KERNEL, "--spirv-ext=+all", triple="spir")
        self.assertEqual(version(text), "1.0")
        self.assertEqual(operands(text, "OpCapability"), ALWAYS)
        self.assertEqual(operands(text, "OpExtension"), set())

    def test_capabilities_follow_the_types(self):
        for type_name, needed in {
            "i32": set(), "float": set(), "i8": {"Int8"}, "i16": {"Int16"}, "i64": {"Int64"},
            "double": {"Float64"}, "<8 x i32>": {"Vector16"}, "<4 x i32>": set(),
        }.items():
            with self.subTest(type_name):
                operation = "fadd" if type_name in ("float", "double") else "add"
                text = listing(binary(operation, type_name), triple="spir")
                self.assertEqual(operands(text, "OpCapability"), ALWAYS | needed)

    def test_version_follows_the_instructions(self):
        ir = kernel("%e = call spir_func i32 @_Z15sub_group_electv()\n"
                    "store i32 %e, ptr addrspace(1) %p") + "declare i32 @_Z15sub_group_electv()"
        text = listing(ir)
        self.assertEqual(version(text), "1.3")
        self.assertIn("GroupNonUniform", operands(text, "OpCapability"))
        with self.assertRaisesRegex(harness.Failure, "ferry: error: .*spirv-max-version"):
            translate(ir, "--spirv-max-version=1.2")

    def test_same_output_every_time(self):
        source = harness.compile_opencl(harness.ROOT / "tests/kernels/language.cl", "-O0")
        self.assertEqual(len({harness.translate(source).read_bytes() for _ in range(4)}), 1)


class Symbols(unittest.TestCase):
    LIBRARY = """
        @exported_data = addrspace(1) global i32 1, align 64
        @imported_data = external addrspace(1) global i32
        @hidden_data = internal addrspace(2) constant i32 2, align 4
        declare spir_func i32 @imported(i32)
        define internal spir_func i32 @hidden(i32 %argument) {
          %loaded = load i32, ptr addrspace(2) @hidden_data
          %sum = add i32 %loaded, %argument
          ret i32 %sum
        }
        define linkonce_odr spir_func i32 @shared() { ret i32 3 }
        define spir_func i32 @exported() {
          %a = load i32, ptr addrspace(1) @imported_data
          %b = call spir_func i32 @imported(i32 %a)
          %c = call spir_func i32 @hidden(i32 %b)
          %d = call spir_func i32 @shared()
          store i32 %d, ptr addrspace(1) @exported_data
          ret i32 %c
        }"""

    def linkage(self, *flags):
        return dict(re.findall(r'LinkageAttributes "(\w+)" (\w+)', listing(self.LIBRARY, *flags)))

    def test_linkage(self):
        expected = {"exported_data": "Export", "imported_data": "Import", "exported": "Export",
                    "imported": "Import", "shared": "Export"}
        self.assertEqual(self.linkage(), expected)
        self.assertEqual(self.linkage("--spirv-ext=+SPV_KHR_linkonce_odr"),
                         {**expected, "shared": "LinkOnceODR"})

    def test_names(self):
        def names(*flags):
            ir = self.LIBRARY + kernel("entry: %slot = alloca i32")
            return set(re.findall(r'OpName %\w+ "(\w+)"', listing(ir, *flags)))

        self.assertLessEqual({"hidden", "hidden_data", "argument", "slot"}, names())
        self.assertEqual(names("--spirv-emit-op-names") - names(),
                         {"loaded", "sum", "a", "b", "c", "d", "entry"})

    def test_alignment_and_constancy_of_globals(self):
        text = listing(self.LIBRARY)
        self.assertIn("Alignment 64", decorations(text, "%exported_data"))
        self.assertNotIn("Constant", decorations(text, "%exported_data"))
        self.assertIn("Constant", decorations(text, "%hidden_data"))

    def test_function_control(self):
        for attribute, control in {"noinline": "DontInline", "alwaysinline": "Inline"}.items():
            text = listing(f"define spir_func void @f() {attribute} {{ ret void }}")
            self.assertRegex(text, rf"OpFunction %void {control}\b")

    def test_parameter_attributes(self):
        text = listing("""define spir_func void @f(i8 signext %signed, i16 zeroext %unsigned,
            ptr byval({i32, float}) %copy, ptr addrspace(1) noalias %alone,
            ptr addrspace(1) nocapture readonly %read) { ret void }
            define spir_func void @g(ptr sret({i32, float}) %result) { ret void }""")
        for name, attribute in (("signed", "Sext"), ("unsigned", "Zext"), ("copy", "ByVal"),
                                ("alone", "NoAlias"), ("read", "NoCapture"), ("read", "NoWrite"),
                                ("result", "Sret")):
            with self.subTest(attribute):
                self.assertIn(f"FuncParamAttr {attribute}", decorations(text, f"%{name}"))


class Instructions(unittest.TestCase):
    def test_alignment_and_volatility_of_accesses(self):
        text = listing(kernel("%slot = alloca i32, align 32\n"
                              "%a = load volatile i32, ptr addrspace(1) %p, align 2\n"
                              "store i32 %a, ptr %slot, align 16"))
        self.assertRegex(text, r"OpCopyMemorySized .* Volatile\|Aligned 2\n")
        self.assertRegex(text, r"OpStore .* Aligned 16\n")
        self.assertIn("Alignment 32", decorations(text, result_of(text, "OpVariable")))

    def test_nontemporal_hint_of_a_later_function(self):
        ir = kernel("store i32 1, ptr addrspace(1) %p, align 2, !other !{}") + """
            define void @later(ptr addrspace(1) %p) {
              %a = load i32, ptr addrspace(1) %p, align 4, !nontemporal !{i32 1}
              store i32 %a, ptr addrspace(1) %p, align 8, !other !{i32 1}
              store i32 %a, ptr addrspace(1) %p, align 16, !nontemporal !{i32 1}
              ret void
            }"""
        for text in translate_as_text_and_bitcode(ir):
            self.assertEqual(re.findall(r"Aligned.*", text), [
                "Aligned 2", "Aligned|Nontemporal 4", "Aligned 8", "Aligned|Nontemporal 16"])

    def test_decoration_among_many_kinds_of_metadata(self):
        for count in (0, 100, 300):
            others = "".join(f", !kind{i} !{{}}" for i in range(count))
            text = listing(kernel(f"%a = fptosi float %x to i32{others}, "
                                  r"!spirv.Decorations !{!{i32 28}}, !spirv.Decorations\00 !{}",
                                  "float %x"))
            self.assertEqual(decorations(text, result_of(text, "OpConvertFToS")),
                             {"SaturatedConversion"})

    def wrap_flags(self, operation, *flags, triple=SPIR64):
        text = listing(binary(operation, "i32"), *flags, triple=triple)
        return decorations(text, result_of(text, "OpIMul"))

    def test_no_wrap_flags(self):
        recent = "spirv64v1.4-unknown-unknown"
        self.assertEqual(self.wrap_flags("mul nsw", triple=recent), {"NoSignedWrap"})
        self.assertEqual(self.wrap_flags("mul nuw", triple=recent), {"NoUnsignedWrap"})
        self.assertEqual(self.wrap_flags("mul", triple=recent), set())

    def test_hint_that_the_target_cannot_carry_is_dropped(self):
        self.assertEqual(self.wrap_flags("mul nsw", "--spirv-max-version=1.3"), set())

    def test_fast_math_flags(self):
        for flags, expected in {"nnan": "NotNaN", "ninf nsz": "NotInf|NSZ", "arcp": "AllowRecip",
                                "": None}.items():
            with self.subTest(flags):
                text = listing(binary(f"fmul {flags}", "float"))
                mode = re.search(r"FPFastMathMode (\S+)", text)
                self.assertEqual(mode and mode[1], expected)

    def test_loop_hints(self):
        for pragma, control in {"unroll": "Unroll", "nounroll": "DontUnroll"}.items():
            with self.subTest(pragma):
                text = opencl_listing("kernel void test(global int *p, int n) {\n"
                                      f"#pragma {pragma}\n"
                                      "for (int i = 0; i < n; i++) p[i] = i; }", "-O0")
                self.assertRegex(text, rf"OpLoopMerge %\w+ %\w+ {control}\b")

    def test_scope_and_order_of_atomics(self):
        for qualifiers, (scope, order) in {
            "seq_cst": (0, 0x10),
            'syncscope("device") acquire': (1, 0x2),
            'syncscope("workgroup") release': (2, 0x4),
            'syncscope("subgroup") acq_rel': (3, 0x8),
            'syncscope("singlethread") monotonic': (2, 0),
        }.items():
            with self.subTest(qualifiers):
                text = listing(kernel(f"atomicrmw add ptr addrspace(1) %p, i32 9 {qualifiers}"))
                found = re.search(r"OpAtomicIAdd %uint %\w+ %uint_(\d+) %uint_(\d+)", text)
                self.assertEqual((int(found[1]), int(found[2]) & 0x1f), (scope, order))


class Kernels(unittest.TestCase):
    def test_execution_modes(self):
        for attribute, mode in {
            "reqd_work_group_size(8, 4, 2)": "LocalSize 8 4 2",
            "work_group_size_hint(16, 1, 1)": "LocalSizeHint 16 1 1",
            "vec_type_hint(float4)": f"VecTypeHint {4 << 16 | 5}",
            "intel_reqd_sub_group_size(8)": "SubgroupSize 8",
        }.items():
            with self.subTest(attribute):
                text = opencl_listing(f"__attribute__(({attribute})) kernel void test() {{}}")
                self.assertIn(mode, operands(text, r"OpExecutionMode %\w+"))

    def test_source_language(self):
        text = opencl_listing("kernel void test() {}", "-cl-std=CL2.0")
        self.assertEqual(operands(text, "OpSource"), {"OpenCL_C 200000"})

    def test_argument_metadata(self):
        text = opencl_listing("kernel void test(global float4 *restrict colours) {}",
                              "-cl-kernel-arg-info")
        self.assertIn("%colours = OpFunctionParameter %_ptr_CrossWorkgroup_v4float", text)
        self.assertIn("FuncParamAttr NoAlias", decorations(text, "%colours"))

    def test_kernel_called_as_a_function(self):
        module = translate("""
            define spir_kernel void @increment(ptr addrspace(1) %p) {
              %a = load i32, ptr addrspace(1) %p
              %b = add i32 %a, 1
              store i32 %b, ptr addrspace(1) %p
              ret void
            }""" + kernel("call spir_kernel void @increment(ptr addrspace(1) %out)\n" * 2,
                          "ptr addrspace(1) %out, ptr addrspace(1) %in"), harness.RUNNABLE)
        entry_points = re.findall(r'OpEntryPoint Kernel %\w+ "(\w+)"', harness.disassemble(module))
        self.assertCountEqual(entry_points, ["increment", "test"])
        self.assertEqual(harness.run_kernel(module, output_size=4), struct.pack("<i", 2))


if __name__ == "__main__":
    unittest.main()

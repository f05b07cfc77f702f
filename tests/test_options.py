"""llvm-spirv's options, and what metadata and attributes say about functions, both ways."""

import re
import unittest

from support import assembly, harness

SPIR64 = 'target triple = "spir64-unknown-unknown"\n'
EMPTY = "define spir_kernel void @test() { ret void }\n"
AUXILIARY = "--spirv-preserve-auxdata"
ALL = "--spirv-ext=+all"
CONTROLS2 = "--spirv-ext=+SPV_KHR_float_controls2"


def translate(ir, *flags):
    return harness.translate(harness.scratch_file("module.ll", SPIR64 + ir), *flags)


def unvalidated(ir):
    module = harness.scratch_path("module.spv")
    harness.run(harness.FERRY, ALL, harness.scratch_file("module.ll", SPIR64 + ir), "-o", module)
    return module


def listing(ir, *flags):
    return harness.disassemble(translate(ir, *flags))


def lifted(module, *flags, dialect="CL2.0"):
    """The text, with each numbered node and group of attributes written where it is used."""
    text = assembly.lift(module, dialect, *flags).read_text()
    parts = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))
    parts |= re.findall(r"^attributes (#\d+) = (.*)", text, re.MULTILINE)
    text = re.sub(r"^(!\d+|attributes #\d+) = .*", "", text, flags=re.MULTILINE)
    while re.search(r"[!#]\d", text):
        text = re.sub(r"[!#]\d+", lambda found: parts[found[0]], text)
    return text


def notes(text):
    """Modes and decorations, other than linkage, without their targets and vendors."""
    found = re.findall(r"^Op(?:ExecutionMode|ExecutionModeId|Decorate) %\w+ (?!Linkage)(.*)", text,
                       re.MULTILINE)
    return sorted(re.sub("INTEL|ALTERA", "", each) for each in found)


def kernel(body="", about="", parameters="ptr addrspace(1) %p, float %x"):
    return f"define spir_kernel void @test({parameters}) {about} {{\n{body}\nret void\n}}\n"


def function(about, parameters=""):
    return f"define spir_func void @f({parameters}) {about} {{ ret void }}\n"


def modes(*entries):
    nodes = "".join(f"!{i} = !{{ptr @test, {entry}}}\n" for i, entry in enumerate(entries))
    return nodes + f"!spirv.ExecutionMode = !{{{', '.join(f'!{i}' for i in range(len(entries)))}}}"


PRODUCT_AND_SUM = "%a = fmul float %x, %x\n%b = fadd float %a, %x\n"


class Options(unittest.TestCase):
    def test_contraction(self):
        for choice, body, expected in [("on", PRODUCT_AND_SUM, ["ContractionOff"]), ("on", "", []),
                                       ("off", "", ["ContractionOff"]),
                                       ("fast", PRODUCT_AND_SUM, [])]:
            text = listing(kernel(body), f"--spirv-fp-contract={choice}")
            self.assertEqual(notes(text), expected)

    def test_contraction_needs_the_flag_on_both(self):
        for product, sum in ("contract", ""), ("", "contract"), ("contract", "contract"):
            text = listing(kernel(f"%a = fmul {product} float %x, %x\n"
                                  f"%b = fadd {sum} float %a, %x"))
            self.assertEqual(notes(text), [] if product and sum else ["ContractionOff"])

    def test_multiply_add(self):
        ir = (kernel("%a = call float @llvm.fmuladd.f32(float %x, float %x, float %x)")
              + "declare float @llvm.fmuladd.f32(float, float, float)")
        for flag in "--spirv-ext-inst=OpenCL.std", "--spirv-replace-fmuladd-with-ocl-mad":
            self.assertIn(" mad %x %x %x", listing(ir, flag))
        for flag in "--spirv-ext-inst=none", "--spirv-replace-fmuladd-with-ocl-mad=false":
            text = listing(ir, flag)
            self.assertRegex(text, r"(%\w+) = OpFMul %float %x %x\n.* OpFAdd %float \1 %x")
            self.assertNotRegex(text, "OpExtInst|ContractionOff")

    def test_mem2reg(self):
        ir = kernel("%s = alloca float\nstore float %x, ptr %s\n%a = load float, ptr %s\n"
                    "store float %a, ptr addrspace(1) %p")
        self.assertIn("OpVariable", listing(ir))
        text = listing(ir, "--spirv-mem2reg")
        self.assertNotIn("OpVariable", text)
        self.assertIn("OpStore %p %x", text)

    def test_what_is_not_implemented_is_refused_by_name(self):
        translate(EMPTY, "--spirv-lower-const-expr")
        for flag in "--spirv-lower-const-expr=false", "--spirv-expand-step":
            with self.assertRaisesRegex(harness.Failure, "error: .*" + flag.split("=")[0]):
                translate(EMPTY, flag)

    def test_triple(self):
        self.assertIn("Physical32", listing(EMPTY, "-mtriple=spirv32-unknown-unknown"))
        self.assertIn("Version: 1.3", listing(EMPTY, "-mtriple", "spirv64v1.3--"))
        bare = harness.scratch_file("bare.ll", EMPTY)
        self.assertIn("Physical64", harness.disassemble(harness.translate(bare, "-mtriple=spir64")))
        with self.assertRaisesRegex(harness.Failure, "-mtriple"):
            harness.translate(bare)
        empty = harness.translate(harness.scratch_file("empty.ll", "; nothing\n"))
        self.assertIn("Physical64", harness.disassemble(empty))

    def test_argument_types(self):
        ir = kernel(about='!kernel_arg_type !{!"pair<a,b>*", !"real"} '
                          '!kernel_arg_type_qual !{!"const", !""}')
        self.assertNotIn("OpString", listing(ir))
        module = translate(ir, "-preserve-ocl-kernel-arg-type-metadata-through-string")
        self.assertEqual(re.findall(r'OpString "(.*)"', harness.disassemble(module)),
                         ["kernel_arg_type.test.pair<a,b>*,real,",
                          "kernel_arg_type_qual.test.const,,"])
        text = lifted(module)
        self.assertIn('!kernel_arg_type !{!"pair<a,b>*", !"real"}', text)
        self.assertIn('!kernel_arg_type_qual !{!"const", !""}', text)

    def test_argument_names(self):
        module = translate(kernel(parameters="i32 %n, i32"))
        self.assertNotIn("kernel_arg_name", lifted(module))
        self.assertIn('!kernel_arg_name !{!"n", !""}',
                      lifted(module, "--spirv-gen-kernel-arg-name-md"))

    def test_builtin_format(self):
        module = translate(kernel("%i = call spir_func i64 @_Z12get_local_idj(i32 1)")
                           + "declare spir_func i64 @_Z12get_local_idj(i32)")
        flag = "--spirv-builtin-format=global"
        self.assertIn("load <3 x i64>, ptr addrspace(7) @__spirv_BuiltInLocalInvocationId",
                      lifted(module, flag, dialect="SPV-IR"))
        self.assertIn("@_Z32__spirv_BuiltInLocalInvocationIdi(", lifted(module, dialect="SPV-IR"))
        self.assertIn("@_Z12get_local_idj(", lifted(module, flag))
        again = harness.disassemble(assembly.round_trip(module, "SPV-IR", flag))
        self.assertIn("BuiltIn LocalInvocationId", again)


class AuxiliaryData(unittest.TestCase):
    IR = ('@v = addrspace(1) global i32 0, !note !{i64 5, !"five"} "colour"="red"\n'
          "@unused = external addrspace(1) global i8, !note !{}\n"
          "define available_externally spir_func void @spare() { ret void }\n"
          + function('cold "key"="value" "flag" !note !{float 1.5} !wide !{i128 1} !deep !{!{}}')
          + kernel("call spir_func void @spare()", '!note !{!"kernel"}'))

    def test_round_trip(self):
        source = harness.scratch_file("module.ll", SPIR64 + self.IR)
        bitcode = harness.scratch_path("module.bc")
        harness.run(harness.LLVM_AS, source, "-o", bitcode)
        for module in harness.translate(source, AUXILIARY), harness.translate(bitcode, AUXILIARY):
            self.assertIn('OpExtension "SPV_KHR_non_semantic_info"', harness.disassemble(module))
            text = lifted(module, AUXILIARY)
            self.assertRegex(text, r'@v = .*!note !{i64 5, !"five"} { "colour"="red" }')
            self.assertRegex(text, r"@unused = external .*!note !{}")
            self.assertRegex(text, r'@f\(\) { cold .*"flag" "key"="value" } !note !{float 1.5')
            self.assertRegex(text, r'@test\(.*!note !{!"kernel"}')
            self.assertRegex(text, "define available_externally .*@spare")
            self.assertNotRegex(text, "!wide|!deep")
            self.assertNotRegex(lifted(module), "!note|colour|cold")

    def test_needs_the_extension_or_the_version(self):
        self.assertNotIn("NonSemantic", listing(self.IR))
        denied = (AUXILIARY, "--spirv-ext=-SPV_KHR_non_semantic_info")
        text = listing(self.IR, *denied)
        self.assertIn("Version: 1.6", text)
        self.assertNotIn("OpExtension", text)
        with self.assertRaisesRegex(harness.Failure, "needs SPIR-V 1.6"):
            translate(self.IR, *denied, "--spirv-max-version=1.5")

    def test_records_that_would_break_the_module_are_rejected(self):
        text = listing(function("cold noinline"), AUXILIARY).replace('"cold"', '"alwaysinline"')
        with self.assertRaisesRegex(harness.Failure, "error: .*auxiliary data"):
            lifted(assembly.assemble(text), AUXILIARY)


def each_width(*lines):
    return [line.format(width) for line in lines for width in (16, 32, 64)]


class Properties(unittest.TestCase):
    def check(self, ir, expected, *returned):
        module = translate(ir, ALL)
        self.assertEqual(notes(harness.disassemble(module)), sorted(expected))
        text = lifted(module)
        for each in returned:
            self.assertIn(each, text)
        again = harness.translate(assembly.lift(module), ALL)
        self.assertEqual(notes(harness.disassemble(again)), sorted(expected))

    def check_all(self, make, cases):
        for about, expected in cases.items():
            with self.subTest(about):
                self.check(make(about), [expected], about)
                self.assertEqual(notes(listing(make(about))), [])

    def test_kernels(self):
        self.check_all(lambda about: kernel(about=about), {
            "!max_work_group_size !{i32 8, i32 4, i32 2}": "MaxWorkgroupSize 8 4 2",
            "!max_global_work_dim !{i32 0}": "MaxWorkDim 0",
            "!no_global_work_offset !{}": "NoGlobalOffset",
            "!num_simd_work_items !{i32 4}": "NumSIMDWorkitems 4",
            "!scheduler_target_fmax_mhz !{i32 300}": "SchedulerTargetFmaxMhz 300",
            '!ip_interface !{!"streaming"}': "StreamingInterface 0",
            '!ip_interface !{!"streaming", !"stall_free_return"}': "StreamingInterface 1",
            '!ip_interface !{!"csr"}': "RegisterMapInterface 0",
            '!ip_interface !{!"csr", !"wait_for_done_write"}': "RegisterMapInterface 1"})

    def test_what_a_kernel_cannot_do_without(self):
        for about, expected in {'"VCSLMSize"="512"': "SharedLocalMemorySize 512",
                                '"VCNamedBarrierCount"="3"': "NamedBarrierCount 3"}.items():
            with self.subTest(about):
                self.check(kernel(about=about), [expected], about)
                with self.assertRaisesRegex(harness.Failure, r"\+SPV_INTEL_vector_compute"):
                    listing(kernel(about=about))

    def test_functions(self):
        self.check_all(function, {
            "!stall_enable !{i32 1}": "StallEnable",
            "!stall_free !{i32 1}": "StallFree",
            "!prefer_dsp !{i32 2}": "MathOpDSPMode 2 0",
            "!prefer_dsp !{i32 1} !propagate_dsp_preference !{i32 1}": "MathOpDSPMode 1 1",
            "!initiation_interval !{i32 6}": "InitiationInterval 6",
            "!max_concurrency !{i32 0}": "MaxConcurrency 0",
            "!pipeline_kernel !{i32 0}": "PipelineEnable 0",
            '"VCFunction"': "VectorComputeFunction",
            '"VCStackCall"': "StackCall",
            '"VCCallable"': "VectorComputeCallableFunction",
            '"VCSIMTCall"="16"': "SIMTCall 16"})
        self.assertNotIn("spirv.Decorations", lifted(translate(function('"VCFunction"'), ALL)))
        self.check(function("!disable_loop_pipelining !{i32 1}"), ["PipelineEnable 0"])
        self.check(function("!stall_enable !{i32 0} !initiation_interval !{i32 0}"), [])

    def test_parameters_and_variables(self):
        self.check_all(lambda about: function("", f"i32 {about} %n"), {
            '"VCArgumentIOKind"="2"': "FuncParamIOKind 2",
            '"VCMediaBlockIO"': "MediaBlockIO",
            '"VCSingleElementVector"="0"': "SingleElementVector"})
        about = '"VCByteOffset"="12" "VCGlobalVariable" "VCVolatile"'
        self.check(f"@v = addrspace(1) global i32 0 {about}",
                   ["Alignment 4", "GlobalVariableOffset 12", "VectorComputeVariable", "Volatile"],
                   about)

    def test_loop_fusion(self):
        """SPIRV-Tools doesn't know the decoration's operands."""
        module = unvalidated(function("!loop_fuse !{i32 3, i32 1}"))
        self.assertIn("!loop_fuse !{i32 3, i32 1}", lifted(module))

    def test_register_limits(self):
        for limit, expected, returned in [
                ("i32 128", "MaximumRegisters 128", "i32 6461, i32 128}"),
                ("!{i32 64}", "MaximumRegistersId %uint_64", "i32 6462, !{i32 64}}"),
                ('!"AutoINTEL"', "NamedMaximumRegisters Auto", 'i32 6463, !"AutoINTEL"}')]:
            self.check(kernel(about=f"!RegisterAllocMode !{{{limit}}}"), [expected], returned)
        self.assertEqual(notes(listing(kernel(about="!RegisterAllocMode !{i32 2}"))),
                         ['UserSemantic "num-thread-per-eu 4"'])

    def test_float_control_attribute(self):
        about = '"VCFloatControl"="1057" "VCFunction"'
        self.check(kernel(about=about),
                   [*each_width("RoundingModeRTN {}", "FloatingPointModeALT {}"),
                    "DenormPreserve 16", "DenormFlushToZero 32", "DenormFlushToZero 64",
                    "VectorComputeFunction"], about)
        # spirv-val takes a decoration for each width as one decoration too often.
        module = unvalidated(function(about))
        self.assertEqual(notes(harness.disassemble(module)), sorted(
            [*each_width("FunctionRoundingMode {} RTN", "FunctionFloatingPointMode {} ALT"),
             "FunctionDenormMode 16 Preserve", "FunctionDenormMode 32 FlushToZero",
             "FunctionDenormMode 64 FlushToZero", "VectorComputeFunction"]))
        self.assertIn(about, lifted(module))
        again = unvalidated(re.sub("(?m)^target .*", "", assembly.lift(module).read_text()))
        self.assertEqual(notes(harness.disassemble(again)), notes(harness.disassemble(module)))

    def test_listed_float_controls(self):
        ir = EMPTY + modes("i32 4463, i32 32", "i32 5620, i32 64")
        self.check(ir, ["RoundingModeRTZ 32", "RoundingModeRTP 64"])

    def test_a_mode_that_changes_results_is_never_left_out(self):
        old, vector = "--spirv-max-version=1.2", "--spirv-ext=+SPV_INTEL_vector_compute"
        for ir, flags, wanted in [
                (EMPTY + modes("i32 5620, i32 64"), [], "SPV_INTEL_float_controls2"),
                (EMPTY + modes("i32 5622, i32 32"), [], "SPV_INTEL_float_controls2"),
                (EMPTY + modes("i32 4463, i32 32"), [old], "SPV_KHR_float_controls"),
                (EMPTY + modes("i32 4459, i32 32"), [old], "SPV_KHR_float_controls"),
                (EMPTY + modes("i32 4460, i32 32"), [old], "SPV_KHR_float_controls"),
                (kernel(about='"VCFloatControl"="1248"'), [vector], "SPV_INTEL_float_controls2"),
                (kernel(about='"VCFloatControl"="1264"'), [], "SPV_INTEL_vector_compute"),
                (function('"VCFloatControl"="1264"'), [vector], "SPV_INTEL_float_controls2"),
                (function("!spirv.Decorations !{!{i32 5822, i32 32, i32 1}}"), [],
                 "SPV_INTEL_float_controls2")]:
            with self.subTest(ir), self.assertRaisesRegex(harness.Failure, wanted):
                translate(ir, *flags)

    def test_a_mode_that_opencl_has_anyway_may_be_left_out(self):
        ir = EMPTY + modes("i32 4461, i32 32", "i32 4462, i32 32", "i32 5623, i32 32")
        self.assertEqual(notes(listing(ir, "--spirv-max-version=1.2")), [])
        ir = EMPTY + modes("i32 6028, float poison, i32 3")
        self.assertEqual(notes(listing(ir)), ["ContractionOff"])

    def test_an_entry_point_in_front_takes_them_over(self):
        called = (kernel("", "!stall_enable !{i32 1} !num_simd_work_items !{i32 2}", "")
                  + "define spir_kernel void @caller() { call spir_func void @test() ret void }")
        text = listing(called, ALL)
        entry = re.search(r'OpEntryPoint Kernel (%\w+) "test"', text)[1]
        self.assertIn(f"OpDecorate {entry} StallEnable", text)
        self.assertIn(f"OpExecutionMode {entry} NumSIMDWorkitems", text)
        self.assertIn("RoundingModeRTZ 32",
                      notes(listing(kernel(parameters="i24 %n") + modes("i32 4463, i32 32"))))


class FastMath(unittest.TestCase):
    FAST = "FPFastMathMode NotNaN|NotInf|NSZ|AllowRecip|AllowContract|AllowReassoc|AllowTransform"

    def test_flags_on_each_kind_of_instruction(self):
        for line, expected in {
                "fadd contract float %x, %x": "FPFastMathMode AllowContract",
                "fmul reassoc float %x, %x": "FPFastMathMode AllowReassoc",
                "fdiv fast float %x, %x": self.FAST,
                "fneg nsz float %x": "FPFastMathMode NSZ",
                "fcmp nnan olt float %x, %x": "FPFastMathMode NotNaN",
                "select ninf i1 %c, float %x, float %x": "FPFastMathMode NotInf",
                "call fast spir_func float @_Z3sinf(float %x)": self.FAST}.items():
            with self.subTest(line):
                module = translate(kernel(f"%c = icmp eq i32 %n, 0\n%a = {line}", "",
                                          "i32 %n, float %x")
                                   + "declare spir_func float @_Z3sinf(float)", CONTROLS2,
                                   "--spirv-emit-op-names")
                self.assertEqual(notes(harness.disassemble(module)), [expected])
                self.assertIn(line, lifted(module))

    def test_all_extensions_do_not_bring_it_in(self):
        text = listing(kernel("%a = fadd fast float %x, %x"), ALL)
        self.assertEqual(notes(text), ["FPFastMathMode NotNaN|NotInf|NSZ|AllowRecip|Fast"])
        self.assertNotIn("OpExtension", text)

    def test_defaults_replace_the_older_modes(self):
        ir = (kernel("%a = fadd float %x, %x", parameters="float %x, double %y")
              + modes("i32 31", "i32 4461, i32 32", "i32 6028, float poison, i32 3"))
        expected = ["FPFastMathDefault %double %uint_0", "FPFastMathDefault %float %uint_3",
                    "FPFastMathMode None"]
        module = translate(ir, ALL)
        self.assertEqual(notes(harness.disassemble(module)), expected)
        self.assertIn("!{ptr @test, i32 6028, float poison, i32 3}", lifted(module))
        again = harness.translate(assembly.lift(module), CONTROLS2)
        self.assertEqual(notes(harness.disassemble(again)), expected)
        self.assertEqual(notes(listing(ir)), ["ContractionOff", "SignedZeroInfNanPreserve 32"])


if __name__ == "__main__":
    unittest.main()

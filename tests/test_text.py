"""SPIR-V as .spt text and as assembly, validation, and the report."""

import os
import struct
import unittest

from support import harness
from test_command import KERNEL, CommandTest

SPT = """\
119734787 65536 0 9 0
2 Capability Addresses
2 Capability Linkage
2 Capability Kernel
5 ExtInstImport 1 "OpenCL.std"
3 MemoryModel 2 2
5 Decorate 5 LinkageAttributes "f" Export
3 TypeFloat 2 32
4 Constant 2 3 3212836864
3 TypeFunction 4 2
5 Function 2 5 0 4
2 Label 6
6 ExtInst 2 7 1 sin 3
2 ReturnValue 7
1 FunctionEnd
"""
ASSEMBLY = """\
; Version: 1.0
OpCapability Addresses
OpCapability Linkage
OpCapability Kernel
%1 = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical64 OpenCL
OpDecorate %5 LinkageAttributes "f" Export
%2 = OpTypeFloat 32
%3 = OpConstant %2 -1
%4 = OpTypeFunction %2
%5 = OpFunction %2 None %4
%6 = OpLabel
%7 = OpExtInst %2 %1 sin %3
OpReturnValue %7
OpFunctionEnd
"""
# Universally valid, but Vulkan wants a work-group size.
SHADER = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%entry = OpLabel
OpReturn
OpFunctionEnd
"""
HEADER_BYTES = 20
FROM_TRANSLATOR = "119734787 65536 393230 9 0\n"


def lines_of(text):
    return [line.strip() for line in text.decode().splitlines() if line.strip()]


class TextTest(CommandTest):
    def piped(self, content, *flags):
        return self.succeed(*flags, input=content.encode() if isinstance(content, str) else content)

    def refuse_text(self, pattern, text, *flags):
        self.refuse(pattern, *(flags or ["-to-binary"]), input=text.encode())


class Forms(TextTest):
    def test_both_forms_give_the_assemblers_words(self):
        self.write("in.spvasm", ASSEMBLY)
        harness.run(harness.SPIRV_AS, "--preserve-numeric-ids", self.folder / "in.spvasm",
                    "-o", self.output)
        for text in SPT, ASSEMBLY:
            binary = self.piped(text, "-to-binary")
            self.assertEqual(binary[HEADER_BYTES:], self.output.read_bytes()[HEADER_BYTES:])
            self.assertEqual(struct.unpack_from("<2I", binary), (0x07230203, 0x10000))

    def test_spt_is_written_as_it_is_read(self):
        text = self.piped(self.piped(SPT, "-to-binary"), "-to-text")
        self.assertEqual(lines_of(text), SPT.splitlines())

    def test_translation_to_text_is_the_same_module(self):
        binary = self.piped(KERNEL)
        self.assertEqual(self.piped(self.piped(KERNEL, "-spirv-text"), "-to-binary"), binary)
        self.assertEqual(self.piped(KERNEL, "-filetype=asm", "-filetype=obj"), binary)
        self.output.write_bytes(binary)
        assembly = harness.run(harness.SPIRV_DIS, self.output).encode()
        self.assertEqual(self.piped(KERNEL, "--spirv-tools-dis"), assembly)
        self.assertEqual(self.piped(KERNEL, "-filetype=asm"), assembly)
        self.assertEqual(self.piped(binary, "-to-text", "--spirv-tools-dis"), assembly)

    def test_every_reader_takes_every_form(self):
        text = ASSEMBLY.replace("OpConstant", "OpSpecConstant")
        text = text.replace("OpDecorate", "OpDecorate %3 SpecId 7\nOpDecorate")
        forms = [self.piped(text, "-to-binary"), self.piped(text, "-to-text"), text]
        for flags, expected in ((["-r", "-S"], b"@_Z3sinf"), (["--spec-const-info"], b"id = 7"),
                                (["--spirv-print-report"], b"Capability: Kernel")):
            outputs = {self.piped(form, *flags) for form in forms}
            self.assertEqual(len(outputs), 1, flags)
            self.assertIn(expected, outputs.pop())

    def test_the_other_byte_order(self):
        binary = self.piped(SPT, "-to-binary")
        swapped = b"".join(binary[at:at + 4][::-1] for at in range(0, len(binary), 4))
        self.assertEqual(self.piped(swapped, "-to-binary"), binary)

    def test_default_names(self):
        for arguments, name, start in ((["-spirv-text", "in.ll"], "in.spt", b"119734787 "),
                                       (["-to-binary", "in.spt"], "in.spv", b"\x03\x02\x23\x07"),
                                       (["-to-text", "in.spv"], "in.spt", b"119734787 "),
                                       (["-filetype=asm", "in.ll"], "in.s", b"; SPIR-V"),
                                       (["--spirv-tools-dis", "in.ll"], "in.spv", b"; SPIR-V")):
            (self.folder / name).unlink(missing_ok=True)
            self.succeed(*arguments)
            self.assertTrue((self.folder / name).read_bytes().startswith(start), arguments)

    def test_report(self):
        self.assertEqual(self.piped(SPT, "--spirv-print-report").decode().splitlines(), [
            "SPIR-V module report:", " Version: 1.0", " Memory model: OpenCL",
            " Addressing model: Physical64", " Number of capabilities: 3",
            "  Capability: Addresses", "  Capability: Linkage", "  Capability: Kernel",
            " Number of extensions: 0", " Number of extended instruction sets: 1",
            "  Extended Instruction Set: OpenCL.std"])


class WrittenByPeople(TextTest):
    def test_untidy_files(self):
        for text in SPT, ASSEMBLY:
            text = text.replace('"f"', '"two\nlines; one name"')
            clean = self.piped(text, "-to-binary")
            for variant in ("\ufeff" + text.replace("\n", "\r\n"), text.rstrip("\n"),
                            '; a "comment\n\n' + text + "; the end",
                            text.replace("Kernel\n", "\tKernel ; why\n\n  ")):
                self.assertEqual(self.piped(variant, "-to-binary"), clean, variant)

    def test_what_the_translator_forgives(self):
        clean = self.piped(SPT, "-to-binary")
        for old, new in (("3212836864", "-1082130432"), ("5 ExtInstImport", "2 ExtInstImport"),
                         ("3 TypeFloat", "0 Nop\n3 TypeFloat"), (" sin ", " 57 "),
                         ("MemoryModel 2 2", "MemoryModel Physical64 OpenCL")):
            self.assertEqual(self.piped(SPT.replace(old, new), "-to-binary"), clean, new)
        binary = self.piped(SPT.replace(" 9 0\n", " 2 0\n"), "-to-binary", "--validate")
        self.assertEqual(struct.unpack_from("<5I", binary)[3], 8)

    def test_layout_is_the_translators(self):
        text = FROM_TRANSLATOR + """
            2 Capability GenericPointer
            2 Capability Linkage
            2 Capability Kernel
            3 MemoryModel 2 2
            5 Decorate 7 LinkageAttributes "v" Export
            3 TypeFloat 4 32
            4 Constant 4 5 0
            4 TypeInt 3 32 0
            4 TypePointer 2 5 4
            5 Variable 2 7 5 5
            4 Constant 3 1 8"""
        self.assertEqual(lines_of(self.piped(text, "-to-text", "--validate"))[1:], [
            "2 Capability Addresses", "2 Capability Linkage", "2 Capability Kernel",
            "2 Capability GenericPointer", "3 MemoryModel 2 2", "3 Source 3 102000",
            '3 Name 7 "v"', '5 Decorate 7 LinkageAttributes "v" Export', "4 TypeInt 3 32 0",
            "4 Constant 3 1 8", "3 TypeFloat 4 32", "4 TypePointer 2 5 4", "4 Constant 4 5 0",
            "5 Variable 2 7 5 5"])

    def test_layout_keeps_definitions_before_uses(self):
        text = FROM_TRANSLATOR + """
            2 Capability Addresses
            2 Capability Linkage
            2 Capability Kernel
            3 MemoryModel 2 2
            2 TypeBool 8
            3 SpecConstantTrue 8 7
            4 TypeInt 6 32 0
            4 Constant 6 5 1
            7 SpecConstantOp 6 4 169 7 5 5
            4 TypeArray 3 6 4
            3 TypeForwardPointer 1 5
            4 TypeStruct 2 1 3
            4 TypePointer 1 5 2"""
        once = self.piped(text, "-to-text", "--validate")
        self.assertEqual(self.piped(once, "-to-text"), once)

    def test_names_survive(self):
        names = [b'say "hi"', b"a\\b", b'a\\"b', b"ends\\", b"a\nb", b"a\r\nb", b"; no comment",
                 "\u00e9\u6f22".encode(), b"\xff\xfe", b" "]
        for name in names:
            source = KERNEL.replace("@test", '@"' + "".join(f"\\{byte:02X}" for byte in name) + '"')
            for flag in "-spirv-text", "--spirv-tools-dis":
                binary = self.piped(self.piped(source, flag), "-to-binary")
                self.assertIn(name + b"\0", binary, flag)


class Errors(TextTest):
    def test_spt_errors_carry_the_line(self):
        for old, new, pattern in (
                ("Label", "Lable", ":12:3: 'Lable' is not a known instruction"),
                ("Kernel", "Colonel", ":4:14: 'Colonel' is not a known Capability"),
                ("sin", "sine", ":13:17: 'sine' is not a known instruction"),
                ("3212836864", "4294967296", ":9:16: .* 32 bits"),
                ('"f"', '"f', ":7:32: the string has no closing quote"),
                ('"f"', '"\0"', ":7:33: .*zero byte"),
                (" sin 3", " sin", ":13:1: the word count is 6, but the line has 5"),
                ("ReturnValue 7", "ReturnValue", ":14:1: .*lacks an operand"),
                ("ReturnValue 7", "ReturnValue 70", ":14:1: the id 70 is outside"),
                (" 0 9 0\n", "\n", ":1:16: .*header.* is missing"),
                ("2 Label", "Label", ":12:1: .*word count")):
            self.refuse_text(pattern, SPT.replace(old, new))

    def test_lifting_errors_carry_the_line(self):
        self.refuse_text(":14:1: ", SPT.replace("ReturnValue 7", "ReturnValue 4"), "-r")

    def test_assembly_errors_carry_the_line(self):
        self.refuse_text(":12:6: .*OpLable", ASSEMBLY.replace("OpLabel", "OpLable"))

    def test_the_flag_that_was_meant(self):
        for text in SPT, ASSEMBLY:
            self.refuse("SPIR-V as text.* -r ", input=text.encode())
        self.refuse_text("LLVM IR", KERNEL, "-to-text")
        self.refuse("UTF-16", "-to-binary", input=SPT.encode("utf-16"))
        self.refuse_text("no SPIR-V assembly", SPT, "-r", "--spirv-tools-dis")

    def test_ir_that_starts_like_assembly(self):
        self.refuse_text("not SPIR-V", "%pair = type { i32 }\n")
        self.refuse("triple", input=b"%pair = type { i32 }\n@a = external global %pair\n")


class Validation(TextTest):
    def test_valid_output_is_unchanged(self):
        self.assertEqual(self.piped(KERNEL, "--validate"), self.piped(KERNEL))

    def test_invalid_input(self):
        text = ASSEMBLY.replace("OpCapability Linkage\n", "")
        for flag in "-to-binary", "-r", "--spec-const-info", "--spirv-print-report":
            self.refuse_text("not valid: .*Linkage", text, flag, "--validate")

    def test_shaders_are_judged_by_vulkan(self):
        self.refuse_text("not valid for Vulkan: .*LocalSize", SHADER, "-to-text", "--validate")
        library = "OpCapability Linkage\n" + SHADER.replace("OpEntryPoint", ";")
        self.assertIn(b"Shader", self.piped(library, "-to-text", "--validate"))

    def test_spirv_tools_is_loaded_only_on_use(self):
        for flags, is_loaded in ((["-spirv-text"], False), (["--validate"], True)):
            done = self.ferry(*flags, "in.ll", env={**os.environ, "LD_DEBUG": "files"})
            self.assertEqual((done.returncode, b"SPIRV-Tools" in done.stderr), (0, is_loaded))

    def test_spirv_tools_is_missing(self):
        self.refuse("need SPIRV-Tools.*absent.so", "--validate", "in.ll",
                    "--spirv-tools-library=./absent.so")
        self.refuse("has no spv", "--validate", "in.ll", "--spirv-tools-library=libm.so.6")


if __name__ == "__main__":
    unittest.main()

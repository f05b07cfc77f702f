"""Long chains get a result or one clear line, on a stack with no room for a frame a link.

FERRY_CHAIN_LINKS=1000000 makes them longer.
"""

import os
import unittest

from support import assembly, capped, harness
from support.capped import lines
from test_limits import GLOBAL, HAS_SHADERS, SHARED, kernel, shader

STACK = 512 << 10
LINKS = int(os.environ.get("FERRY_CHAIN_LINKS", STACK // 16))
SCALE = 1 + LINKS // 100_000
TOO_DEEP_FOR_LLVM = "nests too deeply: LLVM runs out of stack"

DEBUG_INFORMATION = """
    !llvm.dbg.cu = !{!9000000}
    !llvm.module.flags = !{!9000002}
    !9000000 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !9000001,
                                       emissionKind: FullDebug)
    !9000001 = !DIFile(filename: "a.cl", directory: "/source")
    !9000002 = !{i32 2, !"Debug Info Version", i32 3}
    !9000003 = distinct !DISubprogram(name: "test", unit: !9000000, spFlags: DISPFlagDefinition)
    """


def error_of(*arguments):
    return capped.error_of(*arguments, stack=STACK, seconds=capped.MOST_SECONDS * SCALE,
                           mebibytes=capped.MOST_MEBIBYTES * SCALE)


def chain(pattern, backwards=False):
    return lines(pattern, LINKS, backwards)


def as_bitcode(source):
    """llvm-as needs far more stack than Ferry gets."""
    bitcode = source.with_suffix(".bc")
    harness.run("prlimit", f"--stack={STACK * SCALE * 512}", harness.LLVM_AS, "--disable-verify",
                source, "-o", bitcode)
    return bitcode


def calls(innermost):
    return (chain("define internal void @f{k}() {{ call void @f{j}() ret void }}", backwards=True)
            + f"define internal void @f0() {{ {innermost} ret void }}")


def described(body, nodes):
    return kernel(body, DEBUG_INFORMATION + nodes, "!dbg !9000003")


class FromLlvmIr(unittest.TestCase):
    def outcomes(self, text):
        """Of the text, and of the same as bitcode."""
        source, self.output = harness.scratch_file("chain.ll", text), harness.scratch_path("a.spv")
        return [error_of(each, "-o", self.output) for each in (source, as_bitcode(source))]

    def assert_there_and_back(self, text):
        self.assertEqual(self.outcomes(text), ["", ""])
        self.assertEqual(error_of("-r", self.output, "-o", harness.scratch_path("back.bc")), "")

    def assert_too_deep(self, text, alternative=TOO_DEEP_FOR_LLVM):
        for error in self.outcomes(text):
            self.assertRegex(error, f"{TOO_DEEP_FOR_LLVM}|{alternative}")

    def test_calls(self):
        self.assert_there_and_back(kernel(f"call void @f{LINKS}()", calls("")))

    def test_initializers(self):
        self.assert_there_and_back(kernel(
            f"store ptr @g{LINKS}, {GLOBAL} %out",
            chain("@g{k} = global ptr @g{j}", backwards=True) + "@g0 = global i8 0"))

    def test_values_and_blocks(self):
        self.assert_there_and_back(kernel(
            f"%p0 = load {GLOBAL}, {GLOBAL} %out" + chain(
                f"br label %b{{k}}\nb{{k}}: %p{{k}} = load {GLOBAL}, {GLOBAL} %p{{j}}")))

    @unittest.skipUnless(HAS_SHADERS, "shaders need LLVM 22")
    def test_shaders(self):
        for text in (shader(f"call void @f{LINKS}()", calls(f"store i32 1, {SHARED} @shared")),
                     shader(f"%i = load i32, {SHARED} @shared\n"
                            f"%p0 = getelementptr i32, {SHARED} @shared, i32 %i" + chain(
                                f"%p{{k}} = getelementptr i32, {SHARED} %p{{j}}, i32 %i\n"
                                "br label %b{k}\nb{k}:") + f"store i32 1, {SHARED} %p{LINKS}")):
            self.assertEqual(self.outcomes(text), ["", ""])

    def test_types(self):
        self.assert_too_deep(kernel(
            before=f"@a = external addrspace(1) global {'[1 x ' * LINKS}i8{']' * LINKS}"),
            "limit of 255")

    def test_constants(self):
        address = f"ptrtoint ({GLOBAL} @a to i64)"
        self.assert_too_deep(kernel(
            f"store i64 {f'sub (i64 {address}, i64 ' * LINKS}1{')' * LINKS}, {GLOBAL} %out",
            "@a = addrspace(1) global i8 0"), "limit of 255")

    def test_metadata(self):
        self.assert_too_deep(kernel(f"store i8 1, {GLOBAL} %out, !unknown !{LINKS}",
                                    "!0 = !{}" + chain("!{k} = !{{!{j}}}")))

    def test_debug_information(self):
        self.assert_too_deep(described(
            f"store i8 1, {GLOBAL} %out, !dbg !DILocation(scope: !{LINKS})",
            "!0 = distinct !DILexicalBlock(scope: !9000003)"
            + chain("!{k} = distinct !DILexicalBlock(scope: !{j})")))


class FromSpirv(unittest.TestCase):
    def outcome(self, text):
        """Text and bitcode are written by different code, and must fare alike."""
        module = assembly.assemble(text, "1.6")
        [error] = {error_of("-r", module, "-o", harness.scratch_path(name))
                   for name in ("back.ll", "back.bc")}
        return error

    def test_types(self):
        for link in "OpTypeStruct %t{j}", "OpTypeArray %t{j} %uint_1":
            self.assertIn("limit of 255", self.outcome(assembly.kernel(
                "", "%t0 = OpTypeInt 24 0" + chain("%t{k} = " + link))))

    def test_pointers(self):
        self.assertEqual("", self.outcome(assembly.kernel(
            "", "%t0 = OpTypeInt 24 0" + chain("%t{k} = OpTypePointer CrossWorkgroup %t{j}"),
            parameters=(f"p: t{LINKS}",))))

    def test_constants(self):
        start = ("%v = OpVariable %global_uchar CrossWorkgroup\n"
                 "%c0 = OpSpecConstantOp %ulong ConvertPtrToU %v")
        self.assertIn("limit of 255", self.outcome(assembly.kernel(
            "", start + chain("%c{k} = OpSpecConstantOp %ulong ISub %c0 %c{j}"))))
        self.assertEqual("", self.outcome(assembly.kernel(
            chain("%c{k} = OpISub %ulong %c0 %c{j}"), start)))

    def test_decoration_groups(self):
        groups = chain("%g{k} = OpDecorationGroup\nOpGroupDecorate %g{j} %g{k}")
        self.assertEqual("", self.outcome(assembly.kernel(
            notes="OpDecorate %g0 Aliased\n%g0 = OpDecorationGroup" + groups)))

    def test_debug_information(self):
        for link in ("DebugTypeQualifier %d{j} ConstType", "DebugLexicalBlock %source 1 1 %d{j}",
                     "DebugInlinedAt 1 %unit %d{j}"):
            text = assembly.kernel("%scope = OpExtInst %void %debug DebugScope %unit", """
                %source = OpExtInst %void %debug DebugSource %name
                %unit = OpExtInst %void %debug DebugCompilationUnit 65536 4 %source OpenCL_C
                %d0 = OpExtInst %void %debug DebugTypeBasic %name %uint_32 Signed"""
                                   + chain("%d{k} = OpExtInst %void %debug " + link),
                                   '%debug = OpExtInstImport "OpenCL.DebugInfo.100"\n'
                                   '%name = OpString "a"')
            self.assertEqual(self.outcome(text), "")


if __name__ == "__main__":
    unittest.main()

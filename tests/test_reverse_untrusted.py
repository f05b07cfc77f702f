"""Bad SPIR-V gets a located error, and no input costs time or memory out of proportion."""

import array
import random
import unittest
from pathlib import Path

from support import assembly, harness
from support.assembly import assemble, kernel
from support.capped import error_of, lines

OUT_OF_PROPORTION = "out of all proportion"


def written(words):
    module = harness.scratch_path("changed.spv")
    module.write_bytes(words.tobytes())
    return module


def words_of(text):
    return array.array("I", assemble(text).read_bytes())


def doubling_constant(levels):
    """%c{levels} of the type %t{levels}, which has 2^(levels + 1) - 1 parts."""
    return ("%t0 = OpTypeInt 24 0\n%c0 = OpConstant %t0 1"
            + lines("%t{k} = OpTypeStruct %t{j} %t{j}\n"
                    "%c{k} = OpConstantComposite %t{k} %c{j} %c{j}", levels))


def chain_from_address(times):
    """%c{times}, of an operation for which no LLVM has a constant expression."""
    return ("%v = OpVariable %global_uint CrossWorkgroup\n"
            "%c0 = OpSpecConstantOp %uint ConvertPtrToU %v"
            + lines("%c{k} = OpSpecConstantOp %uint BitwiseOr %c{j} %c{j}", times))


class Untrusted(unittest.TestCase):
    def outcome(self, module, dialect="CL2.0", suffix="bc"):
        """The error, or nothing once LLVM has read the output."""
        module = module if isinstance(module, Path) else assemble(module)
        output = harness.scratch_path(f"out.{suffix}")
        error = error_of("-r", f"--spirv-target-env={dialect}", module, "-o", output)
        self.assertEqual(output.exists(), not error)
        if not error:
            harness.run(harness.LLVM_TOOLS / ("llvm-dis" if suffix == "bc" else "llvm-as"),
                        "--disable-output", output)
        return error

    def test_error_names_the_word_and_the_opcode(self):
        words = words_of(kernel("%r = OpIAdd %uint %uint_1 %float_1"))
        offset = words.index(5 << 16 | 128)
        self.assertRegex(self.outcome(written(words)), f"word {offset}: .*wrong type, at 'OpIAdd'")
        words[offset] = 5 << 16 | 9999
        self.assertIn(f"word {offset}: 9999 is not a known opcode", self.outcome(written(words)))

    def test_malformed(self):
        image = "%image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly\n"
        for text, message in [
            (kernel("%r = OpIAdd %uint %r %r"), "not defined before this use"),
            (kernel("%r = OpCompositeExtract %uint %v 2", "%v = OpUndef %uint2"), "no member 2"),
            (kernel("%r = OpVectorShuffle %uint2 %v %v 0 4", "%v = OpUndef %uint2"), "no lane 4"),
            (kernel("%r = OpLoad %uint %in Aligned 3"), "not a power of two"),
            (kernel("OpBranch %uint_1\n%next = OpLabel"), "not a label"),
            (kernel("OpBranch %entry\n%next = OpLabel"), "malformed"),
            (kernel("OpSwitch %uint_1 %next 1 %next 1 %next\n%next = OpLabel"), "malformed"),
            (kernel("%r = OpFunctionCall %void %test %out"), "wrong number of arguments"),
            (kernel("%r = OpMatrixTimesVector %float2 %m %v",
                    "%t = OpTypeMatrix %float2 3\n%m = OpUndef %t\n%v = OpUndef %float2"),
             "shapes"),
            (kernel("", "%t = OpTypeStruct %t"), "not a type"),
            (kernel("", "%t = OpTypeArray %uint %float_1"), "not an integer constant"),
            (kernel("", "%v = OpVariable %input_uint Input"), "must be a built-in variable"),
            (kernel("", image + "%t = OpTypeStruct %image\n%c = OpConstantNull %t"), "has no null"),
            (kernel("", "%v = OpVariable %global_uint CrossWorkgroup",
                    'OpDecorate %v LinkageAttributes "llvm.used" Export'), "LLVM's own"),
        ]:
            with self.subTest(message):
                self.assertRegex(self.outcome(text, "SPV-IR"), rf"word \d+: .*{message}.*at 'Op")

    def test_variable_of_images_can_be_read_back(self):
        self.assertEqual(self.outcome(kernel("", """
            %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
            %pointer = OpTypePointer CrossWorkgroup %image
            %variable = OpVariable %pointer CrossWorkgroup"""), "SPV-IR"), "")

    def test_limits(self):
        for message, limit, make in [
            ("4096 bits", 4096, lambda n: kernel("", f"%t = OpTypeInt {n} 0")),
            ("1024 lanes", 1024, lambda n: kernel("", f"%t = OpTypeVector %uint {n}")),
            ("255 levels", 255, lambda n: kernel(
                "", "%t0 = OpTypeInt 24 0" + lines("%t{k} = OpTypeStruct %t{j}", n))),
            ("255 levels", 255, lambda n: kernel("", """
                %v = OpVariable %global_uchar CrossWorkgroup
                %c1 = OpSpecConstantOp %ulong ConvertPtrToU %v
                %d1 = OpSpecConstantOp %ulong ConvertPtrToU %v""" + "".join(
                    f"\n%d{k + 1} = OpSpecConstantOp %ulong ISub %c1 %d{k}" for k in range(1, n)))),
            ("1024 decorations", 1024, lambda n: kernel(notes=lines("OpDecorate %in Aliased", n))),
            ("16 parameters", 16, lambda n: kernel(
                "", "%t = OpTypeTensorViewNV" + lines("%uint_1", n))),
            ("any device's memory", 2**47, lambda n: kernel(
                "", f"%t = OpTypeArray %uchar %ulong_{n}")),
            ("67108864 parts", 25, lambda n: kernel("", doubling_constant(n))),
        ]:
            with self.subTest(message):
                self.assertEqual(self.outcome(make(limit)), "")
                self.assertIn(message, self.outcome(make(limit + 1)))

    def test_huge_bound_and_array_cost_nothing(self):
        words = words_of(kernel("%r = OpCompositeInsert %huge %uint_1 %zeros 7", """
            %huge = OpTypeArray %uint %uint_4000000000
            %zeros = OpConstantNull %huge"""))
        words[3] = 2**32 - 1
        self.assertEqual(self.outcome(written(words), suffix="ll"), "")

    def test_expansions_are_refused(self):
        many = 20_000
        wide = "%wide = OpTypeInt 4096 0\n%long = OpTypeVector %wide 1024\n"
        for name, text in {
            "uses of a shared constant": kernel(lines("OpStore %out %c20", many),
                                                doubling_constant(20)),
            "initializers": kernel(
                "", doubling_constant(20) + "%p = OpTypePointer CrossWorkgroup %t20"
                + lines("%v{k} = OpVariable %p CrossWorkgroup %c20", many)),
            "computed constants": kernel(
                lines("OpStore %out %c5000\nOpBranch %b{k}\n%b{k} = OpLabel", 5000),
                chain_from_address(5000)),
            "folded vectors": kernel(
                "%c0 = OpNot %long %zeros" + lines("%c{k} = OpIAdd %long %c{j} %c0", many),
                wide + "%zeros = OpConstantNull %long"),
            "attributes": kernel(notes=lines("OpDecorate %p{k} FuncParamAttr Zext", many),
                                 parameters=tuple(f"p{k + 1}: uchar" for k in range(many))),
            "decoration groups": kernel(
                notes=lines("OpDecorate %group Aliased", 1000) + "%group = OpDecorationGroup\n"
                "OpGroupDecorate %group" + lines("%target{k}", many)),
            "entry points": kernel(notes=lines('OpEntryPoint Kernel %test "k{k}"', many)).replace(
                "%in = OpFunctionParameter", lines("OpNoLine", many) + "%in = OpFunctionParameter"),
            "logical copies": kernel(
                "%r = OpCopyLogical %b30 %whole",
                "%a0 = OpTypeStruct %uint\n%b0 = OpTypeStruct %uint"
                + lines("%a{k} = OpTypeStruct %a{j} %a{j}\n%b{k} = OpTypeStruct %b{j} %b{j}", 30)
                + "%whole = OpUndef %a30"),
        }.items():
            with self.subTest(name):
                self.assertIn(OUT_OF_PROPORTION, self.outcome(text, suffix="ll"))

    def test_many_faults_among_many_globals(self):
        many = 120_000
        body = """
            OpBranchConditional %true %then %after
            %then = OpLabel
            %x = OpLoad %uint %in
            OpBranch %after
            %after = OpLabel""" + lines("OpStore %out %x", many)
        variables = lines("%v{k} = OpVariable %global_uint CrossWorkgroup", many)
        self.assertIn("malformed", self.outcome(kernel(body, variables)))

    def test_long_names_are_cut(self):
        text = kernel("", "%s = OpTypeStruct %uint\n%p = OpTypePointer CrossWorkgroup %s",
                      f'OpName %s "{"x" * 200_000}"',
                      parameters=tuple(f"p{k}: p" for k in range(999)))
        self.assertLess(assembly.lift(assemble(text)).stat().st_size, 2_000_000)

    def test_where_names_are_cut(self):
        for length in 1024, 1025:
            ir = assembly.lift(assemble(kernel(notes=f'OpName %in "{"x" * length}"')))
            self.assertRegex(ir.read_text(), r"%x{1024}\)")

    def test_where_debug_information_is_dropped(self):
        """From the unit to the variable's type are four more links."""
        for links, is_kept in (4092, True), (4093, False):
            chain = lines("%d{k} = OpExtInst %void %debug DebugTypeQualifier %d{j} ConstType",
                          links - 1)
            text = kernel("", f"""
                %source = OpExtInst %void %debug DebugSource %name
                %unit = OpExtInst %void %debug DebugCompilationUnit 65536 4 %source OpenCL_C
                %none = OpExtInst %void %debug DebugInfoNone
                %d0 = OpExtInst %void %debug DebugTypeBasic %name %uint_32 Signed {chain}
                %v = OpExtInst %void %debug DebugGlobalVariable %name %d{links - 1} %source 1 1
                     %unit %name %none FlagIsDefinition""",
                          '%debug = OpExtInstImport "OpenCL.DebugInfo.100"\n%name = OpString "a"')
            self.assertEqual("!DIGlobalVariable" in assembly.lift(assemble(text)).read_text(),
                             is_kept)

    def test_where_the_budget_ends(self):
        """A group's 1,000 decorations cost a unit each for every target, whose word brings 16."""
        def module(targets):
            return words_of(kernel(
                notes=lines("OpDecorate %group Aliased", 1000) + "%group = OpDecorationGroup\n"
                "OpGroupDecorate %group" + lines("%target{k}", targets)))

        most = (65536 + 16 * len(module(0))) // (1000 - 16)
        self.assertEqual(self.outcome(written(module(most))), "")
        self.assertIn(OUT_OF_PROPORTION, self.outcome(written(module(most + 1))))

    def test_large_honest_modules_are_within_the_budget(self):
        self.assertEqual(self.outcome(kernel(lines("OpStore %out %c100000", 1000),
                                             chain_from_address(100_000))), "")
        self.assertEqual(self.outcome(kernel(
            notes=lines("OpDecorate %p{k} FuncParamAttr Zext", 1024),
            parameters=tuple(f"p{k + 1}: uchar" for k in range(1024)))), "")
        self.assertEqual(self.outcome(kernel(
            notes=lines('OpEntryPoint Kernel %test "k{k}"', 5000)
            + lines('%s{k} = OpString "kernel_arg_type.k{k}.a*,b*,"', 5000))), "")

    def test_damaged_modules(self):
        chance = random.Random(1)
        cases = sorted(Path(__file__).with_name("cases").glob("*.spvasm"))
        originals = [words_of(case.read_text()) for case in cases]
        accepted = 0
        for _ in range(300):
            words = array.array("I", chance.choice(originals))
            place = chance.randrange(len(words))
            words[place] = chance.choice([0, 2**32 - 1, chance.choice(words), words[place] ^ 1])
            accepted += not self.outcome(written(words), chance.choice(assembly.DIALECTS))
        self.assertTrue(0 < accepted < 300)


if __name__ == "__main__":
    unittest.main()

"""Debug information: it changes no code, survives a round trip, and is never trusted."""

import re
import struct
import unittest
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

from support import assembly, harness

SETS = ("ocl-100", "nonsemantic-shader-100", "nonsemantic-shader-200")

C_SOURCE = """
typedef struct Node { global struct Node *next; float8 wide; short grid[2][3]; } Node;
typedef Node Alias;
typedef union { uint word; uchar4 bytes; float3 padded; } Word;
enum Sign { MINUS = -1, PLUS = 1 };
constant uint table[4] = {3, 5, 7, 11};

static uint mix_in(uint sum, volatile uint next) { return sum * 31 + next; }

kernel void test(global uint *restrict out, global const uint *in) {
  Alias node = {0};
  private void *unused = 0;
  enum Sign sign = in[1] & 1 ? MINUS : PLUS;
  uint sum = 0;
  for (size_t i = 0; i < 8; i++) {
    Word word = {in[i]};
    sum = mix_in(sum, word.bytes.y + table[i & 3]);
    node.grid[i & 1][i % 3] = sum;
    out[i] = sum * sign + node.grid[in[0] & 1][1];
  }
}
"""

CXX_SOURCE = """
namespace shapes {
struct Base { int count; static constexpr constant int most = 3; int get() { return count; } };
}
template <class T, int N> class Box : public shapes::Base {
  T items[N];
public:
  Box *next;
};
enum class Colour : unsigned char { red, blue = 200 };
template <class... Rest> int first(int &value, Rest...) { return value; }
auto local_type(int seed) { struct Local { int field; }; return Local{seed}; }

kernel void test(global int *out, global int *in) {
  Box<float, -2 + 4> box;
  int shapes::Base::*member = &shapes::Base::count;
  Colour colour = Colour::blue;
  int value = in[0];
  box.*member = first(value, 1, 2.0f);
  out[0] = box.get() + (int)colour + local_type(value).field;
}
"""

PROGRAMS = {"c-O0": ("a.cl", C_SOURCE, "-O0"), "c-O2": ("a.cl", C_SOURCE, "-O2"),
            "c++": ("a.clcpp", CXX_SOURCE, "-O0", "-cl-std=CLC++2021")}

MODULE = """
target triple = "spir64-unknown-unknown"
define spir_kernel void @test(ptr addrspace(1) %p, i32 %x) !dbg !3 {{
{body}
  ret void, !dbg !5
}}
!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!2}}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.cl", directory: "/source")
!2 = !{{i32 2, !"Debug Info Version", i32 3}}
!3 = distinct !DISubprogram(name: "test", file: !1, line: 1, unit: !0,
  type: !DISubroutineType(types: !{{null}}), spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3, file: !1, line: 2, type: !6)
!5 = !DILocation(line: 7, column: 3, scope: !3)
{types}
"""
INTEGER = '!6 = !DIBasicType(name: "int", size: {}, encoding: DW_ATE_signed)'


@cache
def bitcode(program, *flags):
    name, source, *own_flags = PROGRAMS[program]
    return harness.compile_opencl(harness.scratch_file(name, source), *own_flags, *flags)


@cache
def constructs(*flags):
    return harness.compile_opencl(Path(__file__).with_name("kernels") / "constructs.clcpp", "-w",
                                  "-cl-std=CLC++2021", "-cl-no-stdinc", *flags)


def warnings(*arguments):
    done = harness.attempt(harness.FERRY, *arguments, "-o", harness.scratch_path("output"))
    done.check_returncode()
    return done.stderr


def translate(source, debug_set, *flags):
    return harness.translate(source, f"--spirv-debug-info-version={debug_set}", *flags)


def verified_text(ir):
    return harness.run(harness.LLVM_TOOLS / "opt", "-passes=verify", "-S", ir)


def lift(module):
    """Verified text. LLVM would otherwise drop broken debug information, and say little."""
    ir = harness.scratch_path("lifted.ll")
    harness.run(harness.FERRY, "-r", "-S", module, "-o", ir)
    text = ir.read_text()
    harness.run(harness.LLVM_AS, "--disable-auto-upgrade-debug-info", ir, "-o", "/dev/null")
    return text


def dwarf(text):
    """The entries and the lines of the IR, compiled for a processor, without their addresses."""
    portable = re.sub(r"^target .*|\bspir_(kernel|func)\b", "", text, flags=re.MULTILINE)
    compiled = harness.scratch_path("host.o")
    harness.run(harness.LLVM_TOOLS / "llc", "-O0", "-mtriple=x86_64-linux-gnu", "-filetype=obj",
                harness.scratch_file("host.ll", portable), "-o", compiled)
    dump = harness.LLVM_TOOLS / "llvm-dwarfdump"
    entries = Counter()
    for entry in harness.run(dump, compiled).split("\n\n"):
        tag = re.search(r"DW_TAG_\w+", entry)
        if tag and tag[0] != "DW_TAG_compile_unit":
            attributes = re.findall(r"DW_AT_(name|linkage_name|type|decl_line|decl_file|call_line|"
                                    r"byte_size|count|const_value|encoding|data_member_location|"
                                    r"abstract_origin|address_class)\s+\((?:0x\w{8} ?)?(.*)\)",
                                    entry)
            entries[tag[0], *attributes] += 1
    lines = re.findall(r"^0x\w+ +([1-9]\d*) ", harness.run(dump, "--debug-line", compiled), re.M)
    return entries, set(lines)


def code(module):
    """The version, the capabilities and the functions, with ids in order of appearance."""
    text = harness.disassemble(module, "--raw-id")
    body = re.sub(r"^(.* Debug[A-Z].*|Op(No)?Line.*)\n", "",
                  text[re.search(r"%\d+ = OpFunction ", text).start():], flags=re.MULTILINE)
    numbers = {}
    return (re.findall(r"^(?:; Version|OpCapability).*", text, re.MULTILINE),
            re.sub(r"%\d+", lambda id: f"%{numbers.setdefault(id[0], len(numbers))}", body))


def small_module(body, types=INTEGER.format(32)):
    return harness.scratch_file("small.ll", MODULE.format(body=body, types=types))


def records(body, *flags, bits=32):
    """The value and the expression of each record, after a round trip."""
    text = lift(harness.translate(small_module(body, INTEGER.format(bits)), *flags))
    return re.findall(r"#dbg_value\((.*?), !\d+, !DIExpression\((.*?)\)",
                      re.sub(r"%[\w.]+", "%", text))


def value(operand, expression=""):
    return f"#dbg_value({operand}, !4, !DIExpression({expression}), !5)\n"


class Programs(unittest.TestCase):
    def each(self):
        for program in PROGRAMS:
            for debug_set in SETS:
                yield program, debug_set

    def test_round_trip_keeps_functions_variables_types_and_lines(self):
        for program, debug_set in self.each():
            with self.subTest(program=program, debug_set=debug_set):
                source = bitcode(program, "-g")
                entries, lines = dwarf(verified_text(source))
                self.assertGreater(len(entries), 20)
                got_entries, got_lines = dwarf(lift(translate(source, debug_set)))
                self.assertEqual((entries - got_entries, got_entries - entries), ({}, {}))
                self.assertEqual(got_lines, lines)

    def test_code_is_the_same(self):
        for program, debug_set in self.each():
            with self.subTest(program=program, debug_set=debug_set):
                source, stripped = bitcode(program, "-g"), harness.scratch_path("stripped.bc")
                harness.run(harness.LLVM_TOOLS / "opt", "-strip-debug", source, "-o", stripped)
                self.assertEqual(code(translate(source, debug_set)),
                                 code(harness.translate(stripped)))

    def test_output_is_deterministic(self):
        first, second = (translate(bitcode("c++", "-g"), "ocl-100") for _ in range(2))
        self.assertEqual(first.read_bytes(), second.read_bytes())

    def test_runtimes_give_the_same_values(self):
        for program in PROGRAMS:
            expected = harness.run_kernel(harness.translate(bitcode(program), harness.RUNNABLE))
            self.assertTrue(any(expected))
            jobs = [harness.Job(translate(bitcode(program, "-g"), debug_set, harness.RUNNABLE))
                    for debug_set in SETS]
            self.check_on_both(jobs, expected)

    def check_on_both(self, jobs, expected):
        for runtime in harness.RUNTIMES:
            with self.subTest(runtime):
                self.assertEqual([harness.difference(result, harness.Result(expected))
                                  for result in harness.run_kernels(jobs, runtime)],
                                 [""] * len(jobs))

    def test_runtimes_read_every_construct_of_cxx(self):
        expected = harness.run_kernel(harness.translate(constructs("-O2"), harness.RUNNABLE))
        self.assertTrue(any(expected))
        self.check_on_both([harness.Job(translate(constructs(level, "-g", "-fdebug-macro"),
                                                  debug_set, harness.RUNNABLE))
                            for level in ("-O0", "-O2") for debug_set in SETS], expected)

    def test_runtimes_read_an_array_of_variable_length(self):
        types = (INTEGER.format(32).replace("!6", "!7")
                 + '\n!8 = !DILocalVariable(name: "length", scope: !3, type: !7)'
                 + "\n!6 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, "
                   "elements: !{!DISubrange(count: !8)})")
        source = small_module(value("i32 5") + "store i8 1, ptr addrspace(1) %p, !dbg !5", types)
        source.write_text(source.read_text().replace("i32 %x", "ptr addrspace(1) %x"))
        modules = [translate(source, debug_set, harness.RUNNABLE) for debug_set in SETS[:2]]
        modules.append(harness.scratch_path("200.spv"))  # whose bounds spirv-val doesn't know
        harness.run(harness.FERRY, f"--spirv-debug-info-version={SETS[2]}", harness.RUNNABLE,
                    source, "-o", modules[-1])
        self.check_on_both([harness.Job(module, output_size=1) for module in modules], b"\1")
        self.assertRegex(lift(modules[-1]), r"DISubrange\(count: !\d+")

    def test_what_the_runtimes_cannot_read_still_comes_back(self):
        for debug_set in SETS:
            text = lift(translate(constructs("-O0", "-g"), debug_set))
            self.assertRegex(text, r'GNU_template_template_param, name: "C", value: !".*Vector"')
            if debug_set != "ocl-100":
                for name in ("limit", "table", "elsewhere"):
                    number = re.search(rf'(!\d+) = .*!DIGlobalVariable\(name: "{name}"', text)[1]
                    self.assertRegex(text, rf"DW_TAG_imported_declaration, .*entity: {number},")

    def test_swapped_opcodes_of_llvm_spirv_are_read(self):
        pack, template = "DebugTypeTemplateParameterPack", "DebugTypeTemplateTemplateParameter"
        types = ('!6 = !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 32, '
                 "templateParams: !{!DITemplateValueParameter(name: \"Rest\", value: !{}, "
                 "tag: DW_TAG_GNU_template_parameter_pack)})")
        text = harness.disassemble(translate(small_module(value("i32 %x"), types), "ocl-100"))
        swapped, count = re.subn(rf"{pack} (%\w+) (%\w+) 0 0$", rf"{template} \1 \2 \2 0 0", text,
                                 flags=re.MULTILINE)
        self.assertEqual(count, 1)
        self.assertIn('parameter_pack, name: "Rest"', lift(assembly.assemble(swapped)))

    def test_each_flag_picks_its_set(self):
        for flag, name in (("legacy", "OpenCL.DebugInfo.100"), ("ocl-100", "OpenCL.DebugInfo.100"),
                           ("nonsemantic-shader-100", "NonSemantic.Shader.DebugInfo.100"),
                           ("nonsemantic-shader-200", "NonSemantic.Shader.DebugInfo.200")):
            self.assertIn(f'"{name}"', harness.disassemble(translate(small_module(""), flag)))

    def test_macros(self):
        source = harness.scratch_file("macro.cl", "#define ANSWER 42\n#undef ANSWER\n" + C_SOURCE)
        module = harness.translate(
            harness.compile_opencl(source, "-g", "-fdebug-macro", "-cl-no-stdinc", "-Duint=int",
                                   "-Dfloat8=int", "-Dfloat3=int", "-Dsize_t=int",
                                   "-Duchar4=struct { int y; }"))
        text = lift(module)
        self.assertRegex(text, r'DW_MACINFO_define, line: 1, name: "ANSWER", value: "42"')
        self.assertRegex(text, r'DW_MACINFO_undef, line: 2, name: "ANSWER"')


class Locations(unittest.TestCase):
    OPTIMIZED_OUT = [("i32 undef", "")]

    def test_extra_operations_need_their_flag(self):
        expression = "DW_OP_constu, 3, DW_OP_mul, DW_OP_stack_value"
        body = value("i32 %x", expression)
        self.assertEqual(records(body), self.OPTIMIZED_OUT)
        self.assertEqual(records(body, "--spirv-allow-extra-diexpressions",
                                 "--spirv-debug-info-version=nonsemantic-shader-100"),
                         [("i32 %", expression)])

    def test_what_cannot_be_said_is_optimized_out(self):
        for body in (value("i32 %x", "DW_OP_plus_uconst, 4294967296, DW_OP_stack_value"),
                     value("!DIArgList(i32 %x, i32 %x)",
                           "DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value"),
                     value("i32 %later") + "%later = add i32 %x, 1",
                     value("double 0.1"),
                     "%c = icmp eq i32 %x, 0\nbr i1 %c, label %a, label %b\n"
                     "a:\n%y = add i32 %x, 1\nbr label %b\nb:\n" + value("i32 %y")):
            with self.subTest(body=body):
                self.assertEqual(records(body), self.OPTIMIZED_OUT)

    def test_constants_need_no_capability(self):
        module = harness.translate(small_module(value("i64 5") + value("i8 6") + value("half 1.0")))
        self.assertEqual(code(module)[0], code(harness.translate(small_module("")))[0])
        self.assertEqual(records(value("i64 5"), bits=64), [("i32 5", "")])

    def test_split_value_becomes_fragments(self):
        body = ("%wide = load i128, ptr addrspace(1) %p\n" + value("i128 %wide")
                + "%twice = add i128 %wide, %wide, !dbg !5\nstore i128 %twice, ptr addrspace(1) %p")
        self.assertEqual(records(body, bits=128), [("i64 %", "DW_OP_LLVM_fragment, 0, 64"),
                                                   ("i64 %", "DW_OP_LLVM_fragment, 64, 64")])
        self.assertRegex(lift(harness.translate(small_module(body))), r"add i64 .*!dbg")

    def test_computed_address_is_read_through(self):
        body = ("%q = getelementptr i32, ptr addrspace(1) %p, i32 %x\n"
                "#dbg_declare(ptr addrspace(1) %q, !4, !DIExpression(), !5)")
        self.assertEqual(records(body), [("ptr addrspace(1) %", "DW_OP_deref")])

    def test_generic_address_of_a_variable_is_declared(self):
        text = lift(harness.translate(small_module("""%v = alloca i32
            %generic = addrspacecast ptr %v to ptr addrspace(4)
            #dbg_declare(ptr addrspace(4) %generic, !4, !DIExpression(), !5)
            store volatile i32 %x, ptr addrspace(4) %generic""")))
        self.assertIn("#dbg_declare(ptr %v,", text)

    def test_address_of_a_global(self):
        source = small_module(value("ptr addrspace(3) @shared") + value("ptr addrspace(3) @unused")
                              + "store volatile i32 %x, ptr addrspace(3) @shared",
                              INTEGER.format(64) + "".join(
                                  f"\n@{name} = internal addrspace(3) global i32 undef"
                                  for name in ("shared", "unused")))
        self.assertEqual(re.findall(r"#dbg_value\((.*?),", lift(harness.translate(source))),
                         ["ptr addrspace(3) @shared", "i32 undef"])

    def test_lines_alone(self):
        source = harness.scratch_file("lines.spvasm", """
            OpCapability Addresses
            OpCapability Kernel
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %test "test"
            %file = OpString "/source/a.cl"
            %void = OpTypeVoid
            %type = OpTypeFunction %void
            %test = OpFunction %void None %type
            %entry = OpLabel
            OpLine %file 12 5
            OpReturn
            OpFunctionEnd""")
        module = harness.scratch_path("lines.spv")
        harness.run(harness.SPIRV_AS, source, "-o", module)
        self.assertEqual(dwarf(lift(module))[1], {"12"})


class Cxx(unittest.TestCase):
    """What SYCL's headers are full of, also as the translator writes it."""

    LOCAL_TEMPLATE = """
        !6 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "Box<int>", scope: !7,
          file: !1, line: 3, size: 32, templateParams: !{!DITemplateTypeParameter(name: "T",
          type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))})
        !7 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)"""

    @staticmethod
    def translators(source, debug_set):
        """In the syntax of LLVM 19, for PoCL's translator."""
        bitcode, module = harness.scratch_path("19.bc"), harness.scratch_path("19.spv")
        harness.run("/usr/lib/llvm-19/bin/llvm-as", source, "-o", bitcode)
        harness.run(harness.TRANSLATOR, "--spirv-ext=+SPV_KHR_non_semantic_info",
                    f"--spirv-debug-info-version={debug_set}", bitcode, "-o", module)
        return module

    def test_template_in_a_block_of_the_function_that_names_it(self):
        source = small_module(value("i32 %x"), self.LOCAL_TEMPLATE)
        source.write_text(source.read_text().replace("!{null}", "!{null, !6}")
                          .replace("scope: !3, file: !1, line: 2, type", "scope: !7, type")
                          .replace("column: 3, scope: !3", "scope: !7"))
        for debug_set in SETS:
            for make in translate, self.translators:
                with self.subTest(debug_set=debug_set, by=make.__name__):
                    text = lift(make(source, debug_set))
                    [block] = re.findall(r'DILocalVariable\(name: "v", scope: (!\d+)', text)
                    self.assertRegex(text, rf'"Box<int>", scope: {block}, .*templateParams')
                    self.assertIn("#dbg_value(i32 %x", text)

    def test_numbers_of_arguments_as_literals(self):
        count = 40  # some of which are the ids of constants
        body = "".join(f'#dbg_value(i32 %x, !DILocalVariable(name: "a{i}", arg: {i}, scope: !3, '
                       "type: !6), !DIExpression(), !5)\n" for i in range(1, count))
        text = lift(self.translators(small_module(body), "nonsemantic-shader-200"))
        self.assertEqual(sorted(re.findall(r'name: "a(\d+)", arg: (\d+)', text)),
                         sorted((str(i), str(i)) for i in range(1, count)))

    def test_enumeration_that_only_the_unit_lists(self):
        source = small_module("", INTEGER.format(32) + """
            !7 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Unused", size: 32,
              baseType: !6, elements: !{!DIEnumerator(name: "ONE", value: 1)})""")
        source.write_text(source.read_text().replace("FullDebug", "FullDebug, enums: !{!7}"))
        self.assertIn('name: "ONE"', lift(self.translators(source, "ocl-100")))

    def test_values_keep_their_types(self):
        types = """!7 = !DIBasicType(name: "size_t", size: 64, encoding: DW_ATE_unsigned)
            !6 = !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 32,
              templateParams: !{!DITemplateValueParameter(name: "N", type: !7, value: i64 -1)},
              elements: !{!DIDerivedType(tag: DW_TAG_member, name: "half", scope: !6,
                baseType: !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float),
                flags: DIFlagStaticMember, extraData: float 0.5)})"""
        source = small_module(value("i32 %x") + "store i64 1, ptr addrspace(1) %p", types)
        for debug_set in SETS:
            text = lift(translate(source, debug_set))
            self.assertIn("value: i64 -1", text)
            self.assertIn("extraData: float 5.0", text)
        source.write_text(source.read_text().replace("float 0.5", "double 0.5"))
        self.assertIn("loses values of static members", warnings(source))

    def test_column_of_an_inlined_call(self):
        source = small_module("store i32 1, ptr addrspace(1) %p, "
                              "!dbg !DILocation(line: 9, scope: !3, inlinedAt: !5)")
        source.write_text(source.read_text().replace("ret void, !dbg !5", "ret void"))
        self.assertIn("line: 7, column: 3", lift(translate(source, "nonsemantic-shader-200")))

    def test_translator_reads_the_dimensions_of_a_valid_array(self):
        types = (INTEGER.format(32).replace("!6", "!7")
                 + "\n!6 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, size: 1120, "
                   "elements: !{!DISubrange(count: 5), !DISubrange(count: 7)})")
        module = translate(small_module(value("i32 %x"), types), "nonsemantic-shader-200")
        back = harness.scratch_path("back.bc")
        harness.run(harness.TRANSLATOR, "-r", module, "-o", back)
        for text in verified_text(back), lift(module):
            self.assertEqual(sorted(re.findall(r"DISubrange\(count: (\d+)", text)), ["5", "7"])
            self.assertRegex(text, "DW_TAG_array_type, .*size: 1120")


class Warnings(unittest.TestCase):
    def test_none_for_unoptimized_programs(self):
        for program in ("c-O0", "c++"):
            for debug_set in SETS:
                source = bitcode(program, "-g")
                self.assertEqual(warnings(f"--spirv-debug-info-version={debug_set}", source), "")
                self.assertEqual(warnings("-r", translate(source, debug_set)), "")

    def test_lost_location(self):
        for body in (value("i32 %x", "DW_OP_constu, 3, DW_OP_mul, DW_OP_stack_value"),
                     value("!DIArgList(i32 %x, i32 %x)",
                           "DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value"),
                     value("double 0.1")):
            with self.subTest(body):
                self.assertRegex(warnings(small_module(body)), "warning: .*loses locations")
        self.assertEqual(warnings(small_module(value("i32 poison"))), "")

    def test_lost_nodes(self):
        said = warnings(constructs("-O2", "-g"))
        for what in ("using declarations", "labels"):
            self.assertIn(f"loses {what}", said)

    def test_everything_lost_in_reverse(self):
        self.assertIn("loses everything", warnings("-r", translate(Hostile.chain(1500), "ocl-100")))


class Shaders(unittest.TestCase):
    def listing(self, version, *flags):
        text = small_module(value("i32 5")).read_text()
        text = text.replace("spir64-unknown-unknown", f"spirv-unknown-vulkan{version}-compute")
        text = re.sub(r"spir_kernel void @test\(.*?\) !dbg",
                      'void @test() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" !dbg', text)
        return harness.disassemble(harness.translate(harness.scratch_file("s.ll", text), *flags))

    def test_non_semantic_set_where_it_is_allowed(self):
        self.assertIn("DebugLine", self.listing("1.3"))
        self.assertIn("DebugLine", self.listing("1.2", "--spirv-ext=+SPV_KHR_non_semantic_info"))

    def test_lines_alone_elsewhere(self):
        text = self.listing("1.2")
        self.assertRegex(text, r"OpLine %\w+ 7 3")
        self.assertNotIn("DebugInfo", text)


class Hostile(unittest.TestCase):
    @staticmethod
    def chain(length):
        """Structures, each pointing to the next, that are written from the last to the first."""
        rows = [f'!{6 + i} = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "s{i}", '
                f'size: 64, elements: !{{!DIDerivedType(tag: DW_TAG_member, name: "next", '
                'size: 64, '
                f"baseType: !DIDerivedType(tag: DW_TAG_pointer_type, baseType: "
                f"!{6 + (i + 1) % length}))}})" for i in range(length)]
        return small_module(value("i32 %x"), "\n".join(rows))

    def test_long_cycle_of_types(self):
        for debug_set in SETS:
            self.assertIn('name: "s499"', lift(translate(self.chain(500), debug_set)))

    def test_chain_too_long_for_llvm_is_dropped(self):
        text = lift(translate(self.chain(1500), "ocl-100"))
        self.assertIn("define spir_kernel", text)
        self.assertNotIn("!DI", text)

    def test_scope_whose_file_is_no_file(self):
        body = "store i32 1, ptr addrspace(1) %p, !dbg !DILocation(line: 3, scope: !6)"
        for file in ('!"a.c"', "!{}", "!3"):
            source = small_module(body, f"!6 = distinct !DILexicalBlock(scope: !3, file: {file})")
            for debug_set in SETS:
                with self.subTest(file=file, debug_set=debug_set):
                    self.assertIn("store i32 1", lift(translate(source, debug_set)))

    def test_error_in_a_scope_whose_file_is_no_file(self):
        body = 'call void asm "nop", ""(), !dbg !DILocation(line: 31, column: 4, scope: !6)'
        for file, name in (('!"a.c"', ""), ("!{}", ""), ("!3", ""), ("!1", "a.cl")):
            source = small_module(body, f"!6 = distinct !DILexicalBlock(scope: !3, file: {file})")
            with self.subTest(file=file), self.assertRaisesRegex(harness.Failure, f" {name}:31:4"):
                harness.translate(source)

    def test_damaged_instructions_never_fail_the_module(self):
        extended_instruction = 12
        for debug_set in SETS:
            data = translate(bitcode("c++", "-g"), debug_set).read_bytes()
            words = struct.unpack(f"{len(data) // 4}I", data)
            places, at = [], 5
            while at < len(words):
                if words[at] & 0xFFFF == extended_instruction:
                    places += range(at + 5, at + (words[at] >> 16))
                at += words[at] >> 16
            for seed in range(15):
                with self.subTest(debug_set=debug_set, seed=seed):
                    random, damaged = Random(seed), list(words)
                    for place in random.sample(places, 1 << seed % 8):
                        damaged[place] = random.randrange(1, words[3])
                    module = harness.scratch_path("damaged.spv")
                    module.write_bytes(struct.pack(f"{len(words)}I", *damaged))
                    self.assertIn("define spir_kernel", lift(module))


if __name__ == "__main__":
    unittest.main()

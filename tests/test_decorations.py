"""Decorations, annotations, alias scopes and loop controls, with their operands, both ways."""

import re
import unittest

from support import assembly, harness

ALL = "--spirv-ext=+all"
GLOBAL = "ptr addrspace(1)"
SAID = re.compile(r"Op(Decorate|Alias|LoopMerge|LoopControl|FPGAReg)|Alias")


def source(body="", rest="", attachments=""):
    return harness.scratch_file("decorated.ll", f"""
        target triple = "spir64-unknown-unknown"
        define spir_kernel void @test({GLOBAL} %p, i32 %n, float %x) {attachments} {{
        entry:
          {body}
          ret void
        }}
        {rest}""")


def text(name, contents):
    escaped = contents.replace('"', r"\22")
    return (f"@{name} = private addrspace(1) constant [{len(contents) + 1} x i8] "
            f'c"{escaped}\\00", section "llvm.metadata"\n')


def annotation(subject, name, arguments="null"):
    return f"({subject}, {GLOBAL} @{name}, {GLOBAL} null, i32 0, {GLOBAL} {arguments})"


def said(module):
    """The lines that carry hints, without ids, vendors, or what the IR gives by itself."""
    lines = [re.sub(r"%\w+( = )? ?|INTEL|ALTERA", "", line).strip()
             for line in harness.disassemble(module).splitlines()
             if SAID.search(line) and not re.match("OpCapability|OpExtension", line)]
    return sorted(line.removeprefix("OpDecorate ") for line in lines
                  if not re.search("Alignment|Linkage", line))


class Case(unittest.TestCase):
    def check(self, ir, expected, plain=()):
        """With every extension, again after a round trip, and with none. Returns the lifted IR."""
        module = harness.translate(ir, ALL)
        self.assertEqual(said(module), sorted(expected))
        lifted = assembly.lift(module)
        self.assertEqual(said(harness.translate(lifted, ALL)), sorted(expected))
        self.assertEqual(said(harness.translate(ir)), sorted(plain))
        return lifted.read_text()


class Metadata(Case):
    def test_variables_functions_and_instructions(self):
        self.check(source(
            "%v = load i32, ptr addrspace(1) @g, !spirv.Decorations !{!{i32 6173, i32 1, i32 2, "
            "i32 3}}",
            '@g = addrspace(1) global i32 0, !spirv.Decorations !{!{i32 6188, i32 1, !"name"}}',
            "!spirv.Decorations !{!{i32 5917, i32 2}}"),
            ["LatencyControlConstraint 1 2 3", 'HostAccess Read "name"', "InitiationInterval 2"])

    def test_unused_variables_are_kept(self):
        self.check(source(rest="@g = internal addrspace(1) global i1 0, "
                               "!spirv.Decorations !{!{i32 6191, i32 1}}"),
                   ["ImplementInRegisterMap 1"])

    def test_parameters(self):
        lifted = self.check(source(attachments="!spirv.ParameterDecorations !{!{!{i32 6175, i32 1},"
                                               " !{i32 47, i32 64}}, !{!{i32 6183}}, !{}}"),
                            ["ConduitKernelArgument", "StableKernelArgument",
                             "OpDecorateId MaxByteOffsetId"], ["OpDecorateId MaxByteOffsetId"])
        self.assertIn("!{i32 47, i32 64}", lifted)

    def test_what_would_be_invalid_is_dropped(self):
        ir = source("%a = alloca i32, align 8, !spirv.Decorations !{!{i32 44, i32 2}}\n"
                    "%q = getelementptr i32, ptr %a, i32 %n, !spirv.Decorations "
                    "!{!{i32 19}, !{i32 33, i32 1}}")
        self.check(ir, [])
        self.assertEqual(re.findall(r"Alignment (\d+)", harness.disassemble(harness.translate(ir))),
                         ["8"])

    def test_a_rounding_survives_legalization_or_is_refused(self):
        def upward(cast, wide, narrow):
            return source(f"""%v = load {wide}, {GLOBAL} %p
                %r = {cast} {wide} %v to {narrow}, !spirv.Decorations !{{!{{i32 39, i32 2}}}}
                store {narrow} %r, {GLOBAL} %p""")

        ir = upward("fptrunc", "<20 x float>", "<20 x half>")
        text = harness.disassemble(harness.translate(ir))
        conversions = re.findall(r"(%\w+) = OpFConvert", text)
        self.assertEqual(len(conversions), 2)
        self.assertEqual(re.findall(r"OpDecorate (%\w+) FPRoundingMode RTP", text), conversions)
        for types in [("sitofp", "i24", "half"), ("fptosi", "float", "i128"),
                      ("fptrunc", "float", "bfloat"), ("sitofp", "i1", "half"),
                      ("fptoui", "float", "i1"), ("zext", "i16", "i32"),
                      ("bitcast", "i32", "float")]:
            with self.subTest(types), self.assertRaisesRegex(harness.Failure, "error.*[Rr]ounding"):
                harness.translate(upward(*types))

    def test_malformed(self):
        for node, message in (("", "must start with its number"), ("i32 5827", "lacks an operand"),
                              ('i32 5827, !"4"', "no 32-bit number"),
                              ("i32 5826, i32 4", "no string")):
            with self.subTest(node), self.assertRaisesRegex(harness.Failure, message):
                harness.translate(source(f"%a = alloca i32, !spirv.Decorations !{{!{{{node}}}}}"),
                                  ALL)

    def test_cache_controls_are_on_the_pointer_of_one_access(self):
        key = "!spirv.DecorationCacheControlINTEL"
        ir = source(f"%v = load i32, {GLOBAL} @g, {key} !{{!{{i32 6442, i32 0, i32 1, i32 0}}}}\n"
                    f"store i32 %v, {GLOBAL} %p, {key} !{{!{{i32 6443, i32 1, i32 2, i32 1}}}}",
                    "@g = addrspace(1) global i32 0")
        self.check(ir, ["CacheControlLoad 0 Cached", "CacheControlStore 1 WriteBack"])
        listing = harness.disassemble(harness.translate(ir, ALL))
        self.assertRegex(listing, r"(?s)OpDecorate (%\w+) CacheControlLoad.*OpLoad %\w+ \1 ")
        self.assertRegex(listing, r"(?s)OpDecorate (%\w+) CacheControlStore.*OpStore \1 ")

    def test_max_error(self):
        lifted = self.check(source(
            "%q = fdiv float %x, %x, !fpmath !{float 2.5}\n"
            '%r = call spir_func float @f(float %q) "fpbuiltin-max-error"="0.5"',
            "declare spir_func float @f(float)"),
            ["FPMaxErrorDecoration 2.5", "FPMaxErrorDecoration 0.5"])
        self.assertIn('"fpbuiltin-max-error"="0.500000"', lifted)

    def test_alias_scopes(self):
        lifted = self.check(source(
            f"%v = load i32, {GLOBAL} %p, align 4, !alias.scope !{{!1}}, !noalias !{{!2}}\n"
            f"store i32 %v, {GLOBAL} %p, align 4, !alias.scope !{{!2}}, !noalias !{{}}\n"
            "call spir_func void @f(), !noalias !{!1}",
            "declare spir_func void @f()\n!0 = distinct !{!0}\n"
            "!1 = distinct !{!1, !0}\n!2 = distinct !{!2, !0}"),
            ["OpAliasDomainDecl", *["OpAliasScopeDecl", "OpAliasScopeListDecl"] * 2,
             "OpLoad Aligned|AliasScopeMask|NoAliasMask 4", "OpStore Aligned|AliasScopeMask 4",
             "OpDecorateId NoAlias"])
        self.assertRegex(lifted, r"(?s)load .*!alias.scope (!\d+), !noalias (!\d+)\n"
                                 r" *store .*!alias.scope \2\n *call .*!noalias \1\n")


class Annotations(Case):
    def on_variable(self, contents, arguments="null", rest=""):
        return source("%a = alloca i32\ncall void @llvm.var.annotation.p0.p1"
                      + annotation("ptr %a", "s", arguments), text("s", contents) + rest)

    def test_strings(self):
        for contents, expected in {
            '{5825}{5826:"a,b"}{5835:"1,2",3}{5834:key,"depth"}':
                ["Register", 'Memory "a,b"', "BankBits 1 2 3", 'Merge "key" "depth"'],
            "{memory:MLAB}{sizeinfo:4,8}{pump:2}{merge:key:width}{bank_bits:4,5}{register:1}":
                ['Memory "MLAB"', "Doublepump", 'Merge "key" "width"', "BankBits 4 5", "Register"],
        }.items():
            with self.subTest(contents):
                self.check(self.on_variable(contents), expected)

    def test_other_text_is_a_user_semantic(self):
        for contents in ("note", "{note}", "{5827}", "{5827:four}", "{5825"):
            with self.subTest(contents):
                expected = [f'UserSemantic "{contents}"']
                lifted = self.check(self.on_variable(contents), expected, expected)
                self.assertIn("@llvm.var.annotation", lifted)

    def test_arguments(self):
        expected = ['UserSemantic "note: -3, 1"']
        self.check(self.on_variable("note", "@a", "@a = private addrspace(1) constant {i32, i1} "
                                                  '{i32 -3, i1 true}, section "llvm.metadata"'),
                   expected, expected)

    def test_old_versions_go_without_user_semantics(self):
        self.assertEqual(said(harness.translate(self.on_variable("note"), ALL,
                                                "--spirv-max-version=1.2")), [])

    def test_accesses_through_one_pointer(self):
        call = f"call {GLOBAL} @llvm.ptr.annotation.p1.p1"
        self.check(source(f"%a = {call}{annotation(f'{GLOBAL} %p', 's')}\n"
                          f"%b = {call}{annotation(f'{GLOBAL} %p', 't')}\n"
                          f"%v = load i32, {GLOBAL} %a\nstore i32 %v, {GLOBAL} %b",
                          text("s", "{params:3}{cache-size:64}")
                          + text("t", '{params:14}{cache-size:8}{6173:"0,1,-1"}')),
                   ["BurstCoalesce", "CacheSize 64", "CacheSize 8", "DontStaticallyCoalesce",
                    "Prefetch 0", "LatencyControlConstraint 0 1 4294967295"])

    def test_globals(self):
        entry = f"{{{GLOBAL}, {GLOBAL}, {GLOBAL}, i32}}"
        kernel = f"addrspacecast (ptr @test to {GLOBAL})"
        entries = ", ".join(f"{entry} {{{GLOBAL} {on}, {GLOBAL} @{name}, {GLOBAL} null, i32 0}}"
                            for on, name in (("@g", "s"), ("@g", "t"), (kernel, "t")))
        notes = ['UserSemantic "note"'] * 2
        self.check(source(rest=text("s", "{numbanks:4}") + text("t", "note")
                          + "@g = internal addrspace(1) global i32 0\n@llvm.global.annotations = "
                          f'appending global [3 x {entry}] [{entries}], section "llvm.metadata"'),
                   ["Numbanks 4", *notes], notes)

    def test_registers(self):
        lifted = self.check(source(
            f"%v = call i32 @llvm.annotation.i32.p1(i32 %n, {GLOBAL} @s, {GLOBAL} null, i32 0)\n"
            f"%q = call {GLOBAL} @llvm.ptr.annotation.p1.p1{annotation(f'{GLOBAL} %p', 's')}\n"
            f"store i32 %v, {GLOBAL} %q", text("s", "__builtin_intel_fpga_reg")), ["OpFPGAReg"] * 2)
        self.assertIn("@llvm.annotation.i32", lifted)

    def test_members_decorate_their_addresses(self):
        lifted = assembly.lift(assembly.assemble(assembly.kernel(
            "%v = OpVariable %pointer Function\n"
            "%first = OpAccessChain %field %v %uint_0\n%second = OpAccessChain %field %v %uint_1",
            "%pair = OpTypeStruct %uint %uint\n%pointer = OpTypePointer Function %pair\n"
            "%field = OpTypePointer Function %uint",
            'OpMemberDecorateString %pair 1 UserSemantic "note"'))).read_text()
        self.assertEqual(re.findall(r"i32 (\d), !spirv.Decorations", lifted), ["1"])
        self.assertIn('!{i32 5635, !"note"}', lifted)


class Loops(Case):
    def loop(self, hints, is_endless=False):
        branch = "br label %loop" if is_endless else "br i1 %more, label %loop, label %done"
        nodes = ", ".join(f'!{{!"llvm.loop.{name}"{f", i32 {number}" if number else ""}}}'
                          for name, _, number in (hint.partition("=") for hint in hints.split()))
        return source(f"br label %loop\nloop:\n%more = load volatile i1, {GLOBAL} %p\n"
                      f"{branch}, !llvm.loop !0\ndone:", f"!0 = distinct !{{!0, {nodes}}}")

    def test_parameters_follow_the_order_of_the_bits(self):
        self.check(self.loop("intel.max_reinvocation_delay.count=9 fusion.disable coalesce.enable "
                             "ii.count=3 unroll.count=4 ivdep.safelen=2"),
                   ["OpLoopMerge DependencyLength|PartialCount|InitiationInterval|LoopCoalesce|"
                    "NoFusion|MaxReinvocationDelay 2 4 3 0 9"],
                   ["OpLoopMerge DependencyLength|PartialCount 2 4"])

    def test_conflicts(self):
        expected = ["OpLoopMerge DontUnroll|DependencyLength 8"]
        self.check(self.loop("unroll.enable unroll.count=1 ivdep.enable ivdep.safelen=8"),
                   expected, expected)

    def test_unstructured(self):
        self.check(self.loop("unroll.disable max_concurrency.count=5", is_endless=True),
                   [f"OpLoopControl {0x20002} 5"], ["OpLoopMerge DontUnroll"])


if __name__ == "__main__":
    unittest.main()

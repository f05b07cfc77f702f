"""Several inputs as one program, and whole programs."""

import re
import unittest

from support import harness
from support.kernel_text import (GLOBAL, TRIPLE, KernelTest, as_file, attempt, from_opencl, kernel,
                                 listing, translate, words)

WHOLE = "--whole-program"
STORE = f"\nstore i32 %result, {GLOBAL} %word"
MAIN = kernel("%result = call spir_func i32 @answer()" + STORE, "declare spir_func i32 @answer()")
UNTRANSLATABLE = 'define spir_func void @other() { call void asm "hlt", ""()\nret void }'


def answer(value, linkage="", name="answer"):
    return f"{TRIPLE}define {linkage} spir_func i32 @{name}() {{ ret i32 {value} }}\n"


def relay(name, callee):
    return f"""{TRIPLE}declare spir_func i32 @{callee}()
        define spir_func i32 @{name}() {{
          %x = call spir_func i32 @{callee}()\n%y = add i32 %x, 100\nret i32 %y }}"""


def bitcode(text, name="part.bc"):
    path = harness.scratch_path(name)
    harness.run(harness.LLVM_AS, as_file(text), "-o", path)
    return path


def archive(*members, form="gnu", modifiers="rcs"):
    path = harness.scratch_path("lib.a")
    harness.run(harness.LLVM_TOOLS / "llvm-ar", f"--format={form}", modifiers, path, *members)
    return path


def link(*inputs):
    """An input that starts with a dash is a flag."""
    *others, last = (each if str(each).startswith("-") else as_file(each) for each in inputs)
    return translate(last, *map(str, others))


def exports(module):
    return set(re.findall(r'LinkageAttributes "(.*)" Export', harness.disassemble(module)))


class Linking(KernelTest):
    def test_each_kind_of_input(self):
        several = harness.scratch_path("several.bc")
        harness.run(harness.LLVM_TOOLS / "llvm-cat", "-b", bitcode(relay("answer", "inner")),
                    bitcode(answer(7, name="inner")), "-o", several)
        long_name = bitcode(answer(107), "a name that is longer than sixteen bytes.bc")
        for name, part in {
                "text": answer(107), "bitcode": bitcode(answer(107)), "modules": several,
                "SPIR-V": translate(answer(107)), "GNU": archive(long_name),
                "BSD": archive(long_name, form="bsd"),
                "archived SPIR-V": archive(translate(answer(107)), modifiers="rcS")}.items():
            for flags in ((), (WHOLE,)):
                self.expect(link(*flags, part, MAIN), words([107]), name=name)
                self.assertFalse(harness.imports(link(*flags, MAIN, part)))

    def test_a_kernel_in_spirv(self):
        self.expect(link(translate(MAIN), answer(5)), words([5]))

    def test_which_definition_is_chosen(self):
        for chosen, parts in [(2, [answer(1, "weak"), answer(2)]),
                              (1, [answer(1, "weak"), answer(2, "weak")]),
                              (2, [answer(1, "available_externally"), answer(2, "linkonce")]),
                              (2, [answer(1, "internal"), answer(2)]),
                              (1, [answer(1, "weak"), archive(bitcode(answer(2)))]),
                              (1, [archive(bitcode(answer(1)), bitcode(answer(2)))])]:
            for flags in ((), (WHOLE,)):
                self.expect(link(*flags, TRIPLE, *parts, MAIN), words([chosen]))

    def test_members_join_as_they_are_needed_in_any_order(self):
        library = archive(bitcode(answer(3, name="inner")), bitcode(TRIPLE + UNTRANSLATABLE),
                          bitcode(relay("answer", "inner")))
        self.expect(link(library, MAIN), words([103]))

    def test_more_inputs_than_are_linked_at_once(self):
        names = ["answer", *(f"link{i}" for i in range(300))]
        parts = [relay(*pair) for pair in zip(names, names[1:])]
        first, last = (answer(value, "linkonce", names[-1]) for value in (7, 8))
        self.expect(link(MAIN, *parts[:200], first, *parts[200:], last), words([30007]))

    def test_an_archive_alone(self):
        self.expect(link(archive(bitcode(answer(4)), bitcode(MAIN))), words([4]))
        self.assertEqual(exports(link(archive(bitcode(answer(1)), bitcode(answer(2, name="b"))))),
                         {"answer", "b"})

    def test_opencl_c_calls_code_for_a_cpu(self):
        main = from_opencl("""void twice(generic int *);
            kernel void test(global int *out, global int *in) {
              int own = 4; twice(&own); *out = own; twice(out); }""", "-O2")
        part = """target triple = "x86_64-unknown-linux-gnu"
            define void @twice(ptr %p) {
              %x = load i32, ptr %p\n%y = add i32 %x, %x\nstore i32 %y, ptr %p\nret void }"""
        self.expect(link("-mtriple=spirv64", WHOLE, main, part), words([16]))
        self.assert_refused(part, "-mtriple gives another", str(main))

    def test_legalized_ir(self):
        output = harness.scratch_path("linked.ll")
        harness.run(harness.FERRY, "-s", WHOLE, as_file(MAIN), bitcode(answer(6) + UNTRANSLATABLE),
                    "-o", output)
        self.expect(translate(output), words([6]))


class Errors(KernelTest):
    def error(self, *inputs):
        *others, last = map(str, inputs)
        status, message = attempt(harness.Path(last), *others)
        self.assertEqual((status, message.count("\n")), (1, 1), message)
        return message

    def test_a_clash_names_both_files(self):
        self.assertRegex(self.error(bitcode(answer(1), "one.bc"), bitcode(answer(2), "two.bc")),
                         r"'answer' is defined in both \S*one.bc and \S*two.bc")
        library = archive(bitcode(answer(1) + answer(1, name="inner").replace(TRIPLE, ""), "m.bc"))
        self.assertRegex(self.error(bitcode(relay("answer", "inner"), "one.bc"), library),
                         r"both \S*one.bc and \S*lib.a\(\S*m.bc\)")

    def test_a_missing_symbol_names_its_user_and_the_files(self):
        self.assertRegex(
            self.error(WHOLE, bitcode(MAIN, "main.bc"), bitcode(relay("answer", "gone"), "b.bc")),
            r"b.bc: in function 'answer': the symbol 'gone' is not defined in \S*main.bc, \S*b.bc")
        self.assert_refused(kernel(f"%result = load i32, {GLOBAL} @far" + STORE,
                                   "@far = external addrspace(1) global i32"), "'far'", WHOLE)

    def test_a_fault_is_in_its_own_file(self):
        main = bitcode(MAIN, "main.bc")
        self.assertRegex(self.error(main, harness.scratch_file("bad.ll", "\ndefine (")),
                         r"error: \S*bad.ll:2:")
        self.assertRegex(self.error(main, bitcode(TRIPLE + UNTRANSLATABLE, "asm.bc")),
                         r"error: \S*asm.bc: in function 'other'")

    def test_what_can_not_be_joined(self):
        main = bitcode('target datalayout = "e-i64:64"\n' + MAIN)
        unaligned = 'target datalayout = "e-i64:32"\n@v = global {i8, i64} zeroinitializer'
        for message, part in {
                "data layouts differ on { i8, i64 }": unaligned,
                "the triples are": 'target triple = "nvptx64"'}.items():
            self.assertIn(message, self.error(main, bitcode(part)))
        flag = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"wchar_size", i32 %d}'
        self.assertIn("wchar_size", self.error(bitcode(MAIN + flag % 2), bitcode(flag % 4)))

    def test_bad_archives(self):
        whole = archive(bitcode(answer(1))).read_bytes()
        cut = harness.scratch_path("cut.a")
        for length in (20, 100, len(whole) - 10):
            cut.write_bytes(whole[:length])
            self.assertIn("archive is damaged or truncated", self.error(cut))
        self.assertIn("thin archive", self.error(archive(bitcode(answer(1)), modifiers="rcT")))
        self.assertIn("no member", self.error(archive(harness.scratch_file("notes", "text"))))

    def test_a_specialization_constant_needs_its_value(self):
        part = translate(TRIPLE + """declare i32 @_Z20__spirv_SpecConstantii(i32, i32)
            define spir_func i32 @answer() {
              %x = call i32 @_Z20__spirv_SpecConstantii(i32 9, i32 1)\nret i32 %x }""")
        self.assertIn("constant 9", self.error(part, as_file(MAIN)))
        self.expect(link("--spec-const=9:i32:77", part, MAIN), words([77]))


class WholePrograms(KernelTest):
    def test_only_what_a_host_can_see_is_exported(self):
        module = link(WHOLE, MAIN, answer(8) + f"""
            @seen = addrspace(1) global {GLOBAL} @through
            @through = internal addrspace(1) global i32 1
            @filled = addrspace(2) externally_initialized constant i32 2
            @table = addrspace(2) constant i32 3
            @methods = addrspace(1) unnamed_addr constant ptr @other
            @llvm.used = appending global [1 x ptr] [ptr @other]""".replace(
                "addrspace(1) unnamed_addr", "unnamed_addr addrspace(1)") + UNTRANSLATABLE)
        self.assertEqual(exports(module), {"seen", "filled"})
        self.expect(module, words([8]))

    def test_what_no_kernel_reaches_is_never_read(self):
        def body(mark):
            return bitcode(answer(9) + "define spir_func i32 @unused(i32 %x0) {\n" + "".join(
                f"%x{i + 1} = {mark} i32 %x{i}, %x{i}\n" for i in range(999)) + "ret i32 %x999 }")

        first, second = body("add").read_bytes(), body("mul").read_bytes()
        places = [at for at, (one, other) in enumerate(zip(first, second)) if one != other]
        damaged = harness.scratch_path("damaged.bc")
        damaged.write_bytes(first[:places[9]] + b"\xff" * 64 + first[places[9] + 64:])
        self.assert_refused(MAIN, "damaged", str(damaged))
        self.expect(link(WHOLE, damaged, MAIN), words([9]))

    def test_weak_symbols(self):
        source = kernel("""%has_hook = icmp ne ptr @hook, null
            br i1 %has_hook, label %call, label %done
            call:
            %x = call spir_func i32 @hook()
            br label %done
            done:
            %y = phi i32 [%x, %call], [1, %entry]
            %address = ptrtoint ptr addrspace(1) @data to i32
            %result = add i32 %y, %address""" + STORE, """declare extern_weak spir_func i32 @hook()
            @data = extern_weak addrspace(1) global i32""")
        self.expect(link(WHOLE, source), words([1]))
        self.expect(link(WHOLE, source, answer(2, name="hook")), words([2]))
        self.expect(link(WHOLE, source, archive(bitcode(answer(2, name="hook")))), words([1]))

    def test_clangs_second_copy_of_a_kernel_goes(self):
        source = from_opencl("""__attribute__((annotate("unused"))) int helper(int x) { return x; }
            kernel void test(global int *out, global int *in) { *out = 3; }""", "-O2", "-g")
        self.assertEqual(listing(source, WHOLE).count("= OpFunction "), 1)
        self.expect(link(WHOLE, source), words([3]))

    def test_functions_become_kernels(self):
        source = """target triple = "aarch64-unknown-linux-gnu"
            define void @test(ptr %out, ptr %in) {
              %own = alloca i32
              call void @seven(ptr %own)
              %x = load i32, ptr %own\nstore i32 %x, ptr %out\nret void }
            define void @seven(ptr %out) noinline { store i32 7, ptr %out\nret void }
            define i32 @value() { ret i32 1 }"""
        flags = ("-mtriple=spirv64", "--kernel=test", "--kernel", "seven")
        self.assertEqual(sorted(re.findall(r'OpEntryPoint Kernel \S+ "(.*)"',
                                           listing(source, *flags))), ["seven", "test"])
        self.expect(translate(source, *flags), words([7]))
        self.assert_refused(source, "'absent'", *flags, "--kernel=absent")
        self.assert_refused(source, "can't return a value", *flags, "--kernel=value")


if __name__ == "__main__":
    unittest.main()

"""Functions' addresses, variables and constructors keep their meaning beside other modules."""

import re
import unittest
from pathlib import Path

from support import harness
from support.kernel_text import (GLOBAL, TRIPLE, KernelTest, attempt, from_opencl, kernel, listing,
                                 translate, words)

POINTERS = "--spirv-ext=+SPV_INTEL_function_pointers"
ALL = "--spirv-ext=+all"
ONE_VERSION = "-mtriple=spirv64v1.2"
STORE = f"\nstore i32 %result, {GLOBAL} %word"
TASK = "define internal spir_func i32 @task() { ret i32 7 }\n"
LIBRARY = TRIPLE + """define internal spir_func i32 @fallback() { ret i32 99 }
    define spir_func i32 @run(ptr %task) {
      %is_none = icmp eq ptr %task, null
      %chosen = select i1 %is_none, ptr @fallback, ptr %task
      %result = call spir_func i32 %chosen()
      ret i32 %result }"""
RUN = "declare spir_func i32 @run(ptr)\n"
CALLBACK = kernel("%result = call spir_func i32 @run(ptr @task)" + STORE, TASK + RUN)
CALL_OWN = """%slot = alloca ptr
    store volatile ptr @task, ptr %slot
    %own = load volatile ptr, ptr %slot
    %seven = call spir_func i32 %own()\n"""

# Ways for an address to leave or enter the module: a body, and its declarations.
CROSSINGS = {
    "argument": ("call spir_func i32 @run(ptr @task)", ""),
    "memory": ("%box = alloca ptr\nstore ptr @task, ptr %box\ncall spir_func i32 @run(ptr %box)",
               ""),
    "integer": ("call spir_func void @take(i64 ptrtoint (ptr @task to i64))",
                "declare spir_func void @take(i64)"),
    "struct": ("call spir_func void @take({i32, ptr} {i32 1, ptr @task})",
               "declare spir_func void @take({i32, ptr})"),
    "vector": ("call spir_func void @take(<2 x i32> bitcast (i64 ptrtoint (ptr @task to i64) "
               "to <2 x i32>))", "declare spir_func void @take(<2 x i32>)"),
    "table": (f"call spir_func void @take({GLOBAL} @table)",
              "@table = internal addrspace(1) constant [1 x ptr] [ptr @task]\n"
              f"declare spir_func void @take({GLOBAL})"),
    "copy": ("""%from = alloca ptr\n%to = alloca ptr\nstore ptr @task, ptr %from
             call void @llvm.memcpy(ptr %to, ptr %from, i64 8, i1 false)
             call spir_func i32 @run(ptr %to)""", ""),
    "imported variable": (f"store ptr @task, {GLOBAL} @hook",
                          "@hook = external addrspace(1) global ptr"),
    "helper": ("call spir_func void @pass(ptr @task)", """define internal spir_func void @pass(
               ptr %p) { call spir_func i32 @run(ptr %p)\nret void }"""),
    "result": (CALL_OWN + "%theirs = call spir_func ptr @get()\ncall spir_func i32 %theirs()",
               "declare spir_func ptr @get()"),
    "filled in": (CALL_OWN + """%box = alloca ptr\ncall spir_func i32 @run(ptr %box)
                  %theirs = load ptr, ptr %box\ncall spir_func i32 %theirs()""", ""),
}


def linked(*sources, flags=()):
    program = harness.scratch_path("linked.spv")
    harness.run(harness.SPIRV_TOOLS / "spirv-link",
                *(translate(source, ONE_VERSION, *flags) for source in sources), "-o", program)
    harness.run(harness.SPIRV_VAL, program)
    return program


class FunctionAddresses(KernelTest):
    def test_one_that_crosses_needs_the_extension(self):
        for name, (body, declarations) in CROSSINGS.items():
            with self.subTest(name):
                source = kernel(body, TASK + RUN + declarations)
                self.assertIn("OpConstantFunctionPointerINTEL", listing(source, ALL))
                self.assert_refused(source, POINTERS)

    def test_one_that_is_exported_is_real_where_it_may_be(self):
        for export in ("@hook = addrspace(1) global ptr @task",
                       "define spir_func ptr @get() { ret ptr @task }"):
            self.assertIn("OpConstantFunctionPointerINTEL", listing(TRIPLE + TASK + export, ALL))

    def test_a_callback_runs(self):
        for flag in (POINTERS, ALL):
            with self.subTest(flag):  # PoCL lacks the extension
                self.assertEqual(harness.run_kernel(linked(CALLBACK, LIBRARY, flags=[flag]),
                                                    "intel", output_size=4), words([7]))

    def test_one_that_stays_is_a_number_beside_imports(self):
        source = kernel(CALL_OWN + f"%result = call spir_func i32 @add({GLOBAL} %in, i32 %seven)"
                        + STORE, TASK + f"declare spir_func i32 @add({GLOBAL}, i32)")
        library = TRIPLE + f"""define spir_func i32 @add({GLOBAL} %p, i32 %x) {{
            %y = load i32, {GLOBAL} %p\n%z = add i32 %x, %y\nret i32 %z }}"""
        self.assertNotIn("FunctionPointer", listing(source, ALL))
        self.expect(linked(source, library), words([12]), input=words([5]))

    def test_an_import_is_called_through_its_address(self):
        source = kernel("""%is_odd = trunc i32 %id to i1
            %chosen = select i1 %is_odd, ptr @task, ptr @other
            %result = call spir_func i32 %chosen()""" + STORE,
                        TASK + "declare spir_func i32 @other()")
        library = TRIPLE + "define spir_func i32 @other() { ret i32 8 }"
        self.expect(linked(source, library), words([8, 7]), 2)

    def test_referenced_indirectly(self):
        source = TRIPLE + 'define spir_func void @f() "referenced-indirectly" { ret void }'
        for flag in (POINTERS, ALL):
            self.assertIn("ReferencedIndirectlyINTEL", listing(source, flag))


class Symbols(KernelTest):
    def test_a_variable_that_is_available_externally_is_the_other_modules(self):
        library = TRIPLE + f"""@counter = addrspace(1) global i32 1
            define spir_func void @bump() {{ store i32 7, {GLOBAL} @counter\nret void }}"""
        source = kernel(f"call spir_func void @bump()\n%result = load i32, {GLOBAL} @counter"
                        + STORE, """@counter = available_externally addrspace(1) global i32 1
                        declare spir_func void @bump()""")
        self.expect(linked(source, library), words([7]))

    def test_what_the_host_initializes_is_no_constant(self):
        for linkage in ("", "internal"):
            text = listing(kernel(
                f"%result = load i32, {GLOBAL} @table" + STORE,
                f"@table = {linkage} addrspace(1) externally_initialized constant i32 0"))
            self.assertNotIn("OpDecorate %table Constant", text)
            self.assertRegex(text, r"%table = OpVariable \S+ CrossWorkgroup")

    def test_a_weak_reference(self):
        weak = "declare extern_weak spir_func i32 @hook()"
        self.assert_refused(kernel("%is = icmp ne ptr @hook, null\n%result = zext i1 %is to i32"
                                   + STORE, weak), "weak symbol 'hook'")
        self.expect(linked(kernel("%result = call spir_func i32 @hook()" + STORE, weak),
                           TRIPLE + "define spir_func i32 @hook() { ret i32 3 }"), words([3]))

    def test_a_weak_definition_that_nothing_uses_is_kept(self):
        library = TRIPLE + "define weak_odr spir_func i32 @hook() { ret i32 4 }"
        source = kernel("%result = call spir_func i32 @hook()" + STORE,
                        "declare spir_func i32 @hook()")
        self.expect(linked(source, library), words([4]))
        self.assertRegex(listing(library, ALL), '"hook" (Export|LinkOnceODR|Weak)')

    def test_module_level_assembly_is_refused(self):
        self.assert_refused(kernel("", 'module asm ".globl answer"'), "module-level assembly")

    def test_a_kernel_that_reaches_an_import_does_not_contract(self):
        functions = """declare spir_func void @import()
            define internal spir_func void @helper() { call spir_func void @import()\nret void }"""
        self.assertIn("ContractionOff", listing(kernel("call spir_func void @helper()", functions)))
        self.assertNotIn("ContractionOff", listing(kernel("", functions)))


class TranslatedApart(KernelTest):
    def join(self, user, library, *numbers, name=""):
        """With spirv-link, and with each runtime's own linker."""
        parts = Path("|".join(str(translate(source)) for source in (user, library)))
        for program in (linked(user, library), parts):
            self.expect(program, words(numbers), input=words([5, 6, 7, 8]), name=name)

    def test_a_pointer_as_the_result(self):
        self.join(kernel(f"""%p = call spir_func {GLOBAL} @next({GLOBAL} %in)
                      %result = load i32, {GLOBAL} %p{STORE}""",
                         f"declare spir_func {GLOBAL} @next({GLOBAL})"),
                  TRIPLE + f"""define spir_func {GLOBAL} @next({GLOBAL} %p) {{
                      %q = getelementptr <2 x float>, {GLOBAL} %p, i32 1\nret {GLOBAL} %q }}""", 7)

    def test_passed_memory_and_coerced_types(self):
        box = "{i24, ptr}"
        parameters = f"ptr sret({box}) %to, ptr byval({box}) %from, <5 x i7> %lanes, i128 %wide"
        self.join(kernel(f"""%to = alloca {box}\n%from = alloca {box}\nstore i24 30, ptr %from
                      %lanes = insertelement <5 x i7> zeroinitializer, i7 4, i32 4
                      %wide = shl i128 2, 100
                      call spir_func void @fill({parameters})
                      %odd = load i24, ptr %to
                      %same = call spir_func zeroext i24 @pass(i24 zeroext %odd)
                      %result = zext i24 %same to i32{STORE}""",
                         f"""declare spir_func void @fill({parameters})
                         declare spir_func zeroext i24 @pass(i24 zeroext)"""),
                  TRIPLE + f"""define spir_func void @fill({parameters}) noinline {{
                      %a = load i24, ptr %from\n%lane = extractelement <5 x i7> %lanes, i32 4
                      %b = zext i7 %lane to i24\n%high = lshr i128 %wide, 100
                      %c = trunc i128 %high to i24\n%ab = add i24 %a, %b\n%sum = add i24 %ab, %c
                      store i24 %sum, ptr %to\nret void }}
                      define spir_func noundef zeroext i24 @pass(i24 noundef %x) memory(none)
                      willreturn {{ ret i24 %x }}""", 36)

    def test_variables_of_lowered_types(self):
        for type, value, offset in (
                ("i24", "9", 0), ("<5 x i32>", "<i32 1, i32 2, i32 3, i32 4, i32 9>", 16),
                ("{i1, [0 x i32], [40 x i24], i32}", "{i1 1, [0 x i32] poison, [40 x i24] "
                 "zeroinitializer, i32 9}", 164),
                (f"[2 x {{{GLOBAL}, i96}}]", f"[{{{GLOBAL}, i96}} {{{GLOBAL} null, i96 1}}, "
                 f"{{{GLOBAL}, i96}} {{{GLOBAL} null, i96 9}}]", 32),
                ("{ptr, i32}", "{ptr @task, i32 9}", 8),
                ("{i8, fp128}", "{i8 9, fp128 poison}", 0)):
            self.join(kernel(f"""%p = getelementptr i8, {GLOBAL} @v, i32 {offset}
                          %result = load i32, {GLOBAL} %p{STORE}""",
                             f"@v = external addrspace(1) global {type}"),
                      f"{TRIPLE}{TASK}@v = addrspace(1) global {type} {value}", 9, name=type)

    def test_an_alignment_that_one_side_leaves_out(self):
        self.join(kernel(f"%result = load i32, {GLOBAL} @v{STORE}",
                         "@v = external addrspace(1) global i32"),
                  TRIPLE + "@v = addrspace(1) global i32 3, align 4", 3)

    def test_arrays_that_end_in_zeros(self):
        shared = """struct Row { int key; int cells[50]; };
            extern constant int few[100], many[100], grid[4][20];
            extern global struct Row row;
            int lane(void);"""
        user = from_opencl(shared + """kernel void test(global int *out, global int *in) {
            int i = get_global_id(0) + lane();
            out[0] = few[i + 1], out[1] = many[i + 8], out[2] = grid[i + 1][0];
            out[3] = row.cells[i], out[4] = few[i + 99]; }""")
        library = from_opencl(shared + """constant int few[100] = {1, 2}, grid[4][20] = {{3}, {4}};
            constant int many[100] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
            global struct Row row = {5, {6}};
            int lane(void) { return get_local_id(1); }""")
        self.join(user, library, 2, 9, 4, 6, 0)

    def test_a_built_in_variable_in_both(self):  # of which spirv-link keeps two
        user = from_opencl("""int lane(void); kernel void test(global int *out, global int *in) {
            out[get_global_id(0)] = lane() + 1; }""")
        library = from_opencl("int lane(void) { return get_global_id(0); }")
        self.expect(Path(f"{translate(user)}|{translate(library)}"), words([1, 2]), 2)

    def test_an_inline_function_in_both(self):
        shared = "template<class T> __attribute__((noinline)) T twice(T x) { return x + x; }\n"
        self.join(*(from_opencl(shared + text, "-x", "clcpp", "-cl-std=clc++2021") for text in (
            """int more(int);
            kernel void test(global int *out, global int *in) { *out = more(twice(*in)); }""",
            "int more(int x) { return twice(x) + 1; }")), 21)

    def test_a_library_of_inline_functions_exports_them(self):
        self.join(kernel("%result = call spir_func i32 @f()" + STORE, "declare spir_func i32 @f()"),
                  TRIPLE + "define linkonce_odr spir_func i32 @f() { ret i32 4 }", 4)

    def test_an_alias_of_a_variable(self):
        library = TRIPLE + f"@v = internal addrspace(1) global i32 3\n@w = alias i32, {GLOBAL} @v"
        self.join(kernel(f"%result = load i32, {GLOBAL} @w{STORE}",
                         "@w = external addrspace(1) global i32"), library, 3)
        self.assertIn("alias 'w' is not exported", attempt(library.replace("internal", ""))[1])


class Constructors(unittest.TestCase):
    PRIORITIES = [300, 100, 300, 200]

    def test_order(self):
        functions = "".join(f"define internal spir_func void @f{i}() {{ ret void }}\n"
                            for i in range(4))
        entries = ", ".join(f"{{i32, ptr, ptr}} {{i32 {priority}, ptr @f{i}, ptr null}}"
                            for i, priority in enumerate(self.PRIORITIES))
        for name, mode, order in (("ctors", "Initializer", [1, 3, 0, 2]),
                                  ("dtors", "Finalizer", [2, 0, 3, 1])):
            text = listing(f"""{TRIPLE}{functions}
                @llvm.global_{name} = appending global [4 x {{i32, ptr, ptr}}] [{entries}]""")
            [entry] = re.findall(rf"OpExecutionMode (%\w+) {mode}", text)
            body = text.split(f"{entry} = OpFunction")[1].split("OpFunctionEnd")[0]
            self.assertEqual(re.findall(r"OpFunctionCall %void %f(\d)", body), [*map(str, order)])


if __name__ == "__main__":
    unittest.main()

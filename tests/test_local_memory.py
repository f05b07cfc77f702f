"""Local memory starts with its initializer's value, in every work-group."""

import unittest

from support import harness
from support.kernel_text import GLOBAL, LOCAL, TRIPLE, KernelTest, kernel, listing, translate, words

BARRIER = "call spir_func void @_Z7barrierj(i32 1)\n"
DECLARE_BARRIER = "declare spir_func void @_Z7barrierj(i32) convergent\n"
STORE = f"\nstore i32 %result, {GLOBAL} %word"
COUNTER = "@counter = internal addrspace(3) global i32 100\n"
COUNT = f"%result = atomicrmw add {LOCAL} @counter, i32 1 monotonic\n"

# A type, its initializer, and the offsets, types and values of what it holds.
VARIABLES = [
    ("i32", "0", [(0, "i32", 0)]),
    ("i1", "true", [(0, "i1", 1)]),
    ("i24", "70000", [(0, "i24", 70000)]),
    ("[3 x i1]", "[i1 true, i1 false, i1 true]", [(0, "i1", 1), (1, "i1", 0), (2, "i1", 1)]),
    ("[5 x i8]", 'c"ferry"', [(0, "i8", 102), (4, "i8", 121)]),
    ("[301 x i16]", "zeroinitializer", [(0, "i16", 0), (300, "i16", 0), (600, "i16", 0)]),
    ("{i8, i64, i16}", "{i8 1, i64 8589934595, i16 4}",
     [(0, "i8", 1), (8, "i32", 3), (12, "i32", 2), (16, "i16", 4)]),
    ("<{i8, i32, i16}>", "<{i8 5, i32 6, i16 7}>", [(0, "i8", 5), (1, "i32", 6), (5, "i16", 7)]),
    ("[2 x <3 x i32>]", "[<3 x i32> <i32 1, i32 2, i32 3>, <3 x i32> <i32 4, i32 5, i32 6>]",
     [(8, "i32", 3), (16, "i32", 4), (24, "i32", 6)]),
    ("{i32, [40 x i32], i32}", "{i32 8, [40 x i32] undef, i32 9}",
     [(0, "i32", 8), (164, "i32", 9)]),
    ("<8 x i1>", "<i1 1, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 1>", [(0, "i8", 133)]),
    ("float", "-0.0", [(0, "i32", 2**31)]),
    ("i128", "18446744073709551617", [(0, "i32", 1), (8, "i32", 1), (12, "i32", 0)]),
]


class Initializers(KernelTest):
    other_runtimes = harness.VULKAN

    def test_each_type_in_groups_that_overwrite_it(self):
        declarations = "".join(f"@v{i} = internal addrspace(3) global {type} {value}\n"
                               for i, (type, value, _) in enumerate(VARIABLES))
        cells = [(f"@v{i}", *cell) for i, (*_, cells) in enumerate(VARIABLES) for cell in cells]
        reads = writes = ""
        for i, (name, offset, type, value) in enumerate(cells):
            reads += f"""%p{i} = getelementptr i8, {LOCAL} {name}, i32 {offset}
                %x{i} = load volatile {type}, {LOCAL} %p{i}, align 1
                %y{i} = {"bitcast" if type == "i32" else "zext"} {type} %x{i} to i32
                %q{i} = getelementptr [{len(cells)} x i32], {GLOBAL} %out, i32 %id, i32 {i}
                store i32 %y{i}, {GLOBAL} %q{i}\n"""
            writes += f"store volatile {type} {~value & 1}, {LOCAL} %p{i}, align 1\n"
        module = translate(kernel(reads + BARRIER + writes, declarations + DECLARE_BARRIER))
        self.expect(module, words(value for *_, value in cells) * 7 * 12, 7 * 12, 7)

    def test_pointers(self):
        self.expect(translate(kernel(f"""
            %slot = load volatile {LOCAL}, {LOCAL} @to_local
            %first = load i32, {LOCAL} %slot
            %other = load volatile {GLOBAL}, {LOCAL} @to_global
            %second = load i32, {GLOBAL} %other
            %result = add i32 %first, %second""" + STORE, f"""
            @pair = internal addrspace(3) global [2 x i32] [i32 1, i32 20]
            @far = internal addrspace(1) global i32 300
            @to_local = internal addrspace(3) global {LOCAL}
                getelementptr (i32, {LOCAL} @pair, i32 1)
            @to_global = internal addrspace(3) global {GLOBAL} @far""")), words([320] * 16), 16, 8)

    def test_a_called_kernel_does_not_start_afresh(self):
        bump = f"""define spir_kernel void @bump() {{
            {COUNT}ret void }}"""
        self.expect(translate(kernel(f"""call spir_kernel void @bump()
            call spir_kernel void @bump()
            {BARRIER}%result = load i32, {LOCAL} @counter""" + STORE,
                                     COUNTER + DECLARE_BARRIER + bump)), words([132] * 64), 64, 16)

    def test_a_kernel_that_is_called_can_still_be_launched(self):
        caller = f"""define spir_kernel void @caller({GLOBAL} %out) {{
            call spir_kernel void @test({GLOBAL} %out, {GLOBAL} %out)
            ret void }}"""
        self.expect(translate(kernel(COUNT + STORE, COUNTER + caller)), words([100] * 8), 8, 1)

    def test_functions_that_are_called_directly_and_through_a_pointer(self):
        functions = f"""define internal spir_func i32 @count() noinline {{
              {COUNT}ret i32 %result }}
            define internal spir_func i32 @nothing() {{ ret i32 0 }}"""
        self.expect(translate(kernel("""%is_odd = trunc i32 %id to i1
            %chosen = select i1 %is_odd, ptr @count, ptr @nothing
            %first = call spir_func i32 %chosen()
            %second = call spir_func i32 @count()
            %result = add i32 %first, %second""" + STORE, COUNTER + functions)),
                    words([100, 201] * 4), 8, 1)

    def test_undefined_memory_costs_no_barrier(self):
        for value in ("undef", "poison"):
            self.assertNotIn("Barrier", listing(kernel(COUNT, COUNTER.replace("100", value))))

    def test_a_function_for_another_module_is_refused(self):
        function = f"define spir_func i32 @count() {{\n{COUNT}ret i32 %result }}\n"
        self.assert_refused(TRIPLE + COUNTER + function, "link the modules first")

    def test_a_value_that_is_never_read_needs_no_kernel(self):
        function = f"define spir_func void @reset() {{ store i32 2, {LOCAL} @counter\nret void }}"
        self.assertIn("OpStore", listing(TRIPLE + COUNTER + function))

    def test_memory_without_a_size(self):
        source = kernel(f"store i32 1, {LOCAL} @pool",
                        "@pool = external addrspace(3) global [0 x i32]")
        self.assert_refused(source, "must be an argument")
        self.assertIn(" 4294967295", listing(source, "-mtriple=spirv64-amd-amdhsa"))


if __name__ == "__main__":
    unittest.main()

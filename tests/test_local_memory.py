"""Local memory starts with its initializer's value, in every work-group."""

import unittest

from support.kernel_text import GLOBAL, LOCAL, TRIPLE, KernelTest, kernel, listing, translate, words

BARRIER = "call spir_func void @_Z7barrierj(i32 1)\n"
DECLARE_BARRIER = "declare spir_func void @_Z7barrierj(i32) convergent\n"
STORE = f"\nstore i32 %result, {GLOBAL} %word"
COUNTER = "@counter = internal addrspace(3) global i32 100\n"
COUNT = f"%result = atomicrmw add {LOCAL} @counter, i32 1 monotonic\n"


class Initializers(KernelTest):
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

    def test_memory_without_a_size(self):
        source = kernel(f"store i32 1, {LOCAL} @pool",
                        "@pool = external addrspace(3) global [0 x i32]")
        self.assert_refused(source, "must be an argument")
        self.assertIn(" 4294967295", listing(source, "-mtriple=spirv64-amd-amdhsa"))


if __name__ == "__main__":
    unittest.main()

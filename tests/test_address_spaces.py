"""IR whose address spaces aren't SPIR's, and the way back to them."""

import re
import unittest

from support import assembly, harness
from support.c_programs import compiled, source_of
from support.kernel_text import (GLOBAL, TRIPLE, KernelTest, from_opencl, kernel, listing,
                                 translate, words)

CPU = 'target triple = "x86_64-unknown-linux-gnu"\n'
AS_KERNEL = ("-mtriple=spirv64", "--kernel=test")
INPUT = words(range(10, 266))
PUT = "define internal void @put(ptr %p, i32 %x) noinline { store i32 %x, ptr %p\nret void }\n"
# A global address in a private pointer, which only a CPU would forgive.
MIXED = r"Op(GenericCastToPtr|ConvertUToPtr) %_ptr_Function"


def flat(body, declarations=""):
    return f"""{CPU}{declarations}
        define void @test(ptr %out, ptr %in) {{\nentry:\n{body}\nret void }}"""


class FlatMemory(KernelTest):
    other_runtimes = harness.VULKAN

    def check(self, source, output, *flags, is_generic=True):
        module = translate(source, *flags)
        text = harness.disassemble(module)
        self.assertNotRegex(text, MIXED)
        self.assertEqual("GenericPointer" in text, is_generic)
        self.expect(module, words(output), input=INPUT)

    def test_spaces_are_inferred_through_loops_calls_and_results(self):
        source = flat("""%own = alloca [4 x i32]
            call void @llvm.memcpy(ptr %own, ptr @table, i64 16, i1 false)
            %end = getelementptr i32, ptr %out, i64 4
            br label %loop
            loop:
            %to = phi ptr [%out, %entry], [%next, %loop]
            %from = phi ptr [%own, %entry], [%further, %loop]
            %x = load i32, ptr %from
            call void @put(ptr %to, i32 %x)
            %next = getelementptr i32, ptr %to, i64 1
            %further = call ptr @step(ptr %from)
            %is_done = icmp eq ptr %next, %end
            br i1 %is_done, label %done, label %loop
            done:
            %old = atomicrmw add ptr getelementptr (i32, ptr @counts, i64 1), i32 1 monotonic
            call void @put(ptr %end, i32 %old)""", PUT + """
            @table = internal constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
            @counts = internal global [2 x i32] [i32 0, i32 11]
            define internal ptr @step(ptr %p) noinline {
              %q = getelementptr i8, ptr %p, i64 4\nret ptr %q }""")
        self.check(source, [2, 3, 5, 7, 11], *AS_KERNEL, is_generic=False)

    def test_a_pointer_that_may_be_in_either_space(self):
        source = flat("""%own = alloca i32
            %slot = alloca {i8, ptr}
            call void @put(ptr %own, i32 5)
            call void @put(ptr %out, i32 6)
            %x = load i32, ptr %in
            %is_ten = icmp eq i32 %x, 10
            %either = select i1 %is_ten, ptr %own, ptr %in
            %pair = insertvalue {i8, ptr} {i8 1, ptr @text}, ptr %either, 1
            store volatile {i8, ptr} %pair, ptr %slot
            %back = load volatile {i8, ptr}, ptr %slot
            %p = extractvalue {i8, ptr} %back, 1
            %y = load i32, ptr %p
            %second = getelementptr i32, ptr %out, i64 1
            store i32 %y, ptr %second""", PUT + "@text = internal constant i8 1")
        self.check(source, [6, 5], *AS_KERNEL)

    def test_an_offset_from_null_is_no_address(self):
        self.check(flat("""%own = alloca i32
            %x = load i64, ptr %in
            %dangling = getelementptr i8, ptr null, i64 %x
            %is_zero = icmp eq i64 %x, 0
            %either = select i1 %is_zero, ptr %own, ptr %dangling
            %number = ptrtoint ptr %either to i64
            store i64 %number, ptr %out"""), [10, 11], *AS_KERNEL)

    def test_a_copy_is_made_of_what_is_passed_by_value(self):
        source = flat("""%x = call i32 @spoil(ptr byval([2 x i32]) %in)
            %y = call i32 @spoil(ptr byval([2 x i32]) %in)
            %z = add i32 %x, %y\nstore i32 %z, ptr %out""", """
            define internal i32 @spoil(ptr byval([2 x i32]) %p) noinline {
              %x = load i32, ptr %p\nstore volatile i32 0, ptr %p\nret i32 %x }""")
        self.check(source, [20], *AS_KERNEL, is_generic=False)

    def test_what_shows_that_a_module_for_spir_is_flat(self):
        saved = f"""%slot = getelementptr i64, {GLOBAL} %in, i64 8
            store volatile {GLOBAL} %out, {GLOBAL} %slot\n"""
        for name, (body, declarations) in {
            "cast": (f"%p = addrspacecast {GLOBAL} %out to ptr", ""),
            "integer": (f"%n = ptrtoint {GLOBAL} %out to i64\n%p = inttoptr i64 %n to ptr", ""),
            "memory": (f"{saved}%p = load volatile ptr, {GLOBAL} %slot", ""),
            "generic": (f"""{saved}%any = addrspacecast {GLOBAL} %slot to ptr addrspace(4)
                %p = load volatile ptr, ptr addrspace(4) %any""", ""),
            "member": (f"""{saved}%pair = load volatile {{ptr, i8}}, {GLOBAL} %slot
                %p = extractvalue {{ptr, i8}} %pair, 0""", ""),
            "exchange": (f"{saved}%p = atomicrmw xchg {GLOBAL} %slot, ptr null monotonic", ""),
            "copy": (f"""{saved}%own = alloca {{ptr, i8}}
                call void @llvm.memcpy(ptr %own, {GLOBAL} %slot, i64 16, i1 false)
                %p = load ptr, ptr %own""", ""),
            "variable": (f"""%own = alloca ptr\nstore {GLOBAL} %out, ptr %own
                %p = load ptr, ptr %own""", ""),
            "constant": (f"""load i64, ptr inttoptr (i64 ptrtoint ({GLOBAL} @zero to i64) to ptr)
                %own = alloca [2 x ptr]\nstore {GLOBAL} %out, ptr %own
                %p = load ptr, ptr %own""", "@zero = addrspace(1) global i64 0"),
            "Julia": (f"""%tracked = addrspacecast {GLOBAL} %out to ptr addrspace(10)
                %derived = addrspacecast ptr addrspace(10) %tracked to ptr addrspace(11)
                %p = addrspacecast ptr addrspace(11) %derived to ptr""", "")}.items():
            with self.subTest(name):
                module = translate(kernel(body + "\ncall void @put(ptr %p, i32 9)",
                                          PUT + declarations))
                self.assertNotRegex(harness.disassemble(module), MIXED + "|OpFunctionParameter "
                                    "%_ptr_Function")
                self.expect(module, words([9]))

    def test_debug_information_follows_a_pointer_into_its_space(self):
        bitcode = compiled(source_of("", "*out = *in;"), "-O2", "-g")
        text = assembly.lift(translate(bitcode, *AS_KERNEL), "SPV-IR").read_text()
        self.assertEqual(text.count(f"#dbg_value({GLOBAL} %"), 2)

    def test_a_stack_address_may_be_an_integer_without_that(self):
        self.assertNotIn("Generic", listing(kernel("""%own = alloca [8 x i32]
            %n = ptrtoint ptr %own to i64\n%m = and i64 %n, -4\n%p = inttoptr i64 %m to ptr
            call void @put(ptr %p, i32 1)""", PUT)))

    def test_stacks_in_other_spaces(self):
        for space in (4, 5):
            source = kernel(f"""%own = alloca i32, addrspace({space})
                call void @put(ptr addrspace({space}) %own, i32 4)
                %x = load i32, ptr addrspace({space}) %own\nstore i32 %x, {GLOBAL} %out""",
                            PUT.replace("ptr", f"ptr addrspace({space})"))
            self.expect(translate(source), words([4]))
        self.assert_refused(kernel("%own = alloca i32, addrspace(3)"), "a device's stack")

    def test_ir_for_amds_back_end(self):
        self.check(f"""target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-A5-G1-ni:7"
            target triple = "amdgcn-amd-amdhsa"
            @table = internal addrspace(4) constant i32 3
            @shared = internal addrspace(3) global i32 undef
            define amdgpu_kernel void @test({GLOBAL} %out, ptr %in) {{
              %own = alloca i32, addrspace(5)
              %x = load i32, ptr addrspace(4) @table
              store i32 %x, ptr addrspace(5) %own
              %flat = addrspacecast ptr addrspace(5) %own to ptr
              call void @llvm.memcpy(ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr %flat,
                                     i64 4, i1 false)
              %y = load i32, ptr addrspace(3) @shared
              store i32 %y, {GLOBAL} %out
              ret void }}""", [3], "-mtriple=spirv64", is_generic=False)


class Maps(KernelTest):
    SOURCE = """typedef struct { int *p; int n[3]; } Box;
        constant int primes[] = {2, 3, 5};
        __attribute__((noinline)) int sum(Box box) { return *box.p + box.n[1]; }
        kernel void test(global int *out, global int *in) {
          local int shared; int own = 1; float whole;
          shared = primes[in[0] % 3];
          out[0] = sum((Box){&own, {0, 20}}) + sum((Box){&shared, {0, 300}});
          out[1] = 4 * fract(in[1] / 4.f, &whole) + atomic_inc(&in[2]) * whole; }"""

    def test_there_and_back(self):
        module = translate(from_opencl(self.SOURCE, "-O0"))
        for pairs in ("0:5,2:4,4:0", "0:4,4:0", "4:0", "1:20,3:1"):
            for dialect in assembly.DIALECTS[1:]:
                with self.subTest(pairs):
                    flag = f"--spirv-addrspace-map={pairs}"
                    ir = assembly.lift(module, dialect, flag)
                    self.expect(translate(ir, flag), words([324, 27]), input=INPUT, name=pairs)

    def test_the_ir_has_the_numbers(self):
        text = assembly.lift(translate(from_opencl(self.SOURCE, "-O0")), "CL2.0",
                             "--spirv-addrspace-map=0:5,2:4,4:0").read_text()
        self.assertRegex(text, r"datalayout = .*-A5")
        self.assertRegex(text, r"@primes = .*addrspace\(4\) constant")
        self.assertEqual(set(re.findall(r"= alloca .*?(, addrspace\(5\))?$", text, re.M)),
                         {", addrspace(5)"})
        self.assertIn("@_Z5fractfPf(", text)

    def test_bad_maps(self):
        for pairs in ("10:0", "0", "0:x", "0:1;", "0:16777216"):
            self.assert_refused(TRIPLE, "a space from 0 to 9", f"--spirv-addrspace-map={pairs}")


if __name__ == "__main__":
    unittest.main()

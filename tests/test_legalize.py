"""The edges of legalization: limits, refusals, odd interfaces, and the output of old producers."""

import struct
import unittest
from pathlib import Path

from support import harness

INPUT = harness.DEFAULT_INPUT
GLOBAL = "ptr addrspace(1)"


def module(text):
    return harness.scratch_file("module.ll", f'target triple = "spir64"\n{text}')


def kernel(body, more=""):
    return (f"define spir_kernel void @test({GLOBAL} %out, {GLOBAL} %in{more}) {{\n"
            f"{body}\nret void\n}}\n")


def copy(type_name):
    return kernel(f"%value = load {type_name}, {GLOBAL} %in, align 1\n"
                  f"store {type_name} %value, {GLOBAL} %out, align 1")


def words(count):
    return ", ".join(["i32"] * count)


class LegalizeTest(unittest.TestCase):
    def assert_output(self, text, expected, *flags):
        job = harness.Job(harness.translate(module(text), harness.RUNNABLE, *flags))
        [fault] = harness.check_kernels([job], [expected.ljust(harness.BUFFER_SIZE, b"\0")])
        self.assertFalse(fault, fault)

    def assert_valid(self, text, *flags):
        """Returns the listing."""
        return harness.disassemble(harness.translate(module(text), *flags))

    def assert_refused(self, text, pattern):
        with self.assertRaisesRegex(harness.Failure, f"exited with 1:\n.*{pattern}"):
            harness.run(harness.FERRY, module(text))


class Limits(LegalizeTest):
    def test_each_limit_and_one_more(self):
        for limit, make in [
            (32768, lambda count: copy(f"i{count}")),
            (4096, lambda count: copy(f"<{count} x i8>")),
            (255, lambda count: f"@a = addrspace(1) global {'{' * count} i8 {'}' * count} undef"),
            (16383, lambda count: f"define void @f({{{words(count)}}}) {{ ret void }}"),
        ]:
            with self.subTest(make(1)):
                self.assert_valid(make(limit))
                self.assert_refused(make(limit + 1), f"limit of {limit}")

    def test_more_variables_than_every_consumer_must_take(self):
        output = harness.scratch_path("many.spv")
        text = "".join(f"@a{i} = addrspace(1) global i8 0\n" for i in range(65536))
        harness.run(harness.FERRY, module(text), "-o", output)
        self.assertEqual(65536, harness.disassemble(output).count("OpVariable"))

    def test_members_count_at_every_depth(self):
        self.assert_refused(copy("[60000 x [60000 x i1]]"), "limit of 65536 members")

    def test_struct_past_the_limit_in_memory(self):
        self.assert_output(kernel(f"""
            %place = getelementptr {{{words(16384)}}}, {GLOBAL} %out, i32 0, i32 1
            store i8 7, {GLOBAL} %place"""), bytes([0, 0, 0, 0, 7]))

    def test_table_too_long_for_one_instruction(self):
        table = ", ".join(f"i16 {i % 999}" for i in range(70000))
        self.assert_output(f"@table = addrspace(2) constant [70000 x i16] [{table}]\n" + kernel(f"""
            %byte = load i8, {GLOBAL} %in
            %place = getelementptr [6000 x i16], ptr addrspace(2) @table, i8 %byte
            %value = load i16, ptr addrspace(2) %place
            store i16 %value, {GLOBAL} %out"""), struct.pack("<H", INPUT[0] * 6000 % 999))

    def test_switch_too_long_for_one_instruction(self):
        wanted = int.from_bytes(INPUT[:4], "little")
        cases = " ".join(f"i32 {number}, label %other" for number in range(16383))
        self.assert_output(kernel(f"""
            entry:
              %value = load i32, {GLOBAL} %in
              switch i32 %value, label %other [{cases} i32 {wanted}, label %join]
            other:
              br label %join
            join:
              %result = phi i8 [1, %other], [2, %entry]
              store i8 %result, {GLOBAL} %out"""), b"\2")


class NeverRun(LegalizeTest):
    """Optimizers leave such code behind, and it must not cost the module its validity."""

    def test_greatest_alignment(self):
        self.assertIn("Aligned 2147483648", self.assert_valid(kernel("""
            %variable = alloca i32, align 4294967296
            %value = load i96, ptr null, align 4294967296
            store i96 %value, ptr %variable, align 4294967296""")))

    def test_writes_to_constant_memory(self):
        body = """
            %value = load atomic i32, ptr addrspace(2) %table monotonic, align 4
            store i32 %value, ptr addrspace(2) %table
            store i32 %value, ptr @fixed
            call void @llvm.memcpy(ptr @fixed, ptr addrspace(2) %table, i64 4, i1 false)"""
        text = "@fixed = constant i32 5\n" + kernel(body, ", ptr addrspace(2) %table")
        self.assertIn("OpAtomicLoad", self.assert_valid(text))

    def test_unreachable_code_that_uses_its_own_result(self):
        self.assert_output(kernel(f"""
              store i8 1, {GLOBAL} %out
              ret void
            dead:
              %hint = call i24 @llvm.expect(i24 %hint, i24 0)
              %place = getelementptr i24, ptr %place, i32 0"""), b"\1")


class Stack(LegalizeTest):
    LOOP = """
          %slot = alloca ptr
          %outer = call ptr @llvm.stacksave()
          br label %loop
        loop:
          %memory = alloca i32
          store ptr %memory, ptr %slot
          {}
          %is.done = load volatile i1, ptr addrspace(1) %in
          br i1 %is.done, label %done, label %loop
        done:
          call void @llvm.stackrestore(ptr %outer)"""
    EXTENSION = "SPV_INTEL_variable_length_array"

    def test_memory_that_outlives_its_iteration(self):
        for rest in ("", "%inner = call ptr @llvm.stacksave()\n"
                         "call void @llvm.stackrestore(ptr %inner)"):
            with self.subTest(rest):
                text = kernel(self.LOOP.format(rest))
                self.assert_refused(text, f"in function 'test'.*{self.EXTENSION}")
                self.assertIn("OpVariableLengthArrayINTEL",
                              self.assert_valid(text, f"--spirv-ext=+{self.EXTENSION}"))


class Traps(LegalizeTest):
    CHECKED = """
        __attribute__((noinline)) int checked(int index) {
          if (index > 2)
            __builtin_trap();
          return index;
        }
        typedef struct { int index, value; } Entry;
        __attribute__((noinline)) static void put(global uchar *out, Entry entry) {
          out[checked(entry.index)] = entry.value;
        }
        kernel void test(global uchar *out, global uchar *in) {
          for (int i = 0; i < in[0]; i++) {
            out[8] = i;
            put(out, (Entry){i, 7});
          }
          out[9] = 1;
        }"""

    def test_trap_in_a_callee_ends_the_work_item(self):
        source = harness.scratch_file("checked.cl", self.CHECKED)
        modules = [harness.translate(harness.compile_opencl(source, *flags), harness.RUNNABLE)
                   for flags in (["-O0"], ["-O2"], ["-O2", "-g"])]
        expected = bytes([7, 7, 7, 0, 0, 0, 0, 0, 3]).ljust(harness.BUFFER_SIZE, b"\0")
        self.assertEqual(harness.check_kernels([*map(harness.Job, modules)], [expected] * 3),
                         [""] * 3)
        self.assertIn('"checked" Export', harness.disassemble(modules[1]))

    def test_odd_types_and_calls_through_pointers(self):
        self.assert_output("""
            @table = addrspace(1) global ptr @small
            define internal i96 @small(i96 %value) {
              %is_large = icmp ugt i96 %value, 9
              br i1 %is_large, label %stop, label %fine
            stop:
              call void @llvm.ubsantrap(i8 0)
              unreachable
            fine:
              ret i96 %value
            }""" + kernel(f"""
            %callee = load ptr, {GLOBAL} @table
            %first = call i96 %callee(i96 5)
            store i96 %first, {GLOBAL} %out
            %second = call i96 @small(i96 10)
            store i8 1, {GLOBAL} %out"""), b"\5")


class Freeze(LegalizeTest):
    def test_each_use_sees_one_value(self):
        """Each is poison, and a runtime that knew so could fold its comparison to anything."""
        sources = {
            "add nsw i32 %large, 256": "sgt i32 %frozen, %large",
            "shl i32 %large, 40": "eq i32 %frozen, %stored",
            "fptosi float 0x4700000000000000 to i32": "eq i32 %frozen, %stored",
        }
        for source, comparison in sources.items():
            with self.subTest(source):
                self.assert_output(kernel(f"""
                    %word = load i32, {GLOBAL} %in
                    %large = or i32 %word, u0x7FFFFF00
                    %poison = {source}
                    %frozen = freeze i32 %poison
                    store volatile i32 %frozen, {GLOBAL} %out
                    %stored = load volatile i32, {GLOBAL} %out
                    %direct = icmp {comparison}
                    %again = icmp {comparison.replace("%frozen", "%stored")}
                    %agree = icmp eq i1 %direct, %again
                    %result = select i1 %agree, i32 7, i32 8
                    store volatile i32 %result, {GLOBAL} %out"""), b"\7")

    def test_conversions_keep_their_whole_range(self):
        for conversion, value, expected in [
            ("fptosi float %value to i32", -2.0**31, -2**31),
            ("fptosi double %value to i32", -2.0**31 - 0.75, -2**31),
            ("fptosi float %value to i8", -128.5, 128),
            ("fptoui double %value to i64", 2.0**64 - 2048, -2048),
        ]:
            _, source, *_, result = conversion.split()
            data = struct.pack(source[0], value)
            with self.subTest(conversion):
                self.assert_output(kernel(f"""
                    store volatile i{8 * len(data)} u0x{data[::-1].hex()}, {GLOBAL} %in
                    %value = load volatile {source}, {GLOBAL} %in
                    %integer = {conversion}
                    %frozen = freeze {result} %integer
                    store {result} %frozen, {GLOBAL} %out"""),
                                   struct.pack("q", expected)[:int(result[1:]) // 8])


class Memory(LegalizeTest):
    def test_layout_other_than_the_devices(self):
        self.assert_output('target datalayout = "e-i64:32"\n' + kernel(f"""
            %value = load {{i32, i64}}, {GLOBAL} %in
            %place = getelementptr {{i32, i64}}, {GLOBAL} %out, i32 1
            store {{i32, i64}} %value, {GLOBAL} %place"""), bytes(12) + INPUT[:12])

    def test_short_atomics_in_local_memory(self):
        self.assert_output("@shared = internal addrspace(3) global [3 x i24] undef\n" + kernel(f"""
            %place = getelementptr i16, ptr addrspace(3) @shared, i32 1
            store i32 u0x00050102, ptr addrspace(3) @shared
            %old = atomicrmw nand ptr addrspace(3) %place, i16 4 syncscope("workgroup") acq_rel
            %word = load i32, ptr addrspace(3) @shared
            store i32 %word, {GLOBAL} %out"""), bytes.fromhex("0201fbff"))

    def test_atomics_on_the_stack_are_plain_accesses(self):
        text = kernel(f"""
            %cells = alloca [2 x i32]
            %second = getelementptr i32, ptr %cells, i32 1
            %generic = addrspacecast ptr %second to ptr addrspace(4)
            store atomic i32 5, ptr %second syncscope("device") release, align 4
            %old = atomicrmw add ptr addrspace(4) %generic, i32 2 seq_cst
            %missed = cmpxchg ptr %second, i32 %old, i32 20 seq_cst seq_cst
            %found = extractvalue {{i32, i1}} %missed, 0
            %hit = cmpxchg ptr %second, i32 %found, i32 u0x0901 seq_cst seq_cst
            atomicrmw umax ptr %second, i8 3 monotonic
            %last = load atomic i32, ptr %second acquire, align 4
            %both = insertvalue {{i32, i1}} %hit, i32 %last, 0
            store {{i32, i1}} %both, {GLOBAL} %out""")
        self.assertNotIn("OpAtomic", self.assert_valid(text))
        self.assert_output(text, bytes([3, 9, 0, 0, 1]))

    def test_bfloat_as_narrow_lanes(self):
        bits = int.from_bytes(INPUT[:2], "little")
        self.assert_output(kernel(f"""
            %value = load bfloat, {GLOBAL} %in
            %lanes = bitcast bfloat %value to <8 x i2>
            %bytes = zext <8 x i2> %lanes to <8 x i8>
            store <8 x i8> %bytes, {GLOBAL} %out"""), bytes(bits >> 2 * i & 3 for i in range(8)))

    def test_wide_atomics_and_builtins_on_a_narrow_target(self):
        value = int.from_bytes(INPUT[:8], "little")
        self.assert_output("declare spir_func i64 @_Z6mul_himm(i64, i64)\n" + kernel(f"""
            %value = load i64, {GLOBAL} %in
            %high = call spir_func i64 @_Z6mul_himm(i64 %value, i64 %value)
            %zero = atomicrmw add {GLOBAL} %out, i64 %high monotonic
            %old = atomicrmw nand {GLOBAL} %out, i64 %value monotonic"""),
                           struct.pack("<Q", ~(value * value >> 64 & value) % 2**64),
                           "--max-integer-width=32")


class Interfaces(LegalizeTest):
    def test_odd_kernel_argument_arrives_as_its_bytes(self):
        for type_name in ("i1", "i128", "bfloat", "<5 x i24>", "{i1, i96}", "[0 x i8]"):
            with self.subTest(type_name):
                self.assertIn("FuncParamAttr ByVal", self.assert_valid(
                    kernel(f"store {type_name} %odd, {GLOBAL} %out", f", {type_name} %odd")))

    def test_convergence_tokens_are_stripped(self):
        self.assert_output(f"""
            define spir_func i8 @three() convergent {{ ret i8 3 }}
            define spir_kernel void @test({GLOBAL} %out, {GLOBAL} %in) convergent {{
              %outer = call token @llvm.experimental.convergence.entry()
              br label %next
            next:
              %inner = call token @llvm.experimental.convergence.loop()
                  ["convergencectrl"(token %outer)]
              %value = call spir_func i8 @three() ["convergencectrl"(token %inner)]
              store i8 %value, {GLOBAL} %out
              ret void
            }}""", b"\3")

    def test_refusals_say_where(self):
        for text, pattern in [
            ("@own = external thread_local global i32", "must be defined.*@own"),
            ("define spir_kernel void @0() { ret void }", "needs a name"),
            (kernel(f"%callee = load ptr, {GLOBAL} %out\ncall void %callee()"),
             "in function 'test'.*indirect call"),
            (kernel(f"atomicrmw add {GLOBAL} %out, i16 1 seq_cst, align 1"), "aligned.*atomicrmw"),
            (kernel("call i32 @llvm.fptosi.sat(<2 x float> poison)"), "these types.*fptosi"),
            (kernel(f"call void @__spirv_Store({GLOBAL} %out)")
             + f"declare void @__spirv_Store({GLOBAL})", "takes more than 1"),
            (kernel("call i32 @_Z3anyDv2_i(<2 x float> zeroinitializer)")
             + "declare i32 @_Z3anyDv2_i(<2 x i32>)", "type differs.*any"),
            *((kernel(f"%flags = call {result} @_Z9get_fencePU3AS4v(ptr addrspace(4) null)\n"
                      f"store {result} %flags, {GLOBAL} %out")
               + f"declare {result} @_Z9get_fencePU3AS4v(ptr addrspace(4))", "result can't have")
              for result in ("i200", "float")),
            (kernel("call <2 x float> @_Z3maxDv2_ff(<2 x float> poison)")
             + "declare <2 x float> @_Z3maxDv2_ff(<2 x float>, float)", "type differs.*max"),
        ]:
            with self.subTest(pattern):
                self.assert_refused(text, pattern)


class OldProducers(unittest.TestCase):
    def test_kernels(self):
        """Clang 15 writes typed pointers, with images, pipes and events as opaque structs."""
        for source in sorted(Path(__file__).with_name("kernels").glob("*.cl")):
            with self.subTest(source.name):
                bitcode = harness.scratch_path("old.bc")
                harness.run("clang-15", "-target", "spir64", "-cl-std=CL2.0", "-O0", "-emit-llvm",
                            "-c", source, "-o", bitcode)
                self.assertEqual(harness.imports(harness.translate(bitcode)), set())


if __name__ == "__main__":
    unittest.main()

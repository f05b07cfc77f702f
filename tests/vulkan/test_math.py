"""OpenCL's accuracy in kernels on Vulkan, what relaxes it, and where libclc comes from."""

import math
import re
import struct
import unittest

from support import c_programs, harness, vulkan
from support.accuracy import FORMATS, FUNCTIONS, Function, Trial
from support.arguments import Buffer

HALF, FLOAT, DOUBLE = FORMATS.values()
ARITHMETIC = "add subtract multiply divide sqrt fma fmod"
ROUNDING = "ceil floor trunc rint round"


def named(names):
    by_name = {function.name: function for function in FUNCTIONS}
    return [by_name[name] for name in names.split()]


def with_bound(bound, names):
    return [Function(each.name, each.expression, each.reference, (bound,) * 3)
            for each in named(names)]


def translated(source, *flags, clang=()):
    return vulkan.translate(
        harness.compile_opencl(harness.scratch_file("math.cl", source), "-O1", *clang), *flags)


def instructions(expression, *flags, clang=()):
    """The instructions of GLSL.std.450 that an expression in x and y comes to."""
    module = translated("kernel void test(global float *p) { float x = p[0], y = p[1];"
                        f"*p = {expression}; }}", *flags, clang=clang)
    return set(re.findall(r"OpExtInst %(?!void)\w+ %\w+ (\w+)", harness.disassemble(module)))


class Case(unittest.TestCase):
    def check(self, trial):
        module = trial.translate()
        for result in trial.measure(module):
            with self.subTest(result.name):
                self.assertFalse(result.faults)
        return harness.disassemble(module)


class Accuracy(Case):
    def test_float(self):
        self.assertNotRegex(self.check(Trial(FLOAT)), "Capability Float(16|64)")

    def test_half(self):
        self.check(Trial(HALF))

    def test_double(self):
        self.check(Trial(DOUBLE))

    def test_without_fpmath_quotients_are_correctly_rounded(self):
        self.check(Trial(FLOAT, with_bound(0, "divide sqrt fma fmod remainder nextafter frexp"),
                         clang_flags=["-cl-fp32-correctly-rounded-divide-sqrt"],
                         count=20000, keeps_subnormals=True))

    def test_a_product_and_a_sum_that_may_contract_are_one_instruction(self):
        source = harness.scratch_file("sums.cl", """kernel void test(global float *p) {
            float x = p[0], y = p[1], z = p[2], a = x * y, b = y * z, c = x * z;
            p[0] = a + z, p[1] = b - x, p[2] = y - c; }""")
        for contraction, count in ("fast", 3), ("off", 0):
            module = vulkan.translate(harness.compile_opencl(
                source, "-O1", "-fno-slp-vectorize", f"-ffp-contract={contraction}"))
            self.assertEqual(harness.disassemble(module).count(" Fma "), count)
            outcome = vulkan.launch(module, "test", [Buffer(struct.pack("3f", 2, 3, 5))])
            self.assertEqual(outcome.outputs[0], struct.pack("3f", 11, 13, -7))

    def test_intrinsics(self):
        calls = {"sin": "x", "exp": "x", "log": "x", "tanh": "x", "sqrt": "x", "pow": "x, y"}
        for format in FORMATS.values():
            functions = [Function(name, f"__builtin_elementwise_{name}({arguments})", name,
                                  named(name)[0].bounds) for name, arguments in calls.items()]
            self.check(Trial(format, functions))

    def test_32_bit_module_without_mul_extended(self):
        text = self.check(Trial(FLOAT, named("sin pow remquo"), ["--device=-mul-extended"],
                                ["-target", "spir"]))
        self.assertNotRegex(text, "MulExtended|Capability Int64")

    def test_doubles_without_64_bit_integers(self):
        text = self.check(Trial(DOUBLE, named("divide sqrt fma round rint copysign ldexp log"),
                                ["--device=-int64"], count=500))
        self.assertNotIn("Capability Int64", text)

    def test_other_ways_to_ask(self):
        """Each for a sine that the device's own would get wrong."""
        c = c_programs.compiled(harness.scratch_file("sine.c", """#include <math.h>
            void test(float *out, const float *in) { *out = sinf(*in); }"""), "-O1")
        modules = [vulkan.translate(c, *c_programs.AS_KERNEL)]
        for name in "fpbuiltin.sin", "sin":
            modules.append(vulkan.translate(harness.scratch_file("sine.ll", f"""
                target triple = "spir64"
                declare float @llvm.{name}.f32(float)
                define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
                  %x = load float, ptr addrspace(1) %in
                  %y = call float @llvm.{name}.f32(float %x)
                  store float %y, ptr addrspace(1) %out
                  ret void
                }}""")))
        for module in modules:
            output = harness.run_kernel(module, "vulkan", input=struct.pack("f", 2.0**100))
            self.assertAlmostEqual(*struct.unpack_from("f", output), math.sin(2.0**100), 6)


class EmulatedTypes(Case):
    def test_in_arguments_memory_and_groups(self):
        for format in HALF, DOUBLE:
            module = translated(f"""
                #pragma OPENCL EXTENSION cl_khr_fp16 : enable
                typedef {format.name} T;
                typedef {format.name}2 T2;
                constant T table[] = {{0.5, 1.5, 2.5, 3.5}};
                kernel void test(global T *out, T scale, T2 pair) {{
                  local T shared[4];
                  int i = get_local_id(0);
                  T own[4] = {{pair.x, pair.y, scale, 0}};
                  own[3 - i] += table[i];
                  shared[i] = own[i] * scale + own[3 - i];
                  barrier(CLK_LOCAL_MEM_FENCE);
                  out[i] = shared[3 - i] + work_group_broadcast((T)i, 2);
                }}""", "--device=-float16,-float64", clang=["-cl-std=CL2.0"])
            self.assertNotRegex(harness.disassemble(module), "OpTypeFloat (16|64)")
            arguments = [Buffer(bytes(format.bits // 2)), struct.pack(format.letter, 2),
                         struct.pack(f"2{format.letter}", 10, 20)]
            [output, *_] = vulkan.launch(module, "test", arguments, [4], [4]).outputs
            self.assertEqual(struct.unpack(f"4{format.letter}", output), (15.5, 28.5, 45.5, 22.5))

    def test_half(self):
        functions = named(f"{ARITHMETIC} {ROUNDING} fmax fract ldexp nextafter sincos length")
        text = self.check(Trial(HALF, functions, ["--device=-float16"], keeps_subnormals=True))
        self.assertNotIn("OpTypeFloat 16", text)

    def test_double(self):
        functions = named(f"{ARITHMETIC} {ROUNDING} fmax fdim logb ldexp copysign rsqrt exp")
        text = self.check(Trial(DOUBLE, functions, ["--device=-float64"], keeps_subnormals=True))
        self.assertNotIn("OpTypeFloat 64", text)

    def test_double_without_64_bit_integers(self):
        text = self.check(Trial(DOUBLE, named(ARITHMETIC), ["--device=-float64,-int64"], count=500,
                                keeps_subnormals=True))
        self.assertNotRegex(text, "OpType(Float|Int) 64")


class Relaxing(Case):
    def test_flags_and_options_choose_the_device_s_own(self):
        self.assertNotIn("Sin", instructions("sin(x)"))
        self.assertEqual(instructions("native_sin(x)"), {"Sin"})
        self.assertEqual(instructions("sin(x)", clang=["-cl-fast-relaxed-math"]), {"Sin"})
        self.assertEqual(instructions("sin(x) + sqrt(y)", "--native-builtins=sqrt,sin,"),
                         {"Sin", "Sqrt"})
        self.assertNotIn("Sin", instructions("sin(x)", "--native-builtins=sinh,asin"))
        self.assertEqual(instructions("fma(x, y, x)", "--native-builtins=fma"), {"Fma"})
        exact = ["-cl-fp32-correctly-rounded-divide-sqrt"]
        self.assertEqual(instructions("x / y", "--native-builtins=divide", clang=exact), set())

    def test_the_device_s_own_compute_the_same_functions(self):
        x, y = 0.375, 2.5
        values = {
            **{f"{name}(x)": getattr(math, name)(x) for name in
               "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp log log2 log10".split()},
            **{f"{name}pi(x)": getattr(math, name)(x * math.pi) for name in ("sin", "cos", "tan")},
            **{f"a{name}pi(x)": getattr(math, f"a{name}")(x) / math.pi
               for name in ("sin", "cos", "tan")},
            "acosh(y)": math.acosh(y), "exp2(x)": 2**x, "exp10(x)": 10**x, "powr(x, y)": x**y,
            "atan2(x, y)": math.atan2(x, y), "atan2pi(x, y)": math.atan2(x, y) / math.pi,
            "pow(-x, y * 2)": -x**5, "pown(-x, (int)y)": x * x, "native_recip(y)": 1 / y,
            "(sincos(x, &x) + 2 * x)": math.sin(x) + 2 * math.cos(x)}
        body = "".join(f"{{ float x = in[0], y = in[1]; out[{index}] = {expression}; }}"
                       for index, expression in enumerate(values))
        module = translated(f"kernel void test(global float *out, global float *in) {{ {body} }}",
                            clang=["-cl-fast-relaxed-math"])
        self.assertNotIn("libclc", harness.disassemble(module))
        output = harness.run_kernel(module, "vulkan", input=struct.pack("2f", x, y))
        for (expression, wanted), [got] in zip(values.items(), struct.iter_unpack("f", output)):
            self.assertAlmostEqual(got, wanted, 3, expression)


class Library(unittest.TestCase):
    SINE = "kernel void test(global float *p) { *p = sin(*p); }"

    def test_a_program_s_own_function_is_neither_replaced_nor_called(self):
        module = translated("""
            __attribute__((overloadable, noinline)) float __clc_exp(float x) { return x + 1; }
            __attribute__((overloadable, noinline)) float __clc_mad(float a, float b, float c) {
              return a;
            }
            kernel void test(global float *p) {
              p[0] = __clc_exp(p[0]), p[1] = exp(p[1]), p[2] = __clc_mad(p[2], 2, 3);
            }""")
        [output] = vulkan.launch(module, "test", [Buffer(struct.pack("3f", 1, 1, 5))]).outputs
        for got, wanted in zip(struct.unpack("3f", output), (2, math.e, 5)):
            self.assertAlmostEqual(got, wanted, 6)

    def test_a_file_that_is_not_libclc_is_an_error_only_where_it_is_needed(self):
        other = harness.compile_opencl(harness.scratch_file("other.cl", "void f(void) {}"))
        damaged = harness.scratch_path("damaged.bc")
        damaged.write_bytes(other.read_bytes()[:400])
        for path, reason in ((other, "it lacks _Z3sinf"), (damaged, ""),
                             (__file__, "it isn't bitcode"),
                             (harness.scratch_path("missing.bc"), "No such file")):
            with self.assertRaisesRegex(harness.Failure, f"as libclc \\({reason}.*--libclc"):
                translated(self.SINE, f"--libclc={path}")
            translated(self.SINE.replace("sin", "floor"), f"--libclc={path}")

    def test_the_option_names_another_library(self):
        def library(source):
            return "--libclc={}".format(harness.compile_opencl(harness.scratch_file(
                "library.cl", f"__attribute__((overloadable)) float {source}"), "-O1"))

        module = translated(self.SINE, library("sin(float x) { return x + 4; }"))
        [output] = vulkan.launch(module, "test", [Buffer(struct.pack("f", 1))]).outputs
        self.assertEqual(output, struct.pack("f", 5))
        with self.assertRaisesRegex(harness.Failure, "it is recursive"):
            translated(self.SINE, library("sin(float x) { return 1 - sin(x * 2); }"))
        with self.assertRaisesRegex(harness.Failure, "it lacks missing"):
            translated(self.SINE,
                       library("sin(float x) { float missing(float); return missing(x); }"))


if __name__ == "__main__":
    unittest.main()

"""ferry-clspv, called as clvk calls it. Its kernels are launched by the module's own reflection."""

import os
import re
import struct
import subprocess
import unittest

from support import clspv_reflection, harness, kernel_text, vulkan
from support.arguments import Buffer
from support.kernel_text import words

CLSPV = harness.FERRY.with_name("ferry-clspv")

# All that clvk passes for lavapipe.
CLVK = """-cl-single-precision-constant -cl-kernel-arg-info -rounding-mode-rte=16,32 -fp64=0
    -rewrite-packed-structs -std430-ubo-layout -decorate-nonuniform -hack-convert-to-float
    --use-native-builtins=fabs,fma, -spv-version=1.6 -max-pushconstant-size=256 -max-ubo-size=65536
    -arch=spir -global-offset -long-vector -module-constants-in-storage-buffer -enable-printf
    -printf-buffer-size=1024 -cl-arm-non-uniform-work-group-size""".split()
PHYSICAL = ("-arch=spir64", "-physical-storage-buffers")
KERNEL = "kernel void test(global int *out) { *out = 7; }"


class ClspvTest(unittest.TestCase):
    def setUp(self):
        self.folder = harness.scratch_path("a folder; $(false)")
        self.folder.mkdir()
        self.write("in.cl", KERNEL)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def attempt(self, *arguments, input="", **environment):
        return subprocess.run([CLSPV, *arguments], cwd=self.folder, input=input, text=True,
                              env={**os.environ, **environment}, capture_output=True, check=False)

    def succeed(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def refuse(self, pattern, *arguments, **options):
        before = {*self.folder.iterdir()}
        done = self.attempt(*arguments, **options)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, pattern)
        self.assertEqual({*self.folder.iterdir()}, before)

    def build(self, *arguments):
        module = self.folder / "out.spv"
        self.succeed(*CLVK, *arguments, "-o", module)
        harness.run(harness.SPIRV_VAL, "--target-env", "vulkan1.3", module)
        return module

    def outcome(self, module, count, *values):
        launch = vulkan.Launch("test", [Buffer(bytes(4 * count)), *values])
        return vulkan.run_program(module.read_bytes(), clspv_reflection.read(module), [launch])

    def expect(self, module, numbers, *values):
        self.assertEqual(self.outcome(module, len(numbers), *values).outputs[0], words(numbers))


class Commands(ClspvTest):
    def test_build(self):
        source = self.write("source.cl", r"""
            constant short table[] = {3, 5, 7};
            inline int pick(int i) { return table[i]; }
            kernel void test(global int *out, int i) {
              out[0] = pick(i) * FACTOR + OFFSET, out[1] = sizeof(size_t), out[2] = sizeof 1.0;
              printf("%s %.1f\n", "half", i / 4.0);
            }""")
        for flags, size in ((), 4), (PHYSICAL, 8), (["-cl-opt-disable"], 4), (["-g", "-w"], 4):
            with self.subTest(flags):
                module = self.build(source, "-D", "FACTOR=(1 + 2)", "-DOFFSET", *flags)
                self.assertEqual(self.outcome(module, 3, words([2])),
                                 vulkan.Outcome([words([22, size, 4]), b""], "half 0.5\n"))

    def test_compile_and_link_through_a_library(self):
        """A link repeats none of the compile's options."""
        self.write("scale.h", "int scale(int); int shift(int);")
        sources = {"main": "kernel void test(global int *out, int n) { *out = scale(n); }",
                   "scale": "int scale(int n) { return shift(n) * __OPENCL_C_VERSION__; }",
                   "shift": "int shift(int n) { return n + get_global_linear_id() + 1; }"}
        for name, text in sources.items():
            self.succeed(self.write(f"{name}.cl", f"#include <scale.h>\n{text}"), *CLVK,
                         "-cl-std=CL3.0", "--output-format=bc", f"-I{self.folder}", "-o", name)
        self.succeed("scale", "shift", *CLVK, "-x", "ir", "--output-format=bc", "-o", "library")
        self.assertEqual((self.folder / "library").read_bytes()[:2], b"BC")
        module = self.build("main", "library", "-x", "ir")
        self.expect(module, [1500], words([4]))
        [entry] = clspv_reflection.read(module)["entry_points"]
        self.assertEqual([it["name"] for it in entry["arguments"]], ["out", "n"])
        self.refuse("'scale'", "main", *CLVK, "-x", "ir")
        self.refuse("multiply defined", "scale", "library", "-x", "ir", "--output-format=bc")

    def test_source_and_ir_together(self):
        self.succeed(self.write("part.cl", "int part(void) { return 5; }"), "-output-format=ll")
        self.write("main.cl", "int part(); kernel void test(global int *out) { *out = part(); }")
        self.expect(self.build("a.ll", "main.cl", "-Os"), [5])

    def test_il_with_specialization_constants(self):
        il = harness.translate(kernel_text.from_opencl("""
            __attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
            kernel void test(global int *out) {
              out[0] = __spirv_SpecConstant(1, 10), out[1] = __spirv_SpecConstant(2, 20);
            }""", "-O2"))
        for given, values in ((["--spec-const="], [10, 20]),
                              (["--spec-const=1:i32:3", "2:i32:4"], [3, 4])):
            harness.run(harness.FERRY, *given, "-r", "-o", self.folder / "source.bc", il)
            self.expect(self.build("source.bc", "-x", "ir"), values)

    def test_standard_streams_and_the_default_output(self):
        self.assertIn("spir_kernel void @test", self.succeed("--output-format", "ll", "-o", "-",
                                                             input=KERNEL))
        self.succeed("in.cl", "-spv-version", "1.3")
        self.expect(self.folder / "a.spv", [7])

    def test_functions_that_no_kernel_calls_are_dropped(self):
        self.expect(self.build(self.write("unused.cl", """
            int absent(void); int unused(void) { return absent(); }""" + KERNEL)), [7])


class Language(ClspvTest):
    def macros(self, *flags):
        names = """VULKAN __OPENCL_VERSION__ __SPIR__ __SPIRV__ __IMAGE_SUPPORT__ cl_khr_fp16
            cl_khr_fp64 cl_khr_3d_image_writes cl_khr_int64_base_atomics cl_intel_subgroups
            cl_khr_subgroup_shuffle __opencl_c_images __opencl_c_fp64 __opencl_c_subgroups
            __opencl_c_generic_address_space __opencl_c_work_group_collective_functions
            __FAST_RELAXED_MATH__ cl_arm_integer_dot_product_int8""".split()
        text = self.succeed("-output-format=ll", "-o", "-", *flags, input="".join(
            f"#ifdef {name}\nconstant int is_{name} = {name};\n#endif\n" for name in names))
        return {name: int(value) for name, value in re.findall(r"@is_(\w+) .* i32 (\d+)", text)}

    def test_macros(self):
        always = {"VULKAN": 100, "cl_khr_subgroup_shuffle": 1}
        self.assertEqual(self.macros(*CLVK), always | {
            "__OPENCL_VERSION__": 120, "__IMAGE_SUPPORT__": 1, "cl_khr_fp16": 1,
            "cl_khr_3d_image_writes": 1})
        self.assertEqual(self.macros("-images=0", "--fp16=false", "-cl-fast-relaxed-math",
                                     "-cl-arm-integer-dot-product", "-cl-std=CL3.0"), always | {
            "__OPENCL_VERSION__": 300, "cl_khr_fp64": 1, "__opencl_c_fp64": 1,
            "__FAST_RELAXED_MATH__": 1, "cl_arm_integer_dot_product_int8": 1})
        features = "-enable-feature-macros=__opencl_c_images,__opencl_c_subgroups"
        self.assertEqual(self.macros(*CLVK, "-cl-std=CL3.0", "-fp16=0", features),
                         always | {"__OPENCL_VERSION__": 300, "__IMAGE_SUPPORT__": 1,
                                   "__opencl_c_images": 1, "__opencl_c_subgroups": 1})

    def test_each_standard(self):
        for standard in "CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021":
            with self.subTest(standard):
                self.expect(self.build("in.cl", f"-cl-std={standard}", "-Werror"), [7])

    def test_each_switch_of_opencls_builds_quietly(self):
        for flag in re.findall(r"^  -(-cl-[\w-]+)\s", self.succeed("--help"), re.M):
            with self.subTest(flag):
                self.succeed("in.cl", flag, "-Werror")

    def test_arms_dot_products(self):
        source = self.write("dots.cl", """
            kernel void test(global uint *out, char4 s, short2 h) {
              uchar4 u = as_uchar4(s);
              *out++ = arm_dot(s, s), *out++ = arm_dot(u, u);
              *out++ = arm_dot_acc(s, s, -1), *out++ = arm_dot_acc(u, u, 1u);
              *out++ = arm_dot_acc(h, h, 1), *out++ = arm_dot_acc(as_ushort2(h), as_ushort2(h), 1u);
              *out++ = arm_dot_acc_sat(s, s, INT_MAX - 9), *out++ = arm_dot_acc_sat(u, u, -9u);
            }""")
        unsigned = 255**2 + 4 + 9 + 16
        self.expect(self.build(source, "-cl-arm-integer-dot-product"),
                    [30, unsigned, 29, unsigned + 1, 14, 65534**2 + 10, 2**31 - 1, -1],
                    struct.pack("4b", -1, 2, 3, 4), struct.pack("2h", -2, 3))
        self.refuse("arm_dot", source)

    def test_warnings(self):
        self.write("in.cl", "#warning careful\n" + KERNEL)
        self.assertIn("in.cl:1:2: warning: careful", self.attempt(*CLVK, "in.cl").stderr)
        self.succeed(*CLVK, "in.cl", "-w")
        self.refuse("error: careful", *CLVK, "in.cl", "-Werror", "-o", "other.spv")


class Device(ClspvTest):
    SOURCE = """
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void test(global char *out, global half *h, global float *f) {
          out[1] = out[0] / out[2], h[1] = h[0] * h[2], f[1] = f[0] * f[2];
        }"""

    def declared(self, *flags):
        self.succeed(self.write("in.cl", self.SOURCE), "-spv-version=1.5", *flags)
        return set(re.findall(r"(?m)^Op(?:Capability|ExecutionMode \S+) (.*)",
                              harness.disassemble(self.folder / "a.spv")))

    def test_nothing_that_clvk_refuses(self):
        self.assertEqual(self.declared() - {"Int16"}, {"Shader", "Int8", "Float16"})
        self.assertNotIn("Int8", self.declared("-int8=0", "-no-8bit-storage=ssbo,ubo"))

    def test_float_modes_are_those_listed(self):
        modes = self.declared("-rounding-mode-rte=32", "-denorm-preserve=16",
                              "-denorm-flush-to-zero=32")
        self.assertEqual({mode for mode in modes if " " in mode},
                         {"RoundingModeRTE 32", "DenormPreserve 16", "DenormFlushToZero 32"})

    def test_versions(self):
        for version, vulkan_version in ("1.0", "1.0"), ("1.3", "1.1"), ("1.4", "1.1spv1.4"):
            self.succeed("in.cl", f"-spv-version={version}")
            harness.run(harness.SPIRV_VAL, "--target-env", f"vulkan{vulkan_version}",
                        self.folder / "a.spv")


class Errors(ClspvTest):
    def test_flags_that_are_not_honoured(self):
        for flag, pattern in {"-pod-ubo": "'-pod-ubo' is not supported", "-cl-nonsense": "nonsense",
                              "-output-format=c": "'c' is not one of", "-arch=x86": "spir64",
                              "-fp64=2": "'2'", "-denorm-preserve=8": "'8'", "-O4": "'4'",
                              "-no-8bit-storage=ssbo,other": "'other'", "-o": "needs a value",
                              "-max-ubo-size=much": "max-ubo-size.*'much'"}.items():
            with self.subTest(flag):
                self.refuse(rf"\Aferry-clspv: error: .*{pattern}.*\n\Z", "in.cl", flag)

    def test_bad_input(self):
        self.refuse("absent.cl", "absent.cl")
        self.refuse(r"bad.cl:1:\d+: error", self.write("bad.cl", "kernel void k() { x; }"))
        for form in "spv", "bc":
            self.refuse("ferry-clspv: error: in.cl:1", "in.cl", "-x", "ir", "-output-format", form)

    def test_objects_of_two_widths(self):
        self.succeed("in.cl", "-output-format=bc", "-o", "narrow.bc")
        self.succeed("-arch=spir64", "-output-format=bc", "-o", "wide.bc", input="void f() {}")
        self.refuse("wide.bc", "narrow.bc", "wide.bc", "-output-format=bc")

    def test_another_clang(self):
        self.refuse("can't run 'absent-clang'.*FERRY_CLANG", "in.cl", FERRY_CLANG="absent-clang")
        crashing = self.write("crashing", "#!/bin/sh\nkill -KILL $$")
        crashing.chmod(0o755)
        self.refuse("has crashed", "in.cl", FERRY_CLANG=str(crashing))
        self.succeed("in.cl", "-output-format=bc", FERRY_CLANG=str(harness.CLANG))
        self.succeed("a.bc", *CLVK, FERRY_CLANG="absent-clang")

    def test_the_page_has_each_flag(self):
        page = (harness.ROOT / "docs/clspv.md").read_text()
        first_cells = " ".join(re.findall(r"^\| (.*?) \|", page, re.M))
        self.assertEqual(set(re.findall(r"`--?([\w-]+)", first_cells)),
                         set(re.findall(r"^  --?([\w-]+)", self.succeed("--help"), re.M)))


if __name__ == "__main__":
    unittest.main()

"""The component llvm-spirv: a program written for LLVMSPIRVLib.h builds against it and runs."""

import os
import re
import struct
import subprocess
import unittest

from support import harness
from support.harness import FERRY, LLVM_TOOLS, ROOT, Failure, run, scratch_file, scratch_path

BUILD = FERRY.parent
PREFIX = scratch_path("prefix").resolve()
HOST = scratch_path("host")
MAJOR, MINOR, _ = run(LLVM_TOOLS / "llvm-config", "--version").split(".")
FILES = {"bin/llvm-spirv", f"bin/llvm-spirv-{MAJOR}", "lib/libLLVMSPIRVLib.a",
         "lib/libLLVMSPIRVLib.so", "lib/pkgconfig/LLVMSPIRVLib.pc",
         *(f"include/LLVMSPIRVLib/{name}" for name in
           ("LLVMSPIRVLib.h", "LLVMSPIRVOpts.h", "LLVMSPIRVExtensions.inc", "ferry.h"))}
WITHOUT_COMPONENT = set()

TRIPLE = 'target triple = "spir64"\n'
ODD = TRIPLE + """
define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %a = load i24, ptr addrspace(1) %in
  %b = mul i24 %a, %a
  %c = zext i24 %b to i32
  store i32 %c, ptr addrspace(1) %out
  ret void
}"""
NEEDS_EXTENSION = TRIPLE + """
define spir_func void @f(i32 %n) {
  %a = alloca i32, i32 %n
  store volatile i32 0, ptr %a
  ret void
}"""
EXTENSION = "SPV_INTEL_variable_length_array"
UNKNOWN_INTRINSIC = TRIPLE + """
declare i32 @llvm.odd.one()
define spir_func i32 @f() {
  %a = call i32 @llvm.odd.one()
  ret i32 %a
}"""
CALLS_POINTER = TRIPLE + """
define spir_func void @f(ptr addrspace(9) %callee) {
  call spir_func addrspace(9) void %callee()
  ret void
}"""
HINTED = TRIPLE + "define spir_func i32 @f(i32 %a) { %b = add nsw i32 %a, 1  ret i32 %b }"
UNNAMED = TRIPLE + "define spir_kernel void @k(i32 %0) { ret void }"
KERNEL = """
typedef float real;
kernel void test(global real *out, global const real *in) {
  size_t id = get_global_id(0);
  int third = (int)id / 3;
  out[id] = in[0] * in[1] + in[2];
  atomic_inc((global int *)out);
}"""
CONSTANTS = TRIPLE + """
declare i1 @_Z20__spirv_SpecConstantib(i32, i1)
declare i8 @_Z20__spirv_SpecConstantic(i32, i8)
declare float @_Z20__spirv_SpecConstantif(i32, float)
declare i64 @_Z20__spirv_SpecConstantil(i32, i64)
define spir_kernel void @k(ptr addrspace(1) %out) {
  %a = call i1 @_Z20__spirv_SpecConstantib(i32 1, i1 false)
  %b = call i8 @_Z20__spirv_SpecConstantic(i32 2, i8 5)
  %c = call float @_Z20__spirv_SpecConstantif(i32 3, float 1.0)
  %d = call i64 @_Z20__spirv_SpecConstantil(i32 4, i64 7)
  %e = select i1 %a, i32 10, i32 20
  store i32 %e, ptr addrspace(1) %out
  store i8 %b, ptr addrspace(1) %out
  store float %c, ptr addrspace(1) %out
  store i64 %d, ptr addrspace(1) %out
  ret void
}"""
# How PoCL looks for the library.
FINDING = """cmake_minimum_required(VERSION 3.20)
project(Finding NONE)
set(CMAKE_FIND_LIBRARY_PREFIXES lib)
find_path(headers LLVMSPIRVLib.h PATH_SUFFIXES LLVMSPIRVLib)
find_library(library LLVMSPIRVLib)
file(READ ${headers}/LLVMSPIRVOpts.h text)
string(REGEX MATCH "MaximumVersion +=[ ]+SPIRV_1_([0-9]+)" found "${text}")
message(STATUS "<${headers} ${library} ${CMAKE_MATCH_1}>")
"""


def pkg_config(*flags):
    return run("env", f"PKG_CONFIG_PATH={PREFIX}/lib/pkgconfig", "pkg-config", *flags).split()


def installed_files():
    return {str(file.relative_to(PREFIX)) for file in PREFIX.rglob("*") if file.is_file()}


def setUpModule():
    if not (BUILD / "packaging").exists():
        raise unittest.SkipTest("a sanitized build can't be installed")
    run("cmake", "--install", BUILD, "--prefix", PREFIX)
    WITHOUT_COMPONENT.update(installed_files())
    run("cmake", "--install", BUILD, "--prefix", PREFIX, "--component", "llvm-spirv")
    run("c++", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-Wall", "-Wextra", "-Wshadow",
        "-Werror", "-isystem", run(LLVM_TOOLS / "llvm-config", "--includedir").strip(),
        ROOT / "tests/support/translator_host.cpp",
        *pkg_config("--cflags", "--libs", "LLVMSPIRVLib"),
        f"-Wl,-rpath,{PREFIX}/lib:{LLVM_TOOLS.parent}/lib", "-o", HOST)


def output_of(*command):
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise Failure(f"exit {done.returncode}: {done.stderr.decode()}")
    return done.stdout


def host(call, source, *settings):
    if isinstance(source, str):
        source = scratch_file("in.ll", source)
    return output_of(HOST, call, source, *settings)


def saved(name, data):
    path = scratch_path(name)
    path.write_bytes(data)
    return path


def written(source, *settings):
    return saved("out.spv", host("write", source, *settings))


def kernel(*flags):
    return harness.compile_opencl(scratch_file("in.cl", KERNEL), "-cl-std=CL1.2", *flags)


class Installing(unittest.TestCase):
    def test_only_the_component_takes_the_translators_names(self):
        self.assertEqual(installed_files() - WITHOUT_COMPONENT, FILES)

    def test_links_are_relative_and_lead_to_ferry(self):
        for name in filter(lambda name: re.search(r"bin/|\.(a|so)$", name), FILES):
            self.assertRegex(os.readlink(PREFIX / name), r"^(lib)?ferry[.\w]*$")
        self.assertIn(f"\nLLVM version {MAJOR}.", run(PREFIX / "bin/llvm-spirv", "--version"))

    def test_pkg_config_gives_llvms_version(self):
        pkg_config("--exists", f"LLVMSPIRVLib >= {MAJOR}.{MINOR}",
                   f"LLVMSPIRVLib < {MAJOR}.{int(MINOR) + 1}")

    def test_cmake_finds_it(self):
        project = scratch_path("project")
        project.mkdir()
        (project / "CMakeLists.txt").write_text(FINDING)
        self.assertIn(f"<{PREFIX}/include/LLVMSPIRVLib {PREFIX}/lib/libLLVMSPIRVLib.so 6>",
                      run("cmake", "-S", project, "-B", project, "-G", "Ninja",
                          f"-DCMAKE_PREFIX_PATH={PREFIX}"))

    def test_symbols_are_not_the_translators(self):
        names = re.findall(r" W .*? ?(\S*(?:writeSpirv|readSpirv|TranslatorOpts::)\w*)\(",
                           run("nm", "--demangle", HOST))
        self.assertEqual({"ferry_layer" in name for name in names}, {True})

    def test_extension_list_is_the_commands(self):
        text = (PREFIX / "include/LLVMSPIRVLib/LLVMSPIRVExtensions.inc").read_text()
        names = re.findall(r"^EXT\((\w+)\)$", text, re.M)
        known = re.findall(r'"(SPV_\w+)"', (BUILD / "generated/grammar_tables.c").read_text())
        self.assertEqual(names, known)
        run(harness.SPIRV_VAL, written(ODD, *(f"allow={name}" for name in names)))


class Writing(unittest.TestCase):
    def test_kernel_runs(self):
        output = harness.run_kernel(written(ODD, "version=10400"), input=struct.pack("<I", 5000),
                                    output_size=4)
        self.assertEqual(output, struct.pack("<I", 5000 * 5000 % (1 << 24)))

    def test_each_setting_is_its_flag(self):
        plain, optimized = kernel("-O0"), kernel("-O2", "-g")
        promotable = kernel("-O0", "-Xclang", "-disable-O0-optnone")
        debug = "--spirv-debug-info-version=nonsemantic-shader-"
        for source, setting, flag in (
                (scratch_file("in.ll", HINTED), "version=10000", "--spirv-max-version=1.0"),
                (plain, "contract-off", "--spirv-fp-contract=off"),
                (kernel("-ffp-contract=off"), "contract-fast", "--spirv-fp-contract=fast"),
                (plain, "no-mad", "--spirv-ext-inst=none"),
                (plain, "types", "--preserve-ocl-kernel-arg-type-metadata-through-string"),
                (plain, "auxiliary", "--spirv-preserve-auxdata"),
                (plain, "map=SPV_KHR_untyped_pointers", "--spirv-ext=+SPV_KHR_untyped_pointers"),
                (promotable, "mem2reg", "--spirv-mem2reg"),
                (optimized, "debug-100", debug + "100"),
                (optimized, "debug-200", debug + "200"),
                (optimized, "expressions", "--spirv-allow-extra-diexpressions")):
            with self.subTest(setting):
                words = host("write", source, setting)
                self.assertEqual(words, output_of(FERRY, source, flag, "-o", "-"))
                self.assertNotEqual(words, host("write", source, "defaults"))

    def test_settings_that_give_the_defaults(self):
        source = kernel("-O2", "-g")
        expected = output_of(FERRY, source, "-o", "-")
        for settings in ["defaults"], ["debug-legacy"], ["no-mad", "opencl-set"]:
            self.assertEqual(host("write", source, *settings), expected, settings)

    def test_extensions(self):
        allow, deny = f"allow={EXTENSION}", f"deny={EXTENSION}"
        for settings in [], ["all"], [allow], [f"map={EXTENSION}"], [deny, "all"]:
            self.assertIn(EXTENSION.encode(), host("write", NEEDS_EXTENSION, *settings))
        for settings in ["defaults"], ["all", deny], [allow, deny], ["exit"]:
            with self.assertRaisesRegex(Failure, f"^exit 1: in function 'f': .*{EXTENSION}"):
                host("write", NEEDS_EXTENSION, *settings)

    def test_all_extensions_prefers_none(self):
        source = kernel("-O2")
        self.assertEqual(host("write", source),
                         output_of(FERRY, source, "--spirv-ext=+all", "-o", "-"))

    def test_unknown_intrinsics(self):
        for prefixes in "", "llvm.odd", "llvm.even,llvm.odd", "llvm.even,":
            module = written(UNKNOWN_INTRINSIC, f"intrinsics={prefixes}")
            self.assertEqual(harness.imports(module), {"llvm.odd.one"})
        for setting in "defaults", "intrinsics", "intrinsics=llvm.even":
            with self.assertRaisesRegex(Failure, "^exit 1: .*llvm.odd.one"):
                host("write", UNKNOWN_INTRINSIC, setting)

    def test_values_that_are_no_enumerators(self):
        for setting, flag in ("version=0", "max-version"), ("no-dialect", "target-env"):
            with self.assertRaisesRegex(Failure, f"^exit 1: --spirv-{flag}: "):
                host("write", ODD, setting)

    def test_stream_that_fails(self):
        with self.assertRaisesRegex(Failure, "^exit 1: the output stream"):
            host("write-to-closed", ODD)

    def test_regularizing(self):
        for settings in [], ["defaults"]:
            text = host("regularize", ODD, *settings).decode()
            self.assertNotIn("i24", text)
            self.assertEqual(harness.run_on_host(scratch_file("legal.ll", text)),
                             harness.run_on_host(scratch_file("odd.ll", ODD)))
        with self.assertRaisesRegex(Failure, "^exit 1: --spirv-max-version"):
            host("regularize", ODD, "version=0")


class Reading(unittest.TestCase):
    def test_each_setting_is_its_flag(self):
        plain, unnamed = written(kernel("-O2"), "auxiliary"), written(UNNAMED)
        friendly = "--spirv-target-env=SPV-IR"
        for module, settings, flags in (
                (plain, ["cl2"], ["--spirv-target-env=CL2.0"]),
                (plain, ["friendly"], [friendly]),
                (plain, ["friendly", "globals"], [friendly, "--spirv-builtin-format=global"]),
                (plain, ["auxiliary"], ["--spirv-preserve-auxdata"]),
                (unnamed, ["names"], ["--spirv-gen-kernel-arg-name-md"]),
                (unnamed, ["enable-names"], ["--spirv-gen-kernel-arg-name-md"]),
                (written(CALLS_POINTER, "allow=SPV_INTEL_function_pointers"), ["code-space"],
                 ["--spirv-emit-function-ptr-addr-space"])):
            with self.subTest(settings):
                text = host("read", module, "all", *settings)
                self.assertEqual(text, output_of(FERRY, "-r", "-S", module, *flags, "-o", "-"))
                self.assertNotEqual(text, host("read", module, "all", *settings[:-1]))

    def test_extension_must_be_allowed(self):
        module = written(NEEDS_EXTENSION)
        for settings in [], ["all"], [f"allow={EXTENSION}"]:
            self.assertIn(b"alloca i32, i32 %n", host("read", module, *settings))
        with self.assertRaisesRegex(Failure, f"^exit 1: word \\d+: the module uses {EXTENSION}, "):
            host("read", module, "defaults")
        unknown = saved("in.spv", module.read_bytes().replace(b"SPV_INTEL", b"SPV_OTHER"))
        with self.assertRaisesRegex(Failure, "^exit 1: .*uses SPV_OTHER"):
            host("read", unknown)

    def test_auxiliary_data_brings_its_extension(self):
        module = written(kernel("-O2"), "version=10400", "auxiliary")
        self.assertIn(b"define spir_kernel", host("read", module, "auxiliary"))
        for settings in ["defaults"], ["auxiliary", "deny=SPV_KHR_non_semantic_info"]:
            with self.assertRaisesRegex(Failure, "^exit 1: .*uses SPV_KHR_non_semantic_info"):
                host("read", module, *settings)

    def test_version_must_be_allowed(self):
        module = written(ODD.replace("spir64", "spirv64v1.4"))
        self.assertIn(b"define spir_kernel", host("read", module, "version=10400"))
        with self.assertRaisesRegex(Failure, r"^exit 1: the module is SPIR-V 1\.4, .* is 1\.3"):
            host("read", module, "version=10300")

    def test_constants_are_listed(self):
        for settings in [], ["exit"]:
            self.assertEqual(host("constants", written(CONSTANTS), *settings).split(),
                             [b"1:1:i1", b"2:1:i8", b"3:4:f32", b"4:8:i64"])

    def test_constants_take_the_bits_that_they_have(self):
        module = written(CONSTANTS)
        for settings, expected in (
                (["9=1"], ["i1 false", "i8 5", "float 1.0", "i64 7"]),
                (["1=256", "2=0x1FF", "3=0x140200000", "4=1", "4=0x100000000"],
                 ["i1 true", "i8 -1", "float 2.5", "i64 4294967296"])):
            text = host("read", module, *settings).decode()
            text = text.replace("store i32 10", "i1 true").replace("store i32 20", "i1 false")
            for value in expected:
                self.assertIn(value, text)

    def test_bad_input_is_an_error(self):
        words = written(CONSTANTS).read_bytes()
        for data in b"", b"text", words[:-6]:
            for call, message in ("read", "."), ("to-text", "."), ("constants", "$"):
                with self.assertRaisesRegex(Failure, f"^exit 1: {message}"):
                    host(call, saved("in.spv", data), "exit")

    def test_text_and_back(self):
        module = written(ODD)
        text = saved("out.spt", host("to-text", module))
        self.assertEqual(text.read_bytes(), output_of(FERRY, "-to-text", module, "-o", "-"))
        self.assertEqual(host("to-binary", text), module.read_bytes())
        host("is-binary", module)
        for other in text, saved("short.spv", module.read_bytes()[:3]):
            with self.assertRaisesRegex(Failure, "^exit 1"):
                host("is-binary", other)


if __name__ == "__main__":
    unittest.main()

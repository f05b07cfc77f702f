"""Ferry as users get it: from the packages and from a clone, away from this checkout."""

import functools
import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from support.harness import (FERRY, LLVM_TOOLS, ROOT, RUNTIMES, SPIRV_VAL, Failure, compile_opencl,
                             run, scratch_file, scratch_path)

BUILD = FERRY.parent
LLVM = run(LLVM_TOOLS / "llvm-config", "--version").split(".")[0]
INTERFACE = set(re.findall(r"^\w.*?\b(ferry_\w+)\(", (ROOT / "include/ferry.h").read_text(), re.M))
OPTIONS = re.findall(r"^  (--[\w-]+)", run(FERRY, "--help"), re.M)

# The runtime needs its own C++ library, which is newer than the one that LLVM would load first.
OPENCL = (f"OCL_ICD_VENDORS={RUNTIMES['intel']}",
          f"LD_PRELOAD={RUNTIMES['intel'].parents[2]}/lib/libstdc++.so.6")

VALIDATING_HOST = r"""
#include <ferry.h>
#include <stdio.h>
int main(void) {
  FerryOptions *options = ferry_options_create();
  ferry_options_set(options, "validate", NULL);
  const char ir[] = "target triple = \"spir64\" define spir_kernel void @k() { ret void }";
  const FerryError *error = ferry_result_error(ferry_ir_to_spirv(ir, sizeof ir - 1, options));
  puts(error ? error->text : "valid");
}
"""


def setUpModule():
    if not (BUILD / "packaging").exists():
        raise unittest.SkipTest("a sanitized build can't be installed")
    # Users don't run under `make test`, whose variables would reach every make from here on.
    for name in "MAKEFLAGS", "BUILD", "CMAKE_FLAGS":
        os.environ.pop(name, None)


@functools.cache
def packages():
    folder = scratch_path("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


def symbols(library, *flags):
    return set(run("nm", "--defined-only", "--format=just-symbols", *flags, library).split())


class Installation:
    """What holds for each way of installing. A subclass sets `prefix` and `checkout`."""

    def pkg_config(self, *flags):
        return run("env", f"PKG_CONFIG_PATH={self.prefix}/lib/pkgconfig", "pkg-config", *flags,
                   "--cflags", "--libs").split()

    def assert_loads_own_tools(self, *command):
        log = scratch_path("loader")
        printed = run("env", "LD_DEBUG=libs", f"LD_DEBUG_OUTPUT={log}", *command)
        [written] = log.parent.glob(f"{log.name}.*")
        [loaded] = re.findall(r"calling init: (.*SPIRV-Tools.*)", written.read_text())
        self.assertEqual(Path(loaded).resolve().parent, self.prefix / "lib/ferry-private")
        return printed

    def test_command_translates_validates_and_goes_back(self):
        ferry, module = self.prefix / "bin/ferry", scratch_path("mandelbrot.spv")
        bitcode = compile_opencl(ROOT / "examples/mandelbrot.cl", "-O2")
        self.assert_loads_own_tools(ferry, "--validate", bitcode, "-o", module)
        run(SPIRV_VAL, module)
        self.assertIn("define spir_kernel void @draw(", run(ferry, "-r", "-S", module, "-o", "-"))

    def test_clspvs_command_compiles_source(self):
        """Its sine comes from libclc."""
        module = scratch_path("sine.spv")
        run(self.prefix / "bin/ferry-clspv", "-spv-version=1.6", "-o", module,
            scratch_file("sine.cl", "kernel void sine(global float *x) { *x = sin(*x); }"))
        run(SPIRV_VAL, "--target-env", "vulkan1.3", module)
        self.assertIn("-spv-version", run("man", "--local-file",
                                          self.prefix / "share/man/man1/ferry-clspv.1"))

    def test_shared_library_validates(self):
        host = scratch_path("host")
        run("cc", scratch_file("host.c", VALIDATING_HOST), *self.pkg_config("ferry"), "-o", host)
        printed = self.assert_loads_own_tools(f"LD_LIBRARY_PATH={self.prefix}/lib", host)
        self.assertEqual(printed, "valid\n")

    def test_nothing_names_the_checkout(self):
        for file in filter(Path.is_file, self.prefix.rglob("*")):
            for folder in self.checkout, (ROOT / ".deps").resolve():
                self.assertFalse(bytes(folder) + b"/" in file.read_bytes(), f"{file}: {folder}")

    def test_libraries_define_the_interface_and_no_more(self):
        self.assertEqual(symbols(self.prefix / "lib/libferry.so.0", "--dynamic"), INTERFACE)
        self.assertEqual(symbols(self.prefix / "lib/libferry.a", "--extern-only"), INTERFACE)
        self.assertIn("[libferry.so.0]", run("readelf", "-d", self.prefix / "lib/libferry.so"))
        self.assertNotIn("lto_", run("readelf", "-SW", self.prefix / "lib/libferry.a"))

    def assert_examples_work(self, squares, specialize, tile):
        settings = ("env", f"LD_LIBRARY_PATH={self.prefix}/lib")
        self.assertEqual(run(*settings, *OPENCL, squares), "0 1 4 9 16 25 36 49\n")
        for values, area in ([], 32), (["1=5"], 40), (["0=7", "1=3"], 21):
            printed = run(*settings, specialize, tile, *values)
            self.assertIn("; constant 0 has 4 bytes\n; constant 1 has 4 bytes\n", printed)
            self.assertIn(f"store i32 {area}, ptr addrspace(1) %out", printed)
        with self.assertRaisesRegex(Failure, "specialize: .*9"):
            run(*settings, specialize, tile, "9=1")

    def test_examples_through_cmake(self):
        build = scratch_path("examples")
        run("cmake", "-S", self.prefix / "share/doc/ferry/examples/embedding", "-B", build,
            "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        run("cmake", "--build", build)
        self.assert_examples_work(build / "squares", build / "specialize", build / "tile.spv")
        self.assertNotRegex(run("readelf", "-d", build / "specialize"), "libferry|libLLVM")

    def test_examples_through_pkg_config(self):
        sources = self.prefix / "share/doc/ferry/examples/embedding"
        squares, specialize, tile = map(scratch_path, ("squares", "specialize", "tile.spv"))
        run("cc", sources / "squares.c", *self.pkg_config("ferry", "OpenCL"), "-o", squares)
        static = [flag.replace("-lferry", "-l:libferry.a")
                  for flag in self.pkg_config("ferry", "--static")]
        run("cc", sources / "specialize.c", *static, "-o", specialize)
        run(self.prefix / "bin/ferry", "-to-binary", sources / "tile.spvasm", "-o", tile)
        self.assert_examples_work(squares, specialize, tile)


class FromPackage(Installation, unittest.TestCase):
    """The .deb is unpacked, not installed, which needs no root and shows that it can move."""

    @classmethod
    def setUpClass(cls):
        [cls.package] = packages().glob("*.deb")
        root = scratch_path("root").resolve()
        run("dpkg-deb", "--extract", cls.package, root)
        cls.prefix, cls.checkout = root / "usr", ROOT

    def test_dependencies(self):
        needs = re.sub(r" \(.*?\)|\n", "", run("dpkg-deb", "--field", self.package, "Depends"))
        self.assertEqual(set(needs.split(", ")) - {"libgcc-s1"},
                         {"libc6", f"libllvm{LLVM}", "libstdc++6"})
        # A run path into LLVM's folder makes dpkg-shlibdeps miss that dependency at random.
        self.assertNotIn("PATH)", run("readelf", "-d", self.prefix / "lib/libferry.so"))

    def test_tarball_holds_the_same_files(self):
        folder = scratch_path("tarball")
        folder.mkdir()
        run("tar", "-xf", *packages().glob("*.tar.gz"), "-C", folder, "--strip-components=1")
        run("diff", "--recursive", "--exclude=zsh", folder, self.prefix)

    def test_manual_page_describes_each_option(self):
        page = run("man", "--local-file", self.prefix / "share/man/man1/ferry.1")
        self.assertEqual(re.findall(r"^ {7}(--[\w-]+)", page, re.M), OPTIONS)

    def complete_in_bash(self, *words):
        """Bash breaks words at "=", and the last word is the one to complete."""
        script = self.prefix / "share/bash-completion/completions/ferry"
        return run("bash", "-c", f"""source {script}; COMP_WORDS=(ferry {shlex.join(words)})
            COMP_CWORD={len(words)}; _ferry ferry "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}" """).split()

    def test_completion_in_bash(self):
        self.assertEqual([word.rstrip("=") for word in self.complete_in_bash("--")], OPTIONS)
        self.assertEqual(self.complete_in_bash("--spirv-max"), ["--spirv-max-version="])
        self.assertEqual(self.complete_in_bash("--filetype", "="), ["obj", "asm"])
        self.assertEqual(self.complete_in_bash("--spirv-target-env", "=", "C"), ["CL1.2", "CL2.0"])
        self.assertEqual(self.complete_in_bash("--spirv-ext", "=", "+all,-SPV_KHR_linko"),
                         ["+all,-SPV_KHR_linkonce_odr"])
        self.assertEqual(self.complete_in_bash("-o", "file"), [])

    def test_completion_in_zsh(self):
        """Types into a shell on a terminal, where `ferry` prints its arguments."""
        functions = self.prefix / "share/zsh/vendor-completions"
        printed = run("zsh", "-fc", rf"""zmodload zsh/zpty; zpty shell TERM=dumb zsh -f
            zpty -w shell 'fpath+={functions}; autoload compinit; compinit -uD'
            zpty -w shell 'ferry() {{ print -r -- "<$*>" }}'
            zpty -w shell $'ferry --vali\t--spirv-tar\tS\t--spirv-ext=+all,-SPV_KHR_linko\t ; exit'
            zpty -r shell""")
        self.assertIn("<--validate --spirv-target-env=SPV-IR "
                      "--spirv-ext=+all,-SPV_KHR_linkonce_odr>", printed)


class FromGit(Installation, unittest.TestCase):
    """The clone is of the files as they are now, committed or not, and is gone before the tests."""

    @classmethod
    def setUpClass(cls):
        origin, cls.checkout = scratch_path("ferry.git"), scratch_path("clone")
        git = ("git", f"--git-dir={origin}", f"--work-tree={ROOT}", "-C", ROOT)
        run("git", "init", "--bare", origin)
        run(*git, "add", "--all")
        run(*git, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-mAll")
        run("git", "clone", f"file://{origin}", cls.checkout)
        (cls.checkout / ".deps").symlink_to(ROOT / ".deps")
        cls.prefix = scratch_path("prefix").resolve()
        # Unoptimized, it builds in a third of the time.
        run("make", "-C", cls.checkout, "install", f"PREFIX={cls.prefix}", f"LLVM={LLVM}",
            "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=None")
        shutil.rmtree(cls.checkout)


if __name__ == "__main__":
    unittest.main()

"""Ferry as part of a host's build, and what a build says and does when something is missing."""

import os
import shutil
import unittest

from support.harness import FERRY, LLVM_TOOLS, ROOT, SPIRV_GRAMMAR, Failure, run, scratch_path

LLVM_DIR = run(LLVM_TOOLS / "llvm-config", "--cmakedir").strip()
LLVM = run(LLVM_TOOLS / "llvm-config", "--version").split(".")[0]


def setUpModule():
    if not (FERRY.parent / "packaging").exists():
        raise unittest.SkipTest("these builds would be the same under a sanitizer")
    os.environ.pop("MAKEFLAGS", None)


def configure(source, *flags):
    build = scratch_path("build")
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DLLVM_DIR={LLVM_DIR}", *flags)
    return build


class Host(unittest.TestCase):
    def configure_host(self, *flags):
        build = configure(ROOT / "tests/host", *flags)
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", build, "-N"))
        self.assertNotRegex(run("ninja", "-C", build, "-t", "targets", "all"),
                            r"(?m)^(package|demo|bench_\w+|installed_files):")
        for script in build.rglob("cmake_install.cmake"):
            self.assertNotIn("file(INSTALL", script.read_text())
        self.assertFalse((build / "compile_commands.json").exists())
        return build

    def test_add_subdirectory(self):
        self.configure_host("-DCMAKE_BUILD_TYPE=Release")

    def test_fetch_content(self):
        """This one build also tries the command that keeps to POSIX."""
        build = self.configure_host("-DFETCH=ON", "-DFERRY_LINUX=OFF", "-DFERRY_WERROR=ON")
        run("cmake", "--build", build, "--parallel", "2")
        for program in "with_shared", "with_static":
            self.assertIn("store i32 21,", run(build / program, build / "tile.spv", "0=7", "1=3"))
        self.assertNotRegex(run("readelf", "-d", build / "with_static"), "libferry|libLLVM")
        command = build / "_deps/ferry-build/ferry"
        self.assertNotIn("prctl", run("nm", "--dynamic", command))
        run("env", f"FERRY={command}", "python3", ROOT / "tests/test_crashes.py", "ValidInput",
            "DamagedInput.test_fatal_error_keeps_its_reason")


class Missing(unittest.TestCase):
    def test_no_other_llvm_stands_in(self):
        with self.assertRaisesRegex(Failure, r"has\s+no\s+LLVMConfig.cmake"):
            configure(ROOT, f"-DLLVM_DIR={scratch_path('llvm')}")

    def test_old_headers(self):
        headers = scratch_path("include")
        grammar = headers / "spirv/unified1/spirv.core.grammar.json"
        grammar.parent.mkdir(parents=True)
        grammar.write_text((SPIRV_GRAMMAR / grammar.name).read_text().replace("KHR_abort", "KHR"))
        with self.assertRaisesRegex(Failure, r"needs\s+SPIRV-Headers\s+1[\d.]+\s+or\s+newer"):
            configure(ROOT, f"-DFERRY_SPIRV_HEADERS={headers}")


class Dependencies(unittest.TestCase):
    """On a system that has the commands given and no others, so that nothing can be installed."""

    def install(self, *commands, debian=False):
        folder = scratch_path("bin")
        folder.mkdir()
        for command in "bash", "env", "dirname", "cc", "c++", "as", "ld", "python3", *commands:
            (folder / command).symlink_to(shutil.which(command))
        (folder / "llvm-config").symlink_to(LLVM_TOOLS / "llvm-config")
        for command in ("apt-get", "sudo") if debian else ():
            (folder / command).write_text(f'#!/bin/sh\necho "[{command} $*]"\n')
            (folder / command).chmod(0o755)
        return run("env", f"PATH={folder}", f"LLVM={LLVM}", ROOT / "tools/install-dependencies",
                   "build")

    def test_nothing_is_installed_when_all_is_there(self):
        self.assertEqual(self.install("cmake"), "")
        self.assertEqual(self.install("cmake", debian=True), "")

    def test_what_is_missing_is_named_first(self):
        self.assertRegex(self.install(debian=True), r"(?s)\A[^[]*as root: cmake\n.* cmake\]")
        with self.assertRaisesRegex(Failure, "install what Debian calls cmake,"):
            self.install()


class Command(unittest.TestCase):
    def test_starts_without_loading_llvm_or_its_compressors(self):
        self.assertNotRegex(run("readelf", "-d", FERRY), r"libLLVM|libz|libstdc\+\+")


if __name__ == "__main__":
    unittest.main()

"""The documentation is true: its commands run, its code compiles and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import unittest

from support import driver, rust
from support.harness import (CLANG, FERRY, LLVM_TOOLS, ROOT, RUNTIMES, compile_opencl, run,
                             scratch_file, scratch_path)

BUILD = FERRY.parent
PREFIX = scratch_path("prefix")
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

# What would build the project again, or take minutes, is only checked to exist.
PRELUDE = f"""
make() {{ command make --dry-run -C '{ROOT}' "$@" >/dev/null; }}
cmake() {{ [[ $* == *" build "* ]] || command cmake "$@"; }}
.ci/run() {{ test -x '{ROOT}/.ci/run'; }}
tests/random/run.py() {{ '{ROOT}/tests/random/run.py' "$@" --help >/dev/null; }}
clang() {{ '{CLANG}' "$@"; }}
zig() {{ ZIG_GLOBAL_CACHE_DIR=cache '{ROOT}/.deps/zig/bin/zig' "$@"; }}
"""

KERNEL = """
__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
__attribute__((overloadable)) float __spirv_SpecConstant(int id, float otherwise);
kernel void fill(global float *out) {
  int index = __spirv_SpecConstant(0, 1);
  out[index] = __spirv_SpecConstant(7, 1.0f);
}
"""
MAIN = "int main(void) { return write_spirv(\"\", 0, stdout); }\n"
PROJECT = "cmake_minimum_required(VERSION 3.20)\nproject(Program C)\n"


def setUpModule():
    if not (BUILD / "packaging").exists():
        raise unittest.SkipTest("a sanitized build can't be installed")
    run("cmake", "--install", BUILD, "--prefix", PREFIX)
    os.environ.update(driver.ENVIRONMENT)
    run("cmake", "--install", BUILD, "--prefix", PREFIX, "--component", "llvm-spirv")
    os.environ.update(PATH=f"{PREFIX}/bin:{os.environ['PATH']}", CMAKE_PREFIX_PATH=str(PREFIX),
                      PKG_CONFIG_PATH=f"{PREFIX}/lib/pkgconfig", MAKEFLAGS="",
                      OCL_ICD_VENDORS=str(RUNTIMES["intel"]))


def blocks(language):
    """Each fenced block in that language, with its page's name."""
    found = [(str(page.relative_to(ROOT)), text) for page in PAGES
             for text in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)]
    assert found, f"no page has a block of {language}"
    return found


def quoted_file(text):
    """A block that starts with a file's name in a comment is an excerpt of that file."""
    match = re.match(r"(?://|#) (\w+/\S+)\n", text)
    return match and ROOT / match[1]


def is_recipe(text):
    return "-o chart.spv" in text


def steps(n):
    return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Documentation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Makes the files that the pages take for granted."""
        files = cls.files = scratch_path("files")
        (files / "kernels").mkdir(parents=True)
        (files / "build").symlink_to(BUILD)
        (files / "examples").symlink_to(ROOT / "examples")
        (files / "kernel.cl").write_text(KERNEL)
        bitcode = compile_opencl(files / "kernel.cl", "-O2")
        for name in "kernel.bc", "kernels/first.bc", "kernels/second.bc":
            shutil.copy(bitcode, files / name)
        run(FERRY, files / "kernel.bc")
        [program] = [text for page, text in blocks("c") if "int write_spirv(" in text]
        (files / "program.c").write_text(program + MAIN)

    def shell(self, script):
        """Runs a script among fresh copies of the files, and returns what it prints."""
        folder = shutil.copytree(self.files, scratch_path("reader"), symlinks=True)
        done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", PRELUDE + script], cwd=folder,
                              capture_output=True, text=True, errors="replace", check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_commands(self):
        for page, text in blocks("sh"):
            if not is_recipe(text):
                with self.subTest(page=page, text=text):
                    self.shell(text.replace(" && ", "\n"))  # -e overlooks a failure before &&

    def test_each_languages_recipe_draws_the_chart(self):
        recipes = [text for _, text in blocks("sh") if is_recipe(text)]
        self.assertEqual(set(re.findall(r"examples/languages/(\S+)", "".join(recipes))),
                         set(os.listdir(ROOT / "examples/languages")))
        chart = "".join(f"{n:2} {'#' * steps(n):73}\n" for n in range(1, 26))
        draw = "build/examples/draw chart.spv"
        for text in recipes:
            with self.subTest(text=text):
                if "rustc " in text:
                    text = text.replace("rustc ", f"'{rust.compiler()}' ")
                self.assertEqual(self.shell(text + draw), chart)

    def test_sessions_print_what_is_shown(self):
        for page, text in blocks("console"):
            with self.subTest(page=page, text=text):
                printed = self.shell("\n".join(re.findall(r"^\$ (.*)", text, re.M)))
                self.assertEqual(printed, re.sub(r"^\$ .*\n", "", text, flags=re.M))

    def test_c_compiles(self):
        for page, text in blocks("c"):
            if not quoted_file(text):
                with self.subTest(page=page, text=text):
                    run("cc", "-std=c17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only",
                        f"-I{PREFIX}/include", f"-I{LLVM_TOOLS.parent}/include",
                        scratch_file("block.c", text))

    def test_cmake_builds(self):
        for page, text in blocks("cmake"):
            with self.subTest(page=page, text=text):
                self.shell(f"cp {scratch_file('CMakeLists.txt', PROJECT + text)} CMakeLists.txt\n"
                           "cmake -B program\ncmake --build program")

    def test_excerpts_are_in_their_files(self):
        for page, text in blocks(r"\w+"):
            if file := quoted_file(text):
                for line in text.splitlines()[1:]:
                    self.assertTrue(line.strip() in file.read_text(), f"{page}: {line}")

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_options_are_those_of_the_help(self):
        page = (ROOT / "docs/command-line.md").read_text()
        first_cells = " ".join(re.findall(r"^\| (.*?) \|", page, re.M))
        self.assertEqual(set(re.findall(r"`--?(O|[\w-]+)", first_cells)),
                         set(re.findall(r"^  --?([\w-]+)", run(FERRY, "--help"), re.M)))


if __name__ == "__main__":
    unittest.main()

"""The command line: llvm-spirv's conventions, and one clear message for each kind of bad input."""

import os
import re
import resource
import signal
import stat
import struct
import subprocess
import unittest

from support import harness

KERNEL = """target triple = "spir64-unknown-unknown"
define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %a = load i32, ptr addrspace(1) %in
  %b = add nsw i32 %a, 1
  store i32 %b, ptr addrspace(1) %out
  ret void
}
"""
UNVERIFIABLE = KERNEL.replace("i32 %a, 1", "i32 %b, 1")
# Up to SPIR-V 1.3, only this extension can carry the kernel's `nsw`.
EXTENSION = "SPV_KHR_no_integer_wrap_decoration"
OLD_OUTPUT = b"what was here before"


def bitcode_of(text, *flags):
    bitcode = harness.scratch_path("in.bc")
    harness.run(harness.LLVM_AS, *flags, harness.scratch_file("in.ll", text), "-o", bitcode)
    return bitcode.read_bytes()


def packed_bits(*fields):
    """(value, width) pairs as LLVM's bitstream packs them, padded to a whole word."""
    bits = "".join(f"{value:0{width}b}"[::-1] for value, width in fields)
    return int(bits[::-1], 2).to_bytes(-(-len(bits) // 32) * 4, "little")


def bitcode_from_the_future():
    """A module that says it was written by LLVM 99, in a version of the format yet to come."""
    def block(kind, *fields):
        body = packed_bits(*fields, (0, 5))
        return packed_bits((1, 2), (kind, 8), (5, 4)) + struct.pack("<I", len(body) // 4) + body

    def record(code, *operands):
        # A number is five bits at a time, with a sixth that says whether more follow.
        numbers = (code, len(operands), *operands)
        return [(3, 5), *((each % 32 | 32 | each // 32 << 6, 12) for each in numbers)]

    identification = block(13, *record(1, *b"LLVM99.1.0"), *record(2, 0))
    return b"BC\xc0\xde" + identification + block(8, *record(1, 9))


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = harness.scratch_path("folder")
        self.folder.mkdir()
        self.output = self.folder / "out.spv"
        self.write("in.ll", KERNEL)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def ferry(self, *arguments, **options):
        options = {"input": b"", "stdout": subprocess.PIPE, **options}
        return subprocess.run([harness.FERRY, *arguments], cwd=self.folder, stderr=subprocess.PIPE,
                              timeout=60, check=False, **options)

    def succeed(self, *arguments, **options):
        done = self.ferry(*arguments, **options)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout

    def translated(self, *arguments):
        self.assertEqual(self.succeed(*arguments, "-o", "out.spv"), b"")
        harness.run(harness.SPIRV_VAL, self.output)
        return self.output.read_bytes()

    def refuse(self, pattern, *arguments, **options):
        """One line that matches, a failing exit, and no change to any file."""
        before = self.files()
        done = self.ferry(*arguments, **options)
        message = done.stderr.decode(errors="replace")
        self.assertGreater(done.returncode, 0, message)
        self.assertRegex(message, r"\Aferry: error: .+\n\Z")
        self.assertRegex(message, pattern)
        self.assertFalse(done.stdout)
        self.assertEqual(self.files(), before)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


class Files(CommandTest):
    def test_output_runs(self):
        self.translated("in.ll")
        output = harness.run_kernel(self.output, input=struct.pack("<i", 41), output_size=4)
        self.assertEqual(output, struct.pack("<i", 42))

    def test_arguments_from_files(self):
        self.write("two words.ll", KERNEL)
        self.write("@named.ll", KERNEL)
        self.write("flags", f"--spirv-max-version\r\n\t1.2 --spirv-ext='+{EXTENSION}'")
        expected = self.translated("--spirv-max-version=1.2", f"--spirv-ext=+{EXTENSION}", "in.ll")
        self.assertNotEqual(expected, self.translated("in.ll"))
        for name in '"two words.ll"', "two\\ words.ll", "t'wo wor'ds.ll\n", "@named.ll":
            self.write("all", f"@flags {name}")
            self.assertEqual(self.translated("@all"), expected)

    def test_bad_files_of_arguments(self):
        self.write("loop", "@loop @loop")
        self.write("folder/file", "")
        self.refuse("name one another, at '@loop'", "@loop")
        self.refuse("can't read '@missing'", "@missing")
        self.refuse("can't read 'folder'", "@folder")

    def test_content_tells_bitcode_from_text(self):
        self.write("bitcode.ll", bitcode_of(KERNEL))
        self.write("text.bc", KERNEL)
        self.assertEqual(self.translated("bitcode.ll"), self.translated("in.ll"))
        self.assertEqual(self.translated("text.bc"), self.translated("in.ll"))

    def test_text_from_windows(self):
        self.write("windows.ll", "\ufeff" + KERNEL.replace("\n", "\r\n"))
        self.assertEqual(self.translated("windows.ll"), self.translated("in.ll"))

    def test_untidy_text(self):
        expected = self.translated("in.ll")
        for text in (KERNEL.rstrip(), KERNEL + "; end", "\n \n" + KERNEL.replace("\n", "\n\n"),
                     "\ufeff\r\n; caf\u00e9\r\n" + KERNEL.replace(" ", "\t").rstrip() + "\r"):
            self.assertEqual(self.succeed(input=text.encode()), expected, text)

    def test_names_survive_as_llvm_ir(self):
        for name in 'say \\22hi\\22', "a\\5Cb\\5C", "a\\0Ab", "a\\0D\\0Ab", "; b", "\u00e9\u6f22":
            spirv = self.succeed(input=KERNEL.replace("@test", f'@"{name}"').encode())
            plain = re.sub(rb"\\(..)", lambda code: bytes.fromhex(code[1].decode()), name.encode())
            for flags in [], ["-spirv-text"], ["--spirv-tools-dis"]:
                source = self.succeed("-to-text", *flags, input=spirv) if flags else spirv
                legal = self.succeed("-s", "-S", input=self.succeed("-r", "-S", input=source))
                self.assertIn(plain + b"\0", self.succeed(input=legal), flags)

    def test_default_output_name(self):
        expected = self.translated("in.ll")
        for source, output in {"a.bc": "a.spv", "b.opt.ll": "b.opt.spv", "c": "c.spv",
                               "v1.2/d": "v1.2/d.spv", "e é.ll": "e é.spv"}.items():
            with self.subTest(source):
                self.write(source, KERNEL)
                self.succeed(source)
                self.assertEqual((self.folder / output).read_bytes(), expected)

    def test_standard_streams(self):
        expected = self.translated("in.ll")
        self.assertEqual(self.succeed("in.ll", "-o", "-"), expected)
        for source in (KERNEL.encode(), bitcode_of(KERNEL)):
            self.assertEqual(self.succeed("-", "-o", "-", input=source), expected)
            self.assertEqual(self.succeed("-", input=source), expected)

    def test_pipes_by_name(self):
        longer_than_a_pipe = KERNEL + "; padding\n" * 50_000
        output = self.succeed("/dev/fd/0", "-o", "/dev/fd/1", input=longer_than_a_pipe.encode())
        self.assertEqual(output, self.translated("in.ll"))

    def test_named_pipe_as_output_stays_a_pipe(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.succeed("in.ll", "-o", "pipe")
            self.assertEqual(reader.read(), self.translated("in.ll"))
        self.assertTrue(pipe.is_fifo())

    def test_longer_output_is_replaced_whole(self):
        expected = self.translated("in.ll")
        self.write("out.spv", b"x" * 100_000)
        self.assertEqual(self.translated("in.ll"), expected)
        self.assertEqual({path.name for path in self.files()}, {"in.ll", "out.spv"})

    def test_output_through_a_link(self):
        self.write("real.spv", OLD_OUTPUT)
        self.output.symlink_to("real.spv")
        self.assertEqual(self.translated("in.ll"), (self.folder / "real.spv").read_bytes())

    def test_new_output_follows_the_umask(self):
        self.succeed("in.ll", "-o", "out.spv", umask=0o022)
        self.assertEqual(stat.S_IMODE(self.output.stat().st_mode), 0o644)


class Flags(CommandTest):
    def uses_extension(self, *flags):
        return EXTENSION.encode() in self.translated("--spirv-max-version=1.3", *flags, "in.ll")

    def test_help(self):
        for flag in ("--help", "-help"):
            text = self.succeed(flag).decode()
            for option in ("-o", "--spirv-ext", "--spirv-max-version", "--version"):
                self.assertIn(option, text)

    def test_version(self):
        for flag in ("--version", "-version"):
            self.assertRegex(self.succeed(flag).decode(), r"\d+\.\d+\.\d+ \(LLVM \d+\.")

    def test_spellings_and_order(self):
        expected = self.translated("--spirv-max-version=1.3", f"--spirv-ext=+{EXTENSION}", "in.ll")
        for line in (f"-spirv-max-version=1.3 -spirv-ext=+{EXTENSION} in.ll -o -",
                     f"in.ll --spirv-max-version 1.3 --spirv-ext +{EXTENSION} -o=-",
                     f"--o - --spirv-ext=+{EXTENSION} in.ll --spirv-max-version=1.3"):
            with self.subTest(line):
                self.assertEqual(self.succeed(*line.split()), expected)

    def test_extensions_apply_from_left_to_right(self):
        other = "SPV_KHR_linkonce_odr"
        for values, used in {
            (): False,
            (f"+{EXTENSION}",): True,
            (f"+{other}",): False,
            (f"+{other},+{EXTENSION}",): True,
            (f"+{EXTENSION}", f"+{other}"): True,
            ("+all",): True,
            (f"+all,-{EXTENSION}",): False,
            ("+all", f"-{EXTENSION}"): False,
            (f"-all,+{EXTENSION}",): True,
        }.items():
            with self.subTest(values):
                self.assertEqual(self.uses_extension(*(f"--spirv-ext={v}" for v in values)), used)

    def test_specialization_constants_as_separate_words(self):
        self.write("in.ll", """target triple = "spir64"
            declare i32 @_Z20__spirv_SpecConstantii(i32, i32)
            define spir_func i32 @sum() {
              %first = call i32 @_Z20__spirv_SpecConstantii(i32 1, i32 10)
              %second = call i32 @_Z20__spirv_SpecConstantii(i32 2, i32 20)
              %sum = call i32 @add(i32 %first, i32 %second)
              ret i32 %sum
            }
            declare i32 @add(i32, i32)""")
        module, back = self.translated("in.ll"), ("-r", "-S", "-o", "-")
        self.assertIn(b"(i32 3, i32 4)",
                      self.succeed("--spec-const=1:i32:3", "2:i32:4", *back, "out.spv"))
        self.assertIn(b"(i32 10, i32 20)", self.succeed("--spec-const=", "out.spv", *back))
        self.refuse("'2:i32:x' is not", "--spec-const=1:i32:3", "2:i32:x", *back, "out.spv")
        self.write("2:i32:4", module)  # a file of such a name is an input
        self.assertIn(b"(i32 3, i32 20)", self.succeed("--spec-const=1:i32:3", "2:i32:4", *back))

    def test_maximum_version(self):
        for minor in range(7):
            with self.subTest(minor=minor):
                module = self.translated(f"--spirv-max-version=1.{minor}", "in.ll")
                self.assertLessEqual(struct.unpack_from("<I", module, 4)[0], 0x10000 | minor << 8)


class BadInput(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("out.spv", OLD_OUTPUT)

    def refuse_content(self, pattern, content):
        self.write("bad", content)
        self.refuse(pattern, "bad", "-o", "out.spv")
        self.refuse(pattern, "bad", "-o", "new.spv")

    def test_missing_file(self):
        self.refuse("absent.bc.*No such file", "absent.bc", "-o", "out.spv")

    def test_folder_as_input(self):
        self.refuse("directory", ".", "-o", "out.spv")

    def test_not_llvm_ir(self):
        for content in (b"", b"kernel void f() {}", b"\x7fELF" + bytes(60), bytes(range(256)),
                        self.succeed("in.ll", "-o", "-")):
            with self.subTest(content[:20]):
                self.refuse_content("bad", content)

    def test_syntax_error_has_its_place(self):
        self.refuse_content(r"4:8\b", KERNEL.replace("add nsw", "plus"))

    def test_characters_that_need_quotes(self):
        for old, new in (("%a", "%\u00e9"), ("%a", "%a\u00e9"), ("  ret", "\u00a0ret"),
                         ("}", "}\ufeff")):
            self.refuse_content("outside ASCII", KERNEL.replace(old, new))
        self.refuse_content("(?m)value '%.*'$", KERNEL.replace("i32 %a", 'i32 %"\u00e9"'))
        self.refuse_content("UTF-16", KERNEL.encode("utf-16"))

    def test_the_flag_that_was_meant(self):
        self.refuse_content("SPIR-V.*-r translates", self.succeed("in.ll", "-o", "-"))
        bitcode = bitcode_of(KERNEL)
        wrapper = struct.pack("<5I", 0x0B17C0DE, 0, 20, len(bitcode), 0)
        for ir in bitcode, wrapper + bitcode, KERNEL.encode(), b"define void @f() { ret void }":
            self.refuse("LLVM IR.*without -r", "-r", input=ir)

    def test_truncated_bitcode(self):
        bitcode = bitcode_of(KERNEL)
        for size in (4, 21, 64, len(bitcode) // 8 * 4):
            with self.subTest(size=size):
                self.refuse_content("bitcode", bitcode[:size])

    def test_bitcode_from_a_newer_llvm(self):
        self.refuse_content(r"99\.1|newer", bitcode_from_the_future())

    def test_failing_the_verifier(self):
        for content in (UNVERIFIABLE, bitcode_of(UNVERIFIABLE, "--disable-verify")):
            self.refuse_content("own value", content)

    def test_failing_the_verifier_with_debug_information(self):
        # LLVM's readers verify such a module themselves, and abort if it is broken.
        flags = '!llvm.module.flags = !{!0} !0 = !{i32 2, !"Debug Info Version", i32 3}'
        self.refuse_content("own value", UNVERIFIABLE + flags)

    def test_malformed_module_flags(self):
        for flag in "!{}", "!{i32 1, i32 2, i32 3}", '!{i32 1, null, i32 3}':
            text = f"{KERNEL}!llvm.module.flags = !{{!0}} !0 = {flag}"
            self.refuse_content("a module flag is not", text)

    def test_processor_triple(self):
        self.refuse_content("x86_64", KERNEL.replace("spir64-unknown-unknown", "x86_64-linux-gnu"))

    def test_what_no_device_can_run_names_its_function(self):
        self.refuse_content("x86_fp80.*test|test.*x86_fp80", KERNEL.replace(
            "ret void", "%c = sitofp i32 %b to x86_fp80 store x86_fp80 %c, ptr addrspace(1) %out\n"
            "ret void"))

    def test_bad_flags(self):
        for flag, pattern in {
            "--frobnicate": "frobnicate",
            "--spirv-ext=+SPV_KHR_no_such_thing": "SPV_KHR_no_such_thing",
            f"--spirv-ext={EXTENSION}": EXTENSION,
            "--spirv-max-version=1.9": r"1\.9",
            "--spirv-max-version=1.4x": r"1\.4x",
            "--spirv-max-version=": "spirv-max-version",
            "--spirv-max-version": "spirv-max-version",
            "-o": "-o",
            "second.ll": "can't read 'second.ll'",
        }.items():
            with self.subTest(flag):
                self.refuse(pattern, "in.ll", "-o", "out.spv", flag)

    def test_output_in_a_missing_folder(self):
        self.refuse("absent/out.spv.*No such file", "in.ll", "-o", "absent/out.spv")

    def test_full_device(self):
        with open("/dev/full", "wb") as full:
            self.refuse("No space", "in.ll", "-o", "-", stdout=full)
            self.refuse("No space", "in.ll", "-o", "/dev/fd/1", stdout=full)

    def test_disk_that_fills_while_writing(self):
        def allow_only_small_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

        for output in ("out.spv", "new.spv"):
            self.refuse(output, "in.ll", "-o", output, preexec_fn=allow_only_small_files)


if __name__ == "__main__":
    unittest.main()

"""What crashes LLVM, or never lets it finish, gets one line that tells it from Ferry's crashes."""

import os
import random
import resource
import signal
import subprocess
import unittest

from support import harness
from test_chains import described
from test_command import KERNEL, CommandTest, bitcode_of
from test_limits import LLVM_VERSION


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))


class DamagedInput(CommandTest):
    def need_limit_on_memory(self):
        if self.ferry("--version", preexec_fn=limit_memory).returncode:
            self.skipTest("a sanitizer's shadow memory doesn't fit under the limit")

    def test_flipped_bits_never_end_in_a_signal(self):
        self.need_limit_on_memory()
        source = harness.ROOT / "tests/kernels/printf.cl"
        bitcode = harness.compile_opencl(source, "-O0", "-g").read_bytes()
        choices, crashes = random.Random(1), 0
        for _ in range(300):
            damaged = bytearray(bitcode)
            damaged[choices.randrange(4, len(damaged))] ^= 1 << choices.randrange(8)
            done = self.ferry(input=damaged, preexec_fn=limit_memory)
            self.assertIn(done.returncode, (0, 1))
            message = rb"ferry: error: .+\n" if done.returncode else rb"(ferry: warning: .+\n)*"
            self.assertRegex(done.stderr, rb"\A" + message + rb"\Z")
            crashes += b"damaged: LLVM crashes" in done.stderr
        self.assertGreater(crashes, 0)

    def test_every_truncation(self):
        """What follows the string table is for linkers."""
        bitcode = bitcode_of(KERNEL)
        for size in range(4, bitcode.rindex(b"test"), 20):
            self.refuse("bitcode|needs a name", input=bitcode[:size])

    def test_attribute_of_the_two_billionth_parameter(self):
        """A function's own attributes have the index 2^32 - 1, and LLVM makes room for others."""
        self.need_limit_on_memory()
        bitcode = bitcode_of(KERNEL.replace(") {", ") nounwind {"))
        number = int.from_bytes(bitcode, "little")
        index = f"{number:b}"[::-1].index("1" * 38 + "0000")
        damaged = (number ^ 1 << index + 37).to_bytes(len(bitcode), "little")
        self.refuse("damaged, or too large for memory", input=damaged, preexec_fn=limit_memory)

    @unittest.skipUnless(LLVM_VERSION >= 22, "older versions leave this to the verifier")
    def test_fatal_error_keeps_its_reason(self):
        store = "void @llvm.masked.store.v2i8.p0(<2 x i8> poison, ptr null, i32 3, <2 x i1> poison)"
        text = KERNEL.replace("ret void", f"call {store} ret void")
        text += "declare void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr, i32, <2 x i1>)"
        self.refuse("not valid LLVM IR: Invalid alignment", input=text.encode())

    def test_cycle_that_the_verifier_never_leaves(self):
        text = described("store i8 1, ptr addrspace(1) %out, !dbg !0",
                         "!0 = distinct !DILocation(scope: !9000003, inlinedAt: !0)")
        self.refuse("LLVM takes too long", input=text.encode())


class ValidInput(CommandTest):
    def interrupted(self, content, number):
        """Sends the signal in mid-translation, while Ferry waits to load a library from a pipe."""
        self.write("in", content)
        os.mkfifo(self.folder / "pipe")
        with subprocess.Popen([harness.FERRY, "in", "--validate", "--spirv-tools-library=./pipe"],
                              cwd=self.folder, stderr=subprocess.PIPE, text=True) as process:
            with open(self.folder / "pipe", "wb"):
                process.send_signal(number)
            return process.communicate(timeout=60)[1], process.returncode

    def test_crash_is_an_internal_error(self):
        message, status = self.interrupted(KERNEL, signal.SIGILL)
        self.assertRegex(message, r"\Aferry: error: in: internal error: .*\n\Z")
        self.assertEqual(status, -signal.SIGILL)

    def test_crash_is_not_blamed_on_sound_bitcode(self):
        message, _ = self.interrupted(bitcode_of(KERNEL), signal.SIGILL)
        self.assertRegex(message, r"\Aferry: error: in: internal error: .*\n\Z")

    def test_slow_translation_goes_on(self):
        message, _ = self.interrupted(bitcode_of(KERNEL), signal.SIGALRM)
        self.assertIn("need SPIRV-Tools", message)


if __name__ == "__main__":
    unittest.main()

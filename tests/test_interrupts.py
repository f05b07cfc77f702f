"""An interrupted command ends by its signal, and leaves no process and no stray file behind."""

import fcntl
import os
import select
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import harness
from test_chains import described
from test_command import KERNEL, OLD_OUTPUT, CommandTest

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL
PATIENCE_SECONDS = 60
ENDLESS = described("store i8 1, ptr addrspace(1) %out, !dbg !0",
                    "!0 = distinct !DILocation(scope: !9000003, inlinedAt: !0)")


def take_signals_as_usual():
    """A shell has its background jobs ignore SIGINT, and nohup SIGHUP."""
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


def children_of(process):
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{process.pid}\n" in status.read_text():
                children.append(int(status.parent.name))
        except OSError:
            pass  # it has ended meanwhile
    return children


class Interrupts(CommandTest):
    def start(self, *arguments, prepare=take_signals_as_usual, **options):
        process = subprocess.Popen([harness.FERRY, *arguments], cwd=self.folder,
                                   stdout=subprocess.PIPE, preexec_fn=prepare, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def files(self):
        return {path.name: path.is_file() and path.read_bytes() for path in self.folder.iterdir()}

    def interrupt(self, process, number):
        """The children share the standard output, which is closed once all of them have ended."""
        process.send_signal(number)
        self.assertEqual(-number, process.wait(PATIENCE_SECONDS))
        self.assertTrue(select.select([process.stdout], [], [], PATIENCE_SECONDS)[0])

    def write_until(self, event, number):
        """Linux itself sends the signal, from within the call that first changes the folder."""
        folder = os.open(self.folder, os.O_RDONLY)

        def watch():
            take_signals_as_usual()
            fcntl.fcntl(folder, fcntl.F_SETSIG, number)
            fcntl.fcntl(folder, fcntl.F_NOTIFY, event)

        process = self.start("in.ll", "-o", self.output, prepare=watch, pass_fds=[folder])
        self.assertEqual(-number, process.wait(PATIENCE_SECONDS))
        os.close(folder)

    def test_in_mid_translation(self):
        os.mkfifo(self.folder / "pipe")
        self.output.write_bytes(OLD_OUTPUT)
        before = self.files()
        for number in SIGNALS:
            process = self.start("in.ll", "-o", self.output, "--validate",
                                 "--spirv-tools-library=./pipe")
            with open(self.folder / "pipe", "wb"):
                self.interrupt(process, number)
            self.assertEqual(before, self.files())

    def test_while_writing(self):
        self.output.write_bytes(OLD_OUTPUT)
        before = self.files()
        for number in SIGNALS:
            self.write_until(fcntl.DN_MODIFY, number)
            self.assertEqual(before, self.files())

    def test_once_the_output_has_a_name(self):
        after = {**self.files(), "out.spv": harness.translate(self.folder / "in.ll").read_bytes()}
        self.write_until(fcntl.DN_CREATE, signal.SIGKILL)
        self.assertEqual(after, self.files())
        for number in set(SIGNALS) - {signal.SIGKILL}:
            self.output.write_bytes(OLD_OUTPUT)
            self.write_until(fcntl.DN_CREATE, number)
            self.assertEqual(after, self.files())

    def test_a_batch(self):
        for name in "one.ll", "out.ll":
            os.mkfifo(self.folder / name)
        self.output.write_bytes(OLD_OUTPUT)
        before = self.files()
        for number in SIGNALS:
            process = self.start("one.ll", "out.ll", "in.ll", "--output-dir=.", "-j2")
            with open(self.folder / "one.ll", "wb"), open(self.folder / "out.ll", "wb", 0) as pipe:
                pipe.write(KERNEL.encode())
                self.interrupt(process, number)
            self.assertEqual(before, self.files())

    def test_during_a_trial(self):
        """The padding earns the trial more time than this test waits for."""
        self.write("in.ll", ENDLESS + "\n;" + " " * (PATIENCE_SECONDS * 200 << 10))
        for number in SIGNALS:
            process = self.start("in.ll", "-o", self.output)
            while not children_of(process):
                self.assertIsNone(process.poll())
                status = Path(f"/proc/{process.pid}/status").read_text()
                if int(status.split("SigCgt:")[1].split()[0], 16) >> signal.SIGALRM - 1 & 1:
                    process.send_signal(signal.SIGALRM)  # what a long wait would come to
                time.sleep(0.01)
            [trial] = children_of(process)
            # A trial that has taken in its input no longer depends on its parent.
            while "unlimited" in Path(f"/proc/{trial}/limits").read_text().splitlines()[1][:40]:
                time.sleep(0.01)
            self.interrupt(process, number)
        self.assertEqual({"in.ll"}, set(self.files()))


if __name__ == "__main__":
    unittest.main()

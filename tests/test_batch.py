"""Many inputs in one call."""

import subprocess
import unittest

from support import harness


def kernel(number):
    return harness.scratch_file(f"k{number}.ll", f"""target triple = "spir64"
        define spir_kernel void @test(ptr addrspace(1) %out) {{
          store i32 {number}, ptr addrspace(1) %out
          ret void
        }}""")


class Batch(unittest.TestCase):
    def setUp(self):
        self.folder = harness.scratch_path("outputs")
        self.folder.mkdir()

    def ferry(self, *arguments):
        return subprocess.run([harness.FERRY, *arguments], capture_output=True, text=True)

    def outputs(self):
        return {path.stem: path.read_bytes() for path in self.folder.iterdir()}

    def test_each_output_is_what_a_call_of_its_own_writes(self):
        inputs = [kernel(number) for number in range(9)]
        done = self.ferry(*inputs, "--output-dir", self.folder, "-j3")
        self.assertEqual((0, ""), (done.returncode, done.stderr))
        self.assertEqual({each.stem: harness.translate(each).read_bytes() for each in inputs},
                         self.outputs())

    def test_a_failure_does_not_stop_the_rest(self):
        first, bad, last = kernel(1), harness.scratch_file("bad.ll", "nonsense"), kernel(2)
        done = self.ferry(first, bad, last, f"--output-dir={self.folder}")
        self.assertEqual(1, done.returncode)
        self.assertRegex(done.stderr, r"\Aferry: error: .*bad\.ll.*\n\Z")
        self.assertEqual({first.stem, last.stem}, set(self.outputs()))

    def test_refusals_write_nothing(self):
        one, folder = kernel(1), f"--output-dir={self.folder}"
        for arguments, message in [([one, one, folder], "both"), ([one, kernel(2)], "--output-dir"),
                                   ([one, folder, "-o", "x"], "combined"),
                                   ([one, folder, "-j", "0"], "from 1 up")]:
            done = self.ferry(*arguments)
            self.assertEqual(1, done.returncode)
            self.assertIn(message, done.stderr)
        self.assertEqual({}, self.outputs())


if __name__ == "__main__":
    unittest.main()

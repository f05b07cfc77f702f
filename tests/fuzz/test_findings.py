"""The fuzzers draw options that Ferry knows, and excuse no more than they should."""

import unittest
from random import Random
from unittest import mock

import clspv_flags
import findings
import flags
import seed
from support import harness


def kernel(body, about=""):
    return f"""target triple = "spir64"
        define spir_func void @test(ptr addrspace(1) %out) {about} {{
          {body}
          ret void
        }}"""


class Seeds(unittest.TestCase):
    def test_the_suites_load_without_runtimes(self):
        with mock.patch.dict(harness.RUNTIMES):
            self.assertGreater(seed.load_suites().countTestCases(), 100)
        self.assertEqual(unittest.defaultTestLoader.errors, [])


class Flags(unittest.TestCase):
    def test_every_option_and_extension_is_drawn_and_known(self):
        random = Random(1)
        drawn = {flag for _ in range(2000) for flag in flags.draw("", random)}
        self.assertLessEqual({f"--spirv-ext=+{name}" for name in flags.EXTENSIONS}, drawn)
        self.assertLessEqual({f"--{name}" for name in flags.OPTIONS},
                             {flag.partition("=")[0] for flag in drawn})
        source = harness.scratch_file("empty.ll", kernel(""))
        extensions = {flag for flag in drawn if flag.startswith("--spirv-ext=")}
        harness.translate(source, *sorted(extensions))
        for flag in sorted(drawn - extensions):
            if not flag.startswith("--mtriple"):
                harness.translate(source, flag)

    def test_command_lines_of_clspv(self):
        ran, found = clspv_flags.search(range(20))
        self.assertEqual(found, [])
        self.assertGreater(ran, 5)


class Complaints(unittest.TestCase):
    def test_an_excuse_needs_both_the_complaint_and_its_cause(self):
        case = findings.Case(("--spirv-ext=+all",), kernel("", '"VCFloatControl"="0" "VCFunction"'))
        with self.assertRaises(harness.Failure) as caught:
            harness.run(harness.FERRY, "--validate", *case.flags,
                        harness.scratch_file("modes.ll", case.text()))
        self.assertTrue(findings.is_excused(str(caught.exception), case))
        self.assertFalse(findings.is_excused(str(caught.exception), case.with_pieces([kernel("")])))
        self.assertFalse(findings.is_excused("Invalid capability operand: 9999", case))

    def test_names_and_numbers_make_no_new_kind(self):
        kinds = [findings.kind_of_complaint(complaint) for complaint in (
            "Pointer <id> '38[%p]' is read-only OpStore %p %41 Aligned 1",
            "Pointer <id> '7[%other]' is read-only OpStore %other %uint_0",
            "Expected a 32-bit int %5 = OpAtomicLoad %uint %4")]
        self.assertEqual(kinds, ["Pointer <id> _ is read-only (OpStore)"] * 2
                         + ["Expected a _-bit int (OpAtomicLoad)"])


if __name__ == "__main__":
    unittest.main()

"""Each intrinsic of the installed LLVM is translated or refused, as docs/intrinsics.md says."""

import re
import unittest
from fnmatch import fnmatchcase

from support import harness, intrinsics

MALFORMED = re.compile("fails LLVM's verifier|not valid LLVM IR|language reference")
OUTPUT = harness.scratch_path("intrinsic.spv")


def documented():
    """The heading above each name in the page's tables."""
    page = (harness.ROOT / "docs/intrinsics.md").read_text()
    return {name: section.split("\n")[0] for section in page.split("\n## ")[1:]
            for names in re.findall(r"^\| [^|]* \| (.*?) \|", section, re.MULTILINE)
            for name in re.findall("`(.*?)`", names)}


def first_complaint(signatures):
    """What Ferry says to the first well-formed module: "" if nothing, None if there is none."""
    for modules in signatures:
        for text in modules:
            done = harness.attempt(harness.FERRY, "-", "-o", OUTPUT, input=text)
            if done.returncode not in (0, 1):
                raise harness.Failure(f"exit {done.returncode} on\n{text}{done.stderr}")
            if not MALFORMED.search(done.stderr):
                return done.stderr
    return None


class Intrinsics(unittest.TestCase):
    def check_accepted(self, intrinsic):
        signatures = list(intrinsic.modules())
        for ordered in (signatures, reversed(signatures)):  # plain types first, then odd ones
            complaint = first_complaint(ordered)
            if complaint is None:
                return False
            self.assertEqual(complaint, "")
            harness.run(harness.SPIRV_VAL, OUTPUT)
        return True

    def test_every_intrinsic(self):
        headings, untried = documented(), set()
        for intrinsic in intrinsics.installed():
            with self.subTest(intrinsic.name):
                patterns = [name for name in headings if fnmatchcase(intrinsic.name, name)]
                self.assertTrue(patterns, "the page doesn't list it")
                if headings[max(patterns, key=len)] != "Refused":
                    untried |= set() if self.check_accepted(intrinsic) else {intrinsic.name}
                elif (complaint := first_complaint(intrinsic.modules())) is not None:
                    self.assertIn("in function 'test'", complaint)
        self.assertEqual(sorted(untried - intrinsics.NEED_A_CONTEXT), [])


if __name__ == "__main__":
    unittest.main()

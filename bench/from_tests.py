"""What the benchmark borrows from the tests: running kernels, and the generator of programs."""

import importlib
import sys

from places import ROOT

sys.path += [str(ROOT / "tests"), str(ROOT / "tests/random")]

harness = importlib.import_module("support.harness")
compose = importlib.import_module("generator.compose")

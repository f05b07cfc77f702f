"""What the benchmark borrows from the tests: running kernels, and the generator of programs."""

import importlib
import sys

from places import ROOT

sys.path += [str(ROOT / "tests"), str(ROOT / "tests/random")]

harness = importlib.import_module("support.harness")
compose = importlib.import_module("generator.compose")
arguments = importlib.import_module("support.arguments")
clspv_reflection = importlib.import_module("support.clspv_reflection")
driver = importlib.import_module("support.driver")
opencl = importlib.import_module("support.opencl")
vulkan = importlib.import_module("support.vulkan")

"""The section `gpu` in two steps, for a GPU on a machine without compilers.

    bench/on_gpu.py --prepare FOLDER --name plain
    bench/on_gpu.py --prepare FOLDER --name addresses --flags=--buffers=addresses
    bench/on_gpu.py FOLDER

Each --prepare adds a contender, as FOLDER/NAME/KERNEL.spv and .json, which may be copied and
edited. The last command needs only Python, bench/, tests/, the folder and the two drivers, which
OCL_ICD_VENDORS and VK_DRIVER_FILES choose.
"""

import argparse
import shlex
import sys
from pathlib import Path

import devices
from places import ROOT
from report import Report
from sections import gpu
from settings import Settings


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--inputs", default="", metavar="REGEX", help="take only these kernels")
    preparing = parser.add_argument_group("preparing").add_argument
    preparing("--prepare", action="store_true", help="add a contender to the folder")
    preparing("--name", default="ferry", help="the contender's; 'clspv' is the peer")
    preparing("--build", type=Path, default=ROOT / "build", help=f"where {gpu.RUNNER} is built")
    preparing("--compiler", type=Path, help="a ferry, ferry-clspv or clspv; the build's at first")
    preparing("--flags", type=shlex.split, default=[], help="for that compiler")
    preparing("--clang-flags", type=shlex.split, default=[], help="for a ferry's input, after -O2")
    running = parser.add_argument_group("running").add_argument
    running("--rows", type=int, help="how many copies of a range run at once, to fill the GPU;\n"
            "1 of the benchmark's kernels and 256 of darktable's at first")
    running("--quick", action="store_true", help="launch twice, and not twenty times")
    running("--any-device", action="store_true", help="accept an OpenCL device that is no GPU")
    return parser.parse_args()


def main() -> None:
    given, report = read_arguments(), Report()
    folder = given.folder.absolute()
    settings = Settings(given.build, folder, given.quick, given.inputs)
    if given.prepare:
        gpu.prepare(folder, gpu.Contender(given.name, given.compiler or given.build / "ferry",
                                          given.flags, given.clang_flags), settings)
    elif device := devices.find_opencl_device(devices.ANY_DEVICE if given.any_device
                                              else devices.GPU):
        gpu.compare(folder, device, given.rows, settings, report)
        report.conclude()
    else:
        sys.exit("OpenCL finds no GPU.")


if __name__ == "__main__":
    main()

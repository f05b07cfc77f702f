"""Measures Ferry beside its peers and its floor, against its targets. Run it on an idle machine.

Figures are CPU time and peak memory, the best of several runs in turns. A row is a geometric mean
over the modules of one size that its contender translates, and so are its ratios: "x Ferry" is the
contender's time over Ferry's on those same modules, and "lowest" the least such ratio of a module.
The inputs are kept in .deps/bench-inputs; the first time, making them takes minutes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import Failure
from report import Report
from sections import (debug, forward, gpu, growth, kernels, legalize, link, memory, optimize,
                      reverse, run_time, size, text, threads, untuned, vulkan, whole)
from settings import Settings

SECTIONS = {section.__name__.removeprefix("sections."): section
            for section in (forward, legalize, debug, reverse, link, whole, optimize, kernels,
                            vulkan, text, untuned, memory, threads, growth, size, run_time, gpu)}


def section_names(listed: str) -> list[str]:
    names = listed.split(",")
    if unknown := [name for name in names if name not in SECTIONS]:
        raise argparse.ArgumentTypeError(f"'{unknown[0]}' is none of {', '.join(SECTIONS)}")
    return names


def read_arguments() -> argparse.Namespace:
    summaries = [f"  {name:10}{str(section.__doc__).splitlines()[0]}"
                 for name, section in SECTIONS.items()]
    parser = argparse.ArgumentParser(description=__doc__,
                                     epilog="\n".join(["sections:", *summaries]),
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--quick", action="store_true", help="take fewer and smaller inputs")
    parser.add_argument("--only", type=section_names, default=list(SECTIONS),
                        metavar="SECTION,...", help="run only these sections")
    parser.add_argument("--inputs", default="", metavar="REGEX",
                        help="take only the modules, shapes and kernels whose names match,\n"
                             "such as 'darktable/.*O2'")
    return parser.parse_args()


def main() -> None:
    arguments, report, failures = read_arguments(), Report(), []
    with tempfile.TemporaryDirectory(prefix="ferry-bench-") as scratch:
        settings = Settings(arguments.build.absolute(), Path(scratch), arguments.quick,
                            arguments.inputs)
        for name in arguments.only:
            try:
                SECTIONS[name].run(settings, report)
            except Failure as failure:
                failures.append(f"The section '{name}' stopped: {failure}")
    report.conclude()
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()

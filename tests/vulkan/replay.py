"""Repeats recorded launches on another driver, and says where its outputs differ.

    mkdir launches && FERRY_RECORD=$PWD/launches ctest --test-dir build -R cases
    FERRY_VULKAN_ICD=MANIFEST PYTHONPATH=tests python3 tests/vulkan/replay.py launches/*

The second command needs only Python, tests/ and build/tests/run_vulkan. A record is a pickle, so
replay only your own. Devices may differ in inexact math, and in the size of a subgroup.
"""

import pickle
import sys
from pathlib import Path

from support import harness, vulkan


def difference(record: Path) -> str:
    given, expected = pickle.loads(record.read_bytes())
    try:
        got = vulkan.run_program(*given)
    except harness.Failure as failure:
        return str(failure)
    for index, (ours, theirs) in enumerate(zip(got.outputs, expected.outputs)):
        if ours != theirs:
            fault = harness.difference(harness.Result(ours), harness.Result(theirs))
            return f"argument {index}: {fault}"
    is_same = sorted(got.printed.splitlines()) == sorted(expected.printed.splitlines())
    return "" if is_same else f"printed {got.printed!r}, not {expected.printed!r}"


def main(records: list[Path]) -> bool:
    agreed = 0
    for record in records:
        if fault := difference(record):
            print(f"{record.name}: {fault}", flush=True)
        agreed += not fault
    print(f"{agreed} of {len(records)} launches agree")
    return agreed == len(records)


if __name__ == "__main__":
    sys.exit(not main([*map(Path, sys.argv[1:])]))

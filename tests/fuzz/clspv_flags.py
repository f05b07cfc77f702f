#!/usr/bin/env python3
"""Gives ferry-clspv random command lines. A sound one must make a valid module that computes the
right values, and a garbled one may instead be refused, with a message and no output.

    PYTHONPATH=tests tests/fuzz/clspv_flags.py --count 2000
"""

import argparse
import math
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from support import clspv_reflection, harness, vulkan
from support.arguments import Buffer, Local

CLSPV = harness.FERRY.with_name("ferry-clspv")

# Each line leans on something that a flag takes away. Inexact results are rounded coarsely.
KERNEL = r"""
typedef struct { char tag; short step; long base; } Settings;
constant short table[] = {3, -5, 7, -11};
float lanes(float8 v) { return v.s1 + v.s6; }
kernel void test(global int *out, global uchar *bytes, Settings given, local short *scratch) {
  uint id = get_global_id(0);
  scratch[id] = table[id] * given.step + given.tag;
  barrier(CLK_LOCAL_MEM_FENCE);
  bytes[id] += scratch[3 - id];
  out += 6 * id;
  out[0] = mul_hi(given.base, (long)table[id] << 40);
  out[1] = rint(100 * sin((float)bytes[4 + id]) / given.step);
  out[2] = lanes(convert_float8(vload8(1, bytes)) * id);
  out[3] = vload_half(8 + id, (global half *)bytes) * 8;
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
  out[4] = (half)table[id] * (half)given.step;
#else
  out[4] = table[id] * given.step;
#endif
#ifdef cl_khr_fp64
  out[5] = (long)((double)given.base * table[id]) >> 20;
#else
  out[5] = given.base * table[id] >> 20;
#endif
  if (id == 2)
    printf("%d %s\n", scratch[0], "done");
}
"""
TABLE, TAG, STEP, BASE, HALVES = (3, -5, 7, -11), -2, 9, 0x123456789, (0.5, -1.25, 3.0, 100.0)
BYTES = bytes(range(200, 216)) + struct.pack("4e", *HALVES)

# Sound values, by the form that --help gives them.
VALUES = {
    "NAME[=VALUE]": ["A", "B=(1 + 2)"], "NAME": ["A"], "FOLDER": ["."],
    "BYTES": ["128", "1024", "65536"], "KIND,...": ["ssbo", "ubo,pushconstant", ""],
    "BITS,...": ["16", "32,64", "16,32,64,", ""],
}
NAMES = {"enable-feature-macros": ["__opencl_c_int64", "__opencl_c_int64,__opencl_c_images"],
         "use-native-builtins": ["fma,", "sin,divide,sqrt", ""],
         "cl-std": ["CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021"]}  # those that have printf
NOT_DRAWN = {"o", "output-format", "x", "help", "version"}
ONLY_COMPILED = re.compile(r"denorm-(preserve|flush-to-zero)")  # lavapipe lacks these modes
CLASH = re.compile(r"addresses needs ")  # what flags that are each sound can't be together
ENVIRONMENTS = {0x10000: "vulkan1.0", 0x10300: "vulkan1.1", 0x10500: "vulkan1.2",
                0x10600: "vulkan1.3"}
JUNK = ["", "=", ",", "-", "--", "-1", "0", "4294967296", "%s%n", "\N{SNOWMAN}", " ", "9" * 5000]


def _expected() -> vulkan.Outcome:
    numbers = [number for id, entry in enumerate(TABLE) for number in (
        BASE * entry >> 24, round(100 * math.sin(BYTES[4 + id]) / STEP),
        (BYTES[9] + BYTES[14]) * id, int(HALVES[id] * 8), entry * STEP, BASE * entry >> 20)]
    sums = bytes((BYTES[id] + TABLE[3 - id] * STEP + TAG) % 256 for id in range(4))
    return vulkan.Outcome([struct.pack("24i", *numbers), sums + BYTES[4:], b"", b""],
                          f"{TABLE[0] * STEP + TAG} done\n")


def known_flags() -> dict[str, list[str]]:
    """Each with its sound values, which for a switch are none."""
    listed = re.findall(r"^  --?([\w-]+)(?:[ =](\S+))?", harness.run(CLSPV, "--help"), re.M)
    return {name: NAMES.get(name) or VALUES.get(form) or form.split("|") if form else []
            for name, form in listed if name not in NOT_DRAWN}


def _draw(flags: dict[str, list[str]], random: Random) -> Iterator[str]:
    yield from ["-arch=spir64", "-spv-version=1.6"] * random.randrange(2)
    for name in random.choices([*flags], k=random.randrange(30)):
        flag = random.choice(["-", "--"]) + name
        if not flags[name]:
            yield flag + random.choice(["", "=0", "=1"])
        else:
            value = random.choice(flags[name])
            yield from random.choice([[f"{flag}={value}"], [flag, value]])


def _garbled(words: list[str], random: Random) -> list[str]:
    index = random.randrange(len(words) + 1)
    word = "".join(words[index:index + 1])
    changed = word[:random.randrange(len(word) + 1)] + random.choice(JUNK)
    # A lone dash would read the standard input.
    return [*words[:index], *[changed] * (changed != "-"), *words[index + 1:]]


def _validate(module: Path) -> None:
    [version] = struct.unpack_from("I", module.read_bytes(), 4)
    harness.run(harness.SPIRV_VAL, "--target-env", ENVIRONMENTS[version], module)


def _run(module: Path) -> None:
    settings = struct.pack("bhq", TAG, STEP, BASE)
    launch = vulkan.Launch("test", [Buffer(bytes(96)), Buffer(BYTES), settings, Local(8)], [4], [4])
    outcome = vulkan.run_program(module.read_bytes(), clspv_reflection.read(module), [launch])
    if outcome != _expected():
        raise harness.Failure(f"{outcome}, not {_expected()}")


def check(words: Sequence[str], is_sound: bool) -> bool:
    """Raises Failure, or says whether the kernel ran."""
    module = harness.scratch_path("out.spv")
    done = harness.attempt(CLSPV, harness.scratch_file("in.cl", KERNEL), "-o", module, *words,
                           input="")
    if done.returncode:
        is_clear = done.returncode == 1 and "error: " in done.stderr and "crash" not in done.stderr
        if not is_clear or module.exists() or (is_sound and not CLASH.search(done.stderr)):
            raise harness.Failure(f"exited with {done.returncode}: {done.stderr}")
        return False
    _validate(module)
    if is_run := is_sound and not any(map(ONLY_COMPILED.search, words)):
        _run(module)
    return is_run


def search(seeds: range) -> tuple[int, list[str]]:
    """How many kernels ran, and the findings."""
    flags, ran, findings = known_flags(), 0, []
    for seed in seeds:
        random = Random(seed)
        words = [*_draw(flags, random)]
        is_sound = random.random() < 0.7
        words = words if is_sound else _garbled(words, random)
        try:
            ran += check(words, is_sound)
        except harness.Failure as failure:
            findings.append(f"seed {seed}: {words}: {failure}")
    return ran, findings


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="the first")
    given = parser.parse_args()
    ran, findings = search(range(given.seed, given.seed + given.count))
    print(*findings, f"{given.count} command lines, {ran} run, {len(findings)} findings", sep="\n")
    return not findings


if __name__ == "__main__":
    sys.exit(not main())

"""OpenCL's math functions on Vulkan, against their bounds in ulps. As a command it prints each
one's greatest error:

    PYTHONPATH=tests python3 -m support.accuracy --count=100000

With --modules=FOLDER the translated kernels are kept there. Once they are, a run needs only Python,
tests/support, that folder, run_vulkan and measure_error.
"""

import argparse
import functools
import math
import os
import random
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import harness, vulkan
from .arguments import Buffer

JUDGE = os.environ.get("FERRY_MEASURE_ERROR", harness.ROOT / "build/tests/measure_error")
GROUP = 64


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    fraction_bits: int
    letter: str  # for struct

    def encode(self, value: float) -> int:
        try:
            return int.from_bytes(struct.pack(self.letter, value), "little")
        except OverflowError:
            return self.encode(math.copysign(math.inf, value))


FORMATS = {format.name: format for format in (
    Format("half", 16, 10, "e"), Format("float", 32, 23, "f"), Format("double", 64, 52, "d"))}


@dataclass(frozen=True)
class Function:
    """`T` is the type, x, y and z are of it, n is an int, and t and k take second results."""

    name: str
    expression: str
    reference: str  # in measure_error.c
    bounds: tuple[float | None, ...]  # for each of FORMATS; 0 is correctly rounded


def _function(name: str, half: float | None, wider: float, expression: str = "",
              reference: str = "", double: float | None = -1) -> Function:
    return Function(name, expression or f"{name}(x)", reference or name,
                    (half, wider, wider if double == -1 else double))


def _family(names: str, half: float, wider: float, arguments: str = "x") -> list[Function]:
    return [_function(name, half, wider, f"{name}({arguments})") for name in names.split()]


def _of_floats(name: str, arguments: str = "x") -> Function:
    return _function(f"half_{name}", None, 8192, f"half_{name}({arguments})", name, None)


# "ULP Values for Math Instructions - Full Profile" in OpenCL's environment for SPIR-V.
FUNCTIONS = [
    *_family("ceil fabs floor logb rint round sign trunc", 0, 0),
    *_family("cbrt degrees log1p radians", 2, 2),
    *_family("exp exp2 exp10 expm1 log log2 log10", 2, 3),
    *_family("acos acosh asin asinh cos cosh cospi sin sinh sinpi", 2, 4),
    *_family("acospi asinpi atan atanh atanpi tan tanh", 2, 5),
    *_family("tanpi", 2, 6),
    *_family("erf erfc tgamma", 4, 16),
    *_family("rsqrt", 1, 2),
    *_family("copysign fdim fmod nextafter remainder", 0, 0, "x, y"),
    *_family("hypot", 2, 4, "x, y"),
    *_family("atan2 atan2pi", 2, 6, "x, y"),
    *_family("pow powr", 4, 16, "x, y"),
    *_family("pown rootn", 4, 16, "x, n"),
    *_family("ldexp", 0, 0, "x, n"),
    *_family("fma", 0, 0, "x, y, z"),
    *_family("fract modf", 0, 0, "x, &t"),
    *_family("frexp", 0, 0, "x, &k"),
    # Either zero will do for these.
    *(_function(name, 0, 0, f"{name}(x, y) + (T)0") for name in "fmax fmin maxmag minmag".split()),
    _function("add", 0, 0, "x + y"),
    _function("subtract", 0, 0, "x - y"),
    _function("multiply", 0, 0, "x * y"),
    _function("divide", 0, 2.5, "x / y", double=0),
    _function("sqrt", 0, 3, double=0),
    _function("ilogb", 0, 0, "clamp(ilogb(x), -2000, 2000)"),
    _function("frexp_exponent", 0, 0, "(frexp(x, &k), k)"),
    _function("fract_whole", 0, 0, "(fract(x, &t), t)", "floor"),
    _function("modf_whole", 0, 0, "(modf(x, &t), t)", "trunc"),
    _function("remquo", 0, 0, "remquo(x, y, &k)", "remainder"),
    _function("remquo_quotient", 0, 0, "isnan(remquo(x, y, &k)) ? 0 : k % 128"),
    _function("sincos", 2, 4, "sincos(x, &t)", "sin"),
    _function("sincos_cosine", 2, 4, "(sincos(x, &t), t)", "cos"),
    _function("length", 1.75, 4.25, "length((T3)(x, y, z))", double=8.5),
    _function("distance", 4, 6.5, "distance((T2)(x, y), (T2)(y, z))", double=9.5),
    _function("normalize", 4, 5, "normalize((T3)(x, y, z)).x", double=7.5),
    *map(_of_floats, "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan".split()),
    *(_of_floats(name, "x, y") for name in ("divide", "powr")),
    # OpenCL gives lgamma no bound, and libclc's has none near its zeros below 0.
    _function("lgamma", 2, 8, "lgamma(fabs(x))"),
    _function("lgamma_sign", 0, 0, "(lgamma_r(x, &k), x == floor(x) || isnan(x) ? 0 : k)"),
]


def kernel_source(format: Format, functions: Sequence[Function]) -> str:
    head = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + "".join(
        f"typedef {format.name}{lanes} T{lanes};\n" for lanes in ("", 2, 3))
    return head + "".join(f"""
kernel void test_{function.name}(global T *out, global const T *in, global const int *numbers) {{
  int i = get_global_id(0), count = get_global_size(0), n = numbers[i], k;
  T x = in[i], y = in[count + i], z = in[2 * count + i], t;
  out[i] = {function.expression};
}}""" for function in functions)


# ---- Operands ------------------------------------------------------------------------------------

def edge_values(format: Format) -> list[int]:
    infinity, normal = format.encode(math.inf), 1 << format.fraction_bits
    sizes = [0, 1, normal - 1, normal, infinity - normal - 1, infinity - 1, infinity,
             infinity + normal // 2, format.encode(1) - 1, format.encode(1) + 1,
             format.encode(0.5) - 1, *map(format.encode, (0.5, 1, 1.5, 2, 2.5, 3, math.pi / 2,
                                                          2.0**format.fraction_bits + 1))]
    return [size | sign << format.bits - 1 for size in sizes for sign in (0, 1)]


def random_value(format: Format, generator: random.Random) -> int:
    """Any bits, a moderate number, or a neighbour of one at which functions turn or vanish."""
    kind = generator.randrange(6)
    if kind < 2:
        bits = generator.getrandbits(format.bits)
        is_nan = bits % (1 << format.bits - 1) > format.encode(math.inf)
        return bits | is_nan << format.fraction_bits - 1  # OpenCL leaves signaling ones open
    if kind < 5:
        return format.encode(generator.uniform(-1, 1) * generator.choice((1, 1, 4, 16, 128, 1024)))
    landmark = generator.choice((1, generator.randrange(1, 400))) * generator.choice(
        (1, -1, 0.5, math.pi / 2))
    return format.encode(landmark) + generator.randint(-4, 4)


@functools.cache
def operands(format: Format, count: int, seed: int) -> tuple[bytes, bytes]:
    """Every pair of edge values and `count` random records: the arrays x, y and z, and n."""
    generator, edges = random.Random(seed), edge_values(format)
    records: list[Sequence[int]] = [(x, y, generator.choice(edges)) for x in edges for y in edges]
    count += -(len(records) + count) % GROUP
    records += [tuple(random_value(format, generator) for _ in "xyz") for _ in range(count)]
    numbers = [generator.choice((-2**31, 2**31 - 1)) if generator.random() < 0.02 else
               generator.randint(-1, 1) * generator.randrange(generator.choice((4, 40, 300, 2200)))
               for _ in records]
    floats = b"".join(bits.to_bytes(format.bits // 8, "little")
                      for column in zip(*records) for bits in column)
    return floats, struct.pack(f"{len(numbers)}i", *numbers)


# ---- Measuring -----------------------------------------------------------------------------------

@dataclass(frozen=True)
class Measurement:
    name: str
    bound: float
    worst: float
    faults: str  # empty if all results are within the bound


@dataclass(frozen=True)
class Trial:
    format: Format
    functions: Sequence[Function] = tuple(FUNCTIONS)
    flags: Sequence[str] = ()  # Ferry's
    clang_flags: Sequence[str] = ()
    count: int = 2000
    seed: int = 1
    keeps_subnormals: bool = False  # or else a device may flush them

    def bound(self, function: Function) -> float | None:
        return function.bounds[[*FORMATS.values()].index(self.format)]

    def translate(self) -> Path:
        present = [function for function in self.functions if self.bound(function) is not None]
        source = harness.scratch_file("accuracy.cl", kernel_source(self.format, present))
        return vulkan.translate(harness.compile_opencl(source, "-O1", *self.clang_flags),
                                *self.flags)

    def measure(self, module: Path) -> Iterator[Measurement]:
        floats, numbers = operands(self.format, self.count, self.seed)
        for function in self.functions:
            if (bound := self.bound(function)) is None:
                continue
            arguments = [Buffer(bytes(len(floats) // 3)), Buffer(floats), Buffer(numbers)]
            [results, *_] = vulkan.launch(module, f"test_{function.name}", arguments,
                                          [len(numbers) // 4], [GROUP]).outputs
            *examples, summary = subprocess.check_output(
                [JUDGE, function.reference, str(self.format.bits), str(bound),
                 str(int(not self.keeps_subnormals))],
                input=floats + results + numbers).decode().splitlines()
            faults, worst = summary.split()
            yield Measurement(function.name, bound, float(worst), "\n  ".join(
                [f"{faults} past the bound, such as", *examples] if examples else []))


def kept_module(trial: Trial, folder: Path) -> Path:
    module = folder / f"{trial.format.name}.spv"
    if not module.exists():
        folder.mkdir(parents=True, exist_ok=True)
        made = trial.translate()
        for suffix in ".json", ".spv":
            shutil.copy(made.with_suffix(suffix), module.with_suffix(suffix))
    return module


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=2000, help="of random operands")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--types", default=",".join(FORMATS))
    parser.add_argument("--only", default="", metavar="NAME,...")
    parser.add_argument("--modules", type=Path, metavar="FOLDER")
    parser.add_argument("--keeps-subnormals", action="store_true", help="allow no flushing")
    options, flags = parser.parse_known_args()  # the rest are Ferry's
    functions = [function for function in FUNCTIONS
                 if not options.only or function.name in options.only.split(",")]
    failed = total = 0
    for name in options.types.split(","):
        trial = Trial(FORMATS[name], functions, flags, count=options.count, seed=options.seed,
                      keeps_subnormals=options.keeps_subnormals)
        module = kept_module(trial, options.modules) if options.modules else trial.translate()
        for result in trial.measure(module):
            print(f"{name:7}{result.name:16}{result.worst:8} of {result.bound:<6}{result.faults}",
                  flush=True)
            failed, total = failed + bool(result.faults), total + 1
    print(f"{total - failed} of {total} functions are within their bounds")
    return not failed


if __name__ == "__main__":
    sys.exit(not main())

"""Constrained arithmetic obeys a static rounding mode, as exact fractions show."""

import math
import random
import unittest
from dataclasses import dataclass
from fractions import Fraction

from support import harness
from support.kernel_text import GLOBAL, kernel, translate

MODES = ["towardzero", "upward", "downward", "tonearestaway"]
ARITIES = {"fadd": 2, "fsub": 2, "fmul": 2, "fdiv": 2, "sqrt": 1, "fma": 3, "ldexp": 1, "rint": 1}
ROWS = 256


@dataclass(frozen=True)
class Format:
    """Finite numbers other than zero are fractions, and the rest are Python's floats."""

    name: str
    bits: int
    fraction_bits: int

    @property
    def sign(self):
        return 1 << self.bits - 1

    @property
    def infinity(self):
        return self.sign - (1 << self.fraction_bits)

    @property
    def bias(self):
        return self.infinity >> self.fraction_bits + 1

    def decode(self, bits):
        magnitude, sign = bits % self.sign, -1 if bits & self.sign else 1
        if not 0 < magnitude < self.infinity:
            return sign * {0: 0.0, self.infinity: math.inf}.get(magnitude, math.nan)
        steps = max((magnitude >> self.fraction_bits) - 1, 0)
        return (sign * (magnitude - (steps << self.fraction_bits))
                * Fraction(2) ** (steps + 1 - self.bias - self.fraction_bits))

    def encode(self, value, mode):
        """None for a NaN."""
        if isinstance(value, float):
            return None if math.isnan(value) else (
                self.sign * (math.copysign(1, value) < 0) + self.infinity * math.isinf(value))
        power = value.numerator.bit_length() - value.denominator.bit_length()
        power = max(power - (abs(value) < Fraction(2) ** power), 1 - self.bias)
        digits = abs(to_integer(value / Fraction(2) ** (power - self.fraction_bits), mode))
        reaches_infinity = mode in ("tonearestaway", "upward" if value > 0 else "downward")
        return self.sign * (value < 0) + min(digits + (power + self.bias - 1 << self.fraction_bits),
                                             self.infinity - (not reaches_infinity))


def to_integer(value, mode):
    if mode == "tonearestaway":
        return math.trunc(value + Fraction(1 if value > 0 else -1, 2))
    return {"towardzero": math.trunc, "upward": math.ceil, "downward": math.floor}[mode](value)


def stand_in(value):
    """Beside a zero, an infinity or a NaN, only a number's sign counts."""
    return value if isinstance(value, float) else 1.0 if value > 0 else -1.0


def product(x, y):
    return x * y if type(x) is type(y) is Fraction else stand_in(x) * stand_in(y)


def inverse(x):
    return 1 / x if x else math.copysign(math.inf, x)


def total(x, y, mode):
    if type(x) is type(y) is Fraction:
        return x + y or (-0.0 if mode == "downward" else 0.0)
    if x == y == 0:
        return -(-x - y) if mode == "downward" else x + y
    return x if y == 0 else y if x == 0 else stand_in(x) + stand_in(y)


def root(x):
    if x < 0 or isinstance(x, float):
        return math.nan if x < 0 else x
    square = int(x * 4**700)
    digits = math.isqrt(square)
    return Fraction(2 * digits + (digits**2 != square), 2**701)


def exact(operation, mode, x, y, z, power):
    return {"fadd": lambda: total(x, y, mode),
            "fsub": lambda: total(x, -y, mode),
            "fmul": lambda: product(x, y),
            "fdiv": lambda: product(x, inverse(y)),
            "sqrt": lambda: root(x),
            "fma": lambda: total(product(x, y), z, mode),
            "ldexp": lambda: product(x, Fraction(2) ** max(-3000, min(power, 3000))),
            "rint": lambda: x if isinstance(x, float) else (
                Fraction(to_integer(x, mode)) or stand_in(x) * 0.0)}[operation]()


def random_row(generator, format):
    """Three floats, and a power of two. Some sums cancel, and some results are ties."""
    unit = 1 << format.fraction_bits
    one = format.bias * unit
    edges = [0, 1, 3, unit - 1, unit, one - unit, one - 1, one, one + 1, one + unit + unit // 4,
             format.infinity - 1, format.infinity, format.infinity + unit // 2]

    def number():
        near_one = one + generator.randrange(-3 * unit, 12 * unit)
        return generator.choice([0, format.sign]) + generator.choice(
            [generator.choice(edges), generator.randrange(format.infinity), near_one,
             near_one & -(unit >> generator.randrange(format.fraction_bits))])

    x, y, z = number(), number(), number()
    if generator.random() < 0.15:
        y = x ^ generator.choice([0, format.sign]) ^ generator.randrange(2)
    if generator.random() < 0.25:
        z = format.encode(-product(format.decode(x), format.decode(y)), "towardzero") or 0
    return x, y, z, generator.choice([generator.randint(-2 * format.bias, 2 * format.bias),
                                      generator.randint(-30, 30), -2**31, 2**31 - 1])


def program(format, lanes, uses):
    """The input has a column for each operand, and the output one for each use."""
    type, powers = (f"<{lanes} x {name}>" if lanes > 1 else name for name in (format.name, "i32"))
    size = ROWS * format.bits // 8
    body = ""
    for i, name in enumerate(["x", "y", "z", "power"]):
        loaded = powers if name == "power" else type
        body += f"""%column{name} = getelementptr i8, {GLOBAL} %in, i32 {i * size}
            %at{name} = getelementptr {loaded}, {GLOBAL} %column{name}, i32 %id
            %{name} = load {loaded}, {GLOBAL} %at{name}\n"""
    for i, (operation, mode) in enumerate(uses):
        arguments = [f"{type} %{name}" for name in "xyz"[:ARITIES[operation]]]
        arguments += [f"{powers} %power"] * (operation == "ldexp")
        body += f"""%r{i} = call {type} @llvm.experimental.constrained.{operation}(
                {", ".join(arguments)}, metadata !"round.{mode}", metadata !"fpexcept.ignore")
            %column{i} = getelementptr i8, {GLOBAL} %out, i32 {i * size}
            %at{i} = getelementptr {type}, {GLOBAL} %column{i}, i32 %id
            store {type} %r{i}, {GLOBAL} %at{i}\n"""
    return kernel(body, attributes="strictfp")


class Rounding(unittest.TestCase):
    def check(self, format, lanes=1, modes=MODES):
        generator, size = random.Random(format.bits + lanes), format.bits // 8
        rows = [random_row(generator, format) for _ in range(ROWS)]
        uses = [(operation, mode) for operation in ARITIES for mode in modes]
        data = b"".join(row[i].to_bytes(size, "little") for i in range(3) for row in rows)
        data += b"".join(row[3].to_bytes(4, "little", signed=True) for row in rows)
        job = harness.Job(translate(program(format, lanes, uses)), data, len(uses) * ROWS * size,
                          ROWS // lanes)
        numbers = [(*map(format.decode, row[:3]), row[3]) for row in rows]
        cases = [(use, row, format.encode(exact(*use, *values), use[1]))
                 for use in uses for row, values in zip(rows, numbers)]
        for runtime in harness.judges():
            if format.bits == 16 and "cl_khr_fp16" not in harness.features(runtime):
                continue
            [result] = harness.run_kernels([job], runtime)
            self.assertFalse(result.error, runtime)
            wrong = {}
            for i, (use, row, expected) in enumerate(cases):
                got = int.from_bytes(result.output[i * size:(i + 1) * size], "little")
                if (None if got % format.sign > format.infinity else got) != expected:
                    wrong[use] = f"{use} of {[*map(hex, row)]}: {got:#x}, not {expected or 0:#x}"
            self.assertFalse(wrong, "\n".join([runtime, *wrong.values()]))

    def test_half(self):
        self.check(Format("half", 16, 10))

    def test_float(self):
        self.check(Format("float", 32, 23))

    def test_double(self):
        self.check(Format("double", 64, 52))

    def test_vectors(self):
        self.check(Format("float", 32, 23), 2, ["downward"])


if __name__ == "__main__":
    unittest.main()

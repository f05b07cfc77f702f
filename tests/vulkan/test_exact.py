"""llvm.fma and frem, bit for bit against rational arithmetic."""

import math
import random
import struct
import unittest
from fractions import Fraction

import device
from shader_text import bind, buffer_type, element, shader

COUNT = 1000
FORMATS = {"half": ("e", 16, 10), "float": ("f", 32, 23), "double": ("d", 64, 52)}


def from_bits(name: str, bits: int) -> float:
    code, width, _ = FORMATS[name]
    return float(struct.unpack(code, bits.to_bytes(width // 8, "little"))[0])


def rounded(name: str, exact: Fraction) -> float:
    _, width, fraction = FORMATS[name]
    bias = 2**(width - fraction - 2) - 1
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2)**exponent
    unit = Fraction(2)**(max(exponent, 1 - bias) - fraction)
    size = round(abs(exact) / unit) * unit
    return (float(size) if size < 2**(bias + 1) else math.inf) * (-1 if exact < 0 else 1)


def fused(name: str, a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return rounded(name, exact) if exact else a * b + c


def remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if math.isfinite(a) and b else math.nan


def operands(name: str, chance: random.Random) -> list[float]:
    _, width, fraction = FORMATS[name]
    infinity = 2**(width - 1) - 2**fraction

    def one() -> float:
        bits = chance.choice([chance.getrandbits(width - 1)] * 4 + [
            chance.getrandbits(fraction + 1), infinity // 2 + chance.getrandbits(fraction + 2),
            infinity // 2 + (chance.getrandbits(5) << fraction - 3),
            chance.choice([0, 1, infinity, infinity - 1])])
        return from_bits(name, bits | chance.getrandbits(1) << width - 1)
    a, b = one(), one()
    cancels = math.isfinite(a * b) and a * b and chance.random() < 0.3
    return [a, b, rounded(name, Fraction(-a * b)) if cancels else one(), 0.0]


def program(name: str) -> str:
    handle = buffer_type(f"[0 x <4 x {name}>]")
    return shader(f"""%values = {bind(handle, 1)}
        %place = {element(handle, "%values", "%lane")}
        %all = load <4 x {name}>, ptr addrspace(11) %place
        %a = extractelement <4 x {name}> %all, i32 0
        %b = extractelement <4 x {name}> %all, i32 1
        %c = extractelement <4 x {name}> %all, i32 2
        %fused = call {name} @llvm.fma({name} %a, {name} %b, {name} %c)
        %rest = frem {name} %a, %b
        %half = insertelement <4 x {name}> %all, {name} %fused, i32 0
        %both = insertelement <4 x {name}> %half, {name} %rest, i32 1
        store <4 x {name}> %both, ptr addrspace(11) %place""", lanes=COUNT)


class Exact(unittest.TestCase):
    def test_against_rationals(self) -> None:
        chance = random.Random(1)
        for name, (code, _, _) in FORMATS.items():
            rows = [operands(name, chance) for _ in range(COUNT)]
            data = b"".join(struct.pack(f"4{code}", *row) for row in rows)
            [[_, output]] = device.run_jobs([(device.translate(program(name)),
                                              [device.Input(bytes(4)), device.Input(data, 1)])])
            for (a, b, c, _), got in zip(rows, struct.iter_unpack(f"4{code}", output), strict=True):
                self.assertEqual(repr((fused(name, a, b, c), remainder(a, b))), repr(got[:2]),
                                 (name, a, b, c))


if __name__ == "__main__":
    unittest.main()

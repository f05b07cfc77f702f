"""The arithmetic intrinsics at each width and length, and those of waves, against Python."""

import math
import re
import struct
import unittest
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import device
from device import Input
from shader_text import ShaderText, bind, buffer_type, element, shader
from support import harness

LANES = 8
SLOT = 64  # bytes for each value in memory
RAW = buffer_type("[0 x i8]")
CODES = {"i8": "b", "i16": "h", "i32": "i", "i64": "q", "half": "e", "float": "f", "double": "d"}
TOLERANCES = {"half": 2e-2, "float": 2e-3, "double": 1e-9}
INTEGERS, FLOATS = ("i8", "i16", "i32", "i64"), ("half", "float", "double")
SHORT_FLOATS = FLOATS[:2]

ANY = [0.5, -2.5, 1.5, 0.0, -0.75, 3.25, 0.25, -1.0, 2.5, 2.0, -3.0]
POSITIVE = [abs(value) + 0.125 for value in ANY]
UNIT = [value / 4 for value in ANY]
BITS = [0, -1, 1, 0x5a << 56, -128, 0x1234 << 20, 100, -2**62, 0x700, -77, 6]


def signed(value: int, bits: int) -> int:
    return int((value + 2**(bits - 1)) % 2**bits - 2**(bits - 1))


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(x * y for x, y in zip(left, right))


def mirrored(ray: list[float], normal: list[float]) -> list[float]:
    return [r - 2 * dot(ray, normal) * n for r, n in zip(ray, normal)]


def refracted(ray: list[float], normal: list[float], ratio: float) -> list[float]:
    cosine = dot(ray, normal)
    square = 1 - ratio**2 * (1 - cosine**2)
    return [0 if square < 0 else ratio * r - (ratio * cosine + square**0.5) * n
            for r, n in zip(ray, normal)]


def packed_dot(code: str) -> Callable[[int, int, int], float]:
    return lambda total, *words: total + dot(
        *(struct.unpack(code, device.pack(word)) for word in words))


def power(base: float, exponent: float) -> float:
    if base < 0 and exponent % 1:
        return math.nan
    return math.inf if base == 0 and exponent < 0 else math.pow(base, exponent)


@dataclass(frozen=True)
class Row:
    """In the signature T is the type, E its lane, and I and B its shape in i32 and i1.

    A model takes one lane of each argument, or whole vectors if the row is not `by_lane`. One of
    `unsigned` operands gets their width first.
    """

    name: str
    model: Callable[..., Any]
    types: Sequence[str] = FLOATS
    values: Sequence[float] = tuple(ANY)
    signature: str = ""  # the result first; by default all T
    lengths: Sequence[int] = (1, 3, 5)
    by_lane: bool = True
    unsigned: bool = False


def integers(name: str, model: Callable[..., Any], signature: str = "", **more: Any) -> Row:
    return Row(name, model, INTEGERS, BITS, signature, **more)


def whole(name: str, model: Callable[..., Any], signature: str, lengths: Sequence[int]) -> Row:
    return Row(name, model, signature=signature, lengths=lengths, by_lane=False)


ROWS = [
    integers("abs", abs, "T T false"),
    integers("smin", min, "T T T"),
    integers("smax", max, "T T T"),
    integers("umin", lambda _, x, y: min(x, y), "T T T", unsigned=True),
    integers("umax", lambda _, x, y: max(x, y), "T T T", unsigned=True),
    integers("ctpop", lambda _, x: x.bit_count(), unsigned=True),
    integers("ctlz", lambda bits, x: bits - x.bit_length(), "T T false", unsigned=True),
    integers("cttz", lambda bits, x: (x & -x).bit_length() - 1 if x else bits, "T T false",
             unsigned=True),
    integers("bitreverse", lambda bits, x: int(f"{x:0{bits}b}"[::-1], 2), unsigned=True),
    Row("srem", math.fmod, INTEGERS, [7, -100, 3, -9, -4, 100, 11, -2, 5, 127, -128], "T T T"),
    Row("fabs", abs),
    Row("sqrt", math.sqrt, values=POSITIVE),
    Row("ceil", math.ceil),
    Row("floor", math.floor),
    Row("trunc", math.trunc),
    *(Row(name, round) for name in ("rint", "nearbyint", "roundeven")),
    Row("round", lambda x: math.copysign(math.floor(abs(x) + 0.5), x)),
    Row("minnum", min, signature="T T T"),
    Row("maxnum", max, signature="T T T"),
    Row("copysign", math.copysign, signature="T T T"),
    Row("ldexp", math.ldexp, signature="T T I"),
    *(Row(name, lambda x, y, z: x * y + z, signature="T T T T") for name in ("fma", "fmuladd")),
    *(Row(name, getattr(math, name), SHORT_FLOATS, UNIT)
      for name in "sin cos tan asin acos atan sinh cosh tanh exp".split()),
    *(Row(name, getattr(math, name), SHORT_FLOATS, POSITIVE) for name in ("log", "log2", "log10")),
    Row("atan2", math.atan2, SHORT_FLOATS, signature="T T T"),
    Row("exp2", lambda x: 2**x, SHORT_FLOATS),
    Row("exp10", lambda x: 10**x, SHORT_FLOATS),
    Row("pow", power, SHORT_FLOATS, signature="T T T"),
    Row("powi", power, SHORT_FLOATS, signature="T T i32"),

    Row("spv.degrees", math.degrees),
    Row("spv.radians", math.radians),
    Row("spv.frac", lambda x: x % 1),
    Row("spv.isinf", math.isinf, values=[*ANY[:8], math.inf, math.nan, -math.inf], signature="B T"),
    Row("spv.isnan", math.isnan, values=[*ANY[:9], math.inf, math.nan], signature="B T"),
    Row("spv.lerp", lambda x, y, t: x + t * (y - x), signature="T T T T"),
    Row("spv.rsqrt", lambda x: x**-0.5, values=POSITIVE),
    Row("spv.saturate", lambda x: min(max(x, 0), 1)),
    Row("spv.sign", lambda x: (x > 0) - (x < 0), signature="I T"),
    integers("spv.sign", lambda x: (x > 0) - (x < 0), "I T"),
    Row("spv.step", lambda edge, x: x >= edge, signature="T T T"),
    Row("spv.smoothstep", lambda x: (t := min(max(x / 2, 0), 1)) * t * (3 - 2 * t),
        signature="T 0.0 2.0 T"),
    Row("spv.nclamp", lambda x: min(max(x, -1), 2), signature="T T -1.0 2.0"),
    integers("spv.sclamp", lambda x: min(max(x, -5), 9), "T T -5 9"),
    integers("spv.uclamp", lambda _, x: min(max(x, 2), 9), "T T 2 9", unsigned=True),
    integers("spv.firstbitlow", lambda x: (x & -x).bit_length() - 1, "I T"),
    integers("spv.firstbitshigh", lambda x: max(x, ~x).bit_length() - 1, "I T"),
    integers("spv.firstbituhigh", lambda _, x: x.bit_length() - 1, "I T", unsigned=True),
    Row("spv.dot4add.i8packed", packed_dot("4b"), ["i32"], BITS, "T T T T", [1]),
    Row("spv.dot4add.u8packed", packed_dot("4B"), ["i32"], BITS, "T T T T", [1]),
    Row("spv.unpackhalf2x16", lambda x: struct.unpack("2e", device.pack(*x)), ["i32"],
        [0x3c00c100 + 0x01230045 * i for i in range(11)], "float2 T", [1], by_lane=False),

    *(row for name, model in (("spv.all", all), ("spv.any", any))
      for row in (whole(name, model, "i1 T", (1, 3, 5)),
                  integers(name, model, "i1 T", by_lane=False))),
    *(integers(name, dot, "E T T", lengths=(3, 5), by_lane=False)
      for name in ("spv.sdot", "spv.udot")),
    whole("spv.fdot", dot, "E T T", (3, 5)),
    whole("spv.length", lambda x: math.hypot(*x), "E T", (3, 5)),
    whole("spv.distance", math.dist, "E T T", (3, 5)),
    whole("spv.normalize", lambda x: [each / math.hypot(*x) for each in x], "T T", (3, 5)),
    whole("spv.cross", lambda x, y: [x[i - 2] * y[i - 1] - x[i - 1] * y[i - 2] for i in range(3)],
          "T T T", [3]),
    whole("spv.faceforward", lambda n, i, r: [x if dot(i, r) < 0 else -x for x in n],
          "T T T T", [3]),
    whole("spv.reflect", mirrored, "T T T", [3]),
    Row("spv.refract", refracted, FLOATS, UNIT, "T T T E", [3], by_lane=False),
]


class Table:
    """A shader that makes many calls, with operands from binding 1 and results to binding 2."""

    def __init__(self) -> None:
        self.text = ShaderText()
        self.handles = [self.text.value(bind(RAW, binding)) for binding in (1, 2)]
        self.operands = bytearray()
        self.expected: list[tuple[str, str, list[list[float]]]] = []  # a title, a type, the lanes

    def slot(self, handle: int, start: int) -> str:
        index = self.text.value(f"add i32 {self.text.value(f'mul i32 %lane, {SLOT}')}, {start}")
        return f"ptr addrspace(11) {self.text.value(element(RAW, self.handles[handle], index))}"

    def operand(self, lane: str, values: list[list[float]]) -> str:
        type_name, pointer = shaped(lane, len(values[0])), self.slot(0, len(self.operands))
        for each in values:
            self.operands += struct.pack(f"{len(each)}{CODES[lane]}", *each).ljust(SLOT, b"\0")
        return f"{type_name} {self.text.value(f'load {type_name}, {pointer}')}"

    def expect(self, instruction: str, lane: str, answers: list[list[float]]) -> None:
        value, count = self.text.value(instruction), len(answers[0])
        if lane == "i1":
            value, lane = self.text.value(
                f"zext {shaped('i1', count)} {value} to {shaped('i32', count)}"), "i32"
        self.text.do(f"store {shaped(lane, count)} {value}, "
                     f"{self.slot(1, len(self.expected) * LANES * SLOT)}")
        self.expected.append((instruction, lane, answers))

    def add(self, row: Row, lane: str, length: int) -> None:
        shapes = {"T": (lane, length), "E": (lane, 1), "I": ("i32", length), "B": ("i1", length),
                  "i1": ("i1", 1), "i32": ("i32", 1), "float2": ("float", 2)}
        result, *parameters = (row.signature or "T T").split()
        arguments, columns = [], []
        for position, parameter in enumerate(parameters):
            if parameter not in shapes:
                constant = f"splat ({lane} {parameter})" if length > 1 else parameter
                arguments.append("i1 false" if parameter == "false"
                                 else f"{shaped(lane, length)} {constant}")
                continue
            kind, count = shapes[parameter]
            columns.append([[cut(row.values[(at * (position + 1) + 3 * i + position) % 11], kind)
                             for i in range(count)] for at in range(LANES)])
            arguments.append(self.operand(kind, columns[-1]))
        call = f"call {shaped(*shapes[result])} @llvm.{row.name}({', '.join(arguments)})"
        if row.name == "srem":
            call = f"srem {arguments[0]}, {arguments[1].split()[-1]}"
        self.expect(call, shapes[result][0], [answer(row, lane, given) for given in zip(*columns)])

    def job(self, **options: str) -> tuple[Path, list[Input]]:
        module = device.translate(shader("\n".join(self.text.lines), lanes=LANES, **options))
        return module, [Input(bytes(4 * LANES)), Input(bytes(self.operands) or bytes(4), 1),
                        Input(bytes(len(self.expected) * LANES * SLOT), 2)]


def shaped(lane: str, count: int) -> str:
    return f"<{count} x {lane}>" if count > 1 else lane


def cut(value: float, lane: str) -> float:
    return value if lane in FLOATS else signed(int(value), int(lane[1:]))


def answer(row: Row, lane: str, given: Sequence[list[Any]]) -> list[float]:
    if not row.by_lane:
        result = row.model(*(each[0] if len(each) < len(given[0]) else each for each in given))
        return [*result] if isinstance(result, Sequence) else [result]
    lanes = [[each[i % len(each)] for each in given] for i in range(len(given[0]))]
    if row.unsigned:
        lanes = [[int(lane[1:]), *(x % 2**int(lane[1:]) for x in each)] for each in lanes]
    return [row.model(*each) for each in lanes]


def agrees(got: float, wanted: float, lane: str) -> bool:
    if lane not in FLOATS:
        return got == cut(wanted, lane)
    return (math.isnan(got) and math.isnan(wanted)) or math.isclose(
        got, wanted, rel_tol=TOLERANCES[lane], abs_tol=TOLERANCES[lane])


class Operations(unittest.TestCase):
    def check(self, tables: list[Table], **options: str) -> None:
        jobs = {}
        for table in tables:
            with self.subTest(table.expected[0][0]):
                jobs[table] = table.job(**options)
        for table, (_, _, output) in zip(jobs, device.run_jobs([*jobs.values()]), strict=True):
            for index, (title, lane, answers) in enumerate(table.expected):
                with self.subTest(title):
                    for at, wanted in enumerate(answers):
                        got = struct.unpack_from(f"{len(wanted)}{CODES[lane]}", output,
                                                 (index * LANES + at) * SLOT)
                        self.assertTrue(all(agrees(x, y, lane) for x, y in zip(got, wanted)),
                                        f"invocation {at} gives {got}, not {wanted}")

    def check_rows(self, rows: list[Row], **options: str) -> None:
        tables = [Table() for _ in rows]
        for table, row in zip(tables, rows):
            for lane in row.types:
                for length in row.lengths:
                    table.add(row, lane, length)
        self.check(tables, **options)

    def test_arithmetic(self) -> None:
        self.check_rows(ROWS)

    def test_packed_dot_products_before_spirv_1_6(self) -> None:
        self.check_rows([row for row in ROWS if "packed" in row.name],
                        triple="spirv-unknown-vulkan1.2-compute")

    def test_waves(self) -> None:
        tables = []
        for lane in (*INTEGERS, *FLOATS):
            tables.append(table := Table())
            for length in (1, 3, 5):
                values = [[cut(ANY[(at + 4 * i) % 11] * 4, lane) for i in range(length)]
                          for at in range(LANES)]
                call = f"call {shaped(lane, length)} @llvm.spv.wave"
                given = table.operand(lane, values)
                folds: dict[str, Callable[[Any], Any]] = {"sum": sum, "min": min, "max": max}
                if lane in INTEGERS:
                    folds |= {"umin": lambda each: min(x % 2**64 for x in each),
                              "umax": lambda each: max(x % 2**64 for x in each)}
                for name, fold in folds.items():
                    table.expect(f"{call}.reduce.{name}({given})", lane,
                                 [[*map(fold, zip(*values))]] * LANES)
                source = table.text.value("xor i32 %lane, 7")
                table.expect(f"{call}.readlane({given}, i32 {source})", lane, values[::-1])
        self.check(tables)

    def test_votes_and_ids(self) -> None:
        table, each = Table(), range(LANES)
        low = f"i1 {table.text.value('icmp ult i32 %lane, 3')}"
        calls: list[tuple[str, str, str, Sequence[int]]] = [
            ("wave.all", low, "i1", [0]), ("wave.any", low, "i1", [1]),
            ("wave.active.countbits", low, "i32", [3]),
            ("wave.is.first.lane", "", "i1", [at == 0 for at in each]),
            ("thread.id", "i32 0", "i32", each), ("thread.id", "i32 1", "i64", [0]),
            ("thread.id.in.group", "i32 0", "i32", each), ("group.id", "i32 2", "i32", [0]),
            ("num.workgroups", "i32 0", "i32", [1]), ("global.offset", "i32 0", "i32", [0]),
            ("workgroup.size", "i32 %lane", "i32", [LANES] + [1] * 7),
            ("global.size", "i32 0", "i32", [LANES]), ("num.subgroups", "", "i32", [1]),
            ("subgroup.id", "", "i32", [0]), ("subgroup.local.invocation.id", "", "i32", each),
            *((name, "", "i32", [LANES])
              for name in ("subgroup.size", "subgroup.max.size", "wave.get.lane.count")),
        ]
        for name, arguments, lane, answers in calls:
            table.expect(f"call {lane} @llvm.spv.{name}({arguments})", lane,
                         [[answers[at % len(answers)]] for at in each])
        table.expect(f"call <4 x i32> @llvm.spv.wave.ballot({low})", "i32", [[7, 0, 0, 0]] * LANES)
        self.check([table])

    def test_no_signed_remainder_is_left(self) -> None:
        """Vulkan doesn't define it for negative operands, though lavapipe does."""
        table = Table()
        table.add(next(row for row in ROWS if row.name == "srem"), "i32", 1)
        self.assertNotRegex(harness.disassemble(table.job()[0]), "OpSRem|OpSMod")

    def test_every_row_of_math_is_tested(self) -> None:
        source = (harness.ROOT / "src/legalize/glsl.c").read_text()
        names = re.findall(r'^    \{"(\w+)", ', source, re.MULTILINE)
        self.assertEqual(set(names) - {row.name for row in ROWS}, set())


if __name__ == "__main__":
    unittest.main()

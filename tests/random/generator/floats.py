"""Steps on floats: only the operations that OpenCL requires to be exact."""

import math
from fractions import Fraction
from random import Random

from .builder import Value, constant, listed, splat
from .choices import any_element, any_lanes, integer_bits
from .program import Program, Step
from .types import BFLOAT, DOUBLE, INT, Type

PREDICATES = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"
ROUNDINGS = "floor ceil trunc rint nearbyint round roundeven"
EXTREMA = {"minnum": 19, "maxnum": 19, "minimum": 19, "maximum": 19,
           "minimumnum": 20, "maximumnum": 20}
EITHER_ZERO = ("minnum", "maxnum")

# Name: (number of operands, whether it takes a rounding mode).
CONSTRAINED = {"fadd": (2, True), "fsub": (2, True), "fmul": (2, True), "fma": (3, True),
               "rint": (1, True), "nearbyint": (1, True), "floor": (1, False), "ceil": (1, False),
               "trunc": (1, False), "round": (1, False), "roundeven": (1, False)}


def is_float(kind: Type) -> bool:
    return kind.is_float


def arithmetic(program: Program, value: Value) -> Value:
    return program.settle(program.binary(program.one_of("fadd fsub fmul"), *program.pair(value)))


def remainder(program: Program, value: Value) -> Value:
    return program.settle(program.binary("frem", *program.pair(value)))


def fused_multiply_add(program: Program, value: Value) -> Value:
    return program.settle(program.intrinsic(value.type, "fma", *program.pair(value),
                                            program.operand(value.type)))


def negate(program: Program, value: Value) -> Value:
    return program.settle(program.emit(value.type, f"fneg {value}"))


def unary_intrinsic(program: Program, value: Value) -> Value:
    return program.settle(program.intrinsic(value.type, program.one_of(f"{ROUNDINGS} fabs"), value))


def canonicalize(program: Program, value: Value) -> Value:
    program.suits_host_once_legal = False
    with program.modelled():
        result = program.intrinsic(value.type, "canonicalize", value)
    with program.model():
        program.define(result, value)
    return program.settle(result)


def copy_sign(program: Program, value: Value) -> Value:
    return program.settle(program.intrinsic(value.type, "copysign", *program.pair(value)))


def _rival(program: Program, value: Value) -> Value:
    """The negation meets a zero with the other zero."""
    return negate(program, value) if program.chance(0.3) else program.operand(value.type)


def extremum(program: Program, value: Value) -> Value:
    name = program.available(EXTREMA)
    operands = program.random.sample([value, _rival(program, value)], 2)
    return program.settle(program.intrinsic(value.type, name, *operands), name in EITHER_ZERO)


def compare(program: Program, value: Value) -> Value:
    return program.compare(program.one_of(f"{PREDICATES} true false"), value,
                           _rival(program, value))


def classify(program: Program, value: Value) -> Value:
    kind = value.type
    if program.chance(0.3):  # any bits, for signalling NaNs
        value = program.hidden(kind, [integer_bits(program.random, kind.width)
                                      for _ in range(kind.count)])
    classes = program.random.choice([program.random.getrandbits(10),
                                     1 << program.random.randrange(10)])
    return program.intrinsic(kind.with_width(1), "is.fpclass", value, splat(INT, classes))


def _within(program: Program, value: Value, bits: int, signed: bool = True) -> Value:
    """Replaces by zero each lane that is NaN or has more than `bits` bits before the point."""
    kind = value.type
    magnitude = program.intrinsic(kind, "fabs", value)
    limit = splat(kind, math.inf if bits > kind.exponent_bias else 2.0 ** bits)
    return program.select(program.compare("olt", magnitude, limit),
                          value if signed else magnitude, splat(kind, 0))


def split_exponent(program: Program, value: Value) -> Value:
    kind = value.type
    program.suits_host_once_legal &= not kind.lanes
    finite = _within(program, value, kind.exponent_bias + 1)  # else the exponent is left open
    with program.modelled():
        results = program.struct_intrinsic([kind, kind.with_width(32)], "frexp", finite)
    with program.model():
        lanes = [program.struct_intrinsic([kind.element, INT], "frexp", program.lane(finite, index))
                 for index in range(kind.count)]
        for result, parts in zip(results, zip(*lanes)):
            program.define(result, program.from_lanes(result.type, parts))
    return program.observe_all_but_one(results)


def scale(program: Program, value: Value) -> Value:
    kind = value.type
    reach = program.random.choice([8, 3 * kind.exponent_bias])
    exponents = [program.random.randint(-reach, reach) for _ in range(kind.count)]
    return program.settle(program.intrinsic(kind, "ldexp", value,
                                            program.known(kind.with_width(32), exponents)))


def split_fraction(program: Program, value: Value) -> Value:
    program.suits_host_once_legal &= value.type.width > 16
    with program.modelled():
        fraction, whole = program.struct_intrinsic([value.type] * 2, "modf", value)
    with program.model():
        wide = program.cast("fpext", value, DOUBLE.with_lanes(value.type.lanes))
        parts = program.struct_intrinsic([wide.type] * 2, "modf", wide)
        for result, part in zip((fraction, whole), parts):
            program.define(result, program.cast("fptrunc", part, value.type))
    program.observe(program.settle(whole))
    return program.settle(fraction)


def convert(program: Program, value: Value) -> Value:
    kind = any_element(program.random, value.type.lanes,
                       lambda kind: kind.is_float and kind.width != value.type.width)
    operation = "fpext" if kind.width > value.type.width else "fptrunc"
    return program.settle(program.cast(operation, value, kind))


def _nearest_float(number: int, kind: Type) -> int:
    """The bits of the float that is nearest to the number, with ties to even."""
    if number == 0:
        return 0
    exponent = abs(number).bit_length() - 1
    significand = round(Fraction(abs(number) << kind.fraction_bits, 1 << exponent))
    magnitude = (exponent + kind.exponent_bias - 1 << kind.fraction_bits) + significand
    infinity = 2 * kind.exponent_bias + 1 << kind.fraction_bits
    return (number < 0) << kind.width - 1 | min(magnitude, infinity)


def _near_tie(random: Random, width: int, target: Type) -> int:
    """A number at or beside the middle of two floats, where rounding twice goes wrong."""
    odd = 1 << target.fraction_bits + 1 | random.getrandbits(target.fraction_bits) << 1 | 1
    room = max(min(width, target.exponent_bias + 2) - odd.bit_length(), 0)
    near = (odd << random.randint(0, room)) + random.randint(-1, 1)
    return random.choice([near, near, -near]) % (1 << width)


def from_integer(program: Program, value: Value) -> Value:
    kind = any_element(program.random, value.type.lanes, is_float)
    return program.cast(program.one_of("sitofp uitofp"), value, kind)


def from_known_integer(program: Program, value: Value) -> Value:
    source, signed = value.type, program.chance(0.5)
    kind = any_element(program.random, source.lanes, is_float)
    lanes = [_near_tie(program.random, source.width, kind) if program.chance(0.5) else bits
             for bits in any_lanes(program.random, source)]
    with program.modelled():
        result = program.cast("sitofp" if signed else "uitofp", program.hidden(source, lanes), kind)
    with program.model():
        numbers = [source.signed(bits) if signed else bits for bits in lanes]
        program.define(result, constant(kind, [_nearest_float(number, kind) for number in numbers]))
    return result


def to_integer(program: Program, value: Value) -> Value:
    kind = any_element(program.random, value.type.lanes, lambda kind: kind.is_integer)
    signed = program.chance(0.5)
    return program.cast("fptosi" if signed else "fptoui",
                        _within(program, value, kind.width - signed, signed), kind)


def to_saturated_integer(program: Program, value: Value) -> Value:
    kind = any_element(program.random, value.type.lanes, lambda kind: kind.is_integer)
    signed = program.chance(0.5)
    operation, bits = "fptosi" if signed else "fptoui", kind.width - signed
    with program.modelled():
        result = program.intrinsic(kind, f"{operation}.sat", value)
    with program.model():
        fitting = _within(program, value, bits, signed)
        model = program.cast(operation, fitting, kind)
        for predicate, bound in (("ogt", (1 << bits) - 1), ("olt", -signed << bits)):
            model = program.select(program.compare(predicate, value, fitting), splat(kind, bound),
                                   model)
        program.define(result, model)
    return result


def to_rounded_integer(program: Program, value: Value) -> Value:
    if program.llvm < 22 and value.type.width == 16:  # older x86 back ends crash
        value = program.cast("fpext", value, DOUBLE.with_lanes(value.type.lanes))
    name = program.one_of("lround llround lrint llrint" if not value.type.lanes else "lrint llrint")
    width = 64 if name.startswith("ll") else program.random.choice([32, 64])
    return program.intrinsic(value.type.with_width(width), name, _within(program, value, width - 2))


def constrained(program: Program, value: Value) -> Value:
    """In a function of its own, since LLVM forbids mixing these with plain float operations."""
    kind, callee = value.type, program.symbol("strict")
    name = program.random.choice(list(CONSTRAINED))
    count, rounds = CONSTRAINED[name]
    parameters = [Value(kind, f"%operand{index}") for index in range(count)]
    modes = ["round.tonearest"] * rounds + ["fpexcept." + program.one_of("ignore maytrap strict")]
    with program.function(f"{kind} {callee}({listed(*parameters)}) strictfp"):
        arguments = listed(*parameters, *(f'metadata !"{mode}"' for mode in modes))
        call = f"call {kind} @llvm.experimental.constrained.{name}({arguments}) strictfp"
        program.do(f"ret {program.emit(kind, call)}")
    operands = listed(value, *(program.operand(kind) for _ in range(count - 1)))
    return program.settle(program.emit(kind, f"call spir_func {kind} {callee}({operands})"))


STEPS = [
    Step(arithmetic, is_float, weight=3),
    Step(remainder, is_float, weight=1),
    Step(fused_multiply_add, is_float, weight=1),
    Step(negate, is_float, weight=1),
    Step(unary_intrinsic, is_float, weight=3),
    Step(canonicalize, is_float, weight=1),
    Step(copy_sign, is_float, weight=1),
    Step(extremum, is_float, weight=3),
    Step(compare, is_float),
    Step(classify, is_float),
    Step(split_exponent, is_float, weight=1),
    Step(scale, is_float, weight=1),
    Step(split_fraction, is_float, weight=1, since=21),
    Step(convert, lambda kind: kind.is_float and kind.lanes <= 32),
    Step(from_integer, lambda kind: kind.is_integer and kind.width <= 24),  # rounds only once
    Step(from_known_integer, lambda kind: kind.is_integer, weight=4),
    Step(to_integer, is_float, weight=3),
    Step(to_saturated_integer, is_float),
    Step(to_rounded_integer, is_float, weight=1),
    Step(constrained, lambda kind: kind.is_float and kind.element != BFLOAT, weight=1),
]

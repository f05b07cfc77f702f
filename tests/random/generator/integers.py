"""Steps on integers of any width, as scalars and as lanes."""

from random import Random

from .builder import Value, constant, splat
from .choices import any_element, any_lanes, integer_bits, is_affordable
from .program import Program, Step
from .types import INT, Type

PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge"


def is_integer(kind: Type) -> bool:
    return kind.is_integer


def arithmetic(program: Program, value: Value) -> Value:
    return program.binary(program.one_of("add add sub sub mul mul and or xor"),
                          *program.pair(value))


def divide(program: Program, value: Value) -> Value:
    kind = value.type
    operation = program.one_of("udiv urem sdiv srem" if kind.width > 2 else "udiv urem")
    undefined = (0, (1 << kind.width) - 1) if operation.startswith("s") else (0,)
    lanes = [integer_bits(program.random, kind.width) for _ in range(kind.count)]
    divisor = program.known(kind, [3 if bits in undefined else bits for bits in lanes])
    return program.binary(operation, value, divisor)


def _shift_amounts(program: Program, kind: Type) -> list[int]:
    """Whole limbs are where a shift across limbs goes wrong."""
    return [program.random.randrange(0, kind.width, stride)
            for stride in program.random.choices([1, 1, 32], k=kind.count)]


def shift(program: Program, value: Value) -> Value:
    amount = program.known(value.type, _shift_amounts(program, value.type))
    return program.binary(program.one_of("shl lshr ashr"), value, amount)


def saturating_shift(program: Program, value: Value) -> Value:
    amount = program.known(value.type, _shift_amounts(program, value.type))
    return program.intrinsic(value.type, program.one_of("sshl.sat ushl.sat"), value, amount)


def funnel_shift(program: Program, value: Value) -> Value:
    kind, name = value.type, program.one_of("fshl fshr")
    halves = [value, value] if program.chance(0.3) else program.pair(value)
    amounts = program.random.choice([any_lanes(program.random, kind),
                                     _shift_amounts(program, kind)])
    with program.modelled():
        result = program.intrinsic(kind, name, *halves, program.known(kind, amounts))
    with program.model():
        reduced = constant(kind, [amount % kind.width for amount in amounts])
        program.define(result, program.intrinsic(kind, name, *halves, reduced))
    return result


def _neighbour(program: Program, value: Value) -> Value:
    """Random wide integers differ in the top limb; this one differs in one bit or none."""
    kind = value.type
    flips = [program.random.getrandbits(1) << program.random.randrange(kind.width)
             for _ in range(kind.count)]
    return program.binary("xor", value, program.known(kind, flips))


def _rival(program: Program, value: Value) -> Value:
    return _neighbour(program, value) if program.chance(0.5) else program.operand(value.type)


def compare(program: Program, value: Value) -> Value:
    return program.compare(program.one_of(PREDICATES), value, _rival(program, value))


def choose(program: Program, value: Value) -> Value:
    return program.select(compare(program, value), *program.pair(value))


def three_way_compare(program: Program, value: Value) -> Value:
    result = any_element(program.random, value.type.lanes,
                         lambda kind: kind.is_integer and kind.width > 1)
    return program.intrinsic(result, program.one_of("scmp ucmp"), value, _rival(program, value))


def resize(program: Program, value: Value) -> Value:
    width = any_element(program.random, value.type.lanes, is_integer).width
    return program.resize(value, width, program.one_of("zext sext"))


def unary_intrinsic(program: Program, value: Value) -> Value:
    name = program.one_of("ctpop bitreverse ctlz cttz abs")
    poison_flag = [] if name in ("ctpop", "bitreverse") else ["i1 false"]
    return program.intrinsic(value.type, name, value, *poison_flag)


def swap_bytes(program: Program, value: Value) -> Value:
    return program.intrinsic(value.type, "bswap", value)


def binary_intrinsic(program: Program, value: Value) -> Value:
    name = program.one_of("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat")
    return program.intrinsic(value.type, name, value, _rival(program, value))


def carryless_multiply(program: Program, value: Value) -> Value:
    return program.intrinsic(value.type, "clmul", *program.pair(value))


def overflow(program: Program, value: Value) -> Value:
    name = program.one_of("sadd uadd ssub usub smul umul") + ".with.overflow"
    result, overflowed = program.struct_intrinsic([value.type, value.type.with_width(1)], name,
                                                  *program.pair(value))
    program.observe(overflowed)
    return result


def _exact_case(random: Random, kind: Type, name: str, scale: int) -> tuple[int, int, int]:
    """Two operands and their result, which needs no rounding, and fits unless it saturates."""
    lowest = -(1 << kind.width - 1) if name.startswith("s") else 0
    fitting = range(lowest, lowest + (1 << kind.width))
    while True:
        left, right = (integer_bits(random, random.randint(1, kind.width))
                       * random.choice([1, -1] if lowest else [1]) for _ in range(2))
        zeros = random.randint(0, scale)
        if "mul" in name:
            result, left, right = left * right, left << zeros, right << scale - zeros
        else:
            result, left, right = left << scale - zeros, left * right, right << zeros
        if right and left in fitting and right in fitting and (result in fitting or "sat" in name):
            return left, right, max(lowest, min(result, fitting[-1]))


def fixed_point(program: Program, value: Value) -> Value:
    kind = value.type
    name = program.one_of("smul umul sdiv udiv") + program.one_of(".fix .fix.sat")
    scale = program.random.randrange(kind.width)
    left, right, answer = zip(*(_exact_case(program.random, kind, name, scale)
                                for _ in range(kind.count)))
    with program.modelled():
        result = program.intrinsic(kind, name, program.hidden(kind, left),
                                   program.known(kind, right), splat(INT, scale))
    with program.model():
        program.define(result, constant(kind, answer))
    return result


def freeze(program: Program, value: Value) -> Value:
    """Frozen poison is the same at each use, so it cancels."""
    arbitrary = program.emit(value.type, f"freeze {value.type} {program.one_of('poison undef')}")
    mixed = program.emit(value.type, f"freeze {program.binary('xor', value, arbitrary)}")
    return program.binary("xor", mixed, arbitrary)


def assemble(program: Program, value: Value) -> Value:
    """A wide integer from pieces, the way the optimizer merges neighbouring fields."""
    width = value.type.width
    whole = program.resize(value, 4 * width)
    for position in range(width, 4 * width, width):
        piece = program.resize(program.operand(value.type), 4 * width)
        whole = program.binary("or disjoint", whole,
                               program.binary("shl nuw", piece, splat(whole.type, position)))
    return whole


STEPS = [
    Step(arithmetic, is_integer, weight=8),
    Step(divide, is_integer, weight=4),
    Step(shift, is_integer, weight=5),
    Step(saturating_shift, is_integer),
    Step(funnel_shift, is_integer, weight=3),
    Step(compare, is_integer, weight=3),
    Step(choose, is_integer),
    Step(three_way_compare, is_integer),
    Step(resize, is_integer, weight=5),
    Step(unary_intrinsic, is_integer, weight=5),
    Step(swap_bytes, lambda kind: kind.is_integer and kind.width % 16 == 0, weight=1),
    Step(binary_intrinsic, is_integer, weight=5),
    Step(carryless_multiply, lambda kind: kind.is_integer and kind.bits <= 130, weight=1, since=22),
    Step(overflow, is_integer, weight=4),
    Step(fixed_point, lambda kind: kind.is_integer and kind.width > 1 and kind.bits <= 256, 3),
    Step(freeze, is_integer, weight=1),
    Step(assemble, lambda kind: kind.is_integer and is_affordable(kind.with_width(4 * kind.width)),
         weight=1),
]

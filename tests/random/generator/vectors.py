"""Steps that move lanes about, reduce them, or view the same bits in another shape."""

from collections.abc import Sequence

from .builder import Value, constant, splat
from .choices import any_length, is_affordable
from .program import Program, Step
from .types import BFLOAT, BOOL, FLOATS, INT, LONG, PLAIN_WIDTHS, Type, integer

INTEGER_REDUCTIONS = "add mul and or xor smin smax umin umax"
FLOAT_REDUCTIONS = "fadd fmul fmin fmax fminimum fmaximum"

Lane = tuple[Value, int]  # a vector and an index


def is_vector(kind: Type) -> bool:
    return kind.lanes > 0


def is_short_vector(kind: Type) -> bool:
    return 0 < kind.lanes <= 16 and kind.bits <= 512


def _has_odd_lanes(kind: Type) -> bool:
    return is_vector(kind) and kind.width not in PLAIN_WIDTHS and kind.lanes <= 64


def _join_lanes(program: Program, value: Value) -> Value:
    kind, whole = value.type, splat(integer(value.type.bits), 0)
    if not _has_odd_lanes(kind):
        return program.cast("bitcast", value, whole.type)
    for index in range(kind.lanes):
        lane = program.resize(program.lane(value, index), kind.bits)
        shifted = program.binary("shl", lane, splat(whole.type, index * kind.width))
        whole = program.binary("or", whole, shifted)
    return whole


def _cut_lanes(program: Program, whole: Value, kind: Type) -> Value:
    if not _has_odd_lanes(kind):
        return program.cast("bitcast", whole, kind)
    shifted = [program.binary("lshr", whole, splat(whole.type, position))
               for position in range(0, kind.bits, kind.width)]
    return program.from_lanes(kind, [program.resize(lane, kind.width) for lane in shifted])


def bitcast(program: Program, value: Value) -> Value:
    bits = value.type.bits
    elements = [*FLOATS, *(integer(width) for width in range(1, bits + 1) if bits % width == 0)]
    shapes = [element.with_lanes(bits // element.width) for element in elements
              if bits % element.width == 0]
    shapes += [element for element in elements if element.width == bits] * 2
    if value.type == BFLOAT:  # the x86 back end gives every such lane the value of the first
        shapes = [shape for shape in shapes if shape.width >= 8]
    kind = program.random.choice([shape for shape in shapes if is_affordable(shape)])
    with program.modelled():
        result = program.emit(kind, f"bitcast {value} to {kind}")
    with program.model():
        program.define(result, _cut_lanes(program, _join_lanes(program, value), kind))
    return program.settle(result)


def select(program: Program, value: Value) -> Value:
    condition = program.operand(program.random.choice([BOOL, value.type.with_width(1)]))
    return program.select(condition, *program.pair(value))


def _lane(program: Program, kind: Type) -> Value:
    return program.index(program.random.randrange(kind.lanes))


def extract(program: Program, value: Value) -> Value:
    return program.emit(value.type.element, f"extractelement {value}, {_lane(program, value.type)}")


def insert(program: Program, value: Value) -> Value:
    kind = value.type
    element = program.operand(kind.element)
    return program.emit(kind, f"insertelement {value}, {element}, {_lane(program, kind)}")


def _other_length(program: Program, kind: Type) -> Type:
    while not is_affordable(other := kind.with_lanes(any_length(program.random))):
        pass
    return other


def broadcast(program: Program, value: Value) -> Value:
    kind = _other_length(program, value.type)
    first = program.emit(kind, f"insertelement {kind} poison, {value}, i32 0")
    zeros = splat(kind.with_width(32), 0)
    return program.emit(kind, f"shufflevector {first}, {kind} poison, {zeros}")


def shuffle(program: Program, value: Value) -> Value:
    kind = _other_length(program, value.type)
    picks = [program.random.randrange(2 * value.type.lanes) for _ in range(kind.lanes)]
    left, right = program.pair(value)
    return program.emit(kind, f"shufflevector {left}, {right}, "
                              f"{constant(kind.with_width(32), picks)}")


def reduce(program: Program, value: Value) -> Value:
    element = value.type.element
    name = program.one_of(FLOAT_REDUCTIONS if element.is_float else INTEGER_REDUCTIONS)
    start = [program.operand(element)] if name in ("fadd", "fmul") else []
    result = program.intrinsic(element, f"vector.reduce.{name}", *start, value)
    return program.settle(result, either_zero=name in ("fmin", "fmax"))


def count_trailing_zero_lanes(program: Program, value: Value) -> Value:
    kept = program.known(value.type.with_width(1), [program.chance(0.3)
                                                    for _ in range(value.type.lanes)])
    sparse = program.select(kept, value, splat(value.type, 0))
    return program.intrinsic(program.random.choice([INT, LONG]), "experimental.cttz.elts", sparse,
                             "i1 false")


def reverse(program: Program, value: Value) -> Value:
    return program.intrinsic(value.type, "vector.reverse", value)


def splice(program: Program, value: Value) -> Value:
    lanes = value.type.lanes
    if program.llvm < 22:
        name, offset = "vector.splice", program.random.randrange(-lanes, lanes)
    else:
        name = program.one_of("vector.splice.left vector.splice.right")
        offset = program.random.randrange(lanes) + name.endswith("right")
    return program.intrinsic(value.type, name, *program.pair(value), splat(INT, offset))


def _part(program: Program, whole: Type) -> tuple[Type, int]:
    """A shorter vector, and a position for it."""
    lanes = program.random.randint(1, min(whole.lanes, 16))
    return whole.with_lanes(lanes), lanes * program.random.randrange(whole.lanes // lanes)


def _lanes(value: Value) -> list[Lane]:
    return [(value, index) for index in range(value.type.lanes)]


def _model_by_lanes(program: Program, result: Value, lanes: Sequence[Lane]) -> None:
    with program.model():
        program.define(result, program.from_lanes(result.type,
                                                  [program.lane(*lane) for lane in lanes]))


def extract_part(program: Program, value: Value) -> Value:
    kind, position = _part(program, value.type)
    return program.intrinsic(kind, "vector.extract", value, splat(LONG, position))


def insert_part(program: Program, value: Value) -> Value:
    kind, position = _part(program, value.type)
    part, lanes = program.operand(kind), _lanes(value)
    with program.modelled():
        result = program.intrinsic(value.type, "vector.insert", value, part, splat(LONG, position))
    lanes[position:position + kind.lanes] = _lanes(part)
    _model_by_lanes(program, result, lanes)
    return result


def _factors(program: Program) -> range:
    return range(2, 9 if program.llvm >= 21 else 3)


def interleave(program: Program, value: Value) -> Value:
    kind = value.type
    factor = program.random.choice([factor for factor in _factors(program)
                                    if is_affordable(kind.with_lanes(factor * kind.lanes))])
    sources = [value, *(program.operand(kind) for _ in range(factor - 1))]
    with program.modelled():
        result = program.intrinsic(kind.with_lanes(factor * kind.lanes),
                                   f"vector.interleave{factor}", *sources)
    _model_by_lanes(program, result, [(source, index) for index in range(kind.lanes)
                                      for source in sources])
    return result


def deinterleave(program: Program, value: Value) -> Value:
    lanes = value.type.lanes
    factor = program.random.choice([factor for factor in _factors(program) if lanes % factor == 0])
    with program.modelled():
        parts = program.struct_intrinsic([value.type.with_lanes(lanes // factor)] * factor,
                                         f"vector.deinterleave{factor}", value)
    for start, part in enumerate(parts):
        _model_by_lanes(program, part, _lanes(value)[start::factor])
    return program.observe_all_but_one(parts)


def _active_lanes(program: Program, value: Value) -> tuple[Value, list[Lane]]:
    """A mask, and the lanes that it picks."""
    bits = [program.random.getrandbits(1) for _ in range(value.type.lanes)]
    return (program.known(value.type.with_width(1), bits),
            [lane for lane, bit in zip(_lanes(value), bits) if bit])


def compress(program: Program, value: Value) -> Value:
    (mask, active), rest = _active_lanes(program, value), program.operand(value.type)
    with program.modelled():
        result = program.intrinsic(value.type, "experimental.vector.compress", value, mask, rest)
    _model_by_lanes(program, result, active + _lanes(rest)[len(active):])
    return result


def extract_last_active(program: Program, value: Value) -> Value:
    (mask, active), otherwise = _active_lanes(program, value), program.operand(value.type.element)
    with program.modelled():
        result = program.intrinsic(otherwise.type, "experimental.vector.extract.last.active",
                                   value, mask, otherwise)
    with program.model():
        program.define(result, program.lane(*active[-1]) if active else otherwise)
    return result


def add_lane_numbers(program: Program, value: Value) -> Value:
    name = "stepvector" if program.llvm >= 20 else "experimental.stepvector"
    return program.binary("add", value, program.intrinsic(value.type, name))


def keep_active_lanes(program: Program, value: Value) -> Value:
    counter = program.random.choice([INT, LONG])
    base = program.random.randrange(100)
    bounds = base, base + program.random.randint(1, value.type.lanes + 1)
    active = program.intrinsic(value.type.with_width(1), "get.active.lane.mask",
                               *(program.known(counter, [bound]) for bound in bounds))
    return program.select(active, *program.pair(value))


STEPS = [
    Step(bitcast, weight=10),
    Step(select),
    Step(extract, is_vector, weight=3),
    Step(insert, is_vector, weight=3),
    Step(broadcast, lambda kind: not kind.lanes and kind.width <= 256, weight=1),
    Step(shuffle, is_vector, weight=4),
    Step(reduce, is_vector, weight=6),
    Step(count_trailing_zero_lanes, lambda kind: is_vector(kind) and kind.is_integer, weight=1),
    Step(reverse, is_vector, weight=1),
    Step(splice, is_vector, weight=1),
    Step(extract_part, is_vector, weight=1),
    Step(insert_part, is_vector, weight=1),
    Step(interleave, is_short_vector, weight=1),
    Step(deinterleave, lambda kind: is_vector(kind) and kind.lanes % 2 == 0, weight=1),
    Step(compress, is_short_vector, weight=1),
    Step(extract_last_active, is_short_vector, weight=1, since=20),
    Step(add_lane_numbers, lambda kind: is_vector(kind) and kind.is_integer and kind.width >= 8, 1),
    Step(keep_active_lanes, is_vector, weight=1),
]

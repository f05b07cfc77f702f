"""Random types and numbers, leaning to the ones at which lowerings break."""

from collections.abc import Callable
from random import Random

from .types import (FLOATS, PLAIN_WIDTHS, AnyType, Array, Struct, Type, integer, layout,
                    lies_alike_on_host)

NARROW_WIDTHS = [1, 1, 1, 2, 3, 4, 7, 9, 12, 17, 24, 31, 33, 40, 48, 56, 63]
WIDE_WIDTHS = [65, 72, 96, 96, 127, 128, 128, 128, 129, 160, 192, 256]
HUGE_WIDTHS = [384, 512, 1000, 1024, 1025, 1536, 2048]
SHORT_LENGTHS = [1, 2, 3, 4, 5, 5, 6, 6, 7, 8, 9]
LONG_LENGTHS = [12, 16, 17, 24, 32, 33, 64]

# These limits bound the time that compiling a program takes.
MOST_BITS = 2048
MOST_VECTOR_BITS = 1024
MOST_AGGREGATE_LEAVES = 8


def any_width(random: Random) -> int:
    groups = [PLAIN_WIDTHS, NARROW_WIDTHS, WIDE_WIDTHS, range(1, 300), HUGE_WIDTHS]
    return random.choice(random.choices(groups, [30, 35, 22, 10, 3])[0])


def any_length(random: Random) -> int:
    return random.choice(random.choices([SHORT_LENGTHS, LONG_LENGTHS, [192]], [86, 13, 1])[0])


def is_affordable(kind: Type) -> bool:
    if kind.lanes > max(LONG_LENGTHS):
        return kind.lanes <= 192 and kind.width in (1, 8, 32)
    return kind.bits <= (MOST_VECTOR_BITS if kind.lanes else MOST_BITS)


def any_type(random: Random, accepts: Callable[[Type], bool] = lambda kind: True) -> Type:
    while True:
        element = random.choice(FLOATS) if random.random() < 0.25 else integer(any_width(random))
        kind = element.with_lanes(any_length(random) if random.random() < 0.45 else 0)
        if is_affordable(kind) and accepts(kind):
            return kind


def any_element(random: Random, lanes: int, accepts: Callable[[Type], bool]) -> Type:
    """A type with the given number of lanes."""
    return any_type(random, lambda kind: not kind.lanes and accepts(kind)
                    and is_affordable(kind.with_lanes(lanes))).with_lanes(lanes)


def _member(random: Random, depth: int) -> AnyType:
    if depth == 0 or random.random() < 0.6:
        return any_type(random, lambda kind: kind.bits <= 256 and kind.lanes <= 9)
    if random.random() < 0.5:
        return Array(_member(random, depth - 1), random.choice([0, 0, 1, 2, 3]))
    members = tuple(_member(random, depth - 1) for _ in range(random.randrange(3)))
    return Struct(members, packed=random.random() < 0.3)


def any_aggregate(random: Random, holding: Type) -> Array | Struct:
    while True:
        members = [holding, *(_member(random, 2) for _ in range(random.randint(1, 3)))]
        random.shuffle(members)
        struct = Struct(tuple(members), packed=random.random() < 0.25)
        shapes: list[Array | Struct] = [struct, struct, Array(struct, 2), Array(holding, 3)]
        kind = random.choice(shapes)
        if lies_alike_on_host(kind) and len(layout(kind).leaves) <= MOST_AGGREGATE_LEAVES:
            return kind


def integer_bits(random: Random, width: int) -> int:
    if random.random() < 0.45:
        return random.getrandbits(width)
    power = 1 << random.randrange(width)
    sign = 1 << width - 1
    short = random.getrandbits(random.randint(1, width))
    edges = [0, 1, -1, sign, sign - 1, power, power - 1, -power, short, short, -short]
    return random.choice(edges) % (1 << width)


def float_bits(random: Random, kind: Type) -> int:
    """Any float but a NaN other than the one quiet NaN."""
    infinite = 2 * kind.exponent_bias + 1
    if random.random() < 0.06:
        return (2 * infinite + 1) << kind.fraction_bits - 1
    near_one = kind.exponent_bias + random.randint(-3, 8)
    integral = min(kind.exponent_bias + random.randint(8, 130), infinite - 1)
    exponent = random.choices([near_one, integral, random.randrange(infinite), 0, infinite],
                              [55, 15, 10, 15, 5])[0]
    # A short fraction makes ties for the roundings.
    length = random.choice([0, 1, 2, 3, kind.fraction_bits, kind.fraction_bits])
    fraction = random.getrandbits(0 if exponent == infinite else length)
    return (random.getrandbits(1) << kind.width - 1 | exponent << kind.fraction_bits
            | fraction << kind.fraction_bits - length)


def any_lanes(random: Random, kind: Type) -> list[int]:
    """The bits of each lane of a value."""
    return [float_bits(random, kind) if kind.is_float else integer_bits(random, kind.width)
            for _ in range(kind.count)]

"""Steps through memory. Each works inside an area of noise, which shows a stray write."""

from .builder import Value, splat
from .program import Program, Step, alignment_at
from .types import BYTE, GENERIC, INT, LONG, PLAIN_WIDTHS, Type, integer

MARGIN = 16  # bytes on each side of an access
PACKING = ("expandload", "compressstore")  # LLVM has them for address space 0 only


def has_plain_lanes(kind: Type) -> bool:
    return 0 < kind.lanes <= 33 and kind.width in PLAIN_WIDTHS


def has_addressable_lanes(kind: Type) -> bool:
    return 0 < kind.lanes <= 17 and kind.width % 8 == 0


def store_and_load(program: Program, value: Value) -> Value:
    kind, offset = value.type, program.random.randint(1, MARGIN)
    volatile = "volatile " * program.chance(0.3)
    with program.area(kind.store_size + 2 * MARGIN) as area:
        address = program.advance(area, program.index(offset))
        program.do(f"store {volatile}{value}, {address}, align {alignment_at(offset)}")
        result = program.emit(kind, f"load {volatile}{kind}, {address}, "
                                    f"align {alignment_at(offset)}")
        if kind.bits % 8:  # the last byte has bits that LLVM leaves open
            program.store(splat(BYTE, 0), program.advance(address, kind.store_size - 1))
    return result


def load_noise(program: Program, value: Value) -> Value:
    return program.settle(program.load(value.type, program.noise(value.type.store_size)))


def _length(program: Program, limit: int, inline: bool) -> Value:
    length = 0 if program.chance(0.1) else program.random.randint(1, limit)
    kind = program.random.choice([INT, LONG])
    return splat(kind, length) if inline or program.chance(0.4) else program.hidden(kind, [length])


def _somewhere(program: Program, area: Value, limit: int) -> str:
    """An address argument, at times with its alignment."""
    offset = program.random.randrange(0, limit, program.random.choice([1, 4, 8]))
    address = program.advance(area, program.known(LONG, [offset]))
    return f"{address.type} align {program.random.choice([1, alignment_at(offset)])} {address.name}"


def _volatility(program: Program) -> str:
    return f"i1 {program.one_of('false false false true')}"


def fill(program: Program, value: Value) -> Value:
    name = program.one_of("memset memset memset.inline")
    with program.area(96) as area:
        program.void_intrinsic(name, _somewhere(program, area, 24), program.operand(BYTE),
                               _length(program, 70, "inline" in name), _volatility(program))
    return value


def copy(program: Program, value: Value) -> Value:
    name = program.one_of("memcpy memcpy.inline memmove")
    with program.area(96) as target, program.area(96) as source:
        program.void_intrinsic(name, _somewhere(program, target, 24),
                               _somewhere(program, source, 24),
                               _length(program, 70, "inline" in name), _volatility(program))
    return value


def move_overlapping(program: Program, value: Value) -> Value:
    size = program.random.choice([64, 64, 320])
    with program.area(size) as area:
        views = [program.cast("addrspacecast", area, program.random.choice([area.type, GENERIC]))
                 for _ in range(2)]
        program.void_intrinsic("memmove", *(_somewhere(program, view, 24) for view in views),
                               _length(program, size - 24, False), _volatility(program))
    return value


def _masked(program: Program, name: str, address: Value, kind: Type) -> list[object]:
    """The address and mask arguments. The alignment is an argument too before LLVM 22."""
    mask = program.operand(kind.with_width(1))
    if program.llvm < 22 and name not in PACKING:
        return [address, "i32 1", mask]
    return [f"{address.type} align 1 {address.name}", mask]


def _masked_read(program: Program, name: str, address: Value, otherwise: Value) -> Value:
    kind = otherwise.type
    return program.settle(program.intrinsic(kind, f"masked.{name}",
                                            *_masked(program, name, address, kind), otherwise))


def masked_load(program: Program, value: Value) -> Value:
    name = program.one_of("load expandload")
    with program.area(value.type.store_size, private=name in PACKING) as area:
        return _masked_read(program, name, area, value)


def masked_store(program: Program, value: Value) -> Value:
    name = program.one_of("store compressstore")
    with program.area(value.type.store_size + 2 * MARGIN, private=name in PACKING) as area:
        address = program.advance(area, program.random.randrange(MARGIN))
        program.void_intrinsic(f"masked.{name}", value,
                               *_masked(program, name, address, value.type))
    return value


def _scattered(program: Program, base: Value, kind: Type) -> Value:
    """A vector of pointers to lanes of `kind`, in as many bytes. Some are equal."""
    indexes = integer(program.random.choice([16, 24, 32, 64]), kind.lanes)
    offsets = [program.random.randrange(kind.lanes) * kind.width // 8 for _ in range(kind.lanes)]
    return program.advance(base, program.known(indexes, offsets))


def gather(program: Program, value: Value) -> Value:
    addresses = _scattered(program, program.noise(value.type.store_size), value.type)
    return _masked_read(program, "gather", addresses, value)


def scatter(program: Program, value: Value) -> Value:
    with program.area(value.type.store_size + MARGIN) as area:
        addresses = _scattered(program, area, value.type)
        program.void_intrinsic("masked.scatter", value,
                               *_masked(program, "scatter", addresses, value.type))
    return value


def pointer_lanes(program: Program, value: Value) -> Value:
    """Compares, selects, measures and follows vectors of pointers."""
    kind, base = value.type, program.noise(value.type.store_size)
    left, right = _scattered(program, base, kind), _scattered(program, base, kind)
    chosen = program.select(program.compare(program.one_of("eq ne ult uge"), left, right),
                            left, right)
    program.observe(program.binary("sub", program.cast("ptrtoint", chosen, kind.with_width(64)),
                                   program.cast("ptrtoint", left, kind.with_width(64))))
    lane = program.index(program.random.randrange(kind.lanes))
    address = program.emit(base.type, f"extractelement {chosen}, {lane}")
    return program.settle(program.load(kind.element, address))


def mask_pointer(program: Program, value: Value) -> Value:
    with program.area(2 * MARGIN) as area:
        address = program.advance(area, program.below(LONG, 2 * MARGIN))
        mask = program.known(LONG, [-program.random.choice([1, 2, 4, 8, 16])])
        program.store(program.operand(BYTE),
                      program.intrinsic(area.type, "ptrmask", address, mask))
    return value


def address_as_integer(program: Program, value: Value) -> Value:
    kind = integer(program.random.choice([64, 65, 128]))
    with program.area(2 * MARGIN) as area:
        number = program.binary("add", program.cast("ptrtoint", area, kind),
                                program.below(kind, 2 * MARGIN))
        program.store(program.operand(BYTE), program.cast("inttoptr", number, area.type))
    return value


def within_lifetime(program: Program, value: Value) -> Value:
    slot = program.alloca(value.type, 1)
    size = ["i64 -1"] * (program.llvm < 22)
    program.void_intrinsic("lifetime.start", *size, slot)
    program.store(value, slot)
    result = program.load(value.type, slot)
    program.void_intrinsic("lifetime.end", *size, slot)
    return result


STEPS = [
    Step(store_and_load, weight=8),
    Step(load_noise, lambda kind: kind.bits % 8 == 0),
    Step(fill),
    Step(copy),
    Step(move_overlapping),
    Step(masked_load, has_plain_lanes),
    Step(masked_store, has_plain_lanes),
    Step(gather, has_addressable_lanes, weight=1),
    Step(scatter, has_addressable_lanes, weight=1),
    Step(pointer_lanes, has_addressable_lanes, weight=1),
    Step(mask_pointer, weight=1),
    Step(address_as_integer, weight=1),
    Step(within_lifetime, weight=1),
]

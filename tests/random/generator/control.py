"""Steps that carry a value through branches, loops and calls."""

from . import floats, integers
from .builder import Value, listed, splat
from .choices import integer_bits
from .program import INPUT, Program, Step
from .types import BOOL, INT, PRIVATE, Type


def _vary(program: Program, value: Value) -> Value:
    """Another value of the same type."""
    return (floats.arithmetic if value.type.is_float else integers.arithmetic)(program, value)


def _join(program: Program, value: Value, labels: list[str]) -> Value:
    """Writes the blocks that a branch just named, each with a value of its own for a phi."""
    joined, incoming = program.fresh("joined"), []
    for label in labels:
        program.start_block(label)
        varied = program.operand(value.type) if program.chance(0.3) else _vary(program, value)
        incoming.append(f"[{varied.name}, %{program.block}]")
        program.do(f"br label %{joined}")
    program.start_block(joined)
    return program.emit(value.type, f"phi {value.type} {listed(*incoming)}")


def branch(program: Program, value: Value) -> Value:
    labels = [program.fresh("then"), program.fresh("else")]
    program.do(f"br {program.operand(BOOL)}, label %{labels[0]}, label %{labels[1]}")
    return _join(program, value, labels)


def switch(program: Program, value: Value) -> Value:
    """The cases differ from the selector in one bit, so every limb has to be compared."""
    kind = value.type
    selector = integer_bits(program.random, kind.width)
    near = {selector ^ 1 << program.random.randrange(kind.width) for _ in range(3)}
    cases = sorted(near | {selector} if program.chance(0.7) else near)
    labels = [program.fresh("case") for _ in range(3)]
    targets = [labels[1 + index % 2] for index in range(len(cases))]
    table = " ".join(f"{splat(kind, case)}, label %{label}" for case, label in zip(cases, targets))
    program.do(f"switch {program.hidden(kind, [selector])}, label %{labels[0]} [{table}]")
    return _join(program, value, labels[:1 + len(cases)])


def loop(program: Program, value: Value) -> Value:
    """Two phis swap on every trip, which shows copies made in the wrong order."""
    kind, other = value.type, program.operand(value.type)
    trips = program.index(program.random.randint(2, 6))
    before, body, after = program.block, program.fresh("loop"), program.fresh("after")
    first, second, counter = (Value(of, program.fresh("%v")) for of in (kind, kind, trips.type))
    program.do(f"br label %{body}")
    program.start_block(body)
    with program.later() as phis:
        varied = _vary(program, second)
        counted = program.binary("add", counter, splat(trips.type, 1))
        program.do(f"br {program.compare('ult', counted, trips)}, label %{body}, label %{after}")
        for phi, start, following in ((first, value, varied), (second, other, first),
                                      (counter, splat(trips.type, 0), counted)):
            phis.append(f"{phi.name} = phi {phi.type} [{start.name}, %{before}], "
                        f"[{following.name}, %{body}]")
    program.start_block(after)
    program.observe(first)
    return varied


def _define_callee(program: Program, kind: Type) -> str:
    name, parameter = program.symbol("callee"), Value(kind, "%value")
    attributes = program.one_of("noinline noinline nounwind alwaysinline")
    with program.function(f"{kind} {name}({INPUT}, {parameter}) {attributes}"):
        program.do(f"ret {_vary(program, parameter)}")
    return name


def _call(program: Program, callee: str, value: Value) -> Value:
    return program.emit(value.type, f"call spir_func {value.type} {callee}({INPUT}, {value})")


def call(program: Program, value: Value) -> Value:
    return _call(program, _define_callee(program, value.type), value)


def call_alias(program: Program, value: Value) -> Value:
    kind, alias = value.type, program.symbol("alias")
    callee = _define_callee(program, kind)
    program.definitions.append(
        f"{alias} = internal alias {kind} ({INPUT.type}, {kind}), ptr {callee}")
    return _call(program, alias, value)


def call_selected(program: Program, value: Value) -> Value:
    callees = [Value(PRIVATE, _define_callee(program, value.type)) for _ in range(2)]
    return _call(program, program.select(program.operand(BOOL), *callees).name, value)


def call_from_table(program: Program, value: Value) -> Value:
    callees = [Value(PRIVATE, _define_callee(program, value.type)) for _ in range(3)]
    table = program.symbol("table")
    program.definitions.append(
        f"{table} = internal addrspace(1) constant [3 x ptr] [{listed(*callees)}]")
    entry = program.emit(INPUT.type, f"getelementptr ptr, {INPUT.type} {table}, "
                                     f"{program.below(INT, len(callees))}")
    return _call(program, program.load(PRIVATE, entry, 8).name, value)


def hint(program: Program, value: Value) -> Value:
    """Hints and a trap that is never reached leave the value as it is."""
    trap, onward = program.fresh("trap"), program.fresh("onward")
    program.do(f"br {program.hidden(BOOL, [0])}, label %{trap}, label %{onward}")
    program.start_block(trap)
    program.void_intrinsic("trap")
    program.do("unreachable")
    program.start_block(onward)
    program.void_intrinsic("assume", program.hidden(BOOL, [1]))
    program.void_intrinsic(program.one_of("donothing sideeffect"))
    return program.intrinsic(value.type, "expect", value, splat(value.type, 1))


def _is_scalar_integer(kind: Type) -> bool:
    return kind.is_integer and not kind.lanes


STEPS = [
    Step(branch),
    Step(switch, _is_scalar_integer, weight=3),
    Step(loop, weight=3),
    Step(call, weight=3),
    Step(call_alias, weight=1),
    Step(call_selected, weight=1),
    Step(call_from_table, weight=1),
    Step(hint, _is_scalar_integer, weight=1),
]

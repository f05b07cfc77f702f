"""Steps on arrays and structs, as values, in memory and as initializers.

Padding is never observed: an aggregate is read leaf by leaf.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .builder import Value, constant, listed
from .choices import any_aggregate, any_lanes
from .program import Program, Step, alignment_at
from .types import (BOOL, BYTE, INT, LONG, AnyType, Array, Leaf, Struct, Type, layout,
                    lies_alike_on_host, pointer)


@dataclass(frozen=True)
class Aggregate:
    type: Array | Struct
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def _initializer(program: Program, kind: AnyType) -> str:
    if program.chance(0.1):
        return "zeroinitializer"
    if isinstance(kind, Type):
        return constant(kind, any_lanes(program.random, kind)).name
    return kind.enclose(listed(*(f"{member} {_initializer(program, member)}"
                                 for member in kind.members)))


def _constant(program: Program, kind: Array | Struct) -> Aggregate:
    return Aggregate(kind, _initializer(program, kind))


def _insert(program: Program, whole: Aggregate, leaf: Leaf, value: Value) -> Aggregate:
    return Aggregate(whole.type, program.named(listed(f"insertvalue {whole}", value, *leaf.path)))


def _extract(program: Program, whole: Aggregate, leaf: Leaf) -> Value:
    """In one instruction, or by way of the member that holds the leaf."""
    first, *rest = leaf.path
    if rest and program.chance(0.5):
        member = f"{whole.type.members[first]} {program.named(f'extractvalue {whole}, {first}')}"
        return program.emit(leaf.type, listed(f"extractvalue {member}", *rest))
    return program.emit(leaf.type, listed(f"extractvalue {whole}", *leaf.path))


def _build(program: Program, value: Value) -> Aggregate:
    kind = any_aggregate(program.random, value.type)
    from_poison = program.chance(0.5)
    whole = Aggregate(kind, "poison") if from_poison else _constant(program, kind)
    for leaf in layout(kind).leaves:
        if leaf.type == value.type and program.chance(0.7):
            whole = _insert(program, whole, leaf, value)
        elif from_poison:
            whole = _insert(program, whole, leaf, program.operand(leaf.type))
    return whole


# ---- Ways for an aggregate value to travel

def _through_select(program: Program, whole: Aggregate) -> str:
    choices = program.random.sample([whole, _constant(program, whole.type)], 2)
    return program.named(f"select {program.operand(BOOL)}, {listed(*choices)}")


def _through_phi(program: Program, whole: Aggregate) -> str:
    before, detour, joined = program.block, program.fresh("detour"), program.fresh("joined")
    program.do(f"br {program.operand(BOOL)}, label %{detour}, label %{joined}")
    program.start_block(detour)
    program.do(f"br label %{joined}")
    program.start_block(joined)
    return program.named(f"phi {whole.type} [{whole.name}, %{before}], "
                         f"[{_initializer(program, whole.type)}, %{detour}]")


def _through_call(program: Program, whole: Aggregate) -> str:
    kind, callee = whole.type, program.symbol("callee")
    leaf = program.random.choice(layout(kind).leaves)
    parameters = Aggregate(kind, "%whole"), Value(leaf.type, "%leaf")
    with program.function(f"{kind} {callee}({listed(*parameters)}) noinline"):
        program.do(f"ret {_insert(program, parameters[0], leaf, parameters[1])}")
    return program.named(f"call spir_func {kind} {callee}({whole}, {program.operand(leaf.type)})")


def _through_freeze(program: Program, whole: Aggregate) -> str:
    return program.named(f"freeze {whole}")


ROUTES: list[Callable[[Program, Aggregate], str]] = [
    _through_select, _through_phi, _through_call, _through_freeze]


def pass_along(program: Program, value: Value) -> Value:
    whole = _build(program, value)
    for route in program.random.sample(ROUTES, program.random.randint(1, 2)):
        whole = Aggregate(whole.type, route(program, whole))
    return program.observe_all_but_one([_extract(program, whole, leaf)
                                        for leaf in layout(whole.type).leaves])


# ---- Memory

def _leaf_address(program: Program, kind: AnyType, base: Value, leaf: Leaf) -> Value:
    """By its indexes, or by its offset, which shows a field that has moved."""
    if program.chance(0.4):
        return program.advance(base, leaf.offset)
    indexes, inner = [], kind
    for index in leaf.path:
        assert not isinstance(inner, Type)
        indexes.append(program.index(index) if isinstance(inner, Array) else constant(INT, [index]))
        inner = inner.members[index]
    return program.emit(base.type, listed(f"getelementptr inbounds {kind}", base, "i32 0",
                                          *indexes))


def _read(program: Program, kind: Array | Struct, base: Value) -> Value:
    shape = layout(kind)
    if program.chance(0.4):
        whole = Aggregate(kind, program.named(f"load {kind}, {base}, align {shape.alignment}"))
        values = [_extract(program, whole, leaf) for leaf in shape.leaves]
    else:
        values = [program.load(leaf.type, _leaf_address(program, kind, base, leaf),
                               alignment_at(leaf.offset, shape.alignment)) for leaf in shape.leaves]
    return program.observe_all_but_one(values)


def _overwrite_leaf(program: Program, kind: AnyType, base: Value) -> None:
    leaf = program.random.choice(layout(kind).leaves)
    program.store(program.operand(leaf.type), _leaf_address(program, kind, base, leaf))


def on_stack(program: Program, value: Value) -> Value:
    whole = _build(program, value)
    alignment = layout(whole.type).alignment
    slot = program.alloca(whole.type, alignment)
    program.do(f"store {whole}, {slot}, align {alignment}")
    _overwrite_leaf(program, whole.type, slot)
    return _read(program, whole.type, slot)


def _by_alias(program: Program, variable: Value) -> Value:
    alias = program.symbol("alias")
    program.definitions.append(f"{alias} = internal alias {BYTE}, {variable}")
    return Value(variable.type, alias)


def _by_stored_pointer(program: Program, variable: Value) -> Value:
    """Through an initializer that points a byte into the variable."""
    holder = Value(pointer(1), program.symbol("pointer"))
    program.definitions.append(f"{holder.name} = internal addrspace(1) global {variable.type} "
                               f"getelementptr ({BYTE}, {variable}, i64 1), align 8")
    return program.advance(program.load(variable.type, holder, 8), program.known(LONG, [-1]))


def in_variable(program: Program, value: Value) -> Value:
    kind, space = any_aggregate(program.random, value.type), program.random.choice([0, 1, 1, 2])
    writable = space != 2 and program.chance(0.5)
    variable = Value(pointer(space), program.symbol("variable"))
    program.definitions.append(
        f"{variable.name} = internal addrspace({space}) {'global' if writable else 'constant'} "
        f"{_constant(program, kind)}, align {layout(kind).alignment}")
    if writable:
        _overwrite_leaf(program, kind, variable)
    if program.chance(0.4):
        variable = program.random.choice([_by_alias, _by_stored_pointer])(program, variable)
    return _read(program, kind, variable)


def _is_member(kind: Type) -> bool:
    """Some aggregate that holds the type has to lie alike on the host."""
    return kind.lanes <= 33 and kind.bits <= 512 and lies_alike_on_host(Array(kind, 2))


STEPS = [
    Step(pass_along, _is_member, weight=4),
    Step(on_stack, _is_member, weight=3),
    Step(in_variable, _is_member, weight=4),
]

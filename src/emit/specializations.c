// Specialization constants, which the IR has as calls.
#include "emit/instructions.h"

static Operand remember(Emitter *emitter, Operand constant) {
  map_add(emitter->ir->arena, &emitter->specializations, constant.id);
  return constant;
}

bool is_specialization(Emitter *emitter, Value value) {
  return map_get(&emitter->specializations, id_of(emitter, value)).number;
}

static Operand define_specialization(Emitter *emitter, Type type, uint32_t number, uint64_t bits) {
  Ir *ir = emitter->ir;
  Builder *builder = &emitter->builder;
  Operand result = {.type = value_type_id(emitter, type)};
  MapValue *known = map_place(ir->arena, &emitter->specializations, PAIR_KEY(result.type, number));
  if (known->number)
    return unpack_operand(known->number);
  if (type != ir->i1) // the default may be of a wider type
    bits &= UINT64_MAX >> (64 - lane_bits(ir, type));
  const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
  result.id = type == ir->i1
                  ? builder_define(builder, bits ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse,
                                   result.type, NO_WORDS)
                  : builder_define(builder, SpvOpSpecConstant, result.type, words,
                                   lane_bits(ir, type) > 32 ? 2 : 1);
  builder_decorate(builder, result.id, WORDS(SpvDecorationSpecId, number));
  known->number = pack_operand(result);
  return remember(emitter, result);
}

// The arguments are the constant's number and its default, which the first call decides.
Operand emit_specialization(Emitter *emitter, Value call) {
  Ir *ir = emitter->ir;
  Type type = type_of(call);
  uint64_t number, bits = 0;
  Value given = LLVMGetNumArgOperands(call) == 2 ? operand(call, 1) : NULL;
  if (!given || !constant_number(operand(call, 0), &number) || is_vector(type_of(given)) ||
      !(is_integer(type) || is_float(type)) ||
      !(LLVMIsAConstantFP(given) || constant_number(given, &bits)))
    ir_reject(ir, "a specialization constant takes a constant number and a constant scalar");
  if (lane_bits(ir, type) > 64)
    ir_refuse(ir, "a specialization constant has at most 64 bits");
  return define_specialization(emitter, type, (uint32_t)number,
                               LLVMIsAConstantFP(given) ? accessor_float_bits(given) : bits);
}

Id size_constant(Emitter *emitter, uint32_t number) {
  return define_specialization(emitter, emitter->ir->i32, number, 1).id;
}

Operand group_size_constant(Emitter *emitter) {
  Id type = type_id(emitter, LLVMVectorType(emitter->ir->i32, 3)), sizes[3];
  for (uint32_t i = 0; i < 3; i++)
    sizes[i] = size_constant(emitter, emitter->program->interface.group_size_id + i);
  return (Operand){builder_intern(&emitter->builder, SpvOpSpecConstantComposite, type, sizes, 3),
                   type};
}

// One with a member that is computed can only be built at run time.
Operand emit_specialized_composite(Emitter *emitter, Value call) {
  Type type = type_of(call);
  unsigned count = LLVMGetNumArgOperands(call);
  if ((!is_aggregate(type) && !is_vector(type)) || member_count(type) != count)
    ir_reject(emitter->ir, "a composite takes one argument for each of its members");
  Words *members = scratch_words(emitter, count);
  bool is_constant = true;
  for (unsigned i = 0; i < count; i++) {
    Value member = operand(call, i);
    if (type_of(member) != member_type(type, i))
      ir_reject(emitter->ir, "a composite's arguments must have the types of its members");
    add_word(members, plain_id_of(emitter, member));
    is_constant &=
        map_get(&emitter->constants, KEY(member)).number || is_specialization(emitter, member);
  }
  Id id = value_type_id(emitter, type);
  if (!is_constant)
    return emit_value(emitter, SpvOpCompositeConstruct, id, members->items, count);
  return remember(emitter, (Operand){builder_intern(&emitter->builder, SpvOpSpecConstantComposite,
                                                    id, members->items, count),
                                     id});
}

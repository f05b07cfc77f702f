// Constants. Specialization constants get their final values here, unless they are to be kept, and
// what is computed from them is folded if LLVM can.
#include "lift/budget.h"
#include "lift/decorations.h"
#include "lift/functions.h"
#include "lift/globals.h"
#include "lift/handlers.h"
#include "mapping/builtins/handles.h"

// Kept beside the index of a specialization, once a constant has taken it.
#define IS_USED (UINT64_C(1) << 32)

void index_specializations(Lifter *lifter) {
  for (size_t i = 0; i < lifter->options->specialization_count; i++)
    map_put_number(lifter->ir->arena, &lifter->specializations,
                   id_key(lifter->parser, lifter->options->specializations[i].id), i + 1);
}

void check_specializations(Lifter *lifter) {
  for (size_t i = 0; i < lifter->options->specialization_count; i++) {
    const Specialization *given = &lifter->options->specializations[i];
    uint64_t index = map_get(&lifter->specializations, id_key(lifter->parser, given->id)).number;
    if (!given->is_offer && !(index & IS_USED))
      reject(lifter, "the module has no specialization constant with the id %u", given->id);
  }
}

static const Specialization *specialization_of(Lifter *lifter, Type type) {
  const Annotation *id = find_decoration(lifter, lifter->at->result, SpvDecorationSpecId);
  uint64_t key = id ? id_key(lifter->parser, id->words[1]) : 0;
  uint64_t index = id ? map_get(&lifter->specializations, key).number & ~IS_USED : 0;
  if (!index)
    return NULL;
  map_put_number(lifter->ir->arena, &lifter->specializations, key, index | IS_USED);
  const Specialization *given = &lifter->options->specializations[index - 1];
  unsigned size = (lane_bits(lifter->ir, type) + 7) / 8;
  expect(lifter, given->is_offer || (given->size == size && (!given->is_real || is_float(type))),
         "specialization constant %u is %s, and is given another type", given->id,
         ir_type_text(lifter->ir, type));
  return given;
}

static Value from_words(Lifter *lifter, Type type, const uint64_t *words, unsigned count) {
  Value bits = LLVMConstIntOfArbitraryPrecision(integer_like(lifter->ir, type), count, words);
  return LLVMConstBitCast(bits, type);
}

Value literal_number(Lifter *lifter, Type type, uint32_t index) {
  unsigned count = (lane_bits(lifter->ir, type) + 31) / 32;
  uint64_t *words = NEW_ARRAY(lifter->ir->scratch, uint64_t, (count + 1) / 2);
  memcpy(words, lifter->at->operands + index, count * sizeof(uint32_t));
  return from_words(lifter, type, words, (count + 1) / 2);
}

static Value scalar_value(Lifter *lifter, const Specialization *given) {
  const Instruction *at = lifter->at;
  Type type = result_type(lifter)->llvm;
  if (type == lifter->ir->i1)
    return constant(type,
                    given ? given->bits != 0
                          : at->opcode == SpvOpConstantTrue || at->opcode == SpvOpSpecConstantTrue);
  if (given)
    return given->is_real ? LLVMConstReal(type, given->real)
                          : from_words(lifter, type, &given->bits, 1);
  expect(lifter, at->count == (lane_bits(lifter->ir, type) + 31) / 32,
         "the constant has the wrong number of words for its type");
  return literal_number(lifter, type, 0);
}

// The call from which the way forward makes the same constant.
static Value kept_specialization(Lifter *lifter, uint32_t number, Value fallback) {
  Argument operands[] = {{constant_i32(lifter->ir, number)}, {fallback}};
  start_folding(lifter);
  Value call = build_spirv_call(&lifter->namer, &(Invoked){OP(SpecConstant), type_of(fallback),
                                                           .operands = operands, .count = 2});
  lifter->is_folding = false;
  return call;
}

Value lift_scalar_constant(Lifter *lifter) {
  const Instruction *at = lifter->at;
  const TypeInfo *type = result_type(lifter);
  bool is_number = at->opcode == SpvOpConstant || at->opcode == SpvOpSpecConstant;
  expect(lifter,
         is_number ? type->opcode == SpvOpTypeInt || type->opcode == SpvOpTypeFloat
                   : type->opcode == SpvOpTypeBool,
         "the constant has the wrong kind of type");
  if (at->opcode < SpvOpSpecConstantTrue)
    return scalar_value(lifter, NULL);
  const Specialization *given = specialization_of(lifter, type->llvm);
  const Annotation *number = find_decoration(lifter, at->result, SpvDecorationSpecId);
  Value value = scalar_value(lifter, given);
  return number && !given && lifter->options->keeps_specializations
             ? kept_specialization(lifter, number->words[1], value)
             : value;
}

// LLVM has no null image, and would have no use for one.
Value lift_null(Lifter *lifter) {
  const TypeInfo *type = sized(lifter, result_type(lifter));
  bool is_undefined = lifter->at->opcode != SpvOpConstantNull || type->opcode == SpvOpTypeImage;
  expect(lifter, is_undefined || !type->holds_image, "a type that holds an image has no null");
  return is_undefined ? LLVMGetUndef(type->llvm) : LLVMConstNull(type->llvm);
}

Value *members_at(Lifter *lifter, const TypeInfo *type, bool is_replicated) {
  expect(lifter, type->is_sized && (is_aggregate(type->llvm) || is_vector(type->llvm)),
         "the result's type is not a composite one");
  expect(lifter, is_replicated || lifter->at->count == type->count,
         "the composite has the wrong number of members");
  if (is_replicated)
    spend(lifter, type->count);
  Value *members = NEW_ARRAY(lifter->ir->scratch, Value, type->count);
  for (uint32_t i = 0; i < type->count; i++)
    members[i] = typed_at(lifter, is_replicated ? 0 : i, member_type(type->llvm, i));
  return members;
}

// LLVM has no constant of a cooperative matrix but zero.
static Value lift_matrix_constant(Lifter *lifter, const TypeInfo *type) {
  Type component = handle_component(type->handle);
  expect(lifter, lifter->at->count == 1 && component, "a constant matrix has one value");
  Value element = typed_at(lifter, 0, component);
  return is_constant_value(element) ? define_as(lifter, DEFINED_MATRIX, element, type)
                                    : build_filled_matrix(lifter, element, type->llvm);
}

Value build_filled_matrix(Lifter *lifter, Value element, Type type) {
  return call_operation(lifter, &(Invoked){OP(CompositeConstruct), type,
                                           .operands = &(Argument){element}, .count = 1});
}

static Value constant_composite(const TypeInfo *type, Value *members) {
  unsigned count = (unsigned)type->count;
  if (type->opcode == SpvOpTypeStruct)
    return LLVMConstNamedStruct(type->llvm, members, count);
  return type->opcode != SpvOpTypeVector ? LLVMConstArray2(type->element->llvm, members, count)
                                         : LLVMConstVector(members, count);
}

// The members that are computed go into a constant of the others.
static Value computed_composite(Ir *ir, const TypeInfo *type, const Value *members) {
  Value *known = NEW_ARRAY(ir->scratch, Value, type->count);
  for (unsigned i = 0; i < type->count; i++)
    known[i] = is_constant_value(members[i]) ? members[i] : LLVMGetPoison(type_of(members[i]));
  Value composite = constant_composite(type, known);
  for (unsigned i = 0; i < type->count; i++)
    if (known[i] != members[i])
      composite = build_with_member(ir, composite, i, members[i]);
  return composite;
}

static bool has_computed_operand(Lifter *lifter) {
  for (uint32_t i = 0; i < lifter->at->count; i++)
    if (definition_of(lifter, word_at(lifter, i))->kind != DEFINED_VALUE)
      return true;
  return false;
}

Value lift_composite_constant(Lifter *lifter) {
  const TypeInfo *type = result_type(lifter);
  if (has_computed_operand(lifter))
    start_folding(lifter);
  Value composite;
  if (type->opcode == SpvOpTypeCooperativeMatrixKHR) {
    composite = lift_matrix_constant(lifter, type);
  } else {
    Value *members = members_at(lifter, type, lifter->at->opcode > SpvOpSpecConstantComposite);
    composite = lifter->is_folding ? computed_composite(lifter->ir, type, members)
                                   : constant_composite(type, members);
  }
  lifter->is_folding = false;
  return composite;
}

// The instruction's own handler does the work.
Value lift_constant_operation(Lifter *lifter) {
  const Instruction *outer = lifter->at;
  Instruction inner = *outer;
  inner.opcode = word_at(lifter, 0);
  inner.entry = spirv_find(&spirv_instructions, inner.opcode);
  inner.operands++;
  inner.count--;
  Handler *handler = inner.entry ? pure_handler(inner.entry) : NULL;
  expect(lifter, handler, "opcode %u can't make a constant", inner.opcode);
  lifter->at = &inner;
  check_rounding(lifter, NULL);
  Handler *special = lifter->uses_matrices ? matrix_handler(lifter) : NULL;
  start_folding(lifter);
  Value value = (special ? special : handler)(lifter);
  lifter->is_folding = false;
  lifter->at = outer;
  return value;
}

Value lift_constant_sampler(Lifter *lifter) {
  enum { ADDRESSING, IS_NORMALIZED, FILTER };
  const TypeInfo *type = result_type(lifter);
  expect(lifter, type->opcode == SpvOpTypeSampler, "the constant's type is not a sampler");
  uint32_t bits = word_at(lifter, ADDRESSING) << SAMPLER_ADDRESSING_SHIFT |
                  (word_at(lifter, IS_NORMALIZED) != 0) |
                  (word_at(lifter, FILTER) + 1) << SAMPLER_FILTER_SHIFT;
  return define_as(lifter, DEFINED_SAMPLER, constant_i32(lifter->ir, bits), type);
}

Value build_sampler(Lifter *lifter, Value bits, Type type) {
  return build_external_call(lifter->ir, "__translate_sampler_initializer", type, VALUES(bits));
}

Value lift_function_pointer(Lifter *lifter) {
  const TypeInfo *type = result_type(lifter);
  expect(lifter, type->opcode == SpvOpTypePointer, "the constant's type is not a pointer");
  return LLVMConstPointerCast(function_of(lifter, word_at(lifter, 0)), type->llvm);
}

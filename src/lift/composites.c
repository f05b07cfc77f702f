// Vectors, arrays and structs as values.
#include "lift/budget.h"
#include "lift/handlers.h"

// LLVM's builder would spell out every member of a constant in order to change one.
static Value unfolded(Lifter *lifter, Value aggregate, const TypeInfo *type) {
  if (!type->is_bulky || !is_constant_value(aggregate))
    return aggregate;
  if (!lifter->is_folding)
    return LLVMBuildFreeze(lifter->ir->builder, aggregate, "");
  spend(lifter, type->weight);
  return aggregate;
}

static Value construct_vector(Lifter *lifter, const TypeInfo *type) {
  Values lanes = {0};
  for (uint32_t i = 0; i < lifter->at->count; i++) {
    Value part = value_at(lifter, i);
    unsigned count = lane_count(type_of(part));
    expect(lifter,
           lane_type(type_of(part)) == type->element->llvm && lanes.count + count <= type->count,
           "%%%u doesn't fit in the vector", word_at(lifter, i));
    spend(lifter, count / 2);
    for (unsigned lane = 0; lane < count; lane++)
      PUSH(lifter->ir->scratch, &lanes, build_lane(lifter->ir, part, lane));
  }
  expect(lifter, lanes.count == type->count, "the vector lacks lanes");
  return build_vector(lifter->ir, type->llvm, lanes.items);
}

Value build_members(Lifter *lifter, const TypeInfo *type, const Value *members) {
  Value aggregate = unfolded(lifter, LLVMGetUndef(type->llvm), type);
  for (unsigned i = 0; i < type->count; i++)
    aggregate = LLVMBuildInsertValue(lifter->ir->builder, aggregate, members[i], i, "");
  return aggregate;
}

Value lift_construct(Lifter *lifter) {
  const TypeInfo *type = result_type(lifter);
  bool is_replicated = lifter->at->opcode == SpvOpCompositeConstructReplicateEXT;
  if (type->handle)
    return is_replicated ? build_filled_matrix(lifter, value_at(lifter, 0), type->llvm)
                         : lift_operation(lifter);
  if (type->opcode != SpvOpTypeVector)
    return build_members(lifter, type, members_at(lifter, type, is_replicated));
  return is_replicated
             ? build_splat(lifter->ir, typed_at(lifter, 0, type->element->llvm), type->llvm)
             : construct_vector(lifter, type);
}

static Value member_of(Lifter *lifter, Value composite, uint32_t index) {
  Type type = type_of(composite);
  expect(lifter, (is_aggregate(type) || is_vector(type)) && index < member_count(type),
         "the composite has no member %u", index);
  return is_vector(type) ? build_lane(lifter->ir, composite, index)
                         : build_member(lifter->ir, composite, index);
}

Value lift_extract(Lifter *lifter) {
  Value value = value_at(lifter, 0);
  for (uint32_t i = 1; i < lifter->at->count; i++)
    value = member_of(lifter, value, word_at(lifter, i));
  return value;
}

Value build_with_member(Ir *ir, Value composite, unsigned index, Value member) {
  return is_vector(type_of(composite))
             ? LLVMBuildInsertElement(ir->builder, composite, member, constant_i32(ir, index), "")
             : LLVMBuildInsertValue(ir->builder, composite, member, index, "");
}

// Each step goes into a type, whose depth is bounded.
static Value inserted(Lifter *lifter, Value composite, uint32_t index_at) {
  Type type = type_of(composite);
  uint32_t index = word_at(lifter, index_at);
  expect(lifter, (is_aggregate(type) || is_vector(type)) && index < member_count(type),
         "the composite has no member %u", index);
  Value member = index_at + 1 < lifter->at->count
                     ? inserted(lifter, member_of(lifter, composite, index), index_at + 1)
                     : typed_at(lifter, 0, member_type(type, index));
  return build_with_member(lifter->ir, composite, index, member);
}

Value lift_insert(Lifter *lifter) {
  enum { OBJECT, COMPOSITE, INDEXES };
  return inserted(lifter, unfolded(lifter, value_at(lifter, COMPOSITE), type_at(lifter, COMPOSITE)),
                  INDEXES);
}

static Value vector_at(Lifter *lifter, uint32_t index) {
  expect(lifter, type_at(lifter, index)->opcode == SpvOpTypeVector, "%%%u is not a vector",
         word_at(lifter, index));
  return value_at(lifter, index);
}

static Value lengthened(Lifter *lifter, Value vector, unsigned lanes) {
  unsigned own = lane_count(type_of(vector));
  if (own == lanes)
    return vector;
  spend(lifter, lanes);
  int *mask = NEW_ARRAY(lifter->ir->scratch, int, lanes);
  for (unsigned i = 0; i < lanes; i++)
    mask[i] = i < own ? (int)i : -1;
  return build_shuffle(lifter->ir, vector, vector, mask, lanes);
}

// LLVM wants the two vectors equally long.
Value lift_shuffle(Lifter *lifter) {
  enum { FIRST, SECOND, MASK };
  Value first = vector_at(lifter, FIRST), second = vector_at(lifter, SECOND);
  unsigned first_lanes = lane_count(type_of(first)), second_lanes = lane_count(type_of(second));
  unsigned lanes = MAX(first_lanes, second_lanes), count = lifter->at->count - MASK;
  expect(lifter, count && lane_type(type_of(first)) == lane_type(type_of(second)),
         "the shuffle doesn't suit its operands");
  int *mask = NEW_ARRAY(lifter->ir->scratch, int, count);
  for (unsigned i = 0; i < count; i++) {
    uint32_t lane = word_at(lifter, MASK + i);
    expect(lifter, lane == UINT32_MAX || lane < first_lanes + second_lanes,
           "the vectors have no lane %u", lane);
    mask[i] =
        lane == UINT32_MAX ? -1 : (int)(lane < first_lanes ? lane : lane - first_lanes + lanes);
  }
  first = lengthened(lifter, first, lanes);
  return build_shuffle(lifter->ir, first, lengthened(lifter, second, lanes), mask, count);
}

Value lift_dynamic_lane(Lifter *lifter) {
  LLVMBuilderRef builder = lifter->ir->builder;
  Value vector = vector_at(lifter, 0);
  if (lifter->at->opcode == SpvOpVectorExtractDynamic)
    return LLVMBuildExtractElement(builder, vector, integer_at(lifter, 1), "");
  Value lane = typed_at(lifter, 1, lane_type(type_of(vector)));
  return LLVMBuildInsertElement(builder, vector, lane, integer_at(lifter, 2), "");
}

Value lift_copy(Lifter *lifter) {
  Value sampler =
      map_get(&lifter->frame.samplers, id_key(lifter->parser, word_at(lifter, 0))).pointer;
  if (sampler)
    map_put(lifter->ir->scratch, &lifter->frame.samplers,
            id_key(lifter->parser, lifter->at->result), sampler);
  return derived_pointer(lifter, 0, value_at(lifter, 0));
}

Value copied_logically(Lifter *lifter, Value value, const TypeInfo *type) {
  Type from = type_of(value);
  if (from == type->llvm)
    return value;
  expect(lifter,
         is_aggregate(from) && type->is_sized && type_kind(from) == type_kind(type->llvm) &&
             member_count(from) == type->count,
         "the two types don't match logically");
  spend(lifter, type->count);
  Value *members = NEW_ARRAY(lifter->ir->scratch, Value, type->count);
  for (unsigned i = 0; i < type->count; i++)
    members[i] = copied_logically(lifter, build_member(lifter->ir, value, i),
                                  type->members ? type->members[i] : type->element);
  return build_members(lifter, type, members);
}

Value lift_logical_copy(Lifter *lifter) {
  return copied_logically(lifter, value_at(lifter, 0), result_type(lifter));
}

// Addresses, loads and stores of types that are illegal in memory.
#include "legalize/legalizer.h"

// An aggregate value may have this many members if they have to be loaded or stored one by one.
enum { MOST_SPLIT_MEMBERS = 1 << 16 };

bool has_constant_indexes(Value address) {
  for (unsigned i = 1; i < operand_count(address); i++)
    if (!as_constant_int(operand(address, i)))
      return false;
  return true;
}

Value build_address_offset(Ir *ir, Value address) {
  Type shape = shaped_like(type_of(address), ir->size_type);
  Type type = LLVMGetGEPSourceElementType(address);
  Value offset = constant(shape, 0);
  for (unsigned i = 1; i < operand_count(address); i++) {
    Value index = operand(address, i), step;
    if (i > 1 && is_struct(type)) {
      uint64_t field = LLVMConstIntGetZExtValue(build_lane(ir, index, 0));
      step = constant(shape, member_offset(ir, type, field));
      type = member_type(type, field);
    } else {
      type = i > 1 ? member_type(type, 0) : type;
      index = build_resize(ir, build_splat(ir, index, shape), shape, true);
      step = build_with(ir, LLVMMul, index, allocated_size(ir, type));
    }
    offset = build(ir, LLVMAdd, offset, step);
  }
  return offset;
}

static bool is_legal_address(Legalizer *legalizer, Value address) {
  Type source = LLVMGetGEPSourceElementType(address);
  unsigned count = operand_count(address);
  if (illegalities_of(legalizer, source) ||
      (is_vector(type_of(address)) && (source != legalizer->ir->i8 || count != 2)))
    return false;
  for (unsigned i = 1; i < count; i++) {
    Type index = operand_type(address, i);
    if (index != legalizer->ir->i32 && index != legalizer->ir->size_type &&
        lane_type(index) != legalizer->ir->size_type && !has_arithmetic(legalizer, index))
      return false;
  }
  return true;
}

Value lower_address(Legalizer *legalizer, Value address) {
  Ir *ir = legalizer->ir;
  if (legalizer->has_logical_pointers || is_legal_address(legalizer, address))
    return NULL;
  build_before(ir, address);
  Value offset = build_address_offset(ir, address);
  // A constant expression of illegal types could reach users that have been visited already.
  if (is_constant_value(offset) && is_constant_value(operand(address, 0)) &&
      illegalities_of(legalizer, type_of(offset)))
    offset = LLVMBuildFreeze(ir->builder, offset, "");
  return build_offset(ir, operand(address, 0), offset);
}

// The integer that a boolean, or a vector whose lanes share bytes, is in memory. Else NULL.
static Type packed_type(const Ir *ir, Type type) {
  if (type == ir->i1)
    return ir->i8;
  unsigned bits = lane_bits(ir, type);
  if (!is_vector(type) || bits % 8 == 0)
    return NULL;
  return integer_type(ir, bits * lane_count(type));
}

static Value like_access(Value access, Value original) {
  LLVMSetVolatile(access, LLVMGetVolatile(original));
  return access;
}

Value build_partial_load(Ir *ir, Value load, Type type, uint64_t offset) {
  Value place = build_offset_by(ir, operand(load, 0), offset);
  return like_access(build_load(ir, type, place, alignment_at(alignment_of(load), offset)), load);
}

Value build_partial_store(Ir *ir, Value store, Value value, uint64_t offset) {
  Value place = build_offset_by(ir, operand(store, 1), offset);
  return like_access(build_store(ir, value, place, alignment_at(alignment_of(store), offset)),
                     store);
}

// How many accesses the value comes to in the end. Counting stops past the limit.
static uint64_t piece_count(Legalizer *legalizer, Type type) {
  if (!is_aggregate(type) || !illegalities_of(legalizer, type) || !member_count(type))
    return 1;
  if (!is_struct(type))
    return MIN(member_count(type), (uint64_t)MOST_SPLIT_MEMBERS + 1) *
           MIN(piece_count(legalizer, member_type(type, 0)), (uint64_t)MOST_SPLIT_MEMBERS + 1);
  uint64_t count = 0;
  for (uint64_t i = 0; i < member_count(type) && count <= MOST_SPLIT_MEMBERS; i++)
    count += piece_count(legalizer, member_type(type, i));
  return count;
}

static uint64_t split_member_count(Legalizer *legalizer, Type type) {
  Ir *ir = legalizer->ir;
  if (piece_count(legalizer, type) > MOST_SPLIT_MEMBERS)
    ir_refuse(ir, "the value has more than the limit of %d members", MOST_SPLIT_MEMBERS);
  return member_count(type);
}

Value lower_load(Legalizer *legalizer, Value load) {
  Ir *ir = legalizer->ir;
  Type type = type_of(load);
  limit_alignment(load);
  if (LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic)
    return lower_atomic_access(legalizer, load);
  if (!illegalities_of(legalizer, type) || (!is_aggregate(type) && !packed_type(ir, type)))
    return NULL;
  build_before(ir, load);
  if (!is_aggregate(type))
    return build_cast(ir, is_vector(type) ? LLVMBitCast : LLVMTrunc,
                      build_partial_load(ir, load, packed_type(ir, type), 0), type);
  uint64_t count = split_member_count(legalizer, type);
  Value *members = NEW_ARRAY(ir->scratch, Value, count);
  for (uint64_t i = 0; i < count; i++)
    members[i] = build_partial_load(ir, load, member_type(type, i), member_offset(ir, type, i));
  return build_aggregate(ir, type, members, count);
}

Value lower_store(Legalizer *legalizer, Value store) {
  Ir *ir = legalizer->ir;
  Value value = operand(store, 0);
  Type type = type_of(value);
  limit_alignment(store);
  if (LLVMGetOrdering(store) != LLVMAtomicOrderingNotAtomic)
    return lower_atomic_access(legalizer, store);
  if (!illegalities_of(legalizer, type) || (!is_aggregate(type) && !packed_type(ir, type)))
    return NULL;
  build_before(ir, store);
  if (!is_aggregate(type)) {
    value = build_cast(ir, is_vector(type) ? LLVMBitCast : LLVMZExt, value, packed_type(ir, type));
    return build_partial_store(ir, store, value, 0);
  }
  uint64_t count = split_member_count(legalizer, type);
  for (unsigned i = 0; i < count; i++)
    build_partial_store(ir, store, build_member(ir, value, i), member_offset(ir, type, i));
  return nothing(legalizer);
}

// Group operations on types for which OpenCL C has no overload. Only the sub-group broadcasts take
// vectors, and the work-group functions take no integer that is narrower than an int.
#include "mapping/builtins/from_spirv.h"

enum { SCOPE, MOST_LANES = 16 };

// Which operand is the data; 0 for any other operation.
static size_t data_index(Operation operation) {
  static const OperationRange ranges[] = {
      {OP(GroupBroadcast), OP(GroupBroadcast), 1},
      {OP(GroupIAdd), OP(GroupSMax), 2},
      {OP(GroupNonUniformAllEqual), OP(GroupNonUniformBroadcastFirst), 1},
      {OP(GroupNonUniformShuffle), OP(GroupNonUniformShuffleDown), 1},
      {OP(GroupNonUniformIAdd), OP(GroupNonUniformLogicalXor), 2},
      {OP(GroupNonUniformRotateKHR), OP(GroupNonUniformRotateKHR), 1},
      {OP(GroupIMulKHR), OP(GroupLogicalXorKHR), 2},
  };
  const OperationRange *range = find_range(operation, ranges, COUNT_OF(ranges));
  return range ? range->value : 0;
}

static Value data_of(const Invoked *invoked) {
  return invoked->operands[data_index(invoked->operation)].value;
}

bool lacks_group_overload(const Ir *ir, const Invoked *invoked) {
  if (!data_index(invoked->operation))
    return false;
  Type type = type_of(data_of(invoked));
  uint64_t scope = constant_or(invoked->operands[SCOPE].value, SpvScopeMax);
  if (!is_vector(type))
    return (type == ir->i8 || type == ir->i16) && scope == SpvScopeWorkgroup;
  bool broadcasts = invoked->operation == OP(GroupBroadcast) ||
                    invoked->operation == OP(GroupNonUniformBroadcast);
  return !broadcasts || scope != SpvScopeSubgroup || is_boolean(ir, type);
}

static Value call_with_data(Namer *namer, const Invoked *invoked, Value data, Type result) {
  Invoked other = *invoked;
  other.result = result;
  other.operands =
      arena_copy(namer->ir->scratch, invoked->operands, invoked->count * sizeof(Argument));
  other.operands[data_index(invoked->operation)] = (Argument){data};
  return build_opencl_call(namer, &other);
}

// In the top bits, signed and unsigned numbers both keep their order, and the identity that starts
// an exclusive scan is the narrow type's own.
static Value call_widened(Namer *namer, const Invoked *invoked) {
  Ir *ir = namer->ir;
  bool compares = invoked->operation >= OP(GroupUMin) && invoked->operation <= OP(GroupSMax);
  unsigned shift = compares ? 32 - lane_bits(ir, invoked->result) : 0;
  Value wide = build_with(ir, LLVMShl, build_resize(ir, data_of(invoked), ir->i32, false), shift);
  Value result = call_with_data(namer, invoked, wide, ir->i32);
  return result ? build_resize(ir, build_with(ir, LLVMLShr, result, shift), invoked->result, false)
                : NULL;
}

Value call_group_in_pieces(Namer *namer, const Invoked *invoked) {
  Ir *ir = namer->ir;
  Value data = data_of(invoked), lanes[MOST_LANES], all_equal = constant(ir->i1, true);
  Type type = type_of(data);
  bool votes = invoked->operation == OP(GroupNonUniformAllEqual);
  if (invoked->result != (votes ? ir->i1 : type) || lane_count(type) > MOST_LANES)
    return NULL;
  if (!is_vector(type))
    return votes ? NULL : call_widened(namer, invoked);
  for (unsigned i = 0; i < lane_count(type); i++) {
    lanes[i] = call_with_data(namer, invoked, build_lane(ir, data, i), lane_type(invoked->result));
    if (!lanes[i])
      return NULL;
    if (votes)
      all_equal = build(ir, LLVMAnd, all_equal, lanes[i]);
  }
  return votes ? all_equal : build_vector(ir, type, lanes);
}

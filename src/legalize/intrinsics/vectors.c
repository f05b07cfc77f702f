#include "legalize/intrinsics/expansion.h"

static unsigned immediate(const Use *use, unsigned index) {
  return (unsigned)LLVMConstIntGetZExtValue(use->arguments[index]);
}

static unsigned lanes_of(const Use *use, unsigned index) {
  return lane_count(type_of(use->arguments[index]));
}

static Value *new_lanes(const Use *use, size_t count) {
  return NEW_ARRAY(use->ir->scratch, Value, count);
}

// Lanes `first`, `first + step` and so on, of two vectors laid end to end.
static Value build_strided(Ir *ir, Value left, Value right, int first, int step, unsigned count) {
  int *mask = NEW_ARRAY(ir->scratch, int, count);
  for (unsigned i = 0; i < count; i++)
    mask[i] = first + (int)i * step;
  return build_shuffle(ir, left, right, mask, count);
}

Value build_reduction_step(Ir *ir, Slice name, Value left, Value right) {
  static const char *const intrinsics[][2] = {
      {"smax", "smax"},        {"smin", "smin"},        {"umax", "umax"},
      {"umin", "umin"},        {"fmax", "maxnum"},      {"fmin", "minnum"},
      {"fmaximum", "maximum"}, {"fminimum", "minimum"}, {"uadd.sat", "uadd.sat"},
  };
  LLVMOpcode opcode = opcode_named(name);
  if (opcode)
    return build(ir, opcode, left, right);
  for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
    if (slice_is(name, intrinsics[i][0]))
      return build_intrinsic(ir, intrinsics[i][1], VALUES(left, right));
  ir_refuse(ir, "Ferry doesn't know the reduction '%.*s'", SLICE_FORMAT(name));
}

static Value combine(const Use *use, Value left, Value right) {
  return copy_fast_math(build_reduction_step(use->ir, use->name, left, right), use->call);
}

// A float sum or product has a first value, and goes lane by lane unless it may be reordered.
// Anything else folds the vector in half while it can.
Value expand_reduction(const Use *use) {
  Ir *ir = use->ir;
  Value vector = use->arguments[use->count - 1], result = use->count > 1 ? use->arguments[0] : NULL;
  unsigned lanes = lane_count(type_of(vector));
  bool is_ordered = result && !(LLVMGetFastMathFlags(use->call) & LLVMFastMathAllowReassoc);
  for (; !is_ordered && lanes > 2 && lanes % 2 == 0; lanes /= 2) {
    Value low = build_strided(ir, vector, vector, 0, 1, lanes / 2);
    vector = combine(use, low, build_strided(ir, vector, vector, (int)lanes / 2, 1, lanes / 2));
  }
  for (unsigned i = 0; i < lanes; i++) {
    Value lane = build_lane(ir, vector, i);
    result = result ? combine(use, result, lane) : lane;
  }
  return result;
}

Value expand_partial_reduction(const Use *use) {
  Value result = use->arguments[0], input = use->arguments[1];
  unsigned lanes = lanes_of(use, 0);
  for (unsigned first = 0; first < lanes_of(use, 1); first += lanes)
    result = combine(use, result, build_strided(use->ir, input, input, (int)first, 1, lanes));
  return result;
}

Value expand_reverse(const Use *use) {
  unsigned lanes = lanes_of(use, 0);
  return build_strided(use->ir, use->arguments[0], use->arguments[0], (int)lanes - 1, -1, lanes);
}

// The older, signed form counts from the right when its offset is negative.
Value expand_splice(const Use *use) {
  Ir *ir = use->ir;
  unsigned lanes = lanes_of(use, 0);
  Value first = use->arguments[2], all = constant_like(first, lanes);
  if (use->variant & RIGHTWARD) {
    first = build(ir, LLVMSub, all, first);
  } else if (use->variant & SIGNED) {
    Value is_from_end = build_is_negative(ir, first);
    first = build_select(ir, is_from_end, build(ir, LLVMAdd, all, first), first);
  }
  uint64_t known;
  if (constant_number(first, &known))
    return build_strided(ir, use->arguments[0], use->arguments[1], (int)MIN(known, lanes), 1,
                         lanes);
  Value both = build_strided(ir, use->arguments[0], use->arguments[1], 0, 1, 2 * lanes);
  Value *result = new_lanes(use, lanes);
  for (unsigned i = 0; i < lanes; i++)
    result[i] = LLVMBuildExtractElement(ir->builder, both, build_with(ir, LLVMAdd, first, i), "");
  return build_vector(ir, use->type, result);
}

Value expand_subvector_extraction(const Use *use) {
  return build_strided(use->ir, use->arguments[0], use->arguments[0], (int)immediate(use, 1), 1,
                       lane_count(use->type));
}

Value expand_subvector_insertion(const Use *use) {
  Ir *ir = use->ir;
  Value result = use->arguments[0];
  for (unsigned i = 0; i < lanes_of(use, 1); i++)
    result = LLVMBuildInsertElement(ir->builder, result, build_lane(ir, use->arguments[1], i),
                                    constant_i32(ir, immediate(use, 2) + i), "");
  return result;
}

Value expand_interleave(const Use *use) {
  Value *lanes = new_lanes(use, lane_count(use->type));
  for (unsigned i = 0; i < lane_count(use->type); i++)
    lanes[i] = build_lane(use->ir, use->arguments[i % use->count], i / use->count);
  return build_vector(use->ir, use->type, lanes);
}

Value expand_deinterleave(const Use *use) {
  unsigned ways = (unsigned)member_count(use->type);
  Value *vectors = new_lanes(use, ways), input = use->arguments[0];
  for (unsigned i = 0; i < ways; i++)
    vectors[i] = build_strided(use->ir, input, input, (int)i, (int)ways, lanes_of(use, 0) / ways);
  return build_aggregate(use->ir, use->type, vectors, ways);
}

Value build_steps(Ir *ir, Type type) {
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++)
    lanes[i] = constant(lane_type(type), i);
  return build_vector(ir, type, lanes);
}

Value expand_steps(const Use *use) {
  return build_steps(use->ir, use->type);
}

// Lane i is active if base + i is below the count, without wrapping.
Value expand_active_lanes(const Use *use) {
  Ir *ir = use->ir;
  Value left = build_intrinsic(ir, "usub.sat", VALUES(use->arguments[1], use->arguments[0]));
  left = build_resize_lanes(ir, left, MAX(lane_bits(ir, type_of(left)), 16U), false);
  left = build_splat(ir, left, use->type);
  return build_compare(ir, LLVMIntULT, build_steps(ir, type_of(left)), left);
}

Value expand_first_true_lane(const Use *use) {
  Ir *ir = use->ir;
  Value is_set = build_compare_with(ir, LLVMIntNE, use->arguments[0], 0);
  Value result = constant(use->type, lanes_of(use, 0));
  for (unsigned i = lanes_of(use, 0); i--;)
    result = build_select(ir, build_lane(ir, is_set, i), constant(use->type, i), result);
  return result;
}

Value expand_last_active_lane(const Use *use) {
  Ir *ir = use->ir;
  Value result = use->arguments[2];
  for (unsigned i = 0; i < lanes_of(use, 0); i++) {
    Value is_active = build_lane(ir, use->arguments[1], i);
    result = build_select(ir, is_active, build_lane(ir, use->arguments[0], i), result);
  }
  return result;
}

Value expand_compress(const Use *use) {
  Ir *ir = use->ir;
  Value result = use->arguments[2], next = constant_i32(ir, 0);
  for (unsigned i = 0; i < lanes_of(use, 0); i++) {
    Value is_active = build_lane(ir, use->arguments[1], i);
    Value lane = build_lane(ir, use->arguments[0], i);
    result = build_select(ir, is_active,
                          LLVMBuildInsertElement(ir->builder, result, lane, next, ""), result);
    next = build(ir, LLVMAdd, next, build_resize(ir, is_active, ir->i32, false));
  }
  return result;
}

Value expand_match(const Use *use) {
  Ir *ir = use->ir;
  Value found = LLVMConstNull(use->type);
  for (unsigned i = 0; i < lanes_of(use, 1); i++) {
    Value wanted = build_splat(ir, build_lane(ir, use->arguments[1], i), use->type);
    found = build(ir, LLVMOr, found, build_compare(ir, LLVMIntEQ, use->arguments[0], wanted));
  }
  return build(ir, LLVMAnd, found, use->arguments[2]);
}

// Matrices are stored column by column.
Value expand_transpose(const Use *use) {
  unsigned rows = immediate(use, 1), columns = immediate(use, 2);
  int *mask = NEW_ARRAY(use->ir->scratch, int, lane_count(use->type));
  for (unsigned i = 0; i < rows * columns; i++)
    mask[i] = (int)(i % columns * rows + i / columns);
  return build_shuffle(use->ir, use->arguments[0], use->arguments[0], mask, rows * columns);
}

Value expand_matrix_product(const Use *use) {
  Ir *ir = use->ir;
  unsigned rows = immediate(use, 2), inner = immediate(use, 3);
  bool is_real = is_float(lane_type(use->type));
  Value *lanes = new_lanes(use, lane_count(use->type));
  for (unsigned i = 0; i < lane_count(use->type); i++) {
    for (unsigned k = 0; k < inner; k++) {
      Value left = build_lane(ir, use->arguments[0], k * rows + i % rows);
      Value right = build_lane(ir, use->arguments[1], i / rows * inner + k);
      Value term = build(ir, is_real ? LLVMFMul : LLVMMul, left, right);
      lanes[i] = k ? build(ir, is_real ? LLVMFAdd : LLVMAdd, lanes[i], term) : term;
    }
  }
  return build_vector(ir, use->type, lanes);
}

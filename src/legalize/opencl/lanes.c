// Choosing among lanes and bits.
#include "legalize/opencl/arithmetic.h"

enum { X, Y, Z };

static Value reduce_truths(const Use *use) {
  Ir *ir = use->ir;
  Value truths = use->arguments[X];
  if (!is_boolean(ir, type_of(truths)))
    truths = build_compare_with(ir, LLVMIntNE, build_bits(ir, truths), 0);
  return build_truth(use, build_intrinsic(ir, use->name.start, &truths, 1));
}

static Value select_lanes(const Use *use) {
  Ir *ir = use->ir;
  Value takes_second = is_vector(use->type)
                           ? build_is_negative(ir, use->arguments[Z])
                           : build_compare_with(ir, LLVMIntNE, use->arguments[Z], 0);
  return build_select(ir, takes_second, use->arguments[Y], use->arguments[X]);
}

static Value select_bits(const Use *use) {
  Ir *ir = use->ir;
  Value first = build_bits(ir, use->arguments[X]);
  Value change = build(ir, LLVMXor, first, build_bits(ir, use->arguments[Y]));
  change = build(ir, LLVMAnd, change, build_bits(ir, use->arguments[Z]));
  return build_bitcast(ir, build(ir, LLVMXor, first, change), use->type);
}

static Value shuffle(const Use *use) {
  Ir *ir = use->ir;
  unsigned sources = use->count - 1, length = lane_count(type_of(use->arguments[X]));
  if (length & (length - 1))
    ir_reject(ir, "a shuffle takes no vector of %u lanes", length);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(use->type));
  for (unsigned i = 0; i < lane_count(use->type); i++) {
    Value index = build_resize(ir, build_lane(ir, use->arguments[sources], i), ir->i32, false);
    Value within = build_with(ir, LLVMAnd, index, length - 1);
    lanes[i] = LLVMBuildExtractElement(ir->builder, use->arguments[X], within, "");
    if (sources == 1)
      continue;
    Value other = LLVMBuildExtractElement(ir->builder, use->arguments[Y], within, "");
    Value is_second = build_compare_with(ir, LLVMIntNE, build_with(ir, LLVMAnd, index, length), 0);
    lanes[i] = build_select(ir, is_second, other, lanes[i]);
  }
  return build_vector(ir, use->type, lanes);
}

static Value drop(const Use *use) {
  return nothing(use->legalizer);
}

const ArithmeticRow lane_rows[] = {
    {OP(Any), reduce_truths, 0, "vector.reduce.or"},
    {OP(All), reduce_truths, 0, "vector.reduce.and"},
    {STD(Select), select_lanes},
    {STD(Bitselect), select_bits},
    {STD(Shuffle), shuffle},
    {STD(Shuffle2), shuffle},
    {STD(Prefetch), drop},
    {0},
};

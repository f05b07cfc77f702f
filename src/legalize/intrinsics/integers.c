#include "legalize/intrinsics/expansion.h"

static Value build_less(Ir *ir, bool is_signed, Value left, Value right) {
  return build_compare(ir, is_signed ? LLVMIntSLT : LLVMIntULT, left, right);
}

// The greatest and least numbers of `bits` bits, in a type that may be wider.
static Value greatest(Ir *ir, Type type, unsigned bits, bool is_signed) {
  return constant_bit_range(ir, type, 0, bits - is_signed);
}

static Value least_signed(Ir *ir, Type type, unsigned bits) {
  return constant_bit_range(ir, type, bits - 1, lane_bits(ir, type));
}

Value expand_abs(const Use *use) {
  Value value = use->arguments[0];
  return is_native(use) ? NULL : build_negate_if(use->ir, build_is_negative(use->ir, value), value);
}

Value expand_extreme(const Use *use) {
  if (is_native(use))
    return NULL;
  bool swaps = use->variant & GREATEST;
  Value is_less = build_less(use->ir, use->variant & SIGNED, use->arguments[0], use->arguments[1]);
  return build_select(use->ir, is_less, use->arguments[swaps], use->arguments[!swaps]);
}

// NVIDIA's driver would turn a select or a difference back into the intrinsic, and then fail.
Value expand_three_way(const Use *use) {
  Ir *ir = use->ir;
  Value is_less = build_less(ir, use->variant & SIGNED, use->arguments[0], use->arguments[1]);
  Value is_greater = build_less(ir, use->variant & SIGNED, use->arguments[1], use->arguments[0]);
  Value minus_one = build_resize(ir, is_less, use->type, true);
  return build(ir, LLVMXor, minus_one, build_resize(ir, is_greater, use->type, false));
}

static Value widened(const Use *use, unsigned index, unsigned bits) {
  return build_resize_lanes(use->ir, use->arguments[index], bits, use->variant & SIGNED);
}

// NVIDIA's driver would turn a wider product back into the intrinsic, which it then can't compile.
static Value has_high_product(const Use *use) {
  Ir *ir = use->ir;
  unsigned bits = lane_bits(ir, type_of(use->arguments[0]));
  Value left = build_with(ir, LLVMShl, widened(use, 0, 32), 32 - bits), right = widened(use, 1, 32);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type_of(left)));
  for (unsigned i = 0; i < lane_count(type_of(left)); i++) {
    Value factor = build_lane(ir, left, i);
    lanes[i] = build_high_product(use->legalizer, factor, build_lane(ir, right, i));
  }
  return build_compare_with(ir, LLVMIntNE, build_vector(ir, type_of(left), lanes), 0);
}

// Returns the wrapped result.
static Value build_checked(const Use *use, Value *overflows) {
  Ir *ir = use->ir;
  LLVMOpcode opcode = variant_opcode(use);
  bool is_signed = use->variant & SIGNED;
  Value left = use->arguments[0], right = use->arguments[1];
  if (opcode == LLVMMul && !is_signed && use->legalizer->target->math == MATH_GLSL &&
      lane_bits(ir, type_of(left)) <= 32) {
    *overflows = has_high_product(use);
    return build(ir, LLVMMul, left, right);
  }
  if (opcode == LLVMMul) {
    unsigned bits = 2 * lane_bits(ir, type_of(left));
    left = widened(use, 0, bits);
    Value exact = build(ir, LLVMMul, left, widened(use, 1, bits));
    Value result = build_resize_lanes(ir, exact, bits / 2, false);
    *overflows =
        build_compare(ir, LLVMIntNE, exact, build_resize_lanes(ir, result, bits, is_signed));
    return result;
  }
  // Adding makes the result less than `left`, and subtracting greater, only if `right` is negative.
  Value result = build(ir, opcode, left, right);
  *overflows = opcode == LLVMAdd ? build_less(ir, is_signed, result, left)
                                 : build_less(ir, is_signed, left, result);
  if (is_signed)
    *overflows = build(ir, LLVMXor, *overflows, build_is_negative(ir, right));
  return result;
}

Value expand_with_overflow(const Use *use) {
  Value overflows, result = build_checked(use, &overflows);
  return build_aggregate(use->ir, use->type, VALUES(result, overflows));
}

// A signed result overflows on the side of its first operand.
static Value saturated(const Use *use, Value overflows, Value result) {
  Ir *ir = use->ir;
  unsigned bits = lane_bits(ir, use->type);
  Value limit = greatest(ir, use->type, bits, use->variant & SIGNED);
  if (use->variant & SIGNED)
    limit = build_select(ir, build_is_negative(ir, use->arguments[0]),
                         least_signed(ir, use->type, bits), limit);
  else if (variant_opcode(use) == LLVMSub)
    limit = constant(use->type, 0);
  return build_select(ir, overflows, limit, result);
}

Value expand_saturating(const Use *use) {
  if (is_native(use))
    return NULL;
  Value overflows, result = build_checked(use, &overflows);
  return saturated(use, overflows, result);
}

Value expand_saturating_shift(const Use *use) {
  Ir *ir = use->ir;
  Value result = build(ir, LLVMShl, use->arguments[0], use->arguments[1]);
  Value back = build(ir, use->variant & SIGNED ? LLVMAShr : LLVMLShr, result, use->arguments[1]);
  return saturated(use, build_compare(ir, LLVMIntNE, back, use->arguments[0]), result);
}

// Rounds toward minus infinity, as LLVM's own back ends do.
Value expand_fixed_point(const Use *use) {
  Ir *ir = use->ir;
  bool is_signed = use->variant & SIGNED;
  LLVMOpcode opcode = variant_opcode(use);
  unsigned bits = lane_bits(ir, use->type),
           scale = (unsigned)LLVMConstIntGetZExtValue(use->arguments[2]);
  unsigned wide = opcode == LLVMMul ? 2 * bits : bits + scale + is_signed;
  Value left = widened(use, 0, wide), right = widened(use, 1, wide), result;
  if (opcode == LLVMMul) {
    result =
        build_with(ir, is_signed ? LLVMAShr : LLVMLShr, build(ir, LLVMMul, left, right), scale);
  } else {
    left = build_with(ir, LLVMShl, left, scale);
    result = build(ir, opcode, left, right);
  }
  if (opcode == LLVMSDiv) {
    Value inexact = build_compare(ir, LLVMIntNE, build(ir, LLVMMul, result, right), left);
    Value rounded_up =
        build(ir, LLVMAnd, inexact, build_is_negative(ir, build(ir, LLVMXor, left, right)));
    result = build(ir, LLVMSub, result, build_resize_lanes(ir, rounded_up, wide, false));
  }
  Type type = type_of(result);
  if (use->variant & SATURATING) {
    result = build_intrinsic(ir, is_signed ? "smin" : "umin",
                             VALUES(result, greatest(ir, type, bits, is_signed)));
    if (is_signed)
      result = build_intrinsic(ir, "smax", VALUES(result, least_signed(ir, type, bits)));
  }
  return build_resize(ir, result, use->type, false);
}

static Value modulo_width(Ir *ir, Value amount, unsigned bits) {
  return bits & (bits - 1) ? build_with(ir, LLVMURem, amount, bits)
                           : build_with(ir, LLVMAnd, amount, bits - 1);
}

static Value joined_shifts(Ir *ir, Value high, Value up, Value low, Value down) {
  Value upper = build(ir, LLVMShl, high, up);
  return build(ir, LLVMOr, upper, build(ir, LLVMLShr, low, down));
}

static bool has_no_zero_lane(Ir *ir, Value value) {
  bool holds = is_constant_value(value);
  for (unsigned i = 0; holds && i < lane_count(type_of(value)); i++)
    holds = constant_or(build_lane(ir, value, i), 0);
  return holds;
}

Value expand_funnel_shift(const Use *use) {
  Ir *ir = use->ir;
  bool is_right = use->variant & RIGHTWARD;
  Value high = use->arguments[0], low = use->arguments[1], amount = use->arguments[2];
  unsigned bits = lane_bits(ir, use->type);
  if (high == low && use->legalizer->target->math != MATH_GLSL &&
      has_arithmetic(use->legalizer, use->type))
    return is_right ? build_intrinsic(ir, "fshl", VALUES(high, low, build_negate(ir, amount)))
                    : NULL;
  if (bits == 1)
    return is_right ? low : high;
  uint64_t known = constant_or(amount, 0) % bits; // which spares LLVM the folding
  if (known)
    return joined_shifts(ir, high, constant(use->type, is_right ? bits - known : known), low,
                         constant(use->type, is_right ? known : bits - known));
  amount = modulo_width(ir, amount, bits);
  // Drivers know both of these forms, and have one instruction for them.
  if (has_no_zero_lane(ir, amount) || (high == low && !(bits & (bits - 1)))) {
    Value rest = build(ir, LLVMSub, constant(use->type, bits), amount);
    rest = modulo_width(ir, rest, bits);
    return joined_shifts(ir, high, is_right ? rest : amount, low, is_right ? amount : rest);
  }
  // The other operand moves in two steps, because a shift by the whole width is poison.
  LLVMOpcode back = is_right ? LLVMShl : LLVMLShr;
  Value rest = build(ir, LLVMSub, constant(use->type, bits - 1), amount);
  Value other = build(ir, back, build_with(ir, back, is_right ? high : low, 1), rest);
  return build(ir, LLVMOr, other,
               build(ir, is_right ? LLVMLShr : LLVMShl, is_right ? low : high, amount));
}

// The intrinsic applied to each limb of its first argument, lowest first.
static Values on_each_limb(const Use *use) {
  Ir *ir = use->ir;
  Values results = {0};
  const char *name = arena_copy(ir->scratch, use->name.start, use->name.length);
  for (unsigned i = 0; i < limb_count(use->legalizer, lane_bits(ir, use->type)); i++) {
    Value arguments[] = {build_limb(use->legalizer, use->arguments[0], i), LLVMConstNull(ir->i1)};
    PUSH(ir->scratch, &results, build_intrinsic(ir, name, arguments, use->count));
  }
  return results;
}

// The variant is the width of the units whose order is reversed.
Value expand_reversal(const Use *use) {
  Ir *ir = use->ir;
  unsigned bits = lane_bits(ir, use->type);
  if (is_native(use))
    return NULL;
  if (has_arithmetic(use->legalizer, use->type)) {
    Value value = use->arguments[0];
    for (unsigned span = use->variant; span < bits; span *= 2) {
      uint64_t lower_of_each_pair = UINT64_MAX / ((UINT64_C(1) << span) + 1);
      Value up = build_with(ir, LLVMShl, build_with(ir, LLVMAnd, value, lower_of_each_pair), span);
      Value down =
          build_with(ir, LLVMAnd, build_with(ir, LLVMLShr, value, span), lower_of_each_pair);
      value = build(ir, LLVMOr, up, down);
    }
    return value;
  }
  Values limbs = on_each_limb(use), reversed = {0};
  while (limbs.count)
    PUSH(ir->scratch, &reversed, POP(&limbs));
  unsigned padded = (unsigned)reversed.count * limb_bits(use->legalizer, bits);
  Value whole = build_from_limbs(use->legalizer, shaped_like(use->type, integer_type(ir, padded)),
                                 reversed.items, (unsigned)reversed.count);
  return build_resize(ir, build_with(ir, LLVMLShr, whole, padded - bits), use->type, false);
}

Value expand_population(const Use *use) {
  if (is_native(use))
    return NULL;
  Values counts = on_each_limb(use);
  Value total = constant_like(counts.items[0], 0);
  FOR_EACH (count, &counts)
    total = build(use->ir, LLVMAdd, total, *count);
  return build_resize(use->ir, total, use->type, false);
}

// A limb of zeros passes the count on to the next one.
Value expand_zero_count(const Use *use) {
  Ir *ir = use->ir;
  if (is_native(use))
    return NULL;
  Values counts = on_each_limb(use);
  unsigned bits = lane_bits(ir, use->type), width = limb_bits(use->legalizer, bits);
  Value total = NULL;
  for (size_t i = 0; i < counts.count; i++) {
    Value count = counts.items[use->variant & LEADING ? i : counts.count - 1 - i];
    if (total) {
      Value is_empty = build_compare_with(ir, LLVMIntEQ, count, width);
      count = build_select(ir, is_empty, build_with(ir, LLVMAdd, total, width), count);
    }
    total = count;
  }
  total = use->variant & LEADING
              ? build_with(ir, LLVMSub, total, counts.count * width - bits)
              : build_intrinsic(ir, "umin", VALUES(total, constant_like(total, bits)));
  return build_resize(ir, total, use->type, false);
}

// Each round multiplies by the lowest bit that is left of the second factor.
static void define_carryless_product(Ir *ir, Value function, const void *data) {
  (void)data;
  Block entry = LLVMGetInsertBlock(ir->builder);
  Block loop = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value left = build_phi(ir, LLVMGetParam(function, 0), entry);
  Value right = build_phi(ir, LLVMGetParam(function, 1), entry);
  Value sum = build_phi(ir, constant_like(left, 0), entry);
  Value term =
      build_select(ir, build_resize(ir, right, ir->i1, false), left, constant_like(left, 0));
  Value next_sum = build(ir, LLVMXor, sum, term), next_right = build_with(ir, LLVMLShr, right, 1);
  add_incoming(left, build_with(ir, LLVMShl, left, 1), loop);
  add_incoming(right, next_right, loop);
  add_incoming(sum, next_sum, loop);
  LLVMBuildCondBr(ir->builder, build_compare_with(ir, LLVMIntNE, next_right, 0), loop, done);
  build_at_end(ir, done);
  build_return(ir, next_sum);
}

// A loop must not branch on poison, which the intrinsic would only pass on.
Value expand_carryless_product(const Use *use) {
  Ir *ir = use->ir;
  if (lane_type(use->type) == ir->i1)
    return build(ir, LLVMAnd, use->arguments[0], use->arguments[1]);
  if (is_vector(use->type))
    return scalarize(use->legalizer, use->call);
  return call_helper(
      ir, &use->legalizer->helpers, "clmul", define_carryless_product, NULL, use->type,
      VALUES(use->arguments[0], LLVMBuildFreeze(ir->builder, use->arguments[1], "")));
}

#include "legalize/intrinsics/expansion.h"
#include "llvm/metadata.h"

static Value build_is_nan(Ir *ir, Value value) {
  return build_compare_floats(ir, LLVMRealUNO, value, value);
}

// OpenCL's fmin and fmax may give either zero, where LLVM has -0 below +0 unless told not to care.
Value expand_float_extreme(const Use *use) {
  Ir *ir = use->ir;
  if (use->is_direct && LLVMGetFastMathFlags(use->call) & LLVMFastMathNoSignedZeros &&
      !is_emulated_float(use->legalizer, use->type))
    return NULL;
  bool is_greatest = use->variant & GREATEST;
  Value left = use->arguments[0], right = use->arguments[1];
  Value wins = build_compare_floats(ir, is_greatest ? LLVMRealOGT : LLVMRealOLT, left, right);
  Value is_tie = build_compare_floats(ir, LLVMRealOEQ, left, right);
  Value has_sign = build_is_negative(ir, build_bits(ir, is_greatest ? right : left));
  wins = build(ir, LLVMOr, wins, build(ir, LLVMAnd, is_tie, has_sign));
  if (!(use->variant & KEEPS_NAN))
    return build_select(ir, build(ir, LLVMOr, wins, build_is_nan(ir, right)), left, right);
  Value result = build_select(ir, wins, left, right);
  Value has_nan = build_compare_floats(ir, LLVMRealUNO, left, right);
  return build_select(ir, has_nan, build(ir, LLVMFAdd, left, right), result);
}

// These keep a NaN's other bits, which a trip through float would not.
Value expand_sign_operation(const Use *use) {
  Ir *ir = use->ir;
  if (!lacks_float_arithmetic(use->legalizer, use->type))
    return NULL;
  return use->count > 1 ? build_copy_sign(ir, use->arguments[0], use->arguments[1])
                        : build_bitcast(ir, build_magnitude(ir, use->arguments[0]), use->type);
}

// In float the product of two bfloats is exact, and Knuth's two-sum gives the error of the sum.
Value expand_fused(const Use *use) {
  Ir *ir = use->ir;
  if (!is_bfloat(use->type))
    return NULL;
  Value terms[3];
  for (size_t i = 0; i < COUNT_OF(terms); i++)
    terms[i] = build_cast(ir, LLVMFPExt, use->arguments[i], shaped_like(use->type, ir->f32));
  Value sum = build_intrinsic(ir, "fma", terms, COUNT_OF(terms));
  Value product = build(ir, LLVMFMul, terms[0], terms[1]);
  Value addend_part = build(ir, LLVMFSub, sum, product);
  Value product_error = build(ir, LLVMFSub, product, build(ir, LLVMFSub, sum, addend_part));
  Value error = build(ir, LLVMFAdd, product_error, build(ir, LLVMFSub, terms[2], addend_part));
  Value zero = LLVMConstNull(type_of(sum));
  Value is_above = build_compare_floats(ir, LLVMRealOLT, error, zero);
  sum = build_rounded(ir, sum, is_above, build_compare_floats(ir, LLVMRealOGT, error, zero),
                      ROUND_TO_ODD);
  return build_cast(ir, LLVMFPTrunc, sum, use->type);
}

static Value allow_contraction(Value value, Value call) {
  if (LLVMIsAInstruction(value))
    LLVMSetFastMathFlags(value, LLVMGetFastMathFlags(call) | LLVMFastMathAllowContract);
  return value;
}

bool keeps_multiply_add(const Legalizer *legalizer, Type type) {
  const Options *options = legalizer->options;
  return !options->avoids_mad && !is_emulated_float(legalizer, type) &&
         !(legalizer->target->forbids_contraction_per_instruction &&
           options->contraction == CONTRACTION_OFF);
}

Value expand_multiply_add(const Use *use) {
  if (keeps_multiply_add(use->legalizer, use->type))
    return expand_fused(use);
  LLVMBuilderRef builder = use->ir->builder;
  Value product = LLVMBuildFMul(builder, use->arguments[0], use->arguments[1], "");
  allow_contraction(product, use->call);
  return allow_contraction(LLVMBuildFAdd(builder, product, use->arguments[2], ""), use->call);
}

// Each class is a range of magnitudes. The mask has a bit for each kind of NaN, and then one for
// each other class from minus infinity to plus infinity.
Value expand_class_test(const Use *use) {
  Ir *ir = use->ir;
  FloatFormat format = float_format(ir, type_of(use->arguments[0]));
  uint64_t first_normal = format.fraction_mask + 1,
           first_quiet = format.infinity + first_normal / 2;
  const struct {
    uint64_t from, to;
    unsigned negative_bit, positive_bit;
  } classes[] = {
      {0, 1, 5, 6},
      {1, first_normal, 4, 7},
      {first_normal, format.infinity, 3, 8},
      {format.infinity, format.infinity + 1, 2, 9},
      {format.infinity + 1, first_quiet, 0, 0},
      {first_quiet, format.sign, 1, 1},
  };
  uint64_t mask = LLVMConstIntGetZExtValue(use->arguments[1]);
  Value result = LLVMConstNull(use->type);
  for (size_t i = 0; i < COUNT_OF(classes); i++) {
    bool negative = mask >> classes[i].negative_bit & 1,
         positive = mask >> classes[i].positive_bit & 1;
    if (!negative && !positive)
      continue;
    Value bits = negative && positive ? build_magnitude(ir, use->arguments[0])
                                      : build_bits(ir, use->arguments[0]);
    Value offset = build_with(ir, LLVMSub, bits, classes[i].from + (positive ? 0 : format.sign));
    result = build(ir, LLVMOr, result,
                   build_compare_with(ir, LLVMIntULT, offset, classes[i].to - classes[i].from));
  }
  return result;
}

// The product flushes a subnormal if the device does, but an optimizer may drop it, so a NaN is
// quieted by hand.
Value expand_canonicalize(const Use *use) {
  Ir *ir = use->ir;
  Value value = use->arguments[0];
  uint64_t quiet_bit = (float_format(ir, use->type).fraction_mask + 1) / 2;
  Value quiet =
      build_bitcast(ir, build_with(ir, LLVMOr, build_bits(ir, value), quiet_bit), use->type);
  Value product = build(ir, LLVMFMul, value, constant_float(use->type, 1));
  return build_select(ir, build_is_nan(ir, value), quiet, product);
}

// On the bits, so that subnormals come out right on a device that flushes them.
Value expand_frexp(const Use *use) {
  Ir *ir = use->ir;
  Value value = use->arguments[0], magnitude = build_magnitude(ir, value);
  FloatFormat format = float_format(ir, type_of(value));
  Value zeros = build_intrinsic(ir, "ctlz", VALUES(magnitude, LLVMConstNull(ir->i1)));
  Value shift =
      build_intrinsic(ir, "usub.sat", VALUES(zeros, constant_like(zeros, format.exponent_bits)));
  Value normal = build(ir, LLVMShl, magnitude, shift);
  Value exponent =
      build(ir, LLVMSub, build_with(ir, LLVMLShr, normal, format.fraction_bits), shift);
  exponent = build_with(ir, LLVMSub, exponent, format.bias - 1);
  Value bits = build_with(ir, LLVMOr, build_with(ir, LLVMAnd, normal, format.fraction_mask),
                          (format.bias - 1) << format.fraction_bits);
  bits = build(ir, LLVMOr, bits, build_with(ir, LLVMAnd, build_bits(ir, value), format.sign));
  Value is_ordinary = build_compare_with(ir, LLVMIntULT, build_with(ir, LLVMSub, magnitude, 1),
                                         format.infinity - 1);
  Value fraction = build_select(ir, is_ordinary, build_bitcast(ir, bits, type_of(value)), value);
  exponent = build_select(ir, is_ordinary, exponent, constant_like(exponent, 0));
  return build_aggregate(
      ir, use->type, VALUES(fraction, build_resize(ir, exponent, member_type(use->type, 1), true)));
}

// OpenCL takes one 32-bit exponent for each lane.
Value expand_integer_exponent(const Use *use) {
  Ir *ir = use->ir;
  Value exponent = use->arguments[1];
  Type type = type_of(exponent);
  if (is_vector(use->type) != is_vector(type))
    return scalarize(use->legalizer, use->call);
  if (lane_type(type) == ir->i32)
    return NULL;
  if (lane_bits(ir, type) > 32) {
    // So large a power is 0, 1 or infinite, and only its sign still depends on the lowest bit.
    Value parity = build_with(ir, LLVMAnd, exponent, !(use->variant & SATURATING));
    exponent = build_intrinsic(ir, "smin", VALUES(exponent, constant(type, INT32_MAX - 1)));
    exponent = build_intrinsic(ir, "smax", VALUES(exponent, constant_signed(type, INT32_MIN)));
    exponent = build(ir, LLVMOr, exponent, parity);
  }
  return build_like(ir, use->call, use->type,
                    (Value[]){use->arguments[0], build_resize_lanes(ir, exponent, 32, true)});
}

Value expand_modf(const Use *use) {
  Ir *ir = use->ir;
  Value value = use->arguments[0], whole = build_intrinsic(ir, "trunc", VALUES(value));
  Value is_whole = build_compare_floats(ir, LLVMRealOEQ, value, whole);
  Value fraction =
      build_select(ir, is_whole, LLVMConstNull(type_of(value)), build(ir, LLVMFSub, value, whole));
  fraction = build_intrinsic(ir, "copysign", VALUES(fraction, value));
  return build_aggregate(ir, use->type, VALUES(fraction, whole));
}

static Value half_turn_function(const Use *use, Operation operation, const char *plain) {
  Ir *ir = use->ir;
  Type type = type_of(use->arguments[0]);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++) {
    Value lane = build_lane(ir, use->arguments[0], i);
    if (is_bfloat(type))
      lane = build_cast(ir, LLVMFPExt, lane, ir->f32);
    Value result = build_opencl_operation(use->legalizer, operation, VALUES(lane));
    if (!result) {
      Value turns = build(ir, LLVMFRem, lane, constant_float(type_of(lane), 2));
      Value angle = build(ir, LLVMFMul, turns, constant_float(type_of(lane), 0x1.921fb54442d18p1));
      result = build_intrinsic(ir, plain, VALUES(angle));
    }
    lanes[i] = LLVMBuildFPCast(ir->builder, result, lane_type(type), "");
  }
  return build_vector(ir, type, lanes);
}

Value expand_sine_and_cosine(const Use *use) {
  Ir *ir = use->ir;
  bool in_half_turns = slice_is(use->name, "pi");
  Value sine = in_half_turns ? half_turn_function(use, STD(Sinpi), "sin")
                             : build_intrinsic(ir, "sin", use->arguments, 1);
  Value cosine = in_half_turns ? half_turn_function(use, STD(Cospi), "cos")
                               : build_intrinsic(ir, "cos", use->arguments, 1);
  return build_aggregate(ir, use->type, VALUES(sine, cosine));
}

Value build_rounded_integer(const Use *use, const char *rounding) {
  Value whole = build_intrinsic(use->ir, rounding, use->arguments, 1);
  if (type_of(whole) == use->type)
    return whole;
  return build_overloaded(use->ir, "fptosi.sat", TYPES(use->type, type_of(whole)), &whole, 1);
}

Value expand_rounding_to_integer(const Use *use) {
  return build_rounded_integer(use, slice_contains(use->name, "rint") ? "rint" : "round");
}

// Converting what doesn't fit is undefined in SPIR-V, so such a value never reaches the conversion.
Value expand_saturating_conversion(const Use *use) {
  Ir *ir = use->ir;
  bool is_signed = use->variant & SIGNED;
  Value value = use->arguments[0];
  Type type = type_of(value);
  unsigned bits = lane_bits(ir, use->type);
  FloatFormat format = float_format(ir, type);
  uint64_t limit_bits =
      MIN((format.bias + bits - is_signed), format.infinity >> format.fraction_bits)
      << format.fraction_bits;
  Value limit = build_bitcast(ir, constant(integer_like(ir, type), limit_bits), type);
  Value floor = is_signed ? LLVMBuildFNeg(ir->builder, limit, "") : LLVMConstNull(type);
  Value is_high = build_compare_floats(ir, LLVMRealOGE, value, limit);
  Value is_low = build_compare_floats(ir, LLVMRealOLE, value, floor);
  Value is_outside =
      build(ir, LLVMOr, is_high, build_compare_floats(ir, LLVMRealULE, value, floor));
  Value result = build_cast(ir, is_signed ? LLVMFPToSI : LLVMFPToUI,
                            build_select(ir, is_outside, LLVMConstNull(type), value), use->type);
  Value greatest = constant_bit_range(ir, use->type, 0, bits - is_signed);
  result = build_select(ir, is_high, greatest, result);
  return is_signed ? build_select(ir, is_low, LLVMConstNot(greatest), result) : result;
}

Value expand_half_conversion(const Use *use) {
  Ir *ir = use->ir;
  Type half = LLVMHalfTypeInContext(ir->context);
  if (is_integer(use->type))
    return build_bits(ir, LLVMBuildFPCast(ir->builder, use->arguments[0], half, ""));
  return LLVMBuildFPCast(ir->builder, build_bitcast(ir, use->arguments[0], half), use->type, "");
}

// A device has no way to change its mode, so a dynamic one is the usual one.
Rounding rounding_named(Value metadata) {
  static const char *const names[] = {[ROUND_TOWARD_ZERO] = "round.towardzero",
                                      [ROUND_UPWARD] = "round.upward",
                                      [ROUND_DOWNWARD] = "round.downward",
                                      [ROUND_TIES_AWAY] = "round.tonearestaway"};
  Slice name = node_string((Values){&metadata, 1, 1}, 0);
  Rounding rounding = ROUND_TOWARD_ZERO;
  while (rounding < ROUND_TO_NEAREST && !slice_is(name, names[rounding]))
    rounding++;
  return rounding;
}

Value build_rounded_conversion(Ir *ir, LLVMOpcode opcode, Value value, Type type, Value mode) {
  Rounding rounding = rounding_named(mode);
  if (rounding == ROUND_TIES_AWAY)
    ir_refuse(ir, "a device can't round ties away from zero in a conversion");
  if (rounding == ROUND_TO_NEAREST)
    return build_cast(ir, opcode, value, type);
  if (opcode == LLVMFPTrunc)
    return build_rounded_truncation(ir, value, type, rounding);
  Value nearest = build_cast(ir, opcode, value, type);
  Value exact =
      build_resize_lanes(ir, value, lane_bits(ir, type_of(value)) + 2, opcode == LLVMSIToFP);
  Value back = build_overloaded(ir, "fptosi.sat", TYPES(type_of(exact), type), VALUES(nearest));
  Value is_above = build_compare(ir, LLVMIntSGT, back, exact);
  return build_rounded(ir, nearest, is_above, build_compare(ir, LLVMIntSLT, back, exact), rounding);
}

Value expand_rounded_truncation(const Use *use) {
  return build_rounded_conversion(use->ir, LLVMFPTrunc, use->arguments[0], use->type,
                                  use->arguments[1]);
}

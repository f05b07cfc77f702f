// Arithmetic and conversions of the floats that the target lacks, and conversions between floats
// and the integers that it lacks.
#include "legalize/legalizer.h"

enum { BFLOAT_SHIFT = 16 }; // a bfloat is the high half of a float

static Value as_float(Ir *ir, Value value) {
  return LLVMBuildFPCast(ir->builder, value, shaped_like(type_of(value), ir->f32), "");
}

Value build_rounded(Ir *ir, Value nearest, Value is_above, Value is_below, Rounding rounding) {
  Value bits = build_bits(ir, nearest), negative = build_is_negative(ir, bits);
  Value too_large = build_select(ir, negative, is_below, is_above);
  Value inexact = build(ir, LLVMOr, is_above, is_below);
  Type type = type_of(bits);
  bits = build(ir, LLVMSub, bits, build_resize(ir, too_large, type, false));
  if (rounding == ROUND_UPWARD || rounding == ROUND_DOWNWARD)
    inexact = build(ir, LLVMAnd, inexact,
                    rounding == ROUND_DOWNWARD ? negative : build_not(ir, negative));
  if (rounding != ROUND_TOWARD_ZERO)
    bits = build(ir, rounding == ROUND_TO_ODD ? LLVMOr : LLVMAdd, bits,
                 build_resize(ir, inexact, type, false));
  return build_bitcast(ir, bits, type_of(nearest));
}

Value build_rounded_truncation(Ir *ir, Value value, Type type, Rounding rounding) {
  Value nearest = build_cast(ir, LLVMFPTrunc, value, type);
  Value back = build_cast(ir, LLVMFPExt, nearest, type_of(value));
  Value is_above = build_compare_floats(ir, LLVMRealOGT, back, value);
  return build_rounded(ir, nearest, is_above, build_compare_floats(ir, LLVMRealOLT, back, value),
                       rounding);
}

static bool is_soft_double(const Legalizer *legalizer, Type type) {
  return lane_type(type) == legalizer->ir->f64 && is_emulated_float(legalizer, type);
}

// float has more than twice the precision of a half or bfloat, so rounding twice does no harm.
Value lower_float_arithmetic(Legalizer *legalizer, Value instruction) {
  Ir *ir = legalizer->ir;
  Type type = type_of(instruction), lacking = operand_type(instruction, 0);
  if (!lacks_float_arithmetic(legalizer, lacking))
    return NULL;
  build_before(ir, instruction);
  if (instruction_opcode(instruction) == LLVMFNeg) {
    Value bits = build_bits(ir, operand(instruction, 0));
    return build_bitcast(ir, build_with(ir, LLVMXor, bits, float_format(ir, type).sign), type);
  }
  if (is_soft_double(legalizer, lacking))
    return lower_soft_double(legalizer, instruction);
  Values operands = operands_of(ir->scratch, instruction, data_operand_count(instruction));
  FOR_EACH (value, &operands)
    if (type_of(*value) == lacking)
      *value = as_float(ir, *value);
  if (type != lacking)
    return build_like(ir, instruction, type, operands.items);
  return build_cast(ir, LLVMFPTrunc,
                    build_like(ir, instruction, shaped_like(type, ir->f32), operands.items), type);
}

static Value float_to_bfloat(Ir *ir, Value value, Type type) {
  const uint64_t quiet_bit = 0x400000, just_under_half = 0x7FFF;
  Value bits = build_bits(ir, value);
  Value is_odd = build_with(ir, LLVMAnd, build_with(ir, LLVMLShr, bits, BFLOAT_SHIFT), 1);
  Value rounded = build(ir, LLVMAdd, build_with(ir, LLVMAdd, bits, just_under_half), is_odd);
  Value quieted = build_with(ir, LLVMOr, bits, quiet_bit);
  bits = build_select(ir, build_compare_floats(ir, LLVMRealUNO, value, value), quieted, rounded);
  bits = build_resize_lanes(ir, build_with(ir, LLVMLShr, bits, BFLOAT_SHIFT), 16, false);
  return build_bitcast(ir, bits, type);
}

static Value resize_emulated(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  Type type = type_of(cast), source = operand_type(cast, 0);
  build_before(ir, cast);
  Value bits = build_bits(ir, operand(cast, 0));
  if (is_kind(lane_type(source), LLVMHalfTypeKind))
    return LLVMBuildFPCast(ir->builder, build_half_to_float(ir, bits), type, "");
  return build_bitcast(
      ir, build_soft_resize(ir, &legalizer->helpers, bits, source, type, ROUND_TO_NEAREST), type);
}

Value lower_float_resize(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  Type type = type_of(cast), single = shaped_like(type, ir->f32);
  Value source = operand(cast, 0);
  if (is_emulated_float(legalizer, type) || is_emulated_float(legalizer, type_of(source)))
    return resize_emulated(legalizer, cast);
  if ((!is_bfloat(type) && !is_bfloat(type_of(source))) ||
      target_prefers(legalizer->target, EXTENSION_KHR_bfloat16))
    return NULL;
  build_before(ir, cast);
  if (!is_bfloat(type)) {
    Value bits = build_resize_lanes(ir, build_bits(ir, source), 32, false);
    bits = build_with(ir, LLVMShl, bits, BFLOAT_SHIFT);
    return LLVMBuildFPCast(ir->builder, build_bitcast(ir, bits, single), type, "");
  }
  // Rounding a double to odd on the way keeps the second rounding right.
  if (type_of(source) != single)
    source = build_rounded_truncation(ir, source, single, ROUND_TO_ODD);
  return float_to_bfloat(ir, source, type);
}

// Both halves and the product are exact, so the sum rounds once.
static Value long_to_double(Ir *ir, Value value, Type type) {
  Value halves[2];
  for (uint64_t i = 0; i < 2; i++) {
    Value half = build_resize_lanes(ir, build_with(ir, LLVMLShr, value, 32 * i), 32, false);
    halves[i] = build_cast(ir, LLVMUIToFP, half, type);
  }
  return build(ir, LLVMFAdd, build(ir, LLVMFMul, halves[1], constant_float(type, 0x1p32)),
               halves[0]);
}

// Converts the leading `kept` bits, of which the last also stands for all that are dropped.
static Value convert_leading_bits(Ir *ir, Value value, unsigned kept, Type type) {
  unsigned bits = lane_bits(ir, type_of(value));
  Value no = LLVMConstNull(ir->i1);
  Value leading = build_resize_lanes(ir, build_intrinsic(ir, "ctlz", VALUES(value, no)), 32, false);
  Value trailing =
      build_resize_lanes(ir, build_intrinsic(ir, "cttz", VALUES(value, no)), 32, false);
  Value dropped =
      build_intrinsic(ir, "usub.sat", VALUES(constant_like(leading, bits - kept), leading));
  Value front = build(ir, LLVMLShr, value, build_resize_lanes(ir, dropped, bits, false));
  front = build_resize_lanes(ir, front, kept, false);
  Value sticky = build_compare(ir, LLVMIntULT, trailing, dropped);
  front = build(ir, LLVMOr, front, build_resize_lanes(ir, sticky, kept, false));
  return build_overloaded(ir, "ldexp", TYPES(type, type_of(dropped)),
                          VALUES(build_cast(ir, LLVMUIToFP, front, type), dropped));
}

// A half is either exact as a float or too large anyway; 16 bits are enough to round a bfloat.
static Value unsigned_to_float(Ir *ir, Value value, Type type) {
  bool is_double = lane_type(type) == ir->f64;
  unsigned kept = is_double ? 64 : is_bfloat(type) ? 16 : 32;
  Type through = is_double ? type : shaped_like(type, ir->f32);
  Value result;
  if (lane_bits(ir, type_of(value)) > kept)
    result = convert_leading_bits(ir, value, kept, through);
  else if (is_double)
    result = long_to_double(ir, build_resize_lanes(ir, value, 64, false), type);
  else
    result = build_cast(ir, LLVMUIToFP, value, through);
  return LLVMBuildFPCast(ir->builder, result, type, "");
}

Value lower_integer_to_float(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  Value source = operand(cast, 0);
  Type type = type_of(cast), integer = type_of(source);
  bool is_lacking = lacks_float_arithmetic(legalizer, type);
  if (!(illegalities_of(legalizer, integer) & ILLEGAL_INTEGER) && !is_lacking)
    return NULL;
  build_before(ir, cast);
  LLVMOpcode opcode = instruction_opcode(cast);
  bool is_signed = opcode == LLVMSIToFP;
  unsigned promoted = limb_bits(legalizer, lane_bits(ir, integer));
  if (is_soft_double(legalizer, type))
    return build_soft_from_integer(ir, &legalizer->helpers, source, is_signed, type,
                                   ROUND_TO_NEAREST);
  if (!is_wide(legalizer, integer) && !is_lacking)
    return build_cast(ir, opcode, build_resize_lanes(ir, source, promoted, is_signed), type);
  if (!is_signed)
    return unsigned_to_float(ir, source, type);
  Value negative = build_is_negative(ir, source);
  Value magnitude = unsigned_to_float(ir, build_negate_if(ir, negative, source), type);
  return build_select(ir, negative, LLVMBuildFNeg(ir->builder, magnitude, ""), magnitude);
}

// Moves the significand to where the exponent says. The result is poison if it doesn't fit.
static Value float_to_wide(Ir *ir, Value value, Type type) {
  FloatFormat format = float_format(ir, type_of(value));
  Value bits = build_bits(ir, value);
  Value exponent = build_with(ir, LLVMLShr, build_with(ir, LLVMAnd, bits, format.infinity),
                              format.fraction_bits);
  Value significand = build_with(ir, LLVMOr, build_with(ir, LLVMAnd, bits, format.fraction_mask),
                                 format.fraction_mask + 1);
  Value point = constant_like(bits, format.bias + format.fraction_bits);
  Value left = build_intrinsic(ir, "usub.sat", VALUES(exponent, point));
  Value right = build_intrinsic(ir, "usub.sat", VALUES(point, exponent));
  right = build_intrinsic(ir, "umin", VALUES(right, constant_like(bits, format.fraction_bits + 1)));
  Value magnitude = build_resize(ir, build(ir, LLVMLShr, significand, right), type, false);
  magnitude = build(ir, LLVMShl, magnitude, build_resize(ir, left, type, false));
  return build_negate_if(ir, build_is_negative(ir, bits), magnitude);
}

Value lower_float_to_integer(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  Value source = operand(cast, 0);
  Type type = type_of(cast);
  if (has_arithmetic(legalizer, type) && !lacks_float_arithmetic(legalizer, type_of(source)))
    return NULL;
  build_before(ir, cast);
  if (lane_bits(ir, type_of(source)) < 32)
    source = as_float(ir, source);
  if (is_wide(legalizer, type) || is_soft_double(legalizer, type_of(source)))
    return float_to_wide(ir, source, type);
  Type legal = shaped_like(type, integer_type(ir, limb_bits(legalizer, lane_bits(ir, type))));
  return build_resize(ir, build_cast(ir, instruction_opcode(cast), source, legal), type, false);
}

// fp128 and x86_fp80, which are kept as integers. What only moves them is left to the steps on
// types, what needs no rounding is done on their bits, and the rest is refused.
#include "legalize/legalizer.h"

enum { EXPONENT_BITS = 15, BIAS = 16383, SPECIAL_EXPONENT = 32767 }; // of both formats

// These pass lanes on, or expand into instructions that are judged in their turn.
static bool only_moves(Slice intrinsic) {
  return slice_starts_with(intrinsic, "masked.") || slice_starts_with(intrinsic, "vector.") ||
         slice_index_in(intrinsic, "arithmetic.fence fake.use is.constant ssa.copy") >= 0;
}

static Type wide_float_in(Value instruction) {
  for (unsigned i = 0, count = data_operand_count(instruction); i < count; i++)
    if (is_wide_float(operand_type(instruction, i)))
      return operand_type(instruction, i);
  return is_wide_float(type_of(instruction)) ? type_of(instruction) : NULL;
}

bool computes_on_wide_float(Legalizer *legalizer, Value instruction, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMFNeg:
  case LLVMFAdd:
  case LLVMFSub:
  case LLVMFMul:
  case LLVMFDiv:
  case LLVMFRem:
  case LLVMFCmp:
  case LLVMFPTrunc:
  case LLVMFPToUI:
  case LLVMFPToSI:
    return is_wide_float(operand_type(instruction, 0));
  case LLVMFPExt:
  case LLVMUIToFP:
  case LLVMSIToFP:
    return is_wide_float(type_of(instruction));
  case LLVMCall: {
    const Callee *callee = classify_call(legalizer->callees, instruction);
    return callee->kind != CALLEE_FUNCTION && wide_float_in(instruction) &&
           !only_moves(callee->intrinsic);
  }
  default:
    return false;
  }
}

// Every number of a narrower format is a normal one in these.
static Value build_extension(Ir *ir, Value value, Type type) {
  FloatFormat format = float_format(ir, type_of(value));
  Value bits = build_bits(ir, value), magnitude = build_with(ir, LLVMAnd, bits, format.sign - 1);
  Value is_zero = build_compare_with(ir, LLVMIntEQ, magnitude, 0);
  Value is_special = build_compare_with(ir, LLVMIntUGE, magnitude, format.infinity);
  Value is_nan = build_compare_with(ir, LLVMIntUGT, magnitude, format.infinity);
  Value shift = build_intrinsic(ir, "ctlz", VALUES(magnitude, LLVMConstNull(ir->i1)));
  shift = build_intrinsic(ir, "usub.sat", VALUES(shift, constant_like(bits, format.exponent_bits)));
  Value normal = build(ir, LLVMShl, magnitude, shift);

  Value exponent =
      build(ir, LLVMSub, build_with(ir, LLVMLShr, normal, format.fraction_bits), shift);
  exponent = build_with(ir, LLVMAdd, exponent, BIAS - format.bias);
  exponent = build_select(ir, is_special, constant_like(bits, SPECIAL_EXPONENT), exponent);
  exponent = build_select(ir, is_zero, magnitude, exponent);
  Value sign = build_with(ir, LLVMLShr, build_with(ir, LLVMAnd, bits, format.sign),
                          format.fraction_bits + format.exponent_bits - EXPONENT_BITS);

  // x86_fp80 writes out the leading one.
  unsigned width = lane_bits(ir, type),
           is_explicit = is_kind(lane_type(type), LLVMX86_FP80TypeKind);
  uint64_t one = format.fraction_mask + 1;
  Value fraction = build_with(ir, LLVMAnd, normal, format.fraction_mask);
  fraction = build_select(ir, is_nan, build_with(ir, LLVMOr, fraction, one / 2), fraction);
  if (is_explicit)
    fraction = build_select(ir, is_zero, fraction, build_with(ir, LLVMOr, fraction, one));

  unsigned exponent_at = width - 1 - EXPONENT_BITS;
  Value high = build_resize_lanes(ir, build(ir, LLVMOr, sign, exponent), width, false);
  high = build_with(ir, LLVMShl, high, exponent_at);
  Value low = build_with(ir, LLVMShl, build_resize_lanes(ir, fraction, width, false),
                         exponent_at - is_explicit - format.fraction_bits);
  return build_bitcast(ir, build(ir, LLVMOr, high, low), type);
}

Value lower_wide_float(Legalizer *legalizer, Value instruction) {
  Ir *ir = legalizer->ir;
  LLVMOpcode opcode = instruction_opcode(instruction);
  Type type = wide_float_in(instruction);
  Slice name = intrinsic_name(opcode == LLVMCall ? called_function(instruction) : NULL);
  build_before(ir, instruction);
  if (opcode == LLVMFPExt && !is_wide_float(operand_type(instruction, 0)))
    return build_extension(ir, operand(instruction, 0), type);
  if (opcode != LLVMFNeg && !slice_is(name, "fabs") && !slice_is(name, "copysign"))
    ir_refuse(ir, "no device computes with %s, which can only be moved or have its sign changed",
              ir_type_text(ir, lane_type(type)));
  Value bits = build_bits(ir, operand(instruction, 0));
  unsigned width = lane_bits(ir, type);
  Value sign = constant_bit_range(ir, type_of(bits), width - 1, width);
  if (opcode == LLVMFNeg)
    return build_bitcast(ir, build(ir, LLVMXor, bits, sign), type);
  bits = build(ir, LLVMAnd, bits, build_not(ir, sign));
  if (slice_is(name, "copysign"))
    bits =
        build(ir, LLVMOr, bits, build(ir, LLVMAnd, build_bits(ir, operand(instruction, 1)), sign));
  return build_bitcast(ir, bits, type);
}

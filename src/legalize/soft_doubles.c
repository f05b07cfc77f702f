// Doubles on a device without them. They are kept as integers, and each operation works on those.
#include "legalize/legalizer.h"

static Value soft(Legalizer *legalizer, SoftOperation operation, const Value *arguments) {
  return build_soft_float(legalizer->ir, &legalizer->helpers, operation, ROUND_TO_NEAREST,
                          arguments);
}

// A predicate's number has a bit for each outcome that makes it true.
static Value compare(Ir *ir, LLVMRealPredicate predicate, Value x, Value y) {
  static const LLVMIntPredicate ordered[] = {[LLVMRealOEQ] = LLVMIntEQ,  [LLVMRealOGT] = LLVMIntSGT,
                                             [LLVMRealOGE] = LLVMIntSGE, [LLVMRealOLT] = LLVMIntSLT,
                                             [LLVMRealOLE] = LLVMIntSLE, [LLVMRealONE] = LLVMIntNE,
                                             [LLVMRealORD] = 0};
  uint64_t infinity = float_format(ir, type_of(x)).infinity;
  Value has_nan = build_compare_with(ir, LLVMIntUGT, build_magnitude(ir, x), infinity);
  has_nan = build(ir, LLVMOr, has_nan,
                  build_compare_with(ir, LLVMIntUGT, build_magnitude(ir, y), infinity));
  unsigned outcomes = predicate & LLVMRealORD;
  Value result = constant_like(has_nan, outcomes != 0);
  if (ordered[outcomes]) {
    Value left = build_ordinal(ir, x);
    result = build_compare(ir, ordered[outcomes], left, build_ordinal(ir, y));
  }
  return predicate & LLVMRealUNO ? build(ir, LLVMOr, result, has_nan)
                                 : build(ir, LLVMAnd, result, build_not(ir, has_nan));
}

// Adds to the fraction what makes it carry if the number is to go up, and cuts it off. A number
// below 1 has no bit to carry into.
static Value round_to_whole(Ir *ir, Value x, Rounding rounding) {
  FloatFormat format = float_format(ir, type_of(x));
  uint64_t one = format.bias << format.fraction_bits, half = one - format.fraction_mask - 1;
  Value size = build_magnitude(ir, x), is_outward = build_is_negative(ir, build_bits(ir, x));
  Value power = build_with(ir, LLVMLShr, build_with(ir, LLVMSub, size, one), format.fraction_bits);
  power = build_intrinsic(ir, "umin", VALUES(power, constant_like(power, format.fraction_bits)));
  Value mask = build(ir, LLVMLShr, constant_like(size, format.fraction_mask), power), increment,
        goes_up;
  if (rounding >= ROUND_TIES_AWAY) {
    Value unit = build_with(ir, LLVMAdd, mask, 1);
    Value is_odd = build_compare_with(ir, LLVMIntNE, build(ir, LLVMAnd, size, unit), 0);
    increment = rounding == ROUND_TIES_AWAY ? unit : build_select(ir, is_odd, unit, mask);
    increment = build_with(ir, LLVMLShr, increment, 1);
    goes_up = build_compare_with(ir, LLVMIntUGE, size, half + (rounding == ROUND_TO_NEAREST));
  } else {
    is_outward = rounding == ROUND_DOWNWARD ? is_outward
                 : rounding == ROUND_UPWARD ? build_not(ir, is_outward)
                                            : constant_like(is_outward, false);
    increment = build_select(ir, is_outward, mask, constant_like(mask, 0));
    goes_up = build(ir, LLVMAnd, is_outward, build_compare_with(ir, LLVMIntNE, size, 0));
  }
  Value whole = build(ir, LLVMAdd, size, increment);
  whole = build(ir, LLVMAnd, whole, build_not(ir, mask));
  Value small = build_select(ir, goes_up, constant_like(size, one), constant_like(size, 0));
  whole = build_select(ir, build_compare_with(ir, LLVMIntULT, size, one), small, whole);
  return build_copy_sign(ir, build_bitcast(ir, whole, type_of(x)), x);
}

// What the intrinsics' own expansions and libclc have left.
static Value lower_intrinsic_call(Legalizer *legalizer, Slice name, const Value *arguments) {
  static const Rounding roundings[] = {ROUND_TOWARD_ZERO, ROUND_UPWARD, ROUND_DOWNWARD,
                                       ROUND_TIES_AWAY};
  int index = slice_index_in(name, "trunc ceil floor round");
  if (slice_is(name, "sqrt") || slice_is(name, "ldexp"))
    return soft(legalizer, slice_is(name, "sqrt") ? SOFT_ROOT : SOFT_LDEXP, arguments);
  if (index < 0 && slice_index_in(name, "rint nearbyint roundeven") < 0)
    ir_refuse(legalizer->ir, "llvm.%.*s needs a device with doubles", SLICE_FORMAT(name));
  return round_to_whole(legalizer->ir, arguments[0],
                        index < 0 ? ROUND_TO_NEAREST : roundings[index]);
}

Value lower_soft_double(Legalizer *legalizer, Value instruction) {
  static const SoftOperation operations[] = {[LLVMFAdd] = SOFT_ADD,
                                             [LLVMFSub] = SOFT_ADD,
                                             [LLVMFMul] = SOFT_MULTIPLY,
                                             [LLVMFDiv] = SOFT_DIVIDE,
                                             [LLVMFRem] = SOFT_REMAINDER};
  Ir *ir = legalizer->ir;
  LLVMOpcode opcode = instruction_opcode(instruction);
  Value *operands = operands_of(ir->scratch, instruction, data_operand_count(instruction)).items;
  if (opcode == LLVMCall)
    return lower_intrinsic_call(legalizer, intrinsic_name(called_function(instruction)), operands);
  if (opcode == LLVMFCmp)
    return compare(ir, LLVMGetFCmpPredicate(instruction), operands[0], operands[1]);
  if (opcode == LLVMFSub)
    operands[1] = LLVMBuildFNeg(ir->builder, operands[1], "");
  return soft(legalizer, operations[opcode], operands);
}

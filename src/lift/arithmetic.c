// Arithmetic, logic and comparisons, all as plain IR.
#include "lift/budget.h"
#include "lift/handlers.h"
#include "mapping/properties/attributes.h"

static Value same_as_first(Lifter *lifter, Value first) {
  return typed_at(lifter, 1, type_of(first));
}

// `value` must be new, and not an operand that the builder has handed back.
static Value with_flags(Lifter *lifter, Value value) {
  const Annotation *annotation = decorations_of(lifter, lifter->at->result);
  LLVMOpcode opcode = annotation ? instruction_opcode(value) : 0;
  bool can_wrap = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl;
  for (; annotation && opcode; annotation = annotation->next) {
    if (annotation->words[0] == SpvDecorationNoSignedWrap && can_wrap)
      LLVMSetNSW(value, true);
    else if (annotation->words[0] == SpvDecorationNoUnsignedWrap && can_wrap)
      LLVMSetNUW(value, true);
    else if (annotation->words[0] == SpvDecorationFPFastMathMode &&
             LLVMCanValueUseFastMathFlags(value))
      LLVMSetFastMathFlags(value, fast_math_from_spirv(annotation->words[1]));
  }
  return value;
}

Value with_fast_math(Lifter *lifter, Value value) {
  bool is_new = definition_of(lifter, lifter->at->result)->annotations && lifter->frame.block &&
                value && value == LLVMGetLastInstruction(lifter->frame.block);
  return is_new && LLVMCanValueUseFastMathFlags(value) ? with_flags(lifter, value) : value;
}

static Value flagged_binary(Lifter *lifter, LLVMOpcode opcode, Value left, Value right) {
  return with_flags(lifter, LLVMBuildBinOp(lifter->ir->builder, opcode, left, right, ""));
}

Value lift_binary(Lifter *lifter) {
  static const struct {
    LLVMOpcode opcode;
    bool is_float;
  } operations[] = {
      [SpvOpIAdd] = {LLVMAdd},        [SpvOpFAdd] = {LLVMFAdd, true},
      [SpvOpISub] = {LLVMSub},        [SpvOpFSub] = {LLVMFSub, true},
      [SpvOpIMul] = {LLVMMul},        [SpvOpFMul] = {LLVMFMul, true},
      [SpvOpUDiv] = {LLVMUDiv},       [SpvOpSDiv] = {LLVMSDiv},
      [SpvOpFDiv] = {LLVMFDiv, true}, [SpvOpUMod] = {LLVMURem},
      [SpvOpSRem] = {LLVMSRem},       [SpvOpFRem] = {LLVMFRem, true},
      [SpvOpBitwiseOr] = {LLVMOr},    [SpvOpBitwiseXor] = {LLVMXor},
      [SpvOpBitwiseAnd] = {LLVMAnd},
  };
  SpvOp opcode = lifter->at->opcode;
  Value left = operations[opcode].is_float ? floats_at(lifter, 0) : integers_at(lifter, 0);
  // The builder would fold constants, and round to nearest.
  if (is_constant_value(left) &&
      find_decoration(lifter, lifter->at->result, SpvDecorationFPRoundingMode))
    left = LLVMBuildFreeze(lifter->ir->builder, left, "");
  return flagged_binary(lifter, operations[opcode].opcode, left, same_as_first(lifter, left));
}

// An unsigned operand of any width, as `like` has its lanes. One scalar may serve them all.
static Value amount_at(Lifter *lifter, uint32_t index, Value like) {
  Type type = type_of(like);
  Value amount = build_splat(lifter->ir, integers_at(lifter, index), type);
  expect(lifter, lane_count(type_of(amount)) == lane_count(type),
         "the operands differ in their lanes");
  return build_resize(lifter->ir, amount, type, false);
}

Value lift_shift(Lifter *lifter) {
  static const LLVMOpcode opcodes[] = {LLVMLShr, LLVMAShr, LLVMShl};
  Value base = integers_at(lifter, 0);
  return flagged_binary(lifter, opcodes[lifter->at->opcode - SpvOpShiftRightLogical], base,
                        amount_at(lifter, 1, base));
}

Value lift_logical(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  Value left = booleans_at(lifter, 0), right = same_as_first(lifter, left);
  if (opcode == SpvOpLogicalEqual || opcode == SpvOpLogicalNotEqual)
    return build_compare(ir, opcode == SpvOpLogicalEqual ? LLVMIntEQ : LLVMIntNE, left, right);
  return LLVMBuildBinOp(ir->builder, opcode == SpvOpLogicalOr ? LLVMOr : LLVMAnd, left, right, "");
}

Value lift_negation(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  if (opcode == SpvOpFNegate)
    return with_flags(lifter, LLVMBuildFNeg(ir->builder, floats_at(lifter, 0), ""));
  if (opcode == SpvOpSNegate)
    return with_flags(lifter, LLVMBuildNeg(ir->builder, integers_at(lifter, 0), ""));
  return build_not(ir, opcode == SpvOpNot ? integers_at(lifter, 0) : booleans_at(lifter, 0));
}

// LLVM's builder folds no calls.
static Value with_sign_of(Lifter *lifter, Value value, Value other) {
  Ir *ir = lifter->ir;
  if (!lifter->is_folding)
    return build_intrinsic(ir, "copysign", VALUES(value, other));
  uint64_t sign = float_format(ir, type_of(value)).sign;
  Value magnitude = build_with(ir, LLVMAnd, build_bits(ir, value), sign - 1);
  Value bits = build(ir, LLVMOr, magnitude, build_with(ir, LLVMAnd, build_bits(ir, other), sign));
  return build_bitcast(ir, bits, type_of(value));
}

// The result has the divisor's sign, where LLVM's remainder has the dividend's.
Value lift_modulo(Lifter *lifter) {
  Ir *ir = lifter->ir;
  bool is_real = lifter->at->opcode == SpvOpFMod;
  Value left = is_real ? floats_at(lifter, 0) : integers_at(lifter, 0),
        right = same_as_first(lifter, left);
  Value remainder = LLVMBuildBinOp(ir->builder, is_real ? LLVMFRem : LLVMSRem, left, right, "");
  Value zero = LLVMConstNull(type_of(left));
  Value is_inexact = is_real ? build_compare_floats(ir, LLVMRealONE, remainder, zero)
                             : build_compare(ir, LLVMIntNE, remainder, zero);
  Value bits = build_bits(ir, remainder);
  Value signs_differ = build_is_negative(ir, build(ir, LLVMXor, bits, build_bits(ir, right)));
  Value moved = build(ir, is_real ? LLVMFAdd : LLVMAdd, remainder, right);
  Value result = build_select(ir, build(ir, LLVMAnd, is_inexact, signs_differ), moved, remainder);
  return is_real ? with_sign_of(lifter, result, right) : result;
}

Value lift_integer_comparison(Lifter *lifter) {
  Value left = value_at(lifter, 0);
  // The translator also compares booleans and pointers this way.
  expect(lifter, is_integer(lane_type(type_of(left))) || is_pointer(type_of(left)),
         "%%%u is not an integer or a vector of them", word_at(lifter, 0));
  return LLVMBuildICmp(lifter->ir->builder, predicate_from_spirv(lifter->at->opcode), left,
                       same_as_first(lifter, left), "");
}

Value lift_float_comparison(Lifter *lifter) {
  Value left = floats_at(lifter, 0), right = same_as_first(lifter, left);
  LLVMRealPredicate predicate = predicate_from_spirv(lifter->at->opcode);
  return with_flags(lifter, build_compare_floats(lifter->ir, predicate, left, right));
}

// On the bits, which a device that flushes subnormals leaves alone.
Value lift_float_class(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Value value = floats_at(lifter, 0);
  FloatFormat format = float_format(ir, type_of(value));
  if (lifter->at->opcode == SpvOpIsNan)
    return build_compare_floats(ir, LLVMRealUNO, value, value);
  if (lifter->at->opcode == SpvOpSignBitSet)
    return build_is_negative(ir, build_bits(ir, value));
  Value magnitude = build_with(ir, LLVMAnd, build_bits(ir, value), format.sign - 1);
  uint64_t least = lifter->at->opcode == SpvOpIsNormal ? format.fraction_mask + 1 : 0;
  return build_compare_with(ir, lifter->at->opcode == SpvOpIsInf ? LLVMIntEQ : LLVMIntULT,
                            build_with(ir, LLVMSub, magnitude, least), format.infinity - least);
}

static Value fold_lanes(Lifter *lifter, LLVMOpcode opcode, Value vector) {
  Value result = build_lane(lifter->ir, vector, 0);
  spend(lifter, lane_count(type_of(vector)));
  for (unsigned i = 1; i < lane_count(type_of(vector)); i++)
    result = build(lifter->ir, opcode, result, build_lane(lifter->ir, vector, i));
  return result;
}

Value lift_any_or_all(Lifter *lifter) {
  return fold_lanes(lifter, lifter->at->opcode == SpvOpAny ? LLVMOr : LLVMAnd,
                    booleans_at(lifter, 0));
}

Value lift_select(Lifter *lifter) {
  Value condition = booleans_at(lifter, 0), if_true = value_at(lifter, 1);
  Type type = type_of(if_true);
  expect(lifter,
         !is_vector(type_of(condition)) ||
             (is_vector(type) && lane_count(type) == lane_count(type_of(condition))),
         "the condition and the operands differ in their lanes");
  inherit_volatility(lifter, 1);
  inherit_volatility(lifter, 2);
  return with_fast_math(lifter, LLVMBuildSelect(lifter->ir->builder, condition, if_true,
                                                typed_at(lifter, 2, type), ""));
}

// The low part, and then the carry, borrow or high part.
Value lift_extended(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  Value left = integers_at(lifter, 0), right = same_as_first(lifter, left), low, high;
  Type type = type_of(left), pair = result_type(lifter)->llvm;
  expect(lifter,
         is_struct(pair) && member_count(pair) == 2 && member_type(pair, 0) == type &&
             member_type(pair, 1) == type,
         "the result must be a struct of two members of the operands' type");
  if (opcode == SpvOpIAddCarry || opcode == SpvOpISubBorrow) {
    low = build(ir, opcode == SpvOpIAddCarry ? LLVMAdd : LLVMSub, left, right);
    high = build_compare(ir, LLVMIntULT, opcode == SpvOpIAddCarry ? low : left, right);
  } else {
    unsigned bits = lane_bits(ir, type);
    left = build_resize_lanes(ir, left, 2 * bits, opcode == SpvOpSMulExtended);
    Value product = build(ir, LLVMMul, left,
                          build_resize_lanes(ir, right, 2 * bits, opcode == SpvOpSMulExtended));
    low = build_resize(ir, product, type, false);
    high = build_with(ir, LLVMLShr, product, bits);
  }
  return build_aggregate(ir, pair, VALUES(low, build_resize(ir, high, type, false)));
}

static Value as_result_integers(Lifter *lifter, Value value, bool is_signed) {
  Type type = result_type(lifter)->llvm;
  expect(lifter, is_integer(lane_type(type)) && lane_count(type) == lane_count(type_of(value)),
         "the result's type doesn't suit the operands");
  return build_resize(lifter->ir, value, type, is_signed);
}

Value lift_bit_count(Lifter *lifter) {
  const char *name = lifter->at->opcode == SpvOpBitCount ? "ctpop" : "bitreverse";
  return as_result_integers(
      lifter, build_intrinsic(lifter->ir, name, VALUES(integers_at(lifter, 0))), false);
}

// A field may be empty or whole, where a shift by the full width would be poison.
Value lift_bit_field(Lifter *lifter) {
  Ir *ir = lifter->ir;
  bool inserts = lifter->at->opcode == SpvOpBitFieldInsert;
  Value base = integers_at(lifter, 0), zero = constant_like(base, 0);
  Value offset = amount_at(lifter, 1 + inserts, base), count = amount_at(lifter, 2 + inserts, base);
  Value spare = build(ir, LLVMSub, constant_like(base, lane_bits(ir, type_of(base))), count);
  Value is_empty = build_compare(ir, LLVMIntEQ, count, zero);
  if (!inserts) {
    Value at_top = build(ir, LLVMShl, base, build(ir, LLVMSub, spare, offset));
    return build_select(ir, is_empty, zero,
                        build(ir, lifter->at->opcode == SpvOpBitFieldSExtract ? LLVMAShr : LLVMLShr,
                              at_top, spare));
  }
  Value mask =
      build(ir, LLVMShl, build(ir, LLVMLShr, LLVMConstAllOnes(type_of(base)), spare), offset);
  Value changes = build(ir, LLVMXor, base, build(ir, LLVMShl, same_as_first(lifter, base), offset));
  return build_select(ir, is_empty, base,
                      build(ir, LLVMXor, base, build(ir, LLVMAnd, changes, mask)));
}

Value lift_scaling(Lifter *lifter) {
  Value vector = floats_at(lifter, 0), scalar = typed_at(lifter, 1, lane_type(type_of(vector)));
  return flagged_binary(lifter, LLVMFMul, vector, build_splat(lifter->ir, scalar, type_of(vector)));
}

// OpenCL C's dot stops at four lanes, and has no bfloat.
Value lift_dot(Lifter *lifter) {
  Value left = floats_at(lifter, 0), right = same_as_first(lifter, left);
  Type type = type_of(left);
  if (is_vector(type) && lane_count(type) <= 4 && !is_bfloat(type))
    return lift_operation(lifter);
  return fold_lanes(lifter, LLVMFAdd, build(lifter->ir, LLVMFMul, left, right));
}

// A scalar operand is four packed bytes.
static Value dot_operand(Lifter *lifter, uint32_t index, unsigned bits, bool is_signed) {
  Ir *ir = lifter->ir;
  Value value = integers_at(lifter, index);
  if (type_of(value) == ir->i32)
    value = build_bitcast(ir, value, LLVMVectorType(ir->i8, 4));
  return build_resize_lanes(ir, value, bits, is_signed);
}

Value lift_integer_dot(Lifter *lifter) {
  enum { SIGNED_SIGNED, UNSIGNED_UNSIGNED, SIGNED_UNSIGNED, KINDS };
  Ir *ir = lifter->ir;
  unsigned kind = (lifter->at->opcode - SpvOpSDot) % KINDS;
  Type type = result_type(lifter)->llvm;
  expect(lifter, is_integer(type), "the result must be an integer");
  Value left = dot_operand(lifter, 0, lane_bits(ir, type), kind != UNSIGNED_UNSIGNED);
  Value right = dot_operand(lifter, 1, lane_bits(ir, type), kind == SIGNED_SIGNED);
  expect(lifter, type_of(left) == type_of(right), "the operands differ in their lanes");
  Value sum = fold_lanes(lifter, LLVMAdd, build(ir, LLVMMul, left, right));
  if (lifter->at->opcode < SpvOpSDotAccSat)
    return sum;
  return build_intrinsic(ir, kind == UNSIGNED_UNSIGNED ? "uadd.sat" : "sadd.sat",
                         VALUES(sum, typed_at(lifter, 2, type)));
}

Value lift_hint(Lifter *lifter) {
  Ir *ir = lifter->ir;
  if (lifter->at->opcode == SpvOpAssumeTrueKHR)
    return build_overloaded(ir, "assume", NULL, 0, VALUES(typed_at(lifter, 0, ir->i1)));
  if (lifter->at->opcode == SpvOpArithmeticFenceEXT)
    return build_intrinsic(ir, "arithmetic.fence", VALUES(floats_at(lifter, 0)));
  Value value = value_at(lifter, 0), expected = same_as_first(lifter, value);
  if (is_integer(type_of(value)))
    return build_intrinsic(ir, "expect", VALUES(value, expected));
  ir_warn(ir, "LLVM expects only scalars, so the hint OpExpectKHR on a vector is dropped");
  return value;
}

// Lowerings of ordinary instructions on booleans and on odd or wide integers.
#include "legalize/legalizer.h"

// Above this many limbs a product is long enough to be worth writing only once.
enum { LONGEST_INLINE_PRODUCT = 4, MOST_SELECTED_MEMBERS = 16 };

// A divisor of 0 is undefined and a shift by 1 is poison, which leaves one case of each.
static Value boolean_arithmetic(Ir *ir, LLVMOpcode opcode, Value left, Value right) {
  if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul)
    return build(ir, opcode == LLVMMul ? LLVMAnd : LLVMXor, left, right);
  return opcode == LLVMURem || opcode == LLVMSRem ? constant_like(left, 0) : left;
}

static void define_product(Ir *ir, Value function, const void *data) {
  (void)data;
  build_return(ir, build(ir, LLVMMul, LLVMGetParam(function, 0), LLVMGetParam(function, 1)));
}

// Long division, one bit at a time from the dividend's highest. The dividend shifts out into the
// remainder as the quotient shifts in behind it. Returns {quotient, remainder}.
static void define_division(Ir *ir, Value function, const void *data) {
  (void)data;
  Value dividend = LLVMGetParam(function, 0), divisor = LLVMGetParam(function, 1);
  unsigned bits = lane_bits(ir, type_of(dividend));
  Block entry = LLVMGetInsertBlock(ir->builder);
  Block loop = add_block(ir, function), done = add_block(ir, function);
  Value skipped = build_intrinsic(
      ir, "ctlz", VALUES(build_with(ir, LLVMOr, dividend, 1), LLVMConstNull(ir->i1)));
  Value first_bits = build(ir, LLVMShl, dividend, skipped);
  Value first_step = build_resize(ir, skipped, ir->i32, false);
  LLVMBuildBr(ir->builder, loop);

  build_at_end(ir, loop);
  Value step = build_phi(ir, first_step, entry), shifting = build_phi(ir, first_bits, entry);
  Value remainder = build_phi(ir, constant_like(dividend, 0), entry);
  Value incoming = build_with(ir, LLVMLShr, shifting, bits - 1);
  Value doubled = build(ir, LLVMOr, build_with(ir, LLVMShl, remainder, 1), incoming);
  Value fits = build_compare(ir, LLVMIntUGE, doubled, divisor);
  Value next_remainder = build_select(ir, fits, build(ir, LLVMSub, doubled, divisor), doubled);
  Value digit = build_resize(ir, fits, type_of(dividend), false);
  Value next_bits = build(ir, LLVMOr, build_with(ir, LLVMShl, shifting, 1), digit);
  Value next_step = build_with(ir, LLVMAdd, step, 1);
  add_incoming(step, next_step, loop);
  add_incoming(shifting, next_bits, loop);
  add_incoming(remainder, next_remainder, loop);
  LLVMBuildCondBr(ir->builder, build_compare_with(ir, LLVMIntULT, next_step, bits), loop, done);

  build_at_end(ir, done);
  build_return(ir, build_pair(ir, next_bits, next_remainder));
}

static Value wide_division(Legalizer *legalizer, LLVMOpcode opcode, Value left, Value right) {
  Ir *ir = legalizer->ir;
  bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
  bool is_remainder = opcode == LLVMURem || opcode == LLVMSRem;
  Value no = LLVMConstNull(ir->i1);
  Value left_negative = is_signed ? build_is_negative(ir, left) : no;
  Value right_negative = is_signed ? build_is_negative(ir, right) : no;
  Type pair = LLVMStructTypeInContext(ir->context, TYPES(type_of(left), type_of(left)), false);
  left = build_negate_if(ir, left_negative, left);
  right = build_negate_if(ir, right_negative, right);
  Value both = call_helper(ir, &legalizer->helpers, "divide", define_division, NULL, pair,
                           VALUES(left, right));
  Value negative = is_remainder ? left_negative : build(ir, LLVMXor, left_negative, right_negative);
  return build_negate_if(ir, negative, build_member(ir, both, is_remainder));
}

static bool is_in_helper(const Legalizer *legalizer, Value instruction) {
  FOR_EACH (helper, &legalizer->helpers)
    if (helper->function == function_around(instruction))
      return true;
  return false;
}

Value lower_integer_arithmetic(Legalizer *legalizer, Value instruction) {
  Ir *ir = legalizer->ir;
  Type type = type_of(instruction);
  if (!illegalities_of(legalizer, type))
    return NULL;
  LLVMOpcode opcode = instruction_opcode(instruction);
  bool divides = opcode >= LLVMUDiv && opcode <= LLVMSRem && is_wide(legalizer, type);
  bool is_long_product = opcode == LLVMMul && !is_in_helper(legalizer, instruction) &&
                         limb_count(legalizer, lane_bits(ir, type)) > LONGEST_INLINE_PRODUCT;
  if (!is_boolean(legalizer->ir, type) && !divides && !is_long_product)
    return NULL;
  build_before(ir, instruction);
  Value left = operand(instruction, 0), right = operand(instruction, 1);
  if (is_boolean(legalizer->ir, type))
    return boolean_arithmetic(ir, opcode, left, right);
  if (is_vector(type))
    return scalarize(legalizer, instruction);
  if (divides)
    return wide_division(legalizer, opcode, left, right);
  return call_helper(ir, &legalizer->helpers, "multiply", define_product, NULL, type,
                     VALUES(left, right));
}

Value lower_integer_comparison(Legalizer *legalizer, Value comparison) {
  Ir *ir = legalizer->ir;
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  if (predicate <= LLVMIntNE || !is_boolean(legalizer->ir, operand_type(comparison, 0)))
    return NULL;
  build_before(ir, comparison);
  bool is_signed = predicate >= LLVMIntSGT;
  Value left = build_resize_lanes(ir, operand(comparison, 0), 8, is_signed);
  return build_compare(ir, predicate, left,
                       build_resize_lanes(ir, operand(comparison, 1), 8, is_signed));
}

// An odd selector is widened. A wide one first becomes the number of the case that it matches.
Value lower_switch(Legalizer *legalizer, Value instruction) {
  Ir *ir = legalizer->ir;
  Value selector = operand(instruction, 0);
  if (has_arithmetic(legalizer, type_of(selector)))
    return note_length(legalizer, instruction);
  build_before(ir, instruction);
  unsigned count = LLVMGetNumSuccessors(instruction) - 1;
  bool is_numbered = is_wide(legalizer, type_of(selector));
  Value legal = is_numbered ? constant_i32(ir, count) : build_limb(legalizer, selector, 0);
  for (unsigned i = 0; is_numbered && i < count; i++) {
    Value matches = build_compare(ir, LLVMIntEQ, selector, accessor_case_value(instruction, i));
    legal = build_select(ir, matches, constant_i32(ir, i), legal);
  }
  Value twin = LLVMBuildSwitch(ir->builder, legal, LLVMGetSwitchDefaultDest(instruction), count);
  for (unsigned i = 0; i < count; i++)
    LLVMAddCase(twin,
                is_numbered ? constant_i32(ir, i)
                            : build_limb(legalizer, accessor_case_value(instruction, i), 0),
                LLVMGetSuccessor(instruction, i + 1));
  return twin;
}

// OpSelect never takes handles, and takes aggregates only from SPIR-V 1.4 on.
Value lower_select(Legalizer *legalizer, Value select) {
  Ir *ir = legalizer->ir;
  Type type = type_of(select);
  if (!is_aggregate(type) &&
      (!is_kind(type, LLVMTargetExtTypeKind) || legalizer->target->has_descriptors))
    return NULL;
  build_before(ir, select);
  Value condition = operand(select, 0), if_true = operand(select, 1), if_false = operand(select, 2);
  if (!is_aggregate(type) || member_count(type) > MOST_SELECTED_MEMBERS)
    return build_choice(ir, &legalizer->helpers, condition, if_true, if_false);
  Value members[MOST_SELECTED_MEMBERS];
  for (unsigned i = 0; i < member_count(type); i++) {
    Value first = build_member(ir, if_true, i);
    members[i] = build_select(ir, condition, first, build_member(ir, if_false, i));
  }
  return build_aggregate(ir, type, members, member_count(type));
}

Value lower_lane_index(Legalizer *legalizer, Value access) {
  Ir *ir = legalizer->ir;
  unsigned at = operand_count(access) - 1;
  if (has_arithmetic(legalizer, operand_type(access, at)))
    return NULL;
  build_before(ir, access);
  LLVMSetOperand(access, at, build_resize(ir, operand(access, at), ir->i32, false));
  return access;
}

Value lower_pointer_cast(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  bool from_integer = LLVMIsAIntToPtrInst(cast) != NULL;
  Value source = operand(cast, 0);
  Type integer = type_of(from_integer ? source : cast);
  if (has_arithmetic(legalizer, integer) || lane_type(integer) == ir->size_type)
    return NULL;
  build_before(ir, cast);
  Type address = shaped_like(integer, ir->size_type);
  if (from_integer)
    return build_cast(ir, LLVMIntToPtr, build_resize(ir, source, address, false), type_of(cast));
  return build_resize(ir, build_cast(ir, LLVMPtrToInt, source, address), integer, false);
}

// Boolean vectors are legal but have no bits, so reshaping one is for split_vectors too.
Value lower_bitcast(Legalizer *legalizer, Value cast) {
  if (is_boolean(legalizer->ir, type_of(cast)) || is_boolean(legalizer->ir, operand_type(cast, 0)))
    legalizer->found |= ILLEGAL_VECTOR;
  return NULL;
}

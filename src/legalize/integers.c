// Afterwards every integer has a width that the target has. A narrower one is one limb of the next
// such width, and a wider one is several of the widest; either way the bits above it are zero.
// A float that the target lacks has only been moved and reinterpreted since the walk, so it counts
// too.
#include "legalize/split.h"

// An integer of any width, legal ones included, as its limbs.
typedef struct {
  Value *limbs;
  unsigned count, bits;
} Number;

static bool splits(Legalizer *legalizer, Type type) {
  return illegalities_of(legalizer, type) & ILLEGAL_INTEGER && !is_vector(type);
}

static Values split(Legalizer *legalizer, Value whole) {
  Ir *ir = legalizer->ir;
  Value bits = build_bits(ir, whole);
  Values limbs = new_parts(ir, limb_count(legalizer, lane_bits(ir, type_of(whole))));
  for (unsigned i = 0; i < limbs.count; i++)
    limbs.items[i] = build_limb(legalizer, bits, i);
  return limbs;
}

static Value join(Legalizer *legalizer, Type type, Values parts) {
  Ir *ir = legalizer->ir;
  return build_bitcast(
      ir, build_from_limbs(legalizer, integer_like(ir, type), parts.items, (unsigned)parts.count),
      type);
}

static Number number_of(Splitter *splitter, Value value) {
  Values parts = parts_of(splitter, value);
  return (Number){parts.items, (unsigned)parts.count, lane_bits(splitter->ir, type_of(value))};
}

static Type limb_type(Number number) {
  return type_of(number.limbs[0]);
}

static unsigned limb_width(Number number) {
  return LLVMGetIntTypeWidth(limb_type(number));
}

// How many bits of the highest limb belong to the number.
static unsigned top_bits(Number number) {
  return number.bits - (number.count - 1) * limb_width(number);
}

static Number zero_number(Legalizer *legalizer, unsigned bits) {
  Ir *ir = legalizer->ir;
  Number number = {.count = limb_count(legalizer, bits), .bits = bits};
  number.limbs = NEW_ARRAY(ir->scratch, Value, number.count);
  Value zero = constant(integer_type(ir, bits == 1 ? 1 : limb_bits(legalizer, bits)), 0);
  for (unsigned i = 0; i < number.count; i++)
    number.limbs[i] = zero;
  return number;
}

static Number copy_of(Ir *ir, Number number) {
  number.limbs = arena_copy(ir->scratch, number.limbs, number.count * sizeof(Value));
  return number;
}

static Number cleared_above(Ir *ir, Number number) {
  Value *top = &number.limbs[number.count - 1];
  *top = build(ir, LLVMAnd, *top, constant_bit_range(ir, limb_type(number), 0, top_bits(number)));
  return number;
}

// A copy whose highest limb is filled with the sign, for use within one operation.
static Number sign_filled(Ir *ir, Number number) {
  number = copy_of(ir, number);
  Value *top = &number.limbs[number.count - 1];
  unsigned spare = limb_width(number) - top_bits(number);
  *top = build_with(ir, LLVMAShr, build_with(ir, LLVMShl, *top, spare), spare);
  return number;
}

// What the limbs above the highest would hold.
static Value fill_of(Ir *ir, Number number, bool is_signed) {
  Value top = number.limbs[number.count - 1];
  return is_signed ? build_with(ir, LLVMAShr, top, limb_width(number) - 1) : constant_like(top, 0);
}

static Number resized(Legalizer *legalizer, Number source, unsigned bits, bool is_signed) {
  Ir *ir = legalizer->ir;
  Number result = zero_number(legalizer, bits);
  if (is_signed)
    source = sign_filled(ir, source);
  unsigned shared = MIN(source.count, result.count);
  Type type = limb_type(result);
  for (unsigned i = 0; i < shared; i++)
    result.limbs[i] = build_resize(ir, source.limbs[i], type, is_signed);
  Value fill = fill_of(ir, (Number){result.limbs, shared}, is_signed);
  for (unsigned i = shared; i < result.count; i++)
    result.limbs[i] = fill;
  return bits < source.bits || is_signed ? cleared_above(ir, result) : result;
}

// Adds or subtracts `other` and a carry of 0 or 1 in place, and returns the carry out.
static Value carry_into(Ir *ir, LLVMOpcode opcode, Value *limb, Value other, Value carry) {
  Value out = LLVMConstNull(ir->i1);
  const Value terms[] = {other, carry};
  for (size_t i = 0; i < COUNT_OF(terms); i++) {
    Value before = *limb;
    *limb = build(ir, opcode, before, terms[i]);
    Value wrapped = opcode == LLVMAdd ? build_compare(ir, LLVMIntULT, *limb, before)
                                      : build_compare(ir, LLVMIntULT, before, terms[i]);
    out = build(ir, LLVMOr, out, wrapped);
  }
  return build_resize(ir, out, type_of(*limb), false);
}

static Number sum(Ir *ir, LLVMOpcode opcode, Number left, Number right) {
  Number result = copy_of(ir, left);
  Value carry = constant(limb_type(left), 0);
  for (unsigned i = 0; i < result.count; i++)
    carry = carry_into(ir, opcode, &result.limbs[i], right.limbs[i], carry);
  return cleared_above(ir, result);
}

static Value high_product_by_halves(Ir *ir, Value left, Value right) {
  unsigned half = lane_bits(ir, type_of(left)) / 2;
  uint64_t mask = (UINT64_C(1) << half) - 1;
  Value left_low = build_with(ir, LLVMAnd, left, mask);
  Value left_high = build_with(ir, LLVMLShr, left, half);
  Value right_low = build_with(ir, LLVMAnd, right, mask);
  Value right_high = build_with(ir, LLVMLShr, right, half);
  Value lowest = build_with(ir, LLVMLShr, build(ir, LLVMMul, left_low, right_low), half);
  Value first = build(ir, LLVMAdd, build(ir, LLVMMul, left_high, right_low), lowest);
  Value second = build(ir, LLVMMul, left_low, right_high);
  second = build(ir, LLVMAdd, second, build_with(ir, LLVMAnd, first, mask));
  Value high = build(ir, LLVMMul, left_high, right_high);
  high = build(ir, LLVMAdd, high, build_with(ir, LLVMLShr, first, half));
  return build(ir, LLVMAdd, high, build_with(ir, LLVMLShr, second, half));
}

Value build_high_product(Legalizer *legalizer, Value left, Value right) {
  Ir *ir = legalizer->ir;
  if (is_zero(left) || is_zero(right))
    return constant_like(left, 0);
  if (legalizer->target->math == MATH_GLSL) {
    if (!target_has(legalizer->target, FEATURE_MUL_EXTENDED))
      return high_product_by_halves(ir, left, right);
    Type halves = LLVMStructTypeInContext(ir->context, TYPES(type_of(left), type_of(left)), false);
    return build_member(
        ir, build_operation(legalizer->callees, OP(UMulExtended), halves, VALUES(left, right)), 1);
  }
  Value builtin = build_opencl_operation(legalizer, STD(UMul_hi), VALUES(left, right));
  return builtin ? builtin : high_product_by_halves(ir, left, right);
}

// Schoolbook multiplication, of the limbs that reach the result. A product of two limbs plus two
// more limbs still fits in two, so `carry` can't overflow.
static Number product(Legalizer *legalizer, Number left, Number right) {
  Ir *ir = legalizer->ir;
  Number result = zero_number(legalizer, left.bits);
  Value zero = constant(limb_type(left), 0);
  for (unsigned i = 0; i < result.count; i++) {
    Value carry = zero;
    for (unsigned j = 0; i + j < result.count; j++) {
      Value *limb = &result.limbs[i + j];
      Value first =
          carry_into(ir, LLVMAdd, limb, build(ir, LLVMMul, left.limbs[i], right.limbs[j]), zero);
      Value second = carry_into(ir, LLVMAdd, limb, carry, zero);
      if (i + j + 1 < result.count) {
        carry =
            build(ir, LLVMAdd, build_high_product(legalizer, left.limbs[i], right.limbs[j]), first);
        carry = build(ir, LLVMAdd, carry, second);
      }
    }
  }
  return cleared_above(ir, result);
}

// The bits that a shift by less than a limb moves in from the neighbour, in two steps because a
// shift by the whole width is poison.
static Value spilled_bits(Ir *ir, LLVMOpcode toward, Value neighbour, Value amount) {
  unsigned width = lane_bits(ir, type_of(neighbour));
  uint64_t known;
  if (constant_number(amount, &known))
    return known ? build_with(ir, toward, neighbour, width - known) : constant_like(neighbour, 0);
  Value once = build_with(ir, toward, neighbour, 1);
  return build(ir, toward, once, build_with(ir, LLVMXor, amount, width - 1));
}

// Moves by whole limbs, one power of two at a time, and then by the rest.
static Number shifted(Ir *ir, LLVMOpcode opcode, Number source, Value amount) {
  Number result = opcode == LLVMAShr ? sign_filled(ir, source) : copy_of(ir, source);
  Value fill = fill_of(ir, result, opcode == LLVMAShr);
  unsigned width = limb_width(source), count = source.count;
  bool is_left = opcode == LLVMShl;
  // Each pass starts at the end that the bits move to, so that it reads limbs not yet changed.
  Value *first = is_left ? result.limbs + count - 1 : result.limbs;
  ptrdiff_t step = is_left ? -1 : 1;
  for (unsigned distance = 1; distance < count; distance *= 2) {
    Value moves = build_compare_with(
        ir, LLVMIntNE, build_with(ir, LLVMAnd, amount, (uint64_t)distance * width), 0);
    for (unsigned i = 0; i < count; i++)
      first[step * i] = build_select(
          ir, moves, i + distance < count ? first[step * (i + distance)] : fill, first[step * i]);
  }
  if (count > 1)
    amount = build_with(ir, LLVMAnd, amount, width - 1);
  for (unsigned i = 0; i + 1 < count; i++) {
    Value own = build(ir, is_left ? LLVMShl : LLVMLShr, first[step * i], amount);
    first[step * i] =
        build(ir, LLVMOr, own,
              spilled_bits(ir, is_left ? LLVMLShr : LLVMShl, first[step * (i + 1)], amount));
  }
  first[step * (count - 1)] = build(ir, opcode, first[step * (count - 1)], amount);
  return opcode == LLVMLShr ? result : cleared_above(ir, result);
}

// The highest limb that differs decides, and only the very highest has a sign.
static Value compared(Ir *ir, LLVMIntPredicate predicate, Number left, Number right) {
  bool is_signed = predicate >= LLVMIntSGT;
  if (is_signed) {
    left = sign_filled(ir, left);
    right = sign_filled(ir, right);
  }
  LLVMIntPredicate below_top = is_signed ? predicate - (LLVMIntSGT - LLVMIntUGT) : predicate;
  Value result = NULL;
  for (unsigned i = 0; i < left.count; i++) {
    Value here = build_compare(ir, i + 1 == left.count ? predicate : below_top, left.limbs[i],
                               right.limbs[i]);
    if (result && predicate <= LLVMIntNE)
      here = build(ir, predicate == LLVMIntEQ ? LLVMAnd : LLVMOr, result, here);
    else if (result)
      here = build_select(ir, build_compare(ir, LLVMIntEQ, left.limbs[i], right.limbs[i]), result,
                          here);
    result = here;
  }
  return result;
}

// The walk has left only divisions of one limb.
static Number limbwise(Ir *ir, LLVMOpcode opcode, Number left, Number right) {
  bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
  left = is_signed ? sign_filled(ir, left) : copy_of(ir, left);
  right = is_signed ? sign_filled(ir, right) : right;
  for (unsigned i = 0; i < left.count; i++)
    left.limbs[i] = build(ir, opcode, left.limbs[i], right.limbs[i]);
  return is_signed ? cleared_above(ir, left) : left;
}

// Goes through the value's own bytes and no others, in pieces whose sizes are powers of two.
static Number accessed(Ir *ir, Value access, Number number) {
  bool is_load = LLVMIsALoadInst(access);
  unsigned bytes = (number.bits + 7) / 8, limb_bytes = limb_width(number) / 8;
  for (unsigned at = 0, size = limb_bytes; at < bytes; at += size) {
    while (size > bytes - at)
      size /= 2;
    Type type = integer_type(ir, 8 * size);
    Value *limb = &number.limbs[at / limb_bytes];
    uint64_t shift = (uint64_t)(at % limb_bytes) * 8;
    if (is_load) {
      Value piece =
          build_resize(ir, build_partial_load(ir, access, type, at), type_of(*limb), false);
      *limb = build(ir, LLVMOr, *limb, build_with(ir, LLVMShl, piece, shift));
    } else {
      Value piece = build_resize(ir, build_with(ir, LLVMLShr, *limb, shift), type, false);
      build_partial_store(ir, access, piece, at);
    }
  }
  return is_load && number.bits % 8 ? cleared_above(ir, number) : number;
}

static Number binary_result(Splitter *splitter, Value instruction, LLVMOpcode opcode) {
  Ir *ir = splitter->ir;
  Number left = number_of(splitter, operand(instruction, 0));
  Number right = number_of(splitter, operand(instruction, 1));
  switch (opcode) {
  case LLVMAdd:
  case LLVMSub:
    return sum(ir, opcode, left, right);
  case LLVMMul:
    return product(splitter->legalizer, left, right);
  case LLVMShl:
  case LLVMLShr:
  case LLVMAShr:
    return shifted(ir, opcode, left, right.limbs[0]);
  case LLVMICmp:
    return (Number){
        one_part(ir, compared(ir, LLVMGetICmpPredicate(instruction), left, right)).items, 1, 1};
  default:
    return limbwise(ir, opcode, left, right);
  }
}

static Number chosen(Splitter *splitter, Value select) {
  Number result = copy_of(splitter->ir, number_of(splitter, operand(select, 1)));
  Number other = number_of(splitter, operand(select, 2));
  for (unsigned i = 0; i < result.count; i++)
    result.limbs[i] =
        build_select(splitter->ir, operand(select, 0), result.limbs[i], other.limbs[i]);
  return result;
}

static Number frozen(Ir *ir, Number number) {
  number = copy_of(ir, number);
  for (unsigned i = 0; i < number.count; i++)
    number.limbs[i] = LLVMBuildFreeze(ir->builder, number.limbs[i], "");
  return cleared_above(ir, number);
}

// Without integers of 16 bits, a half is the first lane of a word.
static Value build_16_bits_as(Legalizer *legalizer, Value value, Type type) {
  Ir *ir = legalizer->ir;
  Type half = LLVMHalfTypeInContext(ir->context), pair = LLVMVectorType(half, 2);
  Value first = constant_i32(ir, 0);
  if (target_has_integer(legalizer->target, 16))
    return build_bitcast(ir, value, type == half ? half : ir->i16);
  if ((type_of(value) == half) == (type == half))
    return value;
  if (type == half)
    return LLVMBuildExtractElement(ir->builder, build_bitcast(ir, value, pair), first, "");
  return build_bitcast(
      ir, LLVMBuildInsertElement(ir->builder, LLVMConstNull(pair), value, first, ""), ir->i32);
}

static bool is_legal_float(Legalizer *legalizer, Type type) {
  return is_float(type) && !splits(legalizer, type);
}

// Without integers of 64 bits, a double is a pair of words.
static Number double_as(Splitter *splitter, Value value, Type type) {
  Ir *ir = splitter->ir;
  Type pair = LLVMVectorType(ir->i32, 2);
  Number result = zero_number(splitter->legalizer, 64);
  if (is_float(type)) {
    Value words = build_vector(ir, pair, number_of(splitter, value).limbs);
    result.limbs[0] = build_bitcast(ir, words, type);
    return (Number){result.limbs, 1, 64};
  }
  Value words = build_bitcast(ir, value, pair);
  for (unsigned i = 0; i < 2; i++)
    result.limbs[i] = LLVMBuildExtractElement(ir->builder, words, constant_i32(ir, i), "");
  return result;
}

// No limbs means that the instruction needs its operands whole.
static Number result_of(Splitter *splitter, Value instruction, LLVMOpcode opcode) {
  Legalizer *legalizer = splitter->legalizer;
  Ir *ir = splitter->ir;
  Type type = type_of(instruction);
  unsigned bits = lane_bits(ir, type);
  if (LLVMIsABinaryOperator(instruction) || opcode == LLVMICmp)
    return binary_result(splitter, instruction, opcode);
  if (opcode == LLVMSelect)
    return chosen(splitter, instruction);
  if ((opcode == LLVMLoad || opcode == LLVMStore) && !LLVMGetOrdering(instruction))
    return accessed(ir, instruction,
                    opcode == LLVMLoad ? zero_number(legalizer, bits)
                                       : number_of(splitter, operand(instruction, 0)));
  if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt)
    return resized(legalizer, number_of(splitter, operand(instruction, 0)), bits,
                   opcode == LLVMSExt);
  if (opcode == LLVMFreeze)
    return frozen(ir, number_of(splitter, operand(instruction, 0)));
  if (opcode != LLVMBitCast)
    return (Number){0};
  Type source = operand_type(instruction, 0);
  bool has_float = is_legal_float(legalizer, type) || is_legal_float(legalizer, source);
  if (has_float && bits == 64 && legalizer->target->emulates_opencl)
    return double_as(splitter, operand(instruction, 0), type);
  if (has_float && bits > 16)
    return (Number){0};
  Number same = copy_of(ir, number_of(splitter, operand(instruction, 0)));
  if (bits == 16)
    same.limbs[0] =
        build_16_bits_as(legalizer, same.limbs[0], splits(legalizer, type) ? ir->i16 : type);
  return same;
}

static bool rewrite(Splitter *splitter, Value instruction, Values *result) {
  if (!involves_split_type(splitter, instruction))
    return false;
  Number number = result_of(splitter, instruction, instruction_opcode(instruction));
  *result = (Values){number.limbs, number.count, number.count};
  return number.count > 0;
}

void split_integers(Legalizer *legalizer, Value function) {
  static const SplitRules rules = {splits, split, join, rewrite};
  Splitter splitter = start_splitting(legalizer, &rules);
  split_function(&splitter, function);
}

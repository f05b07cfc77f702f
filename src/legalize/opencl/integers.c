// OpenCL's integer functions, and the instructions on bits that Vulkan has for 32 of them only.
#include "legalize/opencl/arithmetic.h"

enum { X, Y, Z };
enum { ROUNDS_UP = 64, ADDS = 128, MIXED = 256 }; // the last: the second factor is unsigned

static unsigned width(const Use *use) {
  return lane_bits(use->ir, use->type);
}

static Value extreme(const Use *use, bool is_greatest, Value left, Value right) {
  static const char *const names[2][2] = {{"umin", "umax"}, {"smin", "smax"}};
  return build_intrinsic(use->ir, names[use->variant & SIGNED][is_greatest], VALUES(left, right));
}

static Value first_argument(const Use *use) {
  return use->arguments[X];
}

// The intrinsic's flag would make its extreme case poison.
static Value without_poison(const Use *use) {
  return build_intrinsic(use->ir, use->name.start,
                         VALUES(use->arguments[X], LLVMConstNull(use->ir->i1)));
}

static Value count_ones(const Use *use) {
  return build_resize(use->ir, expand_as_intrinsic(use), use->type, false);
}

static Value distance(const Use *use) {
  Value greater = extreme(use, true, use->arguments[X], use->arguments[Y]);
  return build(use->ir, LLVMSub, greater,
               extreme(use, false, use->arguments[X], use->arguments[Y]));
}

static Value clamp(const Use *use) {
  return extreme(use, false, extreme(use, true, use->arguments[X], use->arguments[Y]),
                 use->arguments[Z]);
}

// x + y is 2 (x & y) + (x ^ y), and 2 (x | y) - (x ^ y).
static Value average(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X], y = use->arguments[Y];
  bool rounds_up = use->variant & ROUNDS_UP;
  Value half =
      build_with(ir, use->variant & SIGNED ? LLVMAShr : LLVMLShr, build(ir, LLVMXor, x, y), 1);
  return build(ir, rounds_up ? LLVMSub : LLVMAdd, build(ir, rounds_up ? LLVMOr : LLVMAnd, x, y),
               half);
}

static Value rotate(const Use *use) {
  return build_intrinsic(use->ir, "fshl",
                         VALUES(use->arguments[X], use->arguments[X], use->arguments[Y]));
}

static Value upsample(const Use *use) {
  Ir *ir = use->ir;
  Value high = build_resize(ir, use->arguments[X], use->type, false);
  high = build_with(ir, LLVMShl, high, width(use) / 2);
  return build(ir, LLVMOr, high, build_resize(ir, use->arguments[Y], use->type, false));
}

// ---- Products ----------------------------------------------------------------------------------

static Value with_addend(const Use *use, Value product) {
  return use->variant & ADDS ? build(use->ir, LLVMAdd, product, use->arguments[Z]) : product;
}

static Value low_product(const Use *use) {
  return with_addend(use, build(use->ir, LLVMMul, use->arguments[X], use->arguments[Y]));
}

static Value widened(const Use *use, unsigned index) {
  Value value = use->arguments[index];
  return build_resize_lanes(use->ir, value, 2 * lane_bits(use->ir, type_of(value)),
                            use->variant & SIGNED);
}

static Value wide_product(const Use *use) {
  Value left = widened(use, X);
  return build(use->ir, LLVMMul, left, widened(use, Y));
}

// Words don't go through 64 bits, which a device may lack. As an unsigned number a negative factor
// is 2^32 too large.
static Value upper_half(const Use *use) {
  Ir *ir = use->ir;
  Type type = type_of(use->arguments[X]);
  if (lane_type(type) != ir->i32)
    return build_resize(ir, build_with(ir, LLVMLShr, wide_product(use), lane_bits(ir, type)), type,
                        false);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++) {
    Value left = build_lane(ir, use->arguments[X], i);
    lanes[i] = build_high_product(use->legalizer, left, build_lane(ir, use->arguments[Y], i));
  }
  Value high = build_vector(ir, type, lanes);
  for (unsigned i = 0; use->variant & SIGNED && i < 2; i++) {
    Value sign = build_with(ir, LLVMAShr, use->arguments[i], 31);
    high = build(ir, LLVMSub, high, build(ir, LLVMAnd, sign, use->arguments[!i]));
  }
  return high;
}

static Value high_product(const Use *use) {
  return with_addend(use, upper_half(use));
}

static Value saturating_product(const Use *use) {
  Value product = wide_product(use), sum = build(use->ir, LLVMAdd, product, widened(use, Z));
  return build_saturation(use->ir, sum, use->variant & SIGNED, use->type, use->variant & SIGNED);
}

// Whether an instruction with two results has to be expanded.
static bool lacks_pair(const Use *use, bool has_instruction) {
  Type type = type_of(use->arguments[X]);
  if (has_instruction && !illegalities_of(use->legalizer, type))
    return false;
  if (!is_struct(use->type) || member_count(use->type) != 2 || member_type(use->type, 0) != type ||
      member_type(use->type, 1) != type)
    ir_reject(use->ir, "the result must be a struct of two members of the operands' type");
  return true;
}

static Value extended_product(const Use *use) {
  if (!lacks_pair(use, target_has(use->legalizer->target, FEATURE_MUL_EXTENDED)))
    return NULL;
  Value low = low_product(use);
  return build_aggregate(use->ir, use->type, VALUES(low, upper_half(use)));
}

static Value with_carry(const Use *use) {
  Ir *ir = use->ir;
  if (!lacks_pair(use, true))
    return NULL;
  Value both = build_intrinsic(ir, use->name.start, use->arguments, 2);
  Value result = build_member(ir, both, 0);
  Value carry = build_resize(ir, build_member(ir, both, 1), type_of(result), false);
  return build_aggregate(ir, use->type, VALUES(result, carry));
}

// The instructions need a feature of the device, which naming their extension promises.
static Value dot_product(const Use *use) {
  Ir *ir = use->ir;
  Type type = type_of(use->arguments[X]);
  if (target_prefers(use->legalizer->target, EXTENSION_KHR_integer_dot_product) &&
      !illegalities_of(use->legalizer, type) && !illegalities_of(use->legalizer, use->type))
    return NULL;
  bool is_packed = !is_vector(type), is_signed = use->variant & SIGNED;
  if (is_packed && type != ir->i32)
    ir_reject(ir, "a packed vector has 32 bits");
  Value sum = constant(use->type, 0), factors[2];
  for (unsigned lane = 0; lane < (is_packed ? 4 : lane_count(type)); lane++) {
    for (unsigned i = 0; i < 2; i++) {
      bool has_sign = is_signed && !(i == Y && use->variant & MIXED);
      Value factor = build_lane(ir, use->arguments[i], lane);
      if (is_packed)
        factor = build_with(ir, has_sign ? LLVMAShr : LLVMLShr,
                            build_with(ir, LLVMShl, factor, 24 - 8 * lane), 24);
      factors[i] = build_resize(ir, factor, use->type, has_sign);
    }
    sum = build(ir, LLVMAdd, sum, build(ir, LLVMMul, factors[X], factors[Y]));
  }
  return use->name.length ? build_intrinsic(ir, use->name.start, VALUES(sum, use->arguments[Z]))
                          : sum;
}

// ---- Bit fields --------------------------------------------------------------------------------

static Value field_operand(const Use *use, unsigned index) {
  return build_splat(use->ir,
                     build_resize(use->ir, use->arguments[index], lane_type(use->type), false),
                     use->type);
}

static bool has_bit_fields(const Use *use) {
  return width(use) == 32 && !illegalities_of(use->legalizer, use->type);
}

// An empty field may lie at the very end, and would make its shifts poison.
static Value unless_empty(const Use *use, Value count, Value result, Value otherwise) {
  return build_select(use->ir, build_compare_with(use->ir, LLVMIntNE, count, 0), result, otherwise);
}

static Value insert_field(const Use *use) {
  Ir *ir = use->ir;
  if (has_bit_fields(use))
    return NULL;
  Value base = use->arguments[X], offset = field_operand(use, 2), count = field_operand(use, 3);
  Value others = build(ir, LLVMSub, constant(use->type, width(use)), count);
  Value mask = build(ir, LLVMShl, build(ir, LLVMLShr, LLVMConstAllOnes(use->type), others), offset);
  Value change = build(ir, LLVMXor, base, build(ir, LLVMShl, use->arguments[Y], offset));
  return unless_empty(use, count, build(ir, LLVMXor, base, build(ir, LLVMAnd, change, mask)), base);
}

static Value extract_field(const Use *use) {
  Ir *ir = use->ir;
  if (has_bit_fields(use))
    return NULL;
  Value offset = field_operand(use, 1), count = field_operand(use, 2);
  Value others = build(ir, LLVMSub, constant(use->type, width(use)), count);
  Value leading = build(ir, LLVMShl, use->arguments[X], build(ir, LLVMSub, others, offset));
  Value field = build(ir, use->variant & SIGNED ? LLVMAShr : LLVMLShr, leading, others);
  return unless_empty(use, count, field, constant(use->type, 0));
}

#define BOTH_SIGNS(name, expand, variant)                                                          \
  {STD(S##name), expand, (variant) | SIGNED}, {                                                    \
    STD(U##name), expand, variant                                                                  \
  }
#define BOTH_INTRINSICS(name, intrinsic)                                                           \
  {STD(S##name), expand_as_intrinsic, 0, "s" intrinsic}, {                                         \
    STD(U##name), expand_as_intrinsic, 0, "u" intrinsic                                            \
  }

const ArithmeticRow integer_rows[] = {
    BOTH_INTRINSICS(Max, "max"),
    BOTH_INTRINSICS(Min, "min"),
    BOTH_INTRINSICS(Add_sat, "add.sat"),
    BOTH_INTRINSICS(Sub_sat, "sub.sat"),
    BOTH_SIGNS(Abs_diff, distance, 0),
    BOTH_SIGNS(Clamp, clamp, 0),
    BOTH_SIGNS(Hadd, average, 0),
    BOTH_SIGNS(Rhadd, average, ROUNDS_UP),
    BOTH_SIGNS(_Upsample, upsample, 0),
    BOTH_SIGNS(Mul24, low_product, 0),
    BOTH_SIGNS(Mad24, low_product, ADDS),
    BOTH_SIGNS(Mul_hi, high_product, 0),
    BOTH_SIGNS(Mad_hi, high_product, ADDS),
    BOTH_SIGNS(Mad_sat, saturating_product, 0),
    {STD(SAbs), without_poison, 0, "abs"},
    {STD(UAbs), first_argument},
    {STD(Clz), without_poison, 0, "ctlz"},
    {STD(Ctz), without_poison, 0, "cttz"},
    {STD(Popcount), count_ones, 0, "ctpop"},
    {STD(Rotate), rotate},
    {OP(BitCount), count_ones, 0, "ctpop"},
    {OP(BitReverse), expand_as_intrinsic, 0, "bitreverse"},
    {OP(BitFieldInsert), insert_field},
    {OP(BitFieldSExtract), extract_field, SIGNED},
    {OP(BitFieldUExtract), extract_field},
    {OP(IAddCarry), with_carry, 0, "uadd.with.overflow"},
    {OP(ISubBorrow), with_carry, 0, "usub.with.overflow"},
    {OP(UMulExtended), extended_product},
    {OP(SMulExtended), extended_product, SIGNED},
    {OP(SDot), dot_product, SIGNED},
    {OP(UDot), dot_product},
    {OP(SUDot), dot_product, SIGNED | MIXED},
    {OP(SDotAccSat), dot_product, SIGNED, "sadd.sat"},
    {OP(UDotAccSat), dot_product, 0, "uadd.sat"},
    {OP(SUDotAccSat), dot_product, SIGNED | MIXED, "sadd.sat"},
    {0},
};

// OpenCL's functions on floats that take only a few operations: the exact ones, the common and the
// geometric ones, and relations.
#include "legalize/opencl/arithmetic.h"

#include <math.h>

enum { X, Y, Z };

static Value like(Value other, double value) {
  return constant_float(type_of(other), value);
}

static Value unary(Ir *ir, const char *name, Value value) {
  return build_intrinsic(ir, name, &value, 1);
}

static Value compare_with(Ir *ir, LLVMRealPredicate predicate, Value value, double other) {
  return build_compare_floats(ir, predicate, value, like(value, other));
}

static Value multiply_add(Ir *ir, Value left, Value right, Value addend) {
  return build_intrinsic(ir, "fmuladd", VALUES(left, right, addend));
}

// OpenCL lets it be either zero.
static Value extreme(Ir *ir, bool is_greatest, Value left, Value right) {
  Value result = build_intrinsic(ir, is_greatest ? "maxnum" : "minnum", VALUES(left, right));
  LLVMSetFastMathFlags(result, LLVMFastMathNoSignedZeros);
  return result;
}

// On the bits, which no driver takes for finite.
static Value compare_with_infinity(Ir *ir, LLVMIntPredicate predicate, Value value) {
  return build_compare_with(ir, predicate, build_magnitude(ir, value),
                            float_format(ir, type_of(value)).infinity);
}

// ---- Exact functions ---------------------------------------------------------------------------

static Value instruction(const Use *use) {
  Value result = build(use->ir, variant_opcode(use), use->arguments[X], use->arguments[Y]);
  return copy_fast_math(result, use->call);
}

// No flag relaxes it.
static Value truncated_remainder(const Use *use) {
  return build(use->ir, LLVMFRem, use->arguments[X], use->arguments[Y]);
}

static Value pick_extreme(const Use *use) {
  return extreme(use->ir, use->variant & GREATEST, use->arguments[X], use->arguments[Y]);
}

static Value pick_by_magnitude(const Use *use) {
  Ir *ir = use->ir;
  Value x = unary(ir, "fabs", use->arguments[X]), y = unary(ir, "fabs", use->arguments[Y]);
  LLVMRealPredicate wins = use->variant & GREATEST ? LLVMRealOGT : LLVMRealOLT;
  Value tie = pick_extreme(use);
  Value otherwise = build_select(ir, build_compare_floats(ir, wins, y, x), use->arguments[Y], tie);
  return build_select(ir, build_compare_floats(ir, wins, x, y), use->arguments[X], otherwise);
}

static Value positive_difference(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X], y = use->arguments[Y], difference = build(ir, LLVMFSub, x, y);
  return build_select(ir, build_compare_floats(ir, LLVMRealOLE, x, y), like(x, 0), difference);
}

static Value store_second(const Use *use, Value pair) {
  Ir *ir = use->ir;
  Value second = build_member(ir, pair, 1);
  build_store(ir, second, use->arguments[Y], LLVMABIAlignmentOfType(ir->layout, type_of(second)));
  return build_member(ir, pair, 0);
}

static Value split_at_point(const Use *use) {
  Use pair = *use;
  pair.type = LLVMStructTypeInContext(use->ir->context, TYPES(use->type, use->type), false);
  return store_second(use, expand_modf(&pair));
}

// The difference may round up to 1. A zero or an infinity leaves a zero of its sign.
static Value fraction(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X], whole = unary(ir, "floor", x), rest = build(ir, LLVMFSub, x, whole);
  Value most = like(x, 1 - 0.5 / (double)(float_format(ir, use->type).fraction_mask + 1));
  rest = build_select(ir, build_compare_floats(ir, LLVMRealOGT, rest, most), most, rest);
  Value is_infinite = compare_with_infinity(ir, LLVMIntEQ, x);
  Value has_none = build(ir, LLVMOr, is_infinite, compare_with(ir, LLVMRealOEQ, x, 0));
  rest = build_select(ir, has_none, build_copy_sign(ir, like(x, 0), x), rest);
  return store_second(use, build_pair(ir, rest, whole));
}

static Value build_frexp(Ir *ir, Value value) {
  Type type = type_of(value);
  return build_overloaded(ir, "frexp", TYPES(type, shaped_like(type, ir->i32)), &value, 1);
}

static Value split_exponent(const Use *use) {
  return store_second(use, build_frexp(use->ir, use->arguments[X]));
}

// As clang's FP_ILOGB0 and FP_ILOGBNAN have it, for an integer result.
static Value exponent(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X];
  Value result = build_with(ir, LLVMSub, build_member(ir, build_frexp(ir, x), 1), 1);
  Value of_zero = constant_signed(type_of(result), INT32_MIN);
  Value of_special = constant_like(result, INT32_MAX);
  if (use->type == type_of(x)) {
    result = build_cast(ir, LLVMSIToFP, result, use->type);
    of_zero = like(x, -INFINITY);
    of_special = unary(ir, "fabs", x);
  }
  result = build_select(ir, compare_with_infinity(ir, LLVMIntULT, x), result, of_special);
  return build_select(ir, build_compare_with(ir, LLVMIntEQ, build_magnitude(ir, x), 0), of_zero,
                      result);
}

static Value scale(const Use *use) {
  return build_overloaded(use->ir, "ldexp", TYPES(use->type, type_of(use->arguments[Y])),
                          use->arguments, 2);
}

static Value quiet_nan(const Use *use) {
  FloatFormat format = float_format(use->ir, use->type);
  Value code = build_with(use->ir, LLVMAnd, use->arguments[X], format.fraction_mask);
  code = build_with(use->ir, LLVMOr, code, format.infinity | format.infinity >> 1);
  return build_bitcast(use->ir, code, use->type);
}

// On the bits, so that subnormal numbers are steps too.
static Value next_after(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X], y = use->arguments[Y];
  Value from = build_ordinal(ir, x), to = build_ordinal(ir, y);
  Value step = build_select(ir, build_compare(ir, LLVMIntSLT, from, to), constant_like(from, 1),
                            LLVMConstAllOnes(type_of(from)));
  Value next = build(ir, LLVMAdd, from, step);
  Value size = build_negate_if(ir, build_is_negative(ir, next), next);
  Value side = build_select(ir, build_compare_with(ir, LLVMIntEQ, from, 0), y, x);
  next = build_copy_sign(ir, build_bitcast(ir, size, use->type), side);
  Value is_there = build_compare(ir, LLVMIntEQ, from, to);
  Value gives_y = build(ir, LLVMOr, is_there, compare_with_infinity(ir, LLVMIntUGT, y));
  next = build_select(ir, gives_y, y, next);
  return build_select(ir, compare_with_infinity(ir, LLVMIntUGT, x), x, next);
}

// ---- Common functions --------------------------------------------------------------------------

static Value clamped(Ir *ir, Value value, Value least, Value most) {
  return extreme(ir, false, extreme(ir, true, value, least), most);
}

static Value clamp(const Use *use) {
  return clamped(use->ir, use->arguments[X], use->arguments[Y], use->arguments[Z]);
}

static Value to_degrees(const Use *use) {
  return build(use->ir, LLVMFMul, use->arguments[X], constant_float(use->type, 180 / PI));
}

static Value to_radians(const Use *use) {
  return build(use->ir, LLVMFMul, use->arguments[X], constant_float(use->type, PI / 180));
}

static Value mix(const Use *use) {
  Value x = use->arguments[X], span = build(use->ir, LLVMFSub, use->arguments[Y], x);
  return multiply_add(use->ir, span, use->arguments[Z], x);
}

static Value step(const Use *use) {
  Value x = use->arguments[Y];
  return build_select(use->ir, build_compare_floats(use->ir, LLVMRealOLT, x, use->arguments[X]),
                      like(x, 0), like(x, 1));
}

static Value smooth_step(const Use *use) {
  Ir *ir = use->ir;
  Value start = use->arguments[X], done = build(ir, LLVMFSub, use->arguments[Z], start);
  Value t = build_close_quotient(ir, done, build(ir, LLVMFSub, use->arguments[Y], start));
  t = clamped(ir, t, like(t, 0), like(t, 1));
  Value square = build(ir, LLVMFMul, t, t);
  return build(ir, LLVMFMul, square, multiply_add(ir, t, like(t, -2), like(t, 3)));
}

static Value sign(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X], unit = build_copy_sign(ir, like(x, 1), x);
  unit = build_select(ir, compare_with(ir, LLVMRealOEQ, x, 0), x, unit);
  return build_select(ir, compare_with_infinity(ir, LLVMIntUGT, x), like(x, 0), unit);
}

// ---- Geometric functions -----------------------------------------------------------------------

enum { FAST = 1 };

static Value sum_of_products(Ir *ir, Value left, Value right) {
  Value sum = NULL;
  for (unsigned i = 0; i < lane_count(type_of(left)); i++) {
    Value first = build_lane(ir, left, i),
          second = left == right ? first : build_lane(ir, right, i);
    sum = sum ? multiply_add(ir, first, second, sum) : build(ir, LLVMFMul, first, second);
  }
  return sum;
}

static Value dot(const Use *use) {
  return sum_of_products(use->ir, use->arguments[X], use->arguments[Y]);
}

static Value cross(const Use *use) {
  Ir *ir = use->ir;
  Value x[3], y[3], lanes[4] = {[3] = LLVMConstNull(lane_type(use->type))};
  for (unsigned i = 0; i < 3; i++) {
    x[i] = build_lane(ir, use->arguments[X], i);
    y[i] = build_lane(ir, use->arguments[Y], i);
  }
  for (unsigned i = 0; i < 3; i++) {
    Value first = build(ir, LLVMFMul, x[(i + 1) % 3], y[(i + 2) % 3]);
    lanes[i] = build(ir, LLVMFSub, first, build(ir, LLVMFMul, x[(i + 2) % 3], y[(i + 1) % 3]));
  }
  return build_vector(ir, use->type, lanes);
}

static Value largest_lane(Ir *ir, Value vector) {
  Value sizes = unary(ir, "fabs", vector), largest = build_lane(ir, sizes, 0);
  for (unsigned i = 1; i < lane_count(type_of(vector)); i++)
    largest = extreme(ir, true, largest, build_lane(ir, sizes, i));
  return largest;
}

// A power of two, or its inverse, that keeps the square of `size` well among the normal numbers.
static Value safe_scale(Ir *ir, Value size, bool is_inverse) {
  static const struct {
    double least, up, most, down;
  } limits[] = {{0x1p-40, 0x1p90, 0x1p60, 0x1p-70}, {0x1p-320, 0x1p720, 0x1p480, 0x1p-560}};
  bool at = type_of(size) == ir->f64;
  Value factor =
      build_select(ir, compare_with(ir, LLVMRealOLT, size, limits[at].least),
                   like(size, is_inverse ? 1 / limits[at].up : limits[at].up), like(size, 1));
  return build_select(ir, compare_with(ir, LLVMRealOGT, size, limits[at].most),
                      like(size, is_inverse ? 1 / limits[at].down : limits[at].down), factor);
}

static Value times(Ir *ir, Value vector, Value factor) {
  return build(ir, LLVMFMul, vector, build_splat(ir, factor, type_of(vector)));
}

static Value length(const Use *use) {
  Ir *ir = use->ir;
  if (lane_bits(ir, use->type) < 32)
    return expand_as_float(use);
  Value x = use->arguments[X];
  x = use->count > 1 ? build(ir, LLVMFSub, x, use->arguments[Y]) : x;
  if (!is_vector(type_of(x)))
    return unary(ir, "fabs", x);
  if (use->variant & FAST)
    return build_alike(use->legalizer->callees, STD(Native_sqrt),
                       VALUES(sum_of_products(ir, x, x)));
  Value largest = largest_lane(ir, x);
  x = times(ir, x, safe_scale(ir, largest, false));
  Value root = build_close_root(ir, sum_of_products(ir, x, x));
  return build(ir, LLVMFMul, root, safe_scale(ir, largest, true));
}

// Beside an infinity, which counts as 1, the other lanes count as 0.
static Value without_infinities(Ir *ir, Value x) {
  Value largest = largest_lane(ir, x), unit = build_copy_sign(ir, like(x, 1), x);
  Value others = times(ir, x,
                       build_select(ir, compare_with_infinity(ir, LLVMIntEQ, largest),
                                    like(largest, 0), like(largest, 1)));
  return build_select(ir, compare_with_infinity(ir, LLVMIntEQ, x), unit, others);
}

// A vector of zeros stays as it is.
static Value inverse_length(const Use *use, Value x) {
  Ir *ir = use->ir;
  Value square = sum_of_products(ir, x, x);
  Value inverse = build_alike(use->legalizer->callees, STD(Rsqrt), &square, 1);
  return build_select(ir, compare_with(ir, LLVMRealOEQ, square, 0), like(square, 1), inverse);
}

// Scaling up comes first and scaling down last, so that no lane underflows on the way.
static Value normalize(const Use *use) {
  Ir *ir = use->ir;
  Value x = use->arguments[X];
  if (lane_bits(ir, use->type) < 32)
    return expand_as_float(use);
  if (use->variant & FAST)
    return times(ir, x, inverse_length(use, x));
  x = without_infinities(ir, x);
  Value factor = safe_scale(ir, largest_lane(ir, x), false), one = like(factor, 1);
  Value inverse = inverse_length(use, times(ir, x, factor));
  x = times(ir, times(ir, x, extreme(ir, true, factor, one)), inverse);
  return times(ir, x, extreme(ir, false, factor, one));
}

// ---- Relations ---------------------------------------------------------------------------------

static Value compare(const Use *use) {
  return build_truth(
      use, build_compare_floats(use->ir, use->variant, use->arguments[X], use->arguments[Y]));
}

static Value test_class(const Use *use) {
  return build_truth(use, compare_with_infinity(use->ir, use->variant, use->arguments[X]));
}

static Value test_normal(const Use *use) {
  Ir *ir = use->ir;
  FloatFormat format = float_format(ir, type_of(use->arguments[X]));
  uint64_t least = format.fraction_mask + 1;
  Value above = build_with(ir, LLVMSub, build_magnitude(ir, use->arguments[X]), least);
  return build_truth(use, build_compare_with(ir, LLVMIntULT, above, format.infinity - least));
}

static Value test_sign(const Use *use) {
  return build_truth(use, build_is_negative(use->ir, build_bits(use->ir, use->arguments[X])));
}

#define INTRINSIC(name, intrinsic) {STD(name), expand_as_intrinsic, 0, intrinsic}
#define COMPARISON(name, predicate)                                                                \
  {OP(FOrd##name), compare, LLVMRealO##predicate}, {                                               \
    OP(FUnord##name), compare, LLVMRealU##predicate                                                \
  }

const ArithmeticRow float_rows[] = {
    INTRINSIC(Ceil, "ceil"),
    INTRINSIC(Floor, "floor"),
    INTRINSIC(Trunc, "trunc"),
    INTRINSIC(Rint, "rint"),
    INTRINSIC(Round, "round"),
    INTRINSIC(Fabs, "fabs"),
    INTRINSIC(Copysign, "copysign"),
    INTRINSIC(Mad, "fmuladd"),
    {OP(FAdd), instruction, OPCODE(FAdd)},
    {OP(FSub), instruction, OPCODE(FSub)},
    {OP(FMul), instruction, OPCODE(FMul)},
    {OP(FDiv), instruction, OPCODE(FDiv)},
    {OP(FRem), truncated_remainder},
    {STD(Fmod), truncated_remainder},
    {STD(Fmax), pick_extreme, GREATEST},
    {STD(Fmin), pick_extreme},
    {STD(Maxmag), pick_by_magnitude, GREATEST},
    {STD(Minmag), pick_by_magnitude},
    {STD(Fdim), positive_difference},
    {STD(Modf), split_at_point},
    {STD(Fract), fraction},
    {STD(Frexp), split_exponent},
    {STD(Ilogb), exponent},
    {STD(Logb), exponent},
    {STD(Ldexp), scale},
    {STD(Nan), quiet_nan},
    {STD(Nextafter), next_after},

    {STD(FMax_common), pick_extreme, GREATEST},
    {STD(FMin_common), pick_extreme},
    {STD(FClamp), clamp},
    {STD(Degrees), to_degrees},
    {STD(Radians), to_radians},
    {STD(Mix), mix},
    {STD(Step), step},
    {STD(Smoothstep), smooth_step},
    {STD(Sign), sign},

    {OP(Dot), dot},
    {STD(Cross), cross},
    {STD(Length), length},
    {STD(Distance), length},
    {STD(Normalize), normalize},
    {STD(Fast_length), length, FAST},
    {STD(Fast_distance), length, FAST},
    {STD(Fast_normalize), normalize, FAST},

    COMPARISON(Equal, EQ),
    COMPARISON(NotEqual, NE),
    COMPARISON(LessThan, LT),
    COMPARISON(GreaterThan, GT),
    COMPARISON(LessThanEqual, LE),
    COMPARISON(GreaterThanEqual, GE),
    {OP(LessOrGreater), compare, LLVMRealONE},
    {OP(Ordered), compare, LLVMRealORD},
    {OP(Unordered), compare, LLVMRealUNO},
    {OP(IsNan), test_class, LLVMIntUGT},
    {OP(IsInf), test_class, LLVMIntEQ},
    {OP(IsFinite), test_class, LLVMIntULT},
    {OP(IsNormal), test_normal},
    {OP(SignBitSet), test_sign},
    {0},
};

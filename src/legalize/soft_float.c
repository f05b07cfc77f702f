#include "legalize/soft_float.h"

enum { HEADROOM = 3 }; // above a normalized significand: for the sign and two carries

// significand * 2^(exponent - bias - fraction_bits), with a 32-bit exponent.
typedef struct {
  Value significand, exponent;
} Number;

Value build_magnitude(Ir *ir, Value value) {
  return build_with(ir, LLVMAnd, build_bits(ir, value), ~float_format(ir, type_of(value)).sign);
}

Value build_ordinal(Ir *ir, Value value) {
  Value size = build_magnitude(ir, value);
  return build_negate_if(ir, build_is_negative(ir, build_bits(ir, value)), size);
}

Value build_copy_sign(Ir *ir, Value magnitude, Value source) {
  Value size = build_magnitude(ir, magnitude);
  Value sign =
      build_with(ir, LLVMAnd, build_bits(ir, source), float_format(ir, type_of(source)).sign);
  return build_bitcast(ir, build(ir, LLVMOr, size, sign), type_of(source));
}

static Value is_finite(Ir *ir, Value value) {
  return build_compare_with(ir, LLVMIntULT, build_magnitude(ir, value),
                            float_format(ir, type_of(value)).infinity);
}

// With room for the product of two significands.
static Type wide_type(const Ir *ir, Type type) {
  return integer_type(ir, 2 * MAX(lane_bits(ir, type), 32U));
}

// With room for one, and for the bits that decide its rounding.
static Type word_type(const Ir *ir, Type type) {
  return integer_type(ir, MAX(lane_bits(ir, type), 32U));
}

static Number unpack_magnitude(Ir *ir, Value bits, FloatFormat format, Type wide) {
  Value field = build_with(ir, LLVMLShr, bits, format.fraction_bits);
  Value exponent = build_intrinsic(ir, "umax", VALUES(field, constant_like(field, 1)));
  Value hidden =
      build_with(ir, LLVMShl, build_with(ir, LLVMSub, exponent, 1), format.fraction_bits);
  Value significand = build_resize(ir, build(ir, LLVMSub, bits, hidden), wide, false);
  return (Number){significand, build_resize(ir, exponent, ir->i32, false)};
}

static Number unpack(Ir *ir, Value value, Type wide) {
  Value bits = build_magnitude(ir, value);
  return unpack_magnitude(ir, bits, float_format(ir, type_of(value)), wide);
}

static Value signs_differ(Ir *ir, Value left, Value right) {
  Value left_bits = build_bits(ir, left);
  return build_is_negative(ir, build(ir, LLVMXor, left_bits, build_bits(ir, right)));
}

static Value leading_zeros(Ir *ir, Value value) {
  return build_resize(ir, build_intrinsic(ir, "ctlz", VALUES(value, LLVMConstNull(ir->i1))),
                      ir->i32, false);
}

// By an amount that is cut to what the value can take.
static Value shifted(Ir *ir, LLVMOpcode opcode, Value value, Value amount) {
  amount = build_intrinsic(ir, "smax", VALUES(amount, constant_i32(ir, 0)));
  amount = build_intrinsic(ir, "smin",
                           VALUES(amount, constant_i32(ir, lane_bits(ir, type_of(value)) - 1)));
  return build(ir, opcode, value, build_resize(ir, amount, type_of(value), false));
}

// The lowest bit tells whether any was lost.
static Value shifted_with_trace(Ir *ir, Value value, Value amount) {
  Value kept = shifted(ir, LLVMLShr, value, amount);
  Value has_lost = build_compare(ir, LLVMIntNE, shifted(ir, LLVMShl, kept, amount), value);
  return build(ir, LLVMOr, kept, build_resize(ir, has_lost, type_of(value), false));
}

// Whether the mode takes a number that is too large to infinity.
static Value rounds_outward(Ir *ir, Value is_negative, Rounding rounding) {
  if (rounding == ROUND_UPWARD || rounding == ROUND_DOWNWARD)
    return rounding == ROUND_DOWNWARD ? is_negative : build_not(ir, is_negative);
  return constant(ir->i1, rounding != ROUND_TOWARD_ZERO);
}

// What is added to a significand with two more bits before those are cut off.
static Value rounding_increment(Ir *ir, Value longer, Value is_outward, Rounding rounding) {
  if (rounding == ROUND_TO_NEAREST)
    return build_with(ir, LLVMAdd, build_with(ir, LLVMAnd, build_with(ir, LLVMLShr, longer, 2), 1),
                      1);
  return build_select(ir, is_outward, constant_like(longer, rounding == ROUND_TIES_AWAY ? 2 : 3),
                      constant_like(longer, 0));
}

static Value pack_bits(Ir *ir, Number number, Value is_negative, FloatFormat format, Type bits,
                       Rounding rounding) {
  unsigned spare = lane_bits(ir, type_of(number.significand)) - 1 - format.fraction_bits;
  Value excess = build(ir, LLVMSub, constant_i32(ir, spare), leading_zeros(ir, number.significand));
  excess = build_intrinsic(
      ir, "smax", VALUES(excess, build(ir, LLVMSub, constant_i32(ir, 1), number.exponent)));
  Value down = build_with(ir, LLVMSub, excess, 2);
  Value longer = shifted_with_trace(
      ir, shifted(ir, LLVMShl, number.significand, build_negate(ir, down)), down);
  longer = build_resize(ir, longer, bits, false);
  Value is_outward = rounds_outward(ir, is_negative, rounding);
  Value increment = rounding_increment(ir, longer, is_outward, rounding);
  Value rounded = build_with(ir, LLVMLShr, build(ir, LLVMAdd, longer, increment), 2);
  Value field = build_with(ir, LLVMSub, build(ir, LLVMAdd, number.exponent, excess), 1);
  field = build_intrinsic(ir, "umin",
                          VALUES(field, constant_i32(ir, format.infinity >> format.fraction_bits)));
  Value result = build(
      ir, LLVMAdd,
      build_with(ir, LLVMShl, build_resize(ir, field, bits, false), format.fraction_bits), rounded);
  Value greatest = build_select(ir, is_outward, constant(bits, format.infinity),
                                constant(bits, format.infinity - 1));
  result = build_intrinsic(ir, "umin", VALUES(result, greatest));
  result = build_select(ir, build_compare_with(ir, LLVMIntEQ, number.significand, 0),
                        constant(bits, 0), result);
  return build_select(ir, is_negative, build_with(ir, LLVMOr, result, format.sign), result);
}

static Value pack(Ir *ir, Number number, Value is_negative, Type type, Rounding rounding) {
  FloatFormat format = float_format(ir, type);
  return build_bitcast(
      ir, pack_bits(ir, number, is_negative, format, integer_like(ir, type), rounding), type);
}

// Zero gets an exponent below any other.
static Number normalize(Ir *ir, Number number) {
  Value amount = build_with(ir, LLVMSub, leading_zeros(ir, number.significand), HEADROOM);
  Value is_nothing = build_compare_with(ir, LLVMIntEQ, number.significand, 0);
  Value significand = shifted(ir, LLVMShl, number.significand, amount);
  return (Number){significand, build_select(ir, is_nothing, constant_signed(ir->i32, INT16_MIN),
                                            build(ir, LLVMSub, number.exponent, amount))};
}

// Beside an infinity only the sign counts, and a device might take a subnormal number for zero.
static Value without_subnormals(Ir *ir, Value value) {
  uint64_t fraction_mask = float_format(ir, type_of(value)).fraction_mask;
  Value bits = build_bits(ir, value), raised = build_with(ir, LLVMOr, bits, fraction_mask + 1);
  Value is_subnormal = build_compare_with(
      ir, LLVMIntULT, build_with(ir, LLVMSub, build_magnitude(ir, value), 1), fraction_mask);
  return build_bitcast(ir, build_select(ir, is_subnormal, raised, bits), type_of(value));
}

// Of two normalized numbers.
static Value add_terms(Ir *ir, const Number *terms, const Value *signs, Type type,
                       Rounding rounding) {
  Number sum = {constant_like(terms[0].significand, 0),
                build_intrinsic(ir, "smax", VALUES(terms[0].exponent, terms[1].exponent))};
  for (size_t i = 0; i < 2; i++) {
    Value aligned = shifted_with_trace(ir, terms[i].significand,
                                       build(ir, LLVMSub, sum.exponent, terms[i].exponent));
    sum.significand = build(ir, LLVMAdd, sum.significand, build_negate_if(ir, signs[i], aligned));
  }
  Value is_below = build_is_negative(ir, sum.significand);
  sum.significand = build_negate_if(ir, is_below, sum.significand);
  Value zero_sign = build(ir, rounding == ROUND_DOWNWARD ? LLVMOr : LLVMAnd, signs[0], signs[1]);
  Value is_zero_sum = build_compare_with(ir, LLVMIntEQ, sum.significand, 0);
  return pack(ir, sum, build_select(ir, is_zero_sum, zero_sign, is_below), type, rounding);
}

static void define_fused(Ir *ir, Value function, const void *data) {
  Rounding rounding = *(const Rounding *)data;
  Value a = LLVMGetParam(function, 0), b = LLVMGetParam(function, 1), c = LLVMGetParam(function, 2);
  Type type = type_of(a), wide = wide_type(ir, type);
  FloatFormat format = float_format(ir, type);
  Number left = unpack(ir, a, wide), right = unpack(ir, b, wide);
  Value digits = build(ir, LLVMMul, left.significand, right.significand);
  Number product = {digits,
                    build_with(ir, LLVMSub, build(ir, LLVMAdd, left.exponent, right.exponent),
                               format.bias + format.fraction_bits)};
  product = normalize(ir, product);
  const Number terms[] = {product, normalize(ir, unpack(ir, c, wide))};
  Value product_sign = signs_differ(ir, a, b);
  const Value signs[] = {product_sign, build_is_negative(ir, build_bits(ir, c))};
  Value result = add_terms(ir, terms, signs, type, rounding);
  result = build_select(ir, is_finite(ir, c), result, c);
  a = without_subnormals(ir, a);
  Value unbounded = build(ir, LLVMFMul, a, without_subnormals(ir, b));
  Value a_is_finite = is_finite(ir, a);
  Value is_bounded = build(ir, LLVMAnd, a_is_finite, is_finite(ir, b));
  build_return(ir, build_select(ir, is_bounded, result, build(ir, LLVMFAdd, unbounded, c)));
}

// The remainder of `dividend << distance`, by as many bits at a time as the significand leaves room
// for. `digits` takes the low bits of the quotient, unless it is NULL.
static Value divide_in_steps(Ir *ir, Value dividend, Value modulus, Value distance,
                             FloatFormat format, Value *digits) {
  Block entry = LLVMGetInsertBlock(ir->builder);
  Value function = LLVMGetBasicBlockParent(entry);
  Block loop = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value rest = build_phi(ir, dividend, entry), left = build_phi(ir, distance, entry);
  Value found = digits ? build_phi(ir, constant_like(dividend, 0), entry) : NULL;
  Value step = build_intrinsic(ir, "umin", VALUES(left, constant_i32(ir, format.exponent_bits)));
  Value raised = shifted(ir, LLVMShl, rest, step), next = build(ir, LLVMURem, raised, modulus);
  if (digits) {
    Value digit = build(ir, LLVMUDiv, raised, modulus);
    *digits = build(ir, LLVMAdd, shifted(ir, LLVMShl, found, step), digit);
    add_incoming(found, *digits, loop);
  }
  add_incoming(rest, next, loop);
  add_incoming(left, build(ir, LLVMSub, left, step), loop);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntEQ, left, step), done, loop);
  build_at_end(ir, done);
  return next;
}

// `size` is the divisor's magnitude.
static Value has_remainder(Ir *ir, Value x, Value size) {
  Value can_divide = build_compare_with(ir, LLVMIntULT, build_with(ir, LLVMSub, size, 1),
                                        float_format(ir, type_of(x)).infinity);
  return build(ir, LLVMAnd, can_divide, is_finite(ir, x));
}

static void define_remainder(Ir *ir, Value function, const void *data) {
  (void)data;
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = type_of(x), bits = integer_like(ir, type);
  FloatFormat format = float_format(ir, type);
  Number dividend = unpack(ir, x, bits), divisor = unpack(ir, y, bits);
  Value modulus = build_intrinsic(ir, "umax", VALUES(divisor.significand, constant(bits, 1)));
  Value distance = build_intrinsic(ir, "usub.sat", VALUES(dividend.exponent, divisor.exponent));
  divisor.significand = divide_in_steps(ir, dividend.significand, modulus, distance, format, NULL);
  Value size = build_magnitude(ir, y),
        result =
            pack(ir, divisor, build_is_negative(ir, build_bits(ir, x)), type, ROUND_TO_NEAREST);
  result = build_select(ir, build_compare(ir, LLVMIntULT, build_magnitude(ir, x), size), x, result);
  Value quiet_nan = build_bitcast(ir, constant(bits, format.infinity | format.infinity >> 1), type);
  build_return(ir, build_select(ir, has_remainder(ir, x, size), result, quiet_nan));
}

// The same division, but to the nearest quotient, of which it gives the sign and the low bits too.
// A dividend of a lower exponent meets a divisor that is raised just enough to tell.
static void define_nearest_remainder(Ir *ir, Value function, const void *data) {
  (void)data;
  enum { QUOTIENT_MASK = 127 };
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = type_of(x), bits = integer_like(ir, type);
  FloatFormat format = float_format(ir, type);
  Number dividend = unpack(ir, x, bits), divisor = unpack(ir, y, bits);
  Value distance = build(ir, LLVMSub, dividend.exponent, divisor.exponent);
  Value raise =
      build_intrinsic(ir, "smin", VALUES(build_negate(ir, distance), constant_i32(ir, 2)));
  Value modulus = shifted(ir, LLVMShl, divisor.significand, raise);
  modulus = build_intrinsic(ir, "umax", VALUES(modulus, constant(bits, 1)));
  distance = build_intrinsic(ir, "smax", VALUES(distance, constant_i32(ir, 0)));
  Value digits,
      rest = divide_in_steps(ir, dividend.significand, modulus, distance, format, &digits);

  Value twice = build_with(ir, LLVMShl, rest, 1);
  twice = build(ir, LLVMOr, twice, build_with(ir, LLVMAnd, digits, 1));
  Value goes_up = build_compare(ir, LLVMIntUGT, twice, modulus);
  Number number = {build_select(ir, goes_up, build(ir, LLVMSub, modulus, rest), rest)};
  number.exponent = build_intrinsic(ir, "umin", VALUES(dividend.exponent, divisor.exponent));
  Value is_negative = build(ir, LLVMXor, build_is_negative(ir, build_bits(ir, x)), goes_up);
  Value result = pack(ir, number, is_negative, type, ROUND_TO_NEAREST);
  Value size = build_magnitude(ir, y);
  Value is_infinite = build_compare_with(ir, LLVMIntEQ, size, format.infinity);
  result = build_select(ir, is_infinite, x, result);
  digits = build_resize(ir, digits, ir->i32, false);
  digits = build(ir, LLVMAdd, digits, build_resize(ir, goes_up, ir->i32, false));
  digits = build_with(ir, LLVMAnd, digits, QUOTIENT_MASK);
  digits = build_negate_if(ir, signs_differ(ir, x, y), digits);
  Value is_defined = has_remainder(ir, x, size);
  result = build_select(ir, is_defined, result, constant_float(type, __builtin_nan("")));
  Value has_digits = build(ir, LLVMAnd, is_defined, build_not(ir, is_infinite));
  build_return(ir,
               build_pair(ir, result, build_select(ir, has_digits, digits, constant_i32(ir, 0))));
}

typedef struct {
  Value is_zero, is_infinite, is_nan;
} Class;

static Class class_of(Ir *ir, Value value) {
  uint64_t infinity = float_format(ir, type_of(value)).infinity;
  Value size = build_magnitude(ir, value), is_nothing = build_compare_with(ir, LLVMIntEQ, size, 0);
  Value is_infinite = build_compare_with(ir, LLVMIntEQ, size, infinity);
  return (Class){is_nothing, is_infinite, build_compare_with(ir, LLVMIntUGT, size, infinity)};
}

static Class class_of_product(Ir *ir, Class left, Class right) {
  Value is_nothing = build(ir, LLVMOr, left.is_zero, right.is_zero);
  Value is_infinite = build(ir, LLVMOr, left.is_infinite, right.is_infinite);
  Value has_nan = build(ir, LLVMOr, left.is_nan, right.is_nan);
  return (Class){is_nothing, is_infinite,
                 build(ir, LLVMOr, has_nan, build(ir, LLVMAnd, is_nothing, is_infinite))};
}

// The number, unless the result is of a class that has no digits.
static Value pack_class(Ir *ir, Number number, Class class, Value is_negative, Type type,
                        Rounding rounding) {
  FloatFormat format = float_format(ir, type);
  Type bits = integer_like(ir, type);
  Value size = pack_bits(ir, number, is_negative, format, bits, rounding);
  size = build_select(ir, class.is_zero, constant(bits, 0), size);
  size = build_select(ir, class.is_infinite, constant(bits, format.infinity), size);
  size =
      build_select(ir, class.is_nan, constant(bits, format.infinity | format.infinity >> 1), size);
  return build_bitcast(
      ir, build_select(ir, is_negative, build_with(ir, LLVMOr, size, format.sign), size), type);
}

static void define_sum(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = type_of(x);
  FloatFormat format = float_format(ir, type);
  Number terms[2];
  Value bits[2], signs[2];
  for (unsigned i = 0; i < 2; i++) {
    terms[i] = normalize(ir, unpack(ir, LLVMGetParam(function, i), word_type(ir, type)));
    bits[i] = build_bits(ir, LLVMGetParam(function, i));
    signs[i] = build_is_negative(ir, bits[i]);
  }
  Value result = add_terms(ir, terms, signs, type, *(const Rounding *)rounding);
  Value size = build_magnitude(ir, x);
  Value larger =
      build_select(ir, build_compare(ir, LLVMIntUGT, size, build_magnitude(ir, y)), x, y);
  Value cancels =
      build_compare_with(ir, LLVMIntEQ, build(ir, LLVMXor, bits[0], bits[1]), format.sign);
  Value is_nan = build(ir, LLVMOr, cancels, class_of(ir, larger).is_nan);
  Value special = build_select(ir, is_nan, constant_float(type, __builtin_nan("")), larger);
  build_return(ir, build_select(ir, is_finite(ir, larger), result, special));
}

// The lowest bit tells whether `rest` has any.
static Value with_sticky_bit(Ir *ir, Value digits, Value rest) {
  Value is_inexact = build_compare_with(ir, LLVMIntNE, rest, 0);
  return build(ir, LLVMOr, digits, build_resize(ir, is_inexact, type_of(digits), false));
}

static void define_product(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = type_of(x), word = word_type(ir, type);
  FloatFormat format = float_format(ir, type);
  Number factors[2];
  for (unsigned i = 0; i < 2; i++) {
    factors[i] = normalize(ir, unpack(ir, LLVMGetParam(function, i), word));
    Value raised = build_with(ir, LLVMShl, factors[i].significand, HEADROOM);
    factors[i].significand = build_resize(ir, raised, wide_type(ir, type), false);
  }
  Value digits = build(ir, LLVMMul, factors[0].significand, factors[1].significand);
  unsigned dropped = lane_bits(ir, word) + 1;
  Value high = build_resize(ir, build_with(ir, LLVMLShr, digits, dropped), word, false);
  high = with_sticky_bit(ir, high, build_with(ir, LLVMShl, digits, dropped - 2));
  Value exponent = build(ir, LLVMAdd, factors[0].exponent, factors[1].exponent);
  exponent = build_with(ir, LLVMSub, exponent,
                        format.bias + format.fraction_bits + UINT64_C(2) * HEADROOM - dropped);
  Class left = class_of(ir, x), class = class_of_product(ir, left, class_of(ir, y));
  Value sign = signs_differ(ir, x, y);
  build_return(
      ir, pack_class(ir, (Number){high, exponent}, class, sign, type, *(const Rounding *)rounding));
}

// Quotients and roots are found DIGIT_BITS at a time. A float's own arithmetic estimates each digit
// to within less than 1, with several bits to spare, and integers keep the exact residual. That is
// small, so its terms may wrap around.
enum { DIGIT_BITS = 14 };

static Value estimate(Value instruction, LLVMFastMathFlags flags) {
  LLVMSetFastMathFlags(instruction, flags);
  return instruction;
}

// The integer without its lowest `dropped` bits, which has to fit 32.
static Value leading_part(Ir *ir, Value value, unsigned dropped) {
  Value part = build_resize(ir, build_with(ir, LLVMAShr, value, dropped), ir->i32, true);
  return build_cast(ir, LLVMSIToFP, part, ir->f32);
}

static Value scaled(Ir *ir, Value value, int power) {
  double factor = (double)(UINT64_C(1) << (power < 0 ? -power : power));
  return build(ir, LLVMFMul, value, constant_float(ir->f32, power < 0 ? 1 / factor : factor));
}

static Value nearest_digit(Ir *ir, Value value, Type word) {
  Value whole = build_cast(ir, LLVMFPToSI, build_intrinsic(ir, "rint", VALUES(value)), ir->i32);
  return build_resize(ir, whole, word, true);
}

// The digits rounded down, with one more that tells whether they are inexact.
static Value settle_digits(Ir *ir, Value digits, Value residual) {
  Value excess = build_resize(ir, build_is_negative(ir, residual), type_of(digits), false);
  digits = build_with(ir, LLVMShl, build(ir, LLVMSub, digits, excess), 1);
  return with_sticky_bit(ir, digits, residual);
}

static void define_quotient(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = type_of(x), word = word_type(ir, type);
  FloatFormat format = float_format(ir, type);
  Number dividend = normalize(ir, unpack(ir, x, word));
  Number divisor = normalize(ir, unpack(ir, y, word));
  unsigned dropped = lane_bits(ir, word) - 32, found = 0;
  Value reciprocal = estimate(build(ir, LLVMFDiv, constant_float(ir->f32, 1 << DIGIT_BITS),
                                    leading_part(ir, divisor.significand, dropped)),
                              LLVMFastMathAllowReciprocal);
  Value digits = constant(word, 0), residual = dividend.significand;
  for (; found < format.fraction_bits + 2; found += DIGIT_BITS) {
    Value digit = nearest_digit(
        ir, build(ir, LLVMFMul, leading_part(ir, residual, dropped), reciprocal), word);
    digits = build(ir, LLVMAdd, build_with(ir, LLVMShl, digits, DIGIT_BITS), digit);
    residual = build_with(ir, LLVMShl, residual, DIGIT_BITS);
    residual = build(ir, LLVMSub, residual, build(ir, LLVMMul, digit, divisor.significand));
  }
  Number quotient = {settle_digits(ir, digits, residual)};
  quotient.exponent =
      build_with(ir, LLVMAdd, build(ir, LLVMSub, dividend.exponent, divisor.exponent),
                 format.bias + format.fraction_bits - found - 1);
  Class below = class_of(ir, y), inverse = {below.is_infinite, below.is_zero, below.is_nan};
  Class class = class_of_product(ir, class_of(ir, x), inverse);
  Value sign = signs_differ(ir, x, y);
  build_return(ir, pack_class(ir, quotient, class, sign, type, *(const Rounding *)rounding));
}

// The root of a number in [1, 4) with `point` bits of fraction, to `wanted` bits and the sticky
// one.
static Value root_digits(Ir *ir, Value square, unsigned point, unsigned wanted) {
  enum { RESIDUAL_BITS = 24 };
  Type word = type_of(square);
  unsigned spare = lane_bits(ir, word) - 32, found = MIN(wanted, DIGIT_BITS + 2U);
  Value rough = scaled(ir, leading_part(ir, square, spare), (int)spare - (int)point);
  rough = estimate(build_intrinsic(ir, "sqrt", VALUES(rough)), LLVMFastMathApproxFunc);
  Value slope = estimate(build(ir, LLVMFDiv, constant_float(ir->f32, 0.5), rough),
                         LLVMFastMathAllowReciprocal);
  Value digits = nearest_digit(ir, scaled(ir, rough, (int)found), word);
  for (;;) {
    Value target = 2 * found > point ? build_with(ir, LLVMShl, square, 2 * found - point)
                                     : build_with(ir, LLVMLShr, square, point - 2 * found);
    Value residual = build(ir, LLVMSub, target, build(ir, LLVMMul, digits, digits));
    if (found == wanted)
      return settle_digits(ir, digits, residual);
    unsigned step = MIN(wanted - found, DIGIT_BITS - 1U);
    unsigned dropped = found > RESIDUAL_BITS ? found - RESIDUAL_BITS : 0;
    Value change = build(ir, LLVMFMul, leading_part(ir, residual, dropped), slope);
    Value digit = nearest_digit(ir, scaled(ir, change, (int)(dropped + step) - (int)found), word);
    digits = build(ir, LLVMAdd, build_with(ir, LLVMShl, digits, step), digit);
    found += step;
  }
}

static void define_root(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0);
  Type type = type_of(x), word = word_type(ir, type);
  FloatFormat format = float_format(ir, type);
  uint64_t offset = format.bias + format.fraction_bits;
  unsigned point = lane_bits(ir, word) - 1 - HEADROOM, wanted = format.fraction_bits + 2;
  Number square = normalize(ir, unpack(ir, x, word));
  Value power = build_with(ir, LLVMSub, square.exponent, offset - point);
  Value even = shifted(ir, LLVMShl, square.significand, build_with(ir, LLVMAnd, power, 1));
  Number root = {root_digits(ir, even, point, wanted)};
  root.exponent = build_with(ir, LLVMAdd, build_with(ir, LLVMAShr, power, 1), offset - wanted - 1);
  Class class = class_of(ir, x);
  Value is_below_zero = build_compare_with(ir, LLVMIntUGT, build_bits(ir, x), format.sign);
  class.is_nan = build(ir, LLVMOr, class.is_nan, is_below_zero);
  Value result =
      pack_class(ir, root, class, LLVMConstNull(ir->i1), type, *(const Rounding *)rounding);
  build_return(ir, build_select(ir, class.is_zero, x, result));
}

static void define_scaling(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0), power = LLVMGetParam(function, 1);
  power = build_resize_lanes(ir, power, MAX(lane_bits(ir, type_of(power)), 32U), true);
  power = build_intrinsic(ir, "smin", VALUES(power, constant_like(power, INT16_MAX)));
  power = build_intrinsic(ir, "smax", VALUES(power, constant_signed(type_of(power), INT16_MIN)));
  Number number = unpack(ir, x, word_type(ir, type_of(x)));
  number.exponent = build(ir, LLVMAdd, number.exponent, build_resize(ir, power, ir->i32, true));
  Value result = pack(ir, number, build_is_negative(ir, build_bits(ir, x)), type_of(x),
                      *(const Rounding *)rounding);
  build_return(ir, build_select(ir, is_finite(ir, x), result, x));
}

Value build_soft_float(Ir *ir, Helpers *helpers, SoftOperation operation, Rounding rounding,
                       const Value *arguments) {
  static const struct {
    const char *name;
    HelperBody *define;
    size_t count;
  } rows[] = {[SOFT_FMA] = {"fma", define_fused, 3},
              [SOFT_ADD] = {"fadd", define_sum, 2},
              [SOFT_MULTIPLY] = {"fmul", define_product, 2},
              [SOFT_DIVIDE] = {"fdiv", define_quotient, 2},
              [SOFT_REMAINDER] = {"frem", define_remainder, 2},
              [SOFT_ROOT] = {"sqrt", define_root, 1},
              [SOFT_LDEXP] = {"ldexp", define_scaling, 2}};
  Type type = type_of(arguments[0]);
  const char *name = arena_format(ir->scratch, "%s.round%d", rows[operation].name, rounding);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type)), scalars[3];
  for (unsigned lane = 0; lane < lane_count(type); lane++) {
    for (size_t i = 0; i < rows[operation].count; i++)
      scalars[i] = build_lane(ir, arguments[i], lane);
    lanes[lane] = call_helper(ir, helpers, name, rows[operation].define, &rounding, lane_type(type),
                              scalars, rows[operation].count);
  }
  return build_vector(ir, type, lanes);
}

Value build_soft_remquo(Ir *ir, Helpers *helpers, Value x, Value y) {
  Type pair = LLVMStructTypeInContext(ir->context, TYPES(type_of(x), ir->i32), false);
  return call_helper(ir, helpers, "remquo", define_nearest_remainder, NULL, pair, VALUES(x, y));
}

// ---- Conversions -------------------------------------------------------------------------------

typedef struct {
  Type from, to; // floats; the first is NULL for an integer
  Rounding rounding;
} Conversion;

// A NaN keeps the leading bits of its payload, and becomes quiet.
static void define_resize(Ir *ir, Value function, const void *data) {
  const Conversion *conversion = data;
  FloatFormat from = float_format(ir, conversion->from), to = float_format(ir, conversion->to);
  Type result = word_type(ir, conversion->to), word = word_type(ir, conversion->from);
  Type wide = lane_bits(ir, result) > lane_bits(ir, word) ? result : word;
  Value bits = LLVMGetParam(function, 0), size = build_with(ir, LLVMAnd, bits, from.sign - 1);
  Value is_negative = build_compare(ir, LLVMIntNE, bits, size);
  Number number = unpack_magnitude(ir, size, from, wide);
  number.exponent = build_with(ir, LLVMAdd, number.exponent,
                               to.bias + to.fraction_bits - from.bias - from.fraction_bits);
  Value finite = pack_bits(ir, number, is_negative, to, result, conversion->rounding);

  Value payload = build_resize(ir, build_with(ir, LLVMAnd, size, from.fraction_mask), wide, false);
  payload = to.fraction_bits > from.fraction_bits
                ? build_with(ir, LLVMShl, payload, to.fraction_bits - from.fraction_bits)
                : build_with(ir, LLVMLShr, payload, from.fraction_bits - to.fraction_bits);
  payload = build_with(ir, LLVMOr, build_resize(ir, payload, result, false),
                       to.infinity | to.infinity >> 1);
  Value special = build_select(ir, build_compare_with(ir, LLVMIntUGT, size, from.infinity), payload,
                               constant(result, to.infinity));
  special = build_select(ir, is_negative, build_with(ir, LLVMOr, special, to.sign), special);
  build_return(ir, build_select(ir, build_compare_with(ir, LLVMIntULT, size, from.infinity), finite,
                                special));
}

// The parameters are the magnitude and the sign.
static void define_from_integer(Ir *ir, Value function, const void *data) {
  const Conversion *conversion = data;
  FloatFormat format = float_format(ir, conversion->to);
  Number number = {LLVMGetParam(function, 0), constant_i32(ir, format.bias + format.fraction_bits)};
  build_return(ir, pack_bits(ir, number, LLVMGetParam(function, 1), format,
                             word_type(ir, conversion->to), conversion->rounding));
}

// Gives the bits of the result. `signs` is for integers.
static Value convert_lanes(Ir *ir, Helpers *helpers, Conversion conversion, Value value,
                           Value signs) {
  Type shape = type_of(value), word = word_type(ir, conversion.to);
  const char *from = signs ? "integer" : ir_type_text(ir, conversion.from);
  const char *name = arena_format(ir->scratch, "%s.to.%s.round%d", from,
                                  ir_type_text(ir, conversion.to), conversion.rounding);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(shape));
  for (unsigned i = 0; i < lane_count(shape); i++) {
    Value arguments[2] = {build_lane(ir, value, i)};
    arguments[1] = signs ? build_lane(ir, signs, i) : NULL;
    lanes[i] = call_helper(ir, helpers, name, signs ? define_from_integer : define_resize,
                           &conversion, word, arguments, signs ? 2 : 1);
  }
  return build_resize_lanes(ir, build_vector(ir, shaped_like(shape, word), lanes),
                            lane_bits(ir, conversion.to), false);
}

Value build_soft_resize(Ir *ir, Helpers *helpers, Value bits, Type from, Type to,
                        Rounding rounding) {
  bits = build_resize_lanes(ir, bits, lane_bits(ir, word_type(ir, from)), false);
  return convert_lanes(ir, helpers, (Conversion){lane_type(from), lane_type(to), rounding}, bits,
                       NULL);
}

Value build_soft_from_integer(Ir *ir, Helpers *helpers, Value value, bool is_signed, Type type,
                              Rounding rounding) {
  unsigned bits = MAX(lane_bits(ir, type_of(value)), lane_bits(ir, word_type(ir, type)));
  value = build_resize_lanes(ir, value, bits, is_signed);
  Value signs = is_signed ? build_is_negative(ir, value) : LLVMConstNull(shaped_like(type, ir->i1));
  value = build_negate_if(ir, signs, value);
  return build_bitcast(
      ir, convert_lanes(ir, helpers, (Conversion){NULL, lane_type(type), rounding}, value, signs),
      type);
}

// The product that gives a subnormal is exact, and a normal float.
Value build_half_to_float(Ir *ir, Value bits) {
  enum { SHIFT = 13, FIRST_NORMAL = 0x400, FIRST_SPECIAL = 0x7C00, SIGN = 0x8000 };
  const uint64_t bias_change = (127 - 15) << 23;
  Type type = shaped_like(type_of(bits), ir->f32);
  bits = build_resize_lanes(ir, bits, 32, false);
  Value size = build_with(ir, LLVMAnd, bits, SIGN - 1);
  Value change =
      build_select(ir, build_compare_with(ir, LLVMIntULT, size, FIRST_SPECIAL),
                   constant_like(size, bias_change), constant_like(size, 2 * bias_change));
  Value normal = build(ir, LLVMAdd, build_with(ir, LLVMShl, size, SHIFT), change);
  Value small =
      build(ir, LLVMFMul, build_cast(ir, LLVMUIToFP, size, type), constant_float(type, 0x1p-24));
  small = build_bits(ir, small);
  size = build_select(ir, build_compare_with(ir, LLVMIntULT, size, FIRST_NORMAL), small, normal);
  Value sign = build_with(ir, LLVMShl, build_with(ir, LLVMAnd, bits, SIGN), 16);
  return build_bitcast(ir, build(ir, LLVMOr, size, sign), type);
}

#include "legalize/soft_float.h"

enum { HEADROOM = 3 }; // above a normalized significand: for the sign and two carries

// significand * 2^(exponent - bias - fraction_bits), with a 32-bit exponent.
typedef struct {
  Value significand, exponent;
} Number;

Value build_magnitude(Ir *ir, Value value) {
  return build_with(ir, LLVMAnd, build_bits(ir, value), ~float_format(ir, LLVMTypeOf(value)).sign);
}

Value build_copy_sign(Ir *ir, Value magnitude, Value source) {
  Value size = build_magnitude(ir, magnitude);
  Value sign =
      build_with(ir, LLVMAnd, build_bits(ir, source), float_format(ir, LLVMTypeOf(source)).sign);
  return build_bitcast(ir, build(ir, LLVMOr, size, sign), LLVMTypeOf(source));
}

static Value is_finite(Ir *ir, Value value) {
  return build_compare_with(ir, LLVMIntULT, build_magnitude(ir, value),
                            float_format(ir, LLVMTypeOf(value)).infinity);
}

// With room for the product of two significands.
static Type wide_type(const Ir *ir, Type type) {
  return integer_type(ir, 2 * MAX(lane_bits(ir, type), 32U));
}

static Number unpack(Ir *ir, Value value, Type wide) {
  FloatFormat format = float_format(ir, LLVMTypeOf(value));
  Value bits = build_magnitude(ir, value),
        field = build_with(ir, LLVMLShr, bits, format.fraction_bits);
  Value exponent = build_intrinsic(ir, "umax", VALUES(field, constant_like(field, 1)));
  Value hidden =
      build_with(ir, LLVMShl, build_with(ir, LLVMSub, exponent, 1), format.fraction_bits);
  Value significand = build_resize(ir, build(ir, LLVMSub, bits, hidden), wide, false);
  return (Number){significand, build_resize(ir, exponent, ir->i32, false)};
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
                           VALUES(amount, constant_i32(ir, lane_bits(ir, LLVMTypeOf(value)) - 1)));
  return build(ir, opcode, value, build_resize(ir, amount, LLVMTypeOf(value), false));
}

// The lowest bit tells whether any was lost.
static Value shifted_with_trace(Ir *ir, Value value, Value amount) {
  Value kept = shifted(ir, LLVMLShr, value, amount);
  Value has_lost = build_compare(ir, LLVMIntNE, shifted(ir, LLVMShl, kept, amount), value);
  return build(ir, LLVMOr, kept, build_resize(ir, has_lost, LLVMTypeOf(value), false));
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

static Value pack(Ir *ir, Number number, Value is_negative, Type type, Rounding rounding) {
  FloatFormat format = float_format(ir, type);
  Type bits = integer_like(ir, type);
  unsigned spare = lane_bits(ir, LLVMTypeOf(number.significand)) - 1 - format.fraction_bits;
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
  return build_bitcast(
      ir, build_select(ir, is_negative, build_with(ir, LLVMOr, result, format.sign), result), type);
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
  uint64_t fraction_mask = float_format(ir, LLVMTypeOf(value)).fraction_mask;
  Value bits = build_bits(ir, value), raised = build_with(ir, LLVMOr, bits, fraction_mask + 1);
  Value is_subnormal = build_compare_with(
      ir, LLVMIntULT, build_with(ir, LLVMSub, build_magnitude(ir, value), 1), fraction_mask);
  return build_bitcast(ir, build_select(ir, is_subnormal, raised, bits), LLVMTypeOf(value));
}

static void define_fused(Ir *ir, Value function, const void *data) {
  Rounding rounding = *(const Rounding *)data;
  Value a = LLVMGetParam(function, 0), b = LLVMGetParam(function, 1), c = LLVMGetParam(function, 2);
  Type type = LLVMTypeOf(a), wide = wide_type(ir, type);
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
  Number sum = {constant(wide, 0),
                build_intrinsic(ir, "smax", VALUES(terms[0].exponent, terms[1].exponent))};
  for (size_t i = 0; i < COUNT_OF(terms); i++) {
    Value aligned = shifted_with_trace(ir, terms[i].significand,
                                       build(ir, LLVMSub, sum.exponent, terms[i].exponent));
    sum.significand = build(ir, LLVMAdd, sum.significand, build_negate_if(ir, signs[i], aligned));
  }
  Value is_below = build_is_negative(ir, sum.significand);
  sum.significand = build_negate_if(ir, is_below, sum.significand);
  Value zero_sign = build(ir, rounding == ROUND_DOWNWARD ? LLVMOr : LLVMAnd, signs[0], signs[1]);
  Value is_zero_sum = build_compare_with(ir, LLVMIntEQ, sum.significand, 0);
  Value result = pack(ir, sum, build_select(ir, is_zero_sum, zero_sign, is_below), type, rounding);
  result = build_select(ir, is_finite(ir, c), result, c);
  a = without_subnormals(ir, a);
  Value unbounded = build(ir, LLVMFMul, a, without_subnormals(ir, b));
  Value a_is_finite = is_finite(ir, a);
  Value is_bounded = build(ir, LLVMAnd, a_is_finite, is_finite(ir, b));
  build_return(ir, build_select(ir, is_bounded, result, build(ir, LLVMFAdd, unbounded, c)));
}

// Long division, by as many bits at a time as the significand leaves room for.
static void define_remainder(Ir *ir, Value function, const void *data) {
  (void)data;
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = LLVMTypeOf(x), bits = integer_like(ir, type);
  FloatFormat format = float_format(ir, type);
  Number dividend = unpack(ir, x, bits), divisor = unpack(ir, y, bits);
  Value modulus = build_intrinsic(ir, "umax", VALUES(divisor.significand, constant(bits, 1)));
  Value distance = build_intrinsic(ir, "usub.sat", VALUES(dividend.exponent, divisor.exponent));
  Block entry = LLVMGetInsertBlock(ir->builder), loop = add_block(ir, function),
        done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value rest = build_phi(ir, dividend.significand, entry), left = build_phi(ir, distance, entry);
  Value step = build_intrinsic(ir, "umin", VALUES(left, constant_i32(ir, format.exponent_bits)));
  divisor.significand = build(ir, LLVMURem, shifted(ir, LLVMShl, rest, step), modulus);
  add_incoming(rest, divisor.significand, loop);
  add_incoming(left, build(ir, LLVMSub, left, step), loop);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntEQ, left, step), done, loop);

  build_at_end(ir, done);
  Value size = build_magnitude(ir, y),
        result =
            pack(ir, divisor, build_is_negative(ir, build_bits(ir, x)), type, ROUND_TO_NEAREST);
  result = build_select(ir, build_compare(ir, LLVMIntULT, build_magnitude(ir, x), size), x, result);
  Value is_defined =
      build_compare_with(ir, LLVMIntULT, build_with(ir, LLVMSub, size, 1), format.infinity);
  Value quiet_nan = build_bitcast(ir, constant(bits, format.infinity | format.infinity >> 1), type);
  build_return(
      ir, build_select(ir, build(ir, LLVMAnd, is_defined, is_finite(ir, x)), result, quiet_nan));
}

static Value is_ordinary(Ir *ir, Value value) {
  return build_compare_with(ir, LLVMIntULT, build_with(ir, LLVMSub, build_magnitude(ir, value), 1),
                            float_format(ir, LLVMTypeOf(value)).infinity - 1);
}

static Value with_sticky_bit(Ir *ir, Value result, Value restored, Value exact) {
  return build(
      ir, LLVMOr, result,
      build_resize(ir, build_compare(ir, LLVMIntNE, restored, exact), LLVMTypeOf(result), false));
}

static void define_quotient(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Type type = LLVMTypeOf(x), wide = wide_type(ir, type);
  FloatFormat format = float_format(ir, type);
  Number dividend = normalize(ir, unpack(ir, x, wide)),
         divisor = normalize(ir, unpack(ir, y, wide));
  unsigned spare = lane_bits(ir, wide) - 1 - HEADROOM - format.fraction_bits;
  Value modulus = build_with(ir, LLVMOr, build_with(ir, LLVMLShr, divisor.significand, spare),
                             format.fraction_mask + 1);
  Value digits = build(ir, LLVMUDiv, dividend.significand, modulus);
  digits = with_sticky_bit(ir, digits, build(ir, LLVMMul, digits, modulus), dividend.significand);
  Number quotient = {digits, build_with(ir, LLVMAdd,
                                        build(ir, LLVMSub, dividend.exponent, divisor.exponent),
                                        format.bias + format.fraction_bits - spare)};
  Value sign = signs_differ(ir, x, y);
  Value result = pack(ir, quotient, sign, type, *(const Rounding *)rounding);
  Value left = without_subnormals(ir, x);
  Value special = build(ir, LLVMFDiv, left, without_subnormals(ir, y));
  Value has_digits = is_ordinary(ir, x);
  build_return(
      ir, build_select(ir, build(ir, LLVMAnd, has_digits, is_ordinary(ir, y)), result, special));
}

// Tries each bit from the highest down.
static Value build_integer_root(Ir *ir, Value function, Value square) {
  Block entry = LLVMGetInsertBlock(ir->builder);
  Block loop = add_block(ir, function), done = add_block(ir, function);
  unsigned top = lane_bits(ir, LLVMTypeOf(square)) / 2 - 1;
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value root = build_phi(ir, constant_like(square, 0), entry);
  Value bit = build_phi(ir, constant_like(square, UINT64_C(1) << top), entry);
  Value tried = build(ir, LLVMOr, root, bit);
  Value fits = build_compare(ir, LLVMIntULE, build(ir, LLVMMul, tried, tried), square);
  Value better = build_select(ir, fits, tried, root);
  add_incoming(root, better, loop);
  add_incoming(bit, build_with(ir, LLVMLShr, bit, 1), loop);
  LLVMBuildCondBr(ir->builder, build_compare_with(ir, LLVMIntEQ, bit, 1), done, loop);
  build_at_end(ir, done);
  return better;
}

static void define_root(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0);
  Type type = LLVMTypeOf(x);
  FloatFormat format = float_format(ir, type);
  uint64_t point = format.bias + format.fraction_bits;
  Number square = normalize(ir, unpack(ir, x, wide_type(ir, type)));
  Value power = build_with(ir, LLVMSub, square.exponent, point);
  Value even = shifted(ir, LLVMShl, square.significand, build_with(ir, LLVMAnd, power, 1));
  Value digits = build_integer_root(ir, function, even);
  digits = with_sticky_bit(ir, digits, build(ir, LLVMMul, digits, digits), even);
  Number root = {digits, build_with(ir, LLVMAdd, build_with(ir, LLVMAShr, power, 1), point)};
  Value result = pack(ir, root, LLVMConstNull(ir->i1), type, *(const Rounding *)rounding);
  Value special = build_intrinsic(ir, "sqrt", VALUES(without_subnormals(ir, x)));
  Value is_positive = build_compare_with(
      ir, LLVMIntULT, build_with(ir, LLVMSub, build_bits(ir, x), 1), format.infinity - 1);
  build_return(ir, build_select(ir, is_positive, result, special));
}

static void define_scaling(Ir *ir, Value function, const void *rounding) {
  Value x = LLVMGetParam(function, 0), power = LLVMGetParam(function, 1);
  power = build_resize_lanes(ir, power, MAX(lane_bits(ir, LLVMTypeOf(power)), 32U), true);
  power = build_intrinsic(ir, "smin", VALUES(power, constant_like(power, INT16_MAX)));
  power = build_intrinsic(ir, "smax", VALUES(power, constant_signed(LLVMTypeOf(power), INT16_MIN)));
  Number number = unpack(ir, x, wide_type(ir, LLVMTypeOf(x)));
  number.exponent = build(ir, LLVMAdd, number.exponent, build_resize(ir, power, ir->i32, true));
  Value result = pack(ir, number, build_is_negative(ir, build_bits(ir, x)), LLVMTypeOf(x),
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
              [SOFT_DIVIDE] = {"fdiv", define_quotient, 2},
              [SOFT_REMAINDER] = {"frem", define_remainder, 2},
              [SOFT_ROOT] = {"sqrt", define_root, 1},
              [SOFT_LDEXP] = {"ldexp", define_scaling, 2}};
  Type type = LLVMTypeOf(arguments[0]);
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

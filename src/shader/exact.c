// llvm.fma and frem round once and not at all, where Vulkan's instructions may be far off. Unless
// fast-math flags allow that, they are computed on integers.
#include "shader/shader.h"
#include "llvm/helper.h"

// significand * 2^(exponent - bias - fraction_bits), with a 32-bit exponent.
typedef struct {
  Value significand, exponent;
} Number;

static Value magnitude_of(Ir *ir, Value value) {
  return build_with(ir, LLVMAnd, build_bits(ir, value), ~float_format(ir, LLVMTypeOf(value)).sign);
}

static Value is_finite(Ir *ir, Value value) {
  return build_compare_with(ir, LLVMIntULT, magnitude_of(ir, value),
                            float_format(ir, LLVMTypeOf(value)).infinity);
}

static Number unpack(Ir *ir, Value value, Type wide) {
  FloatFormat format = float_format(ir, LLVMTypeOf(value));
  Value bits = magnitude_of(ir, value),
        field = build_with(ir, LLVMLShr, bits, format.fraction_bits);
  Value exponent = build_intrinsic(ir, "umax", VALUES(field, constant_like(field, 1)));
  Value hidden =
      build_with(ir, LLVMShl, build_with(ir, LLVMSub, exponent, 1), format.fraction_bits);
  return (Number){build_resize(ir, build(ir, LLVMSub, bits, hidden), wide, false),
                  build_resize(ir, exponent, ir->i32, false)};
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

// Rounds to nearest, from the significand with two more bits.
static Value pack(Ir *ir, Number number, Value is_negative, Type type) {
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
  Value is_odd = build_with(ir, LLVMAnd, build_with(ir, LLVMLShr, longer, 2), 1);
  Value rounded =
      build_with(ir, LLVMLShr, build(ir, LLVMAdd, build_with(ir, LLVMAdd, longer, 1), is_odd), 2);
  Value field = build_with(ir, LLVMSub, build(ir, LLVMAdd, number.exponent, excess), 1);
  field = build_intrinsic(ir, "umin",
                          VALUES(field, constant_i32(ir, format.infinity >> format.fraction_bits)));
  Value result = build(
      ir, LLVMAdd,
      build_with(ir, LLVMShl, build_resize(ir, field, bits, false), format.fraction_bits), rounded);
  result = build_intrinsic(ir, "umin", VALUES(result, constant(bits, format.infinity)));
  result = build_select(ir, build_compare_with(ir, LLVMIntEQ, number.significand, 0),
                        constant(bits, 0), result);
  return build_bitcast(
      ir, build_select(ir, is_negative, build_with(ir, LLVMOr, result, format.sign), result), type);
}

// Up to just under the sign bit and a carry. Zero gets an exponent below any other.
static Number normalize(Ir *ir, Number number) {
  Value amount = build_with(ir, LLVMSub, leading_zeros(ir, number.significand), 3);
  Value is_nothing = build_compare_with(ir, LLVMIntEQ, number.significand, 0);
  return (Number){shifted(ir, LLVMShl, number.significand, amount),
                  build_select(ir, is_nothing, constant_signed(ir->i32, INT16_MIN),
                               build(ir, LLVMSub, number.exponent, amount))};
}

// Beside an infinity only the sign counts, and a device might take a subnormal number for zero.
static Value without_subnormals(Ir *ir, Value value) {
  Value bits = build_bits(ir, value);
  Value raised =
      build_with(ir, LLVMOr, bits, float_format(ir, LLVMTypeOf(value)).fraction_mask + 1);
  Value is_subnormal =
      build_compare_with(ir, LLVMIntULT, build_with(ir, LLVMSub, magnitude_of(ir, value), 1),
                         float_format(ir, LLVMTypeOf(value)).fraction_mask);
  return build_bitcast(ir, build_select(ir, is_subnormal, raised, bits), LLVMTypeOf(value));
}

static void define_fused(Ir *ir, Value function, const void *data) {
  (void)data;
  Value a = LLVMGetParam(function, 0), b = LLVMGetParam(function, 1), c = LLVMGetParam(function, 2);
  Type type = LLVMTypeOf(a), wide = integer_type(ir, 2 * MAX(lane_bits(ir, type), 32U));
  FloatFormat format = float_format(ir, type);
  Number left = unpack(ir, a, wide), right = unpack(ir, b, wide);
  Number product = {build(ir, LLVMMul, left.significand, right.significand),
                    build_with(ir, LLVMSub, build(ir, LLVMAdd, left.exponent, right.exponent),
                               format.bias + format.fraction_bits)};
  const Number terms[] = {normalize(ir, product), normalize(ir, unpack(ir, c, wide))};
  Value product_sign =
      build_is_negative(ir, build(ir, LLVMXor, build_bits(ir, a), build_bits(ir, b)));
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
  Value result =
      pack(ir, sum, build(ir, LLVMOr, is_below, build(ir, LLVMAnd, signs[0], signs[1])), type);
  result = build_select(ir, is_finite(ir, c), result, c);
  a = without_subnormals(ir, a);
  Value unbounded = build(ir, LLVMFMul, a, without_subnormals(ir, b));
  Value is_ordinary = build(ir, LLVMAnd, is_finite(ir, a), is_finite(ir, b));
  build_return(ir, build_select(ir, is_ordinary, result, build(ir, LLVMFAdd, unbounded, c)));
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
  Value size = magnitude_of(ir, y),
        result = pack(ir, divisor, build_is_negative(ir, build_bits(ir, x)), type);
  result = build_select(ir, build_compare(ir, LLVMIntULT, magnitude_of(ir, x), size), x, result);
  Value is_defined =
      build_compare_with(ir, LLVMIntULT, build_with(ir, LLVMSub, size, 1), format.infinity);
  Value quiet_nan = build_bitcast(ir, constant(bits, format.infinity | format.infinity >> 1), type);
  build_return(
      ir, build_select(ir, build(ir, LLVMAnd, is_defined, is_finite(ir, x)), result, quiet_nan));
}

static void make_exact(Shader *shader, Helpers *helpers, Value instruction) {
  Ir *ir = shader->ir;
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  Type type = LLVMTypeOf(instruction);
  bool is_fused = opcode == LLVMCall &&
                  slice_is(intrinsic_name(called_function(instruction)), "fma") &&
                  !target_allows(shader->target, EXTENSION_KHR_fma);
  if ((!is_fused && opcode != LLVMFRem) || !is_float(lane_type(type)) || lane_bits(ir, type) > 64 ||
      LLVMGetFastMathFlags(instruction) & (LLVMFastMathApproxFunc | LLVMFastMathAllowReassoc))
    return;
  build_before(ir, instruction);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type)), arguments[3];
  for (unsigned lane = 0; lane < lane_count(type); lane++) {
    for (unsigned i = 0; i < 2U + is_fused; i++)
      arguments[i] = build_lane(ir, operand(instruction, i), lane);
    lanes[lane] = call_helper(ir, helpers, is_fused ? "fma" : "frem",
                              is_fused ? define_fused : define_remainder, NULL, lane_type(type),
                              arguments, 2U + is_fused);
  }
  replace_instruction(ir, instruction, build_vector(ir, type, lanes));
}

void make_arithmetic_exact(Shader *shader) {
  Helpers helpers = {0};
  FOR_EACH_FUNCTION (function, shader->ir->module) {
    FOR_EACH_BLOCK (block, function) {
      for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
        next = LLVMGetNextInstruction(at);
        make_exact(shader, &helpers, at);
      }
    }
  }
}

// Short ways for the usual operands of float operations whose general form is long. Each is a
// helper that branches to the general form for the rest.
#include "legalize/opencl/arithmetic.h"

enum { FRACTION_BITS = 23, HIDDEN_BIT = 1 << FRACTION_BITS, BIAS = 127 };

// Leaves the builder where the condition is false, and returns the block for where it is true.
static Block branch_on(Ir *ir, Value function, Value condition) {
  Block usual = add_block(ir, function), other = add_block(ir, function);
  LLVMBuildCondBr(ir->builder, condition, usual, other);
  build_at_end(ir, other);
  return usual;
}

static Value is_within(Ir *ir, Value number, uint32_t first, uint32_t last) {
  return build_compare_with(ir, LLVMIntULE, build_with(ir, LLVMSub, number, first), last - first);
}

// ---- Correctly rounded division ----------------------------------------------------------------

static Value exponent_of(Ir *ir, Value value) {
  return build_with(ir, LLVMLShr, build_magnitude(ir, value), FRACTION_BITS);
}

static Value significand_of(Ir *ir, Value value) {
  Value fraction = build_with(ir, LLVMAnd, build_bits(ir, value), HIDDEN_BIT - 1);
  return build_with(ir, LLVMOr, fraction, HIDDEN_BIT);
}

static Value nearest_product(Ir *ir, Value integer, Value factor) {
  Value product = build(ir, LLVMFMul, build_cast(ir, LLVMSIToFP, integer, ir->f32), factor);
  return build_cast(ir, LLVMFPToSI, build_intrinsic(ir, "roundeven", &product, 1), ir->i32);
}

// The nearest integer to dividend 2^23 / divisor, which has 24 bits and is never a tie. The first
// estimate is a few units off, so 32 bits hold its residual, and the second at most one.
static Value divide_significands(Ir *ir, Value dividend, Value divisor) {
  Value inverse =
      build(ir, LLVMFDiv, constant_float(ir->f32, 1), build_cast(ir, LLVMSIToFP, divisor, ir->f32));
  LLVMSetFastMathFlags(inverse, LLVMFastMathAllowReciprocal);
  Value scaled = build(ir, LLVMFMul, inverse, constant_float(ir->f32, HIDDEN_BIT));
  Value quotient = nearest_product(ir, dividend, scaled);
  Value rest = build_with(ir, LLVMShl, dividend, FRACTION_BITS);
  rest = build(ir, LLVMSub, rest, build(ir, LLVMMul, quotient, divisor));
  Value step = nearest_product(ir, rest, inverse);
  rest = build(ir, LLVMSub, rest, build(ir, LLVMMul, step, divisor));
  Value twice = build_with(ir, LLVMShl, rest, 1);
  Value is_low = build_compare(ir, LLVMIntSGT, twice, divisor);
  Value is_high = build_compare(ir, LLVMIntSLT, twice, build_negate(ir, divisor));
  step = build(ir, LLVMAdd, step, build_resize(ir, is_low, ir->i32, false));
  step = build(ir, LLVMSub, step, build_resize(ir, is_high, ir->i32, false));
  return build(ir, LLVMAdd, quotient, step);
}

// Operands from 2^-62 to 2^63 have a normal quotient.
static void define_quotient(Ir *ir, Value function, const void *data) {
  enum { REACH = 62 };
  Legalizer *legalizer = (Legalizer *)data;
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1);
  Value upper = exponent_of(ir, x), lower = exponent_of(ir, y);
  Value is_usual = is_within(ir, upper, BIAS - REACH, BIAS + REACH);
  is_usual = build(ir, LLVMAnd, is_usual, is_within(ir, lower, BIAS - REACH, BIAS + REACH));
  Block usual = branch_on(ir, function, is_usual);
  build_return(ir, build_soft_float(ir, &legalizer->helpers, SOFT_DIVIDE, ROUND_TO_NEAREST,
                                    (Value[]){x, y}));

  build_at_end(ir, usual);
  Value dividend = significand_of(ir, x), divisor = significand_of(ir, y);
  Value raise = build_resize(ir, build_compare(ir, LLVMIntULT, dividend, divisor), ir->i32, false);
  Value digits = divide_significands(ir, build(ir, LLVMShl, dividend, raise), divisor);
  Value exponent = build(ir, LLVMSub, build(ir, LLVMSub, upper, lower), raise);
  exponent = build_with(ir, LLVMShl, build_with(ir, LLVMAdd, exponent, BIAS - 1), FRACTION_BITS);
  Value signs = build_bits(ir, x);
  signs = build_with(ir, LLVMAnd, build(ir, LLVMXor, signs, build_bits(ir, y)), 1U << 31);
  Value bits = build(ir, LLVMOr, signs, build(ir, LLVMAdd, exponent, digits));
  build_return(ir, build_bitcast(ir, bits, ir->f32));
}

Value build_exact_quotient(Legalizer *legalizer, Value dividend, Value divisor) {
  Ir *ir = legalizer->ir;
  Type type = type_of(dividend);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++) {
    Value x = build_lane(ir, dividend, i), y = build_lane(ir, divisor, i);
    lanes[i] = call_helper(ir, &legalizer->helpers, "fdiv", define_quotient, legalizer, ir->f32,
                           VALUES(x, y));
  }
  return build_vector(ir, type, lanes);
}

// ---- Logarithms --------------------------------------------------------------------------------

typedef struct {
  Legalizer *legalizer;
  Operation operation;
} Logarithm;

// Outside [0.5, 2] Vulkan promises the 3 ulps that OpenCL asks for. NVIDIA's Log just misses them
// from 0.25 to 0.5, so those are left out too.
static void define_logarithm(Ir *ir, Value function, const void *data) {
  enum { QUARTER = 0x3E800000, TWO = 0x40000000, LAST_FINITE = 0x7F7FFFFF };
  const Logarithm *logarithm = data;
  Value x = LLVMGetParam(function, 0), bits = build_bits(ir, x);
  Value is_far = is_within(ir, bits, HIDDEN_BIT, QUARTER - 1);
  is_far = build(ir, LLVMOr, is_far, is_within(ir, bits, TWO + 1, LAST_FINITE));
  Block usual = branch_on(ir, function, is_far);
  build_return(ir, call_corrected(logarithm->legalizer, logarithm->operation, NULL, &x, 1));
  build_at_end(ir, usual);
  Operation own = logarithm->operation == STD(Log) ? GLSL(Log) : GLSL(Log2);
  build_return(ir, build_alike(logarithm->legalizer->callees, own, &x, 1));
}

Value build_logarithm(Legalizer *legalizer, Operation operation, Value value) {
  Ir *ir = legalizer->ir;
  return call_helper(ir, &legalizer->helpers, operation_entry(operation)->name, define_logarithm,
                     &(Logarithm){legalizer, operation}, ir->f32, &value, 1);
}

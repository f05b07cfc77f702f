// LLVM's arithmetic intrinsics in terms of GLSL.std.450, which lacks some, defines others for fewer
// operands, and counts bits only in 32-bit words.
#include "legalize/legalize.h"
#include "legalize/soft_float.h"
#include "mapping/builtins/operations.h"

#include <math.h>

typedef struct {
  Callees *callees;
  Ir *ir;
  Type type;
  Value call;
  Value x, y;          // the arguments
  Operation operation; // from the intrinsic's row
} Use;

static Value glsl(const Use *use, Operation operation, Value value) {
  return build_alike(use->callees, operation, VALUES(value));
}

static Value number(const Use *use, double value) {
  return constant_float(use->type, value);
}

// ---- Floats ------------------------------------------------------------------------------------

// Only the extension promises to round once.
static Value fused(const Use *use) {
  bool is_exact = classify_call(use->callees, use->call)->operation == STD(Fma) &&
                  target_allows(use->callees->target, EXTENSION_KHR_fma);
  Value result = build_alike(use->callees, is_exact ? OP(FmaKHR) : use->operation,
                             VALUES(use->x, use->y, operand(use->call, 2)));
  return copy_fast_math(result, use->call);
}

static bool has_integer_alike(const Use *use) {
  unsigned bits = lane_bits(use->ir, use->type);
  return bits == 32 || target_has(use->callees->target, bits < 32 ? FEATURE_INT16 : FEATURE_INT64);
}

// Where no integer is as wide as the number, a float has its sign too.
static Value with_sign_of(const Use *use, Value magnitude, Value source) {
  Ir *ir = use->ir;
  if (has_integer_alike(use))
    return build_copy_sign(ir, magnitude, source);
  Value size = glsl(use, GLSL(FAbs), magnitude), negated = LLVMBuildFNeg(ir->builder, size, "");
  Value single = LLVMBuildFPCast(ir->builder, source, shaped_like(use->type, ir->f32), "");
  return build_select(ir, build_is_negative(ir, build_bits(ir, single)), negated, size);
}

// On NVIDIA's devices FAbs leaves the sign of a double that is NaN.
static Value absolute(const Use *use) {
  bool needs_bits = lane_type(use->type) == use->ir->f64 && has_integer_alike(use) &&
                    use->callees->target->emulates_opencl;
  return needs_bits ? build_bitcast(use->ir, build_magnitude(use->ir, use->x), use->type)
                    : glsl(use, GLSL(FAbs), use->x);
}

static Value copy_sign(const Use *use) {
  return with_sign_of(use, use->x, use->y);
}

// The whole number below the argument's magnitude, or the next one, with the argument's sign.
static Value rounded(const Use *use, Value whole, Value goes_up) {
  Value next = build(use->ir, LLVMFAdd, whole, number(use, 1));
  return with_sign_of(use, build_select(use->ir, goes_up, next, whole), use->x);
}

// GLSL's Round may take halves either way.
static Value round_away(const Use *use) {
  Value size = glsl(use, GLSL(FAbs), use->x), whole = glsl(use, GLSL(Floor), size);
  Value rest = build(use->ir, LLVMFSub, size, whole);
  return rounded(use, whole, build_compare_floats(use->ir, LLVMRealOGE, rest, number(use, 0.5)));
}

static Value is_whole(const Use *use, Value value) {
  return build_compare_floats(use->ir, LLVMRealOEQ, glsl(use, GLSL(Floor), value), value);
}

// lavapipe's RoundEven takes a double's halves down.
static Value round_to_even(const Use *use) {
  Ir *ir = use->ir;
  if (lane_type(use->type) != ir->f64)
    return glsl(use, GLSL(RoundEven), use->x);
  Value size = glsl(use, GLSL(FAbs), use->x), whole = glsl(use, GLSL(Floor), size);
  Value rest = build(ir, LLVMFSub, size, whole), half = number(use, 0.5);
  Value is_even = is_whole(use, build(ir, LLVMFMul, whole, half));
  Value is_above = build_compare_floats(ir, LLVMRealOGT, rest, half);
  Value is_half_or_more = build_compare_floats(ir, LLVMRealOGE, rest, half);
  return rounded(use, whole, build_select(ir, is_even, is_above, is_half_or_more));
}

static Value power_of_ten(const Use *use) {
  return build_alike(use->callees, GLSL(Pow), VALUES(number(use, 10), use->x));
}

static Value decimal_logarithm(const Use *use) {
  return build(use->ir, LLVMFMul, glsl(use, GLSL(Log2), use->x),
               number(use, 0.30102999566398119521));
}

// GLSL's Pow is undefined for a negative base, and for a base of 0 unless the exponent is positive.
static Value signed_power(const Use *use, Value exponent, Value is_odd) {
  Ir *ir = use->ir;
  Value size = glsl(use, GLSL(FAbs), use->x), nothing = number(use, 0), one = number(use, 1);
  Value result = build_alike(use->callees, GLSL(Pow), VALUES(size, exponent));
  Value base_is_zero = build_compare_floats(ir, LLVMRealOEQ, size, nothing);
  Value is_pole =
      build(ir, LLVMAnd, base_is_zero, build_compare_floats(ir, LLVMRealOLT, exponent, nothing));
  Value base_is_one = build_compare_floats(ir, LLVMRealOEQ, size, one);
  Value is_one =
      build(ir, LLVMOr, base_is_one, build_compare_floats(ir, LLVMRealOEQ, exponent, nothing));
  result = build_select(ir, is_one, one, build_select(ir, is_pole, number(use, INFINITY), result));
  return build_select(ir, is_odd, with_sign_of(use, result, use->x), result);
}

static Value power(const Use *use) {
  Ir *ir = use->ir;
  Value whole = is_whole(use, use->y),
        even = is_whole(use, build(ir, LLVMFMul, use->y, number(use, 0.5)));
  Value result = signed_power(use, use->y, build(ir, LLVMAnd, whole, build_not(ir, even)));
  Value is_below_zero = build_compare_floats(ir, LLVMRealOLT, use->x, number(use, 0));
  Value is_negative = build(ir, LLVMAnd, is_below_zero,
                            build_compare_floats(ir, LLVMRealOGT, use->x, number(use, -INFINITY)));
  return build_select(ir, build(ir, LLVMAnd, is_negative, build_not(ir, whole)), number(use, NAN),
                      result);
}

static Value integer_power(const Use *use) {
  Ir *ir = use->ir;
  Value is_odd = build_cast(ir, LLVMTrunc, use->y, shaped_like(use->type, ir->i1));
  return signed_power(use, build_cast(ir, LLVMSIToFP, use->y, use->type), is_odd);
}

// GLSL's Ldexp is undefined past the exponents of normal numbers, so it goes in steps. The smallest
// is first, so that only the last can round.
static Value scale_by_steps(const Use *use) {
  enum { STEPS = 4 };
  Ir *ir = use->ir;
  int64_t most = (int64_t)float_format(ir, use->type).bias - 1;
  Value left = use->y, steps[STEPS], result = use->x;
  for (unsigned i = 0; i < STEPS; i++) {
    steps[i] = build_alike(
        use->callees, GLSL(SClamp),
        VALUES(left, constant_signed(type_of(left), -most), constant_signed(type_of(left), most)));
    left = build(ir, LLVMSub, left, steps[i]);
  }
  for (unsigned i = STEPS; i--;)
    result = build(ir, LLVMFMul, result,
                   build_alike(use->callees, GLSL(Ldexp), VALUES(number(use, 1), steps[i])));
  return result;
}

// ---- Bits --------------------------------------------------------------------------------------

static Value word(const Use *use, unsigned index) {
  return build_resize_lanes(use->ir, build_with(use->ir, LLVMLShr, use->x, UINT64_C(32) * index),
                            32, false);
}

static unsigned bits_of(const Use *use) {
  return lane_bits(use->ir, use->type);
}

static Value resized(const Use *use, Value value) {
  return build_resize(use->ir, value, use->type, false);
}

static Value count_ones(const Use *use) {
  Value count = glsl(use, OP(BitCount), word(use, 0));
  if (bits_of(use) > 32)
    count = build(use->ir, LLVMAdd, count, glsl(use, OP(BitCount), word(use, 1)));
  return resized(use, count);
}

static Value reverse_bits(const Use *use) {
  Ir *ir = use->ir;
  Value low = glsl(use, OP(BitReverse), word(use, 0));
  if (bits_of(use) <= 32)
    return resized(use, build_with(ir, LLVMLShr, low, 32 - bits_of(use)));
  Value upper = build_with(ir, LLVMShl, resized(use, low), 32);
  return build(ir, LLVMOr, upper, resized(use, glsl(use, OP(BitReverse), word(use, 1))));
}

// Finding no bit gives -1: the least signed index, and the greatest unsigned one.
static Value count_zeros(const Use *use) {
  Ir *ir = use->ir;
  bool is_leading = use->operation == GLSL(FindUMsb);
  Value index = glsl(use, use->operation, word(use, 0));
  if (bits_of(use) > 32) {
    Value high = build_with(ir, LLVMOr, glsl(use, use->operation, word(use, 1)), 32);
    index = build_alike(use->callees, is_leading ? GLSL(SMax) : GLSL(UMin), VALUES(index, high));
  }
  return resized(use, is_leading ? build(ir, LLVMSub, constant_like(index, bits_of(use) - 1), index)
                                 : build_alike(use->callees, GLSL(UMin),
                                               VALUES(index, constant_like(index, bits_of(use)))));
}

// ---- The table ---------------------------------------------------------------------------------

// Any other intrinsic is just the operation that its row names.
static const struct {
  Operation operation;
  Value (*expand)(const Use *use);
} expansions[] = {
    {OP(BitCount), count_ones},
    {STD(Clz), count_zeros},
    {STD(Ctz), count_zeros},
    {OP(BitReverse), reverse_bits},
    {STD(Rint), round_to_even},
    {STD(Round), round_away},
    {STD(Copysign), copy_sign},
    {STD(Ldexp), scale_by_steps},
    {STD(Fabs), absolute},
    {STD(Fma), fused},
    {STD(Mad), fused},
    {STD(Exp10), power_of_ten},
    {STD(Log10), decimal_logarithm},
    {STD(Pow), power},
    {STD(Pown), integer_power},
};

static Value lower_intrinsic(Program *program, Value call) {
  Ir *ir = program->ir;
  Slice name = classify_call(program->callees, call)->intrinsic;
  const DirectIntrinsic *row = name.length ? find_direct_intrinsic(name) : NULL;
  if (!row)
    return NULL;
  if (lacks_doubles(row->glsl) && lane_type(type_of(call)) == ir->f64)
    ir_refuse(ir, "Vulkan has no %s for doubles", row->name);
  build_before(ir, call);
  Value arguments[] = {operand(call, 0), row->arguments > 1 ? operand(call, 1) : NULL};
  Use use = {program->callees, ir, type_of(call), call, arguments[0], arguments[1], row->glsl};
  for (size_t i = 0; i < COUNT_OF(expansions); i++)
    if (expansions[i].operation == row->operation)
      return expansions[i].expand(&use);
  return row->glsl ? build_alike(use.callees, row->glsl, arguments, use.y ? 2 : 1) : NULL;
}

static Value lower_comparison(Program *program, Value comparison) {
  Ir *ir = program->ir;
  LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
  if (predicate != LLVMRealORD && predicate != LLVMRealUNO)
    return NULL;
  build_before(ir, comparison);
  Value either = LLVMConstNull(type_of(comparison));
  for (unsigned i = 0; i < 2; i++)
    either = build(ir, LLVMOr, either,
                   build_operation(program->callees, OP(IsNan), type_of(comparison),
                                   VALUES(operand(comparison, i))));
  return predicate == LLVMRealUNO ? either : build_not(ir, either);
}

// Vulkan leaves OpSRem undefined if an operand is negative.
static Value lower_remainder(Ir *ir, Value remainder) {
  Value dividend = operand(remainder, 0), divisor = operand(remainder, 1);
  build_before(ir, remainder);
  return build(ir, LLVMSub, dividend,
               build(ir, LLVMMul, build(ir, LLVMSDiv, dividend, divisor), divisor));
}

void lower_to_glsl(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_BLOCK (block, ir->function) {
    for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
      next = next_in_block(ir->at = at);
      LLVMOpcode opcode = instruction_opcode(at);
      Value replacement = opcode == LLVMCall   ? lower_intrinsic(program, at)
                          : opcode == LLVMFCmp ? lower_comparison(program, at)
                          : opcode == LLVMSRem ? lower_remainder(ir, at)
                                               : NULL;
      if (replacement)
        replace_instruction(ir, at, replacement);
    }
  }
  ir->at = NULL;
}

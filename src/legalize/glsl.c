// LLVM's arithmetic intrinsics in terms of GLSL.std.450, which lacks some, defines others for fewer
// operands, and counts bits only in 32-bit words.
#include "legalize/legalize.h"
#include "mapping/builtins/operations.h"

#include <math.h>

typedef struct {
  Program *program;
  Ir *ir;
  Type type;
  Value call;
  Value x, y, z; // the arguments
  Operation operation;
  double factor;
} Use;

static Value glsl(const Use *use, Operation operation, Value value) {
  return build_alike(use->program->callees, operation, VALUES(value));
}

static Value number(const Use *use, double value) {
  return constant_float(use->type, value);
}

static Value unary(const Use *use) {
  return glsl(use, use->operation, use->x);
}

static Value binary(const Use *use) {
  return build_alike(use->program->callees, use->operation, VALUES(use->x, use->y));
}

// ---- Floats ------------------------------------------------------------------------------------

// Only the extension promises to round once.
static Value fused(const Use *use) {
  bool is_exact =
      use->operation == OP(FmaKHR) && target_allows(use->program->target, EXTENSION_KHR_fma);
  return copy_fast_math(build_alike(use->program->callees, is_exact ? OP(FmaKHR) : GLSL(Fma),
                                    VALUES(use->x, use->y, use->z)),
                        use->call);
}

static Value with_sign_of(const Use *use, Value magnitude, Value source) {
  Ir *ir = use->ir;
  uint64_t sign = float_format(ir, use->type).sign;
  Value size = build_with(ir, LLVMAnd, build_bits(ir, magnitude), ~sign);
  Value bits = build(ir, LLVMOr, size, build_with(ir, LLVMAnd, build_bits(ir, source), sign));
  return build_bitcast(ir, bits, use->type);
}

static Value copy_sign(const Use *use) {
  return with_sign_of(use, use->x, use->y);
}

// GLSL's Round may take halves either way.
static Value round_away(const Use *use) {
  Ir *ir = use->ir;
  Value size = glsl(use, GLSL(FAbs), use->x), whole = glsl(use, GLSL(Floor), size);
  Value goes_up =
      build_compare_floats(ir, LLVMRealOGE, build(ir, LLVMFSub, size, whole), number(use, 0.5));
  return with_sign_of(
      use, build_select(ir, goes_up, build(ir, LLVMFAdd, whole, number(use, 1)), whole), use->x);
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
  Value goes_up =
      build_select(ir, is_even, is_above, build_compare_floats(ir, LLVMRealOGE, rest, half));
  return with_sign_of(
      use, build_select(ir, goes_up, build(ir, LLVMFAdd, whole, number(use, 1)), whole), use->x);
}

static Value power_of_ten(const Use *use) {
  return build_alike(use->program->callees, GLSL(Pow), VALUES(number(use, 10), use->x));
}

static Value scaled(const Use *use) {
  return build(use->ir, LLVMFMul, unary(use), number(use, use->factor));
}

// GLSL's Pow is undefined for a negative base, and for a base of 0 unless the exponent is positive.
static Value signed_power(const Use *use, Value exponent, Value is_odd) {
  Ir *ir = use->ir;
  Value size = glsl(use, GLSL(FAbs), use->x), nothing = number(use, 0), one = number(use, 1);
  Value result = build_alike(use->program->callees, GLSL(Pow), VALUES(size, exponent));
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
    steps[i] = build_alike(use->program->callees, GLSL(SClamp),
                           VALUES(left, constant_signed(LLVMTypeOf(left), -most),
                                  constant_signed(LLVMTypeOf(left), most)));
    left = build(ir, LLVMSub, left, steps[i]);
  }
  for (unsigned i = STEPS; i--;)
    result =
        build(ir, LLVMFMul, result,
              build_alike(use->program->callees, GLSL(Ldexp), VALUES(number(use, 1), steps[i])));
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
    index = build_alike(use->program->callees, is_leading ? GLSL(SMax) : GLSL(UMin),
                        VALUES(index, high));
  }
  return resized(use, is_leading ? build(ir, LLVMSub, constant_like(index, bits_of(use) - 1), index)
                                 : build_alike(use->program->callees, GLSL(UMin),
                                               VALUES(index, constant_like(index, bits_of(use)))));
}

// ---- The table ---------------------------------------------------------------------------------

typedef struct {
  const char *name;
  Value (*lower)(const Use *use);
  Operation operation;
  bool lacks_doubles;
  double factor;
} Row;

static const Row rows[] = {
    {"abs", unary, GLSL(SAbs)},
    {"smin", binary, GLSL(SMin)},
    {"smax", binary, GLSL(SMax)},
    {"umin", binary, GLSL(UMin)},
    {"umax", binary, GLSL(UMax)},
    {"ctpop", count_ones},
    {"ctlz", count_zeros, GLSL(FindUMsb)},
    {"cttz", count_zeros, GLSL(FindILsb)},
    {"bitreverse", reverse_bits},
    {"fabs", unary, GLSL(FAbs)},
    {"sqrt", unary, GLSL(Sqrt)},
    {"ceil", unary, GLSL(Ceil)},
    {"floor", unary, GLSL(Floor)},
    {"trunc", unary, GLSL(Trunc)},
    {"rint", round_to_even},
    {"nearbyint", round_to_even},
    {"roundeven", round_to_even},
    {"round", round_away},
    {"minnum", binary, GLSL(NMin)},
    {"maxnum", binary, GLSL(NMax)},
    {"copysign", copy_sign},
    {"ldexp", scale_by_steps},
    {"fma", fused, OP(FmaKHR)},
    {"fmuladd", fused},
    {"sin", unary, GLSL(Sin), true},
    {"cos", unary, GLSL(Cos), true},
    {"tan", unary, GLSL(Tan), true},
    {"asin", unary, GLSL(Asin), true},
    {"acos", unary, GLSL(Acos), true},
    {"atan", unary, GLSL(Atan), true},
    {"atan2", binary, GLSL(Atan2), true},
    {"sinh", unary, GLSL(Sinh), true},
    {"cosh", unary, GLSL(Cosh), true},
    {"tanh", unary, GLSL(Tanh), true},
    {"exp", unary, GLSL(Exp), true},
    {"exp2", unary, GLSL(Exp2), true},
    {"exp10", power_of_ten, .lacks_doubles = true},
    {"log", unary, GLSL(Log), true},
    {"log2", unary, GLSL(Log2), true},
    {"log10", scaled, GLSL(Log2), true, 0.30102999566398119521},
    {"pow", power, .lacks_doubles = true},
    {"powi", integer_power, .lacks_doubles = true},
};

static Value lower_intrinsic(Program *program, Value call) {
  Ir *ir = program->ir;
  Slice name = classify(program->callees, called_function(call))->intrinsic;
  for (const Row *row = rows; name.length && row < rows + COUNT_OF(rows); row++) {
    if (!slice_is(name, row->name))
      continue;
    if (row->lacks_doubles && lane_type(LLVMTypeOf(call)) == ir->f64)
      ir_refuse(ir, "Vulkan has no %s for doubles", row->name);
    unsigned last = LLVMGetNumArgOperands(call) - 1;
    build_before(ir, call);
    return row->lower(&(Use){program, ir, LLVMTypeOf(call), call, operand(call, 0),
                             operand(call, MIN(last, 1U)), operand(call, last), row->operation,
                             row->factor});
  }
  return NULL;
}

static Value lower_comparison(Program *program, Value comparison) {
  Ir *ir = program->ir;
  LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
  if (predicate != LLVMRealORD && predicate != LLVMRealUNO)
    return NULL;
  build_before(ir, comparison);
  Value either = LLVMConstNull(LLVMTypeOf(comparison));
  for (unsigned i = 0; i < 2; i++)
    either = build(ir, LLVMOr, either,
                   build_operation(program->callees, OP(IsNan), LLVMTypeOf(comparison),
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
      next = LLVMGetNextInstruction(ir->at = at);
      LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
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

// The operations whose accuracy Vulkan leaves looser than OpenCL does. Each is the device's own if
// flags or options allow that, and otherwise comes from libclc or from integer arithmetic. See
// "Precision and Operation of SPIR-V Instructions" in Vulkan's specification, and "Relative Error
// as ULPs" in that of OpenCL's environment.
#include "legalize/opencl/arithmetic.h"
#include "llvm/metadata.h"

enum { X, Y };

#define QUOTIENT_ERROR 2.5 // of OpFDiv, in ulps
#define ROOT_ERROR 2.0     // of refined_root

static bool is_native_builtin(const Legalizer *legalizer, const char *name) {
  for (Slice names = slice_of(legalizer->options->native_builtins); names.length;)
    if (slice_is(slice_take_until(&names, ','), name))
      return true;
  return false;
}

static bool has_flags(Value instruction, LLVMFastMathFlags flags) {
  return LLVMGetFastMathFlags(instruction) & flags;
}

static Value with_flags(Value value, LLVMFastMathFlags flags) {
  if (LLVMIsAInstruction(value))
    LLVMSetFastMathFlags(value, LLVMGetFastMathFlags(value) | flags);
  return value;
}

static bool is_relaxed(const Use *use) {
  return has_flags(use->call, LLVMFastMathApproxFunc) ||
         is_native_builtin(use->legalizer, operation_entry(callee_of(use)->operation)->name);
}

// What !fpmath says, in ulps.
static double allowed_error(const Ir *ir, Value instruction) {
  Values operands = node_operands(ir->scratch, attached_node(ir, instruction, "fpmath"));
  LLVMBool is_rounded;
  return operands.count ? LLVMConstRealGetDouble(operands.items[0], &is_rounded) : 0;
}

static Value allowing_error(Ir *ir, Value value, double error) {
  if (LLVMIsAInstruction(value))
    attach_node(ir, value, "fpmath", make_node(ir, VALUES(constant_float(ir->f32, error))));
  return value;
}

static Value soft(Legalizer *legalizer, SoftOperation operation, const Value *arguments) {
  return build_soft_float(legalizer->ir, &legalizer->helpers, operation, ROUND_TO_NEAREST,
                          arguments);
}

// ---- Quotients, roots and fused sums -----------------------------------------------------------

Value build_close_quotient(Ir *ir, Value dividend, Value divisor) {
  return allowing_error(ir, build(ir, LLVMFDiv, dividend, divisor), QUOTIENT_ERROR);
}

Value build_close_root(Ir *ir, Value value) {
  return allowing_error(ir, build_intrinsic(ir, "sqrt", &value, 1), ROOT_ERROR);
}

// OpFDiv is accurate only for a divisor from 2^-126 to 2^126, so both operands are scaled. Where
// that takes the dividend out of range, the quotient is too.
static Value scaled_quotient(Legalizer *legalizer, Value *operands) {
  enum { FIRST_NORMAL = 0x00800000, LAST_DIVISOR = 0x7E800000 };
  Ir *ir = legalizer->ir;
  Type type = type_of(operands[Y]);
  Value size = build_magnitude(ir, operands[Y]), one = constant_float(type, 1);
  Value factor = build_select(ir, build_compare_with(ir, LLVMIntUGT, size, LAST_DIVISOR),
                              constant_float(type, 0.25), one);
  if (target_has(legalizer->target, FEATURE_DENORMALS_32))
    factor = build_select(ir, build_compare_with(ir, LLVMIntULT, size, FIRST_NORMAL),
                          constant_float(type, 0x1p24), factor);
  for (unsigned i = 0; factor != one && i < 2; i++)
    operands[i] = build(ir, LLVMFMul, operands[i], factor);
  return with_flags(build(ir, LLVMFDiv, operands[X], operands[Y]), LLVMFastMathAllowReciprocal);
}

Value emulate_division(Legalizer *legalizer, Value division) {
  Ir *ir = legalizer->ir;
  Type type = type_of(division);
  if (is_emulated_float(legalizer, type) || is_bfloat(type) ||
      has_flags(division, LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc) ||
      is_native_builtin(legalizer, "divide"))
    return NULL;
  Value operands[] = {operand(division, X), operand(division, Y)};
  if (lane_type(type) != ir->f32)
    return soft(legalizer, SOFT_DIVIDE, operands);
  return allowed_error(ir, division) >= QUOTIENT_ERROR
             ? scaled_quotient(legalizer, operands)
             : build_exact_quotient(legalizer, operands[X], operands[Y]);
}

// With `reassoc` too there is no NoContraction, and the driver finds the pair itself.
static bool may_only_contract(Value value) {
  return has_flags(value, LLVMFastMathAllowContract) && !has_flags(value, LLVMFastMathAllowReassoc);
}

// CUDA's and HIP's permission to fuse is a flag on a product and a sum, which Vulkan can't express.
Value emulate_contraction(Legalizer *legalizer, Value sum) {
  Ir *ir = legalizer->ir;
  if (!may_only_contract(sum) || !keeps_multiply_add(legalizer, type_of(sum)))
    return NULL;
  for (unsigned side = X; side <= Y; side++) {
    Value product = operand(sum, side);
    if (opcode_of(product) != LLVMFMul || !has_flags(product, LLVMFastMathAllowContract) ||
        LLVMGetNextUse(LLVMGetFirstUse(product)))
      continue;
    Value terms[] = {operand(product, X), operand(product, Y), operand(sum, !side)};
    Value *subtracted = &terms[side == X ? 2 : 0];
    if (opcode_of(sum) == LLVMFSub)
      *subtracted = LLVMBuildFNeg(ir->builder, *subtracted, "");
    return build_intrinsic(ir, "fmuladd", terms, COUNT_OF(terms));
  }
  return NULL;
}

Value emulate_remainder(Legalizer *legalizer, Value remainder) {
  if (has_flags(remainder, LLVMFastMathApproxFunc | LLVMFastMathAllowReassoc) ||
      is_native_builtin(legalizer, "fmod"))
    return NULL;
  return soft(legalizer, SOFT_REMAINDER, (Value[]){operand(remainder, X), operand(remainder, Y)});
}

static Value device_root(Ir *ir, Value value) {
  return with_flags(build_intrinsic(ir, "sqrt", &value, 1), LLVMFastMathApproxFunc);
}

static Value device_inverse_root(Legalizer *legalizer, Value value) {
  Ir *ir = legalizer->ir;
  Type type = type_of(value);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++)
    lanes[i] = build_alike(legalizer->callees, GLSL(InverseSqrt), VALUES(build_lane(ir, value, i)));
  return build_vector(ir, type, lanes);
}

// Sqrt may be as far off as the reciprocal of InverseSqrt. One step of Newton's method from the
// latter leaves only its own roundings, for a positive normal number.
static Value refined_root(Legalizer *legalizer, Value x) {
  enum { FIRST_NORMAL = 0x00800000, NORMALS = 0x7F000000 };
  Ir *ir = legalizer->ir;
  Value half = constant_float(type_of(x), 0.5), inverse = device_inverse_root(legalizer, x);
  Value root = build(ir, LLVMFMul, x, inverse);
  Value error =
      build(ir, LLVMFSub, half, build(ir, LLVMFMul, root, build(ir, LLVMFMul, inverse, half)));
  root = build_intrinsic(ir, "fmuladd", VALUES(root, error, root));
  Value above = build_with(ir, LLVMSub, build_bits(ir, x), FIRST_NORMAL);
  Value is_normal = build_compare_with(ir, LLVMIntULT, above, NORMALS);
  return build_select(ir, is_normal, root, device_root(ir, x));
}

static Value square_root(const Use *use) {
  Ir *ir = use->ir;
  if (is_relaxed(use))
    return use->is_direct ? NULL : device_root(ir, use->arguments[X]);
  return lane_type(use->type) == ir->f32 && allowed_error(ir, use->call) >= ROOT_ERROR
             ? refined_root(use->legalizer, use->arguments[X])
             : soft(use->legalizer, SOFT_ROOT, use->arguments);
}

// A float's InverseSqrt has OpenCL's accuracy, and a double's needs no more than a float's.
static Value inverse_root(const Use *use) {
  Ir *ir = use->ir;
  if (lane_bits(ir, use->type) < 32)
    return expand_as_float(use);
  if (lane_type(use->type) == ir->f32 ||
      (is_relaxed(use) && !is_emulated_float(use->legalizer, use->type)))
    return device_inverse_root(use->legalizer, use->arguments[X]);
  return build(ir, LLVMFDiv, constant_float(use->type, 1),
               build_intrinsic(ir, "sqrt", use->arguments, 1));
}

bool has_fused_instruction(const Legalizer *legalizer) {
  return target_allows(legalizer->target, EXTENSION_KHR_fma) || is_native_builtin(legalizer, "fma");
}

static Value fused_sum(const Use *use) {
  if (!use->is_direct)
    return expand_as_intrinsic(use);
  bool may_stay = has_fused_instruction(use->legalizer) ||
                  has_flags(use->call, LLVMFastMathApproxFunc | LLVMFastMathAllowReassoc);
  return may_stay && !is_emulated_float(use->legalizer, use->type)
             ? NULL
             : soft(use->legalizer, SOFT_FMA, use->arguments);
}

// ---- Functions from libclc ---------------------------------------------------------------------

// Each of these works on one float or double.

static Value call_library(const Use *use, Type second) {
  return call_corrected(use->legalizer, callee_of(use)->operation, second, use->arguments,
                        use->count);
}

static Value from_library(const Use *use) {
  return call_library(use, NULL);
}

static Value with_integer(const Use *use) {
  return call_library(use, use->ir->i32);
}

// GLSL.std.450 has none of them for doubles.
static bool may_approximate(const Use *use) {
  return use->type == use->ir->f32 && is_relaxed(use);
}

static Value glsl(const Use *use, Operation operation, const Value *arguments) {
  return build_alike(use->legalizer->callees, operation, arguments, use->count);
}

static Value sine_and_cosine(const Use *use) {
  if (!may_approximate(use))
    return call_library(use, use->type);
  Value sine = glsl(use, GLSL(Sin), use->arguments);
  return build_pair(use->ir, sine, glsl(use, GLSL(Cos), use->arguments));
}

// The variant is the instruction, and tells of a factor for its operand or its result.
enum { TIMES_PI = 1 << 20, OVER_PI = 2 << 20, FROM_DECIMAL = 4 << 20, TO_DECIMAL = 8 << 20 };

static Value times(const Use *use, Value value, unsigned variant, double factor) {
  return use->variant & variant ? build(use->ir, LLVMFMul, value, constant_float(use->type, factor))
                                : value;
}

static Value elementary(const Use *use) {
  if (!may_approximate(use))
    return from_library(use);
  Value x = times(use, use->arguments[X], TIMES_PI, PI);
  x = times(use, x, FROM_DECIMAL, 3.32192809488736234787);
  Value result = glsl(use, use->variant % TIMES_PI, (Value[]){x, use->arguments[use->count - 1]});
  return times(use, times(use, result, OVER_PI, 1 / PI), TO_DECIMAL, 0.30102999566398119521);
}

static Value logarithm(const Use *use) {
  return use->type == use->ir->f32 && !is_relaxed(use)
             ? build_logarithm(use->legalizer, callee_of(use)->operation, use->arguments[X])
             : elementary(use);
}

// The intrinsics' own lowerings take care of a base that isn't positive.
static Value power(const Use *use) {
  if (!may_approximate(use))
    return from_library(use);
  Type exponent = type_of(use->arguments[Y]);
  return with_flags(build_overloaded(use->ir, use->name.start, (Type[]){use->type, exponent},
                                     exponent == use->type ? 1 : 2, use->arguments, 2),
                    LLVMFastMathApproxFunc);
}

// libclc's mistakes subnormal numbers, and the quotient of the greatest.
static Value nearest_remainder(const Use *use) {
  Value both =
      build_soft_remquo(use->ir, &use->legalizer->helpers, use->arguments[X], use->arguments[Y]);
  return use->variant ? both : build_member(use->ir, both, 0);
}

// Narrower floats go through float. A last argument that is a pointer takes a second result.
static Value on_each_lane(const Use *use, Expansion *compute) {
  Ir *ir = use->ir;
  Value place = use->arguments[use->count - 1], arguments[2] = {0};
  bool has_second = is_pointer(type_of(place));
  Type lane = lane_type(use->type);
  Use scalar = *use;
  scalar.type = lane == ir->f64 ? lane : ir->f32;
  scalar.arguments = arguments;
  scalar.count -= has_second;
  unsigned lanes = lane_count(use->type);
  Value *results = NEW_ARRAY(ir->scratch, Value, (size_t)2 * lanes), *seconds = results + lanes;
  for (unsigned i = 0; i < lanes; i++) {
    for (unsigned j = 0; j < scalar.count; j++) {
      arguments[j] = build_lane(ir, use->arguments[j], i);
      if (type_of(arguments[j]) == lane)
        arguments[j] = LLVMBuildFPCast(ir->builder, arguments[j], scalar.type, "");
    }
    Value result = compute(&scalar);
    if (has_second) {
      seconds[i] = build_member(ir, result, 1);
      result = build_member(ir, result, 0);
    }
    if (has_second && type_of(seconds[i]) == scalar.type)
      seconds[i] = LLVMBuildFPCast(ir->builder, seconds[i], lane, "");
    results[i] = LLVMBuildFPCast(ir->builder, result, lane, "");
  }
  if (has_second) {
    Type type = shaped_like(use->type, type_of(seconds[0]));
    build_store(ir, build_vector(ir, type, seconds), place,
                LLVMABIAlignmentOfType(ir->layout, type));
  }
  return build_vector(ir, use->type, results);
}

static Value expand_library(const Use *use) {
  return on_each_lane(use, use->variant ? with_integer : from_library);
}

static Value expand_elementary(const Use *use) {
  return on_each_lane(use, elementary);
}

static Value expand_logarithm(const Use *use) {
  return on_each_lane(use, logarithm);
}

static Value expand_sincos(const Use *use) {
  return on_each_lane(use, sine_and_cosine);
}

static Value expand_remainder(const Use *use) {
  return on_each_lane(use, nearest_remainder);
}

static Value expand_power(const Use *use) {
  bool is_done = use->is_direct && lane_type(use->type) == use->ir->f32 && is_relaxed(use);
  return is_done ? NULL : on_each_lane(use, power);
}

// ---- half_ and native_ -------------------------------------------------------------------------

enum { APPROXIMATE = 1 << 20 }; // the device's own is enough

// The variant is the plain function.
static Value expand_plain(const Use *use) {
  Value result =
      build_alike(use->legalizer->callees, use->variant % APPROXIMATE, use->arguments, use->count);
  bool is_loose = use->variant & APPROXIMATE || is_relaxed(use);
  return with_flags(copy_fast_math(result, use->call), is_loose ? LLVMFastMathApproxFunc : 0);
}

static Value expand_quotient(const Use *use) {
  Value dividend = use->count > 1 ? use->arguments[X] : constant_float(use->type, 1);
  Value divisor = use->arguments[use->count - 1];
  return use->variant & APPROXIMATE
             ? with_flags(build(use->ir, LLVMFDiv, dividend, divisor), LLVMFastMathAllowReciprocal)
             : build_close_quotient(use->ir, dividend, divisor);
}

#define SAME(name) {STD(name), expand_elementary, GLSL(name)}
#define LIBRARY(name) {STD(name), expand_library}
#define APPROXIMATIONS(name, Name, of_half)                                                        \
  {STD(Half_##name), expand_plain, STD(Name) | (of_half)}, {                                       \
    STD(Native_##name), expand_plain, STD(Name) | APPROXIMATE                                      \
  }

const ArithmeticRow math_rows[] = {
    {STD(Sqrt), square_root},
    {STD(Rsqrt), inverse_root},
    {STD(Fma), fused_sum, 0, "fma"},

    // clang-format off
    SAME(Sin), SAME(Cos), SAME(Tan), SAME(Asin), SAME(Acos), SAME(Atan), SAME(Atan2),
    SAME(Sinh), SAME(Cosh), SAME(Tanh), SAME(Asinh), SAME(Acosh), SAME(Atanh),
    SAME(Exp), SAME(Exp2),
    LIBRARY(Cbrt), LIBRARY(Erf), LIBRARY(Erfc), LIBRARY(Expm1), LIBRARY(Hypot), LIBRARY(Lgamma),
    LIBRARY(Log1p), LIBRARY(Rootn), LIBRARY(Tgamma),
    // clang-format on
    {STD(Log), expand_logarithm, GLSL(Log)},
    {STD(Log2), expand_logarithm, GLSL(Log2)},
    {STD(Sinpi), expand_elementary, GLSL(Sin) | TIMES_PI},
    {STD(Cospi), expand_elementary, GLSL(Cos) | TIMES_PI},
    {STD(Tanpi), expand_elementary, GLSL(Tan) | TIMES_PI},
    {STD(Asinpi), expand_elementary, GLSL(Asin) | OVER_PI},
    {STD(Acospi), expand_elementary, GLSL(Acos) | OVER_PI},
    {STD(Atanpi), expand_elementary, GLSL(Atan) | OVER_PI},
    {STD(Atan2pi), expand_elementary, GLSL(Atan2) | OVER_PI},
    {STD(Exp10), expand_elementary, GLSL(Exp2) | FROM_DECIMAL},
    {STD(Log10), expand_elementary, GLSL(Log2) | TO_DECIMAL},
    {STD(Powr), expand_elementary, GLSL(Pow)},
    {STD(Pow), expand_power, 0, "pow"},
    {STD(Pown), expand_power, 0, "powi"},
    {STD(Sincos), expand_sincos},
    {STD(Lgamma_r), expand_library, true},
    {STD(Remquo), expand_remainder, true},
    {STD(Remainder), expand_remainder},

    // half_ functions have 8192 ulps. Vulkan bounds only the absolute error of sines, and of
    // logarithms near 1.
    APPROXIMATIONS(cos, Cos, 0),
    APPROXIMATIONS(sin, Sin, 0),
    APPROXIMATIONS(tan, Tan, 0),
    APPROXIMATIONS(log, Log, 0),
    APPROXIMATIONS(log2, Log2, 0),
    APPROXIMATIONS(log10, Log10, 0),
    APPROXIMATIONS(powr, Powr, 0),
    APPROXIMATIONS(exp, Exp, APPROXIMATE),
    APPROXIMATIONS(exp2, Exp2, APPROXIMATE),
    APPROXIMATIONS(exp10, Exp10, APPROXIMATE),
    APPROXIMATIONS(sqrt, Sqrt, APPROXIMATE),
    APPROXIMATIONS(rsqrt, Rsqrt, APPROXIMATE),
    {STD(Half_divide), expand_quotient},
    {STD(Half_recip), expand_quotient},
    {STD(Native_divide), expand_quotient, APPROXIMATE},
    {STD(Native_recip), expand_quotient, APPROXIMATE},
    {0},
};

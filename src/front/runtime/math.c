// <math.h>, as OpenCL's functions.
#include "front/runtime/routine.h"
#include "mapping/builtins/operations.h"

enum { X, Y };

static Operation operation_of(const Routine *routine) {
  return routine->variant
             ? routine->variant
             : OPERATION_OPENCL | spirv_find_name(&spirv_opencl_instructions, routine->name)->value;
}

// An exponent beyond 32 bits overflows as surely as the greatest within them.
static Value as_int(Ir *ir, Value integer) {
  if (lane_bits(ir, type_of(integer)) > 32) {
    Type type = type_of(integer);
    integer = build_intrinsic(ir, "smin", VALUES(integer, constant_signed(type, INT32_MAX)));
    integer = build_intrinsic(ir, "smax", VALUES(integer, constant_signed(type, INT32_MIN)));
  }
  return build_resize(ir, integer, ir->i32, true);
}

static Value apply(const Routine *routine) {
  Ir *ir = routine->ir;
  Values arguments = parameters_of(ir->scratch, routine->function);
  FOR_EACH (argument, &arguments)
    if (is_integer(type_of(*argument)))
      *argument = as_int(ir, *argument);
  return build_alike(routine->program->callees, operation_of(routine), arguments.items,
                     arguments.count);
}

static Value round_to_integer(const Routine *routine) {
  Value whole = build_alike(routine->program->callees, routine->variant, routine->arguments, 1);
  return build_overloaded(routine->ir, "fptosi.sat", TYPES(routine->result, type_of(whole)),
                          VALUES(whole));
}

static Value exponent_of(const Routine *routine) {
  return as_result(routine,
                   build_operation(routine->program->callees, STD(Ilogb), routine->ir->i32,
                                   routine->arguments, 1),
                   true);
}

static Value sine_and_cosine(const Routine *routine) {
  const Value *arguments = routine->arguments;
  Value sine =
      build_alike(routine->program->callees, STD(Sincos), VALUES(arguments[X], arguments[Y + 1]));
  return LLVMBuildStore(routine->ir->builder, sine, arguments[Y]);
}

// The direction has more bits than the result.
static Value step_toward(const Routine *routine) {
  Ir *ir = routine->ir;
  Value x = routine->arguments[X], y = routine->arguments[Y];
  Value wide = LLVMBuildFPCast(ir->builder, x, type_of(y), "");
  Value goal = LLVMBuildFPCast(ir->builder, y, routine->result, "");
  goal = build_select(ir, build_compare_floats(ir, LLVMRealOLT, wide, y),
                      constant_float(routine->result, __builtin_inf()), goal);
  goal = build_select(ir, build_compare_floats(ir, LLVMRealOGT, wide, y),
                      constant_float(routine->result, -__builtin_inf()), goal);
  return build_alike(routine->program->callees, STD(Nextafter), VALUES(x, goal));
}

static Value quiet_nan(const Routine *routine) {
  return constant_float(routine->result, __builtin_nan(""));
}

// The bits of llvm.is.fpclass.
enum {
  NANS = 0x3,
  MINUS_INFINITY = 0x4,
  NORMALS = 0x108,
  SUBNORMALS = 0x90,
  ZEROS = 0x60,
  PLUS_INFINITY = 0x200,
};

static Value is_of_class(const Routine *routine, unsigned classes) {
  return build_intrinsic(routine->ir, "is.fpclass",
                         VALUES(routine->arguments[X], constant_i32(routine->ir, classes)));
}

static Value test_class(const Routine *routine) {
  return as_result(routine, is_of_class(routine, routine->variant), false);
}

static Value test_infinity(const Routine *routine) {
  Value minus = as_result(routine, is_of_class(routine, MINUS_INFINITY), true);
  return build(routine->ir, LLVMOr, minus,
               as_result(routine, is_of_class(routine, PLUS_INFINITY), false));
}

static Value test_sign(const Routine *routine) {
  Ir *ir = routine->ir;
  return as_result(routine, build_is_negative(ir, build_bits(ir, routine->arguments[X])), false);
}

// In the order of glibc's and musl's numbers.
static Value number_class(const Routine *routine) {
  static const unsigned classes[] = {NANS, MINUS_INFINITY | PLUS_INFINITY, ZEROS, SUBNORMALS};
  Value number = constant(routine->result, COUNT_OF(classes));
  for (unsigned i = 0; i < COUNT_OF(classes); i++)
    number = build_select(routine->ir, is_of_class(routine, classes[i]),
                          constant(routine->result, i), number);
  return number;
}

const RoutineRow math_routines[] = {
    {"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp "
     "exp2 exp10 expm1 fabs floor lgamma log log10 log1p log2 logb rint round rsqrt sin sinh sinpi "
     "sqrt tan tanh tanpi tgamma trunc",
     "=f", apply},
    {"nearbyint roundeven", "=f", apply, STD(Rint)},
    {"atan2 atan2pi copysign fdim fmax fmin fmod hypot nextafter pow powr remainder", "=f=", apply},
    {"fma", "=f==", apply},
    {"ldexp pown rootn", "=fi", apply},
    {"scalbn scalbln", "=fi", apply, STD(Ldexp)},
    {"frexp lgamma_r modf", "=fp", apply},
    {"remquo", "=f=p", apply},
    {"lround llround", "if", round_to_integer, STD(Round)},
    {"lrint llrint", "if", round_to_integer, STD(Rint)},
    {"ilogb", "if", exponent_of},
    {"sincos", "vfpp", sine_and_cosine},
    {"nexttoward", "=ff", step_toward},
    {"nan", "fp", quiet_nan},
    {"isnan __isnan", "if", test_class, NANS},
    {"finite __finite", "if", test_class, NORMALS | SUBNORMALS | ZEROS},
    {"isinf __isinf", "if", test_infinity},
    {"__signbit", "if", test_sign},
    {"__fpclassify", "if", number_class},
    {0},
};

// The llvm.fpbuiltin intrinsics of Intel's compilers: math with a stated accuracy. This LLVM
// doesn't know them, so its verifier hasn't checked their types.
#include "front/front.h"
#include "mapping/builtins/operations.h"
#include "mapping/decorations/decorations.h"
#include "llvm/metadata.h"

#include <math.h>

#define ROUNDED 0.5 // the error of a correctly rounded result, for which Intel also writes 0

typedef struct {
  const char *name;     // without "llvm.fpbuiltin."
  const char *operands; // f for the type of the result, i for an integer, p for a pointer
  double half, wider;   // in ulps, by "ULP Values for Math Instructions" of OpenCL's environment
  Operation operation;
  LLVMOpcode opcode; // in its place
} Row;

static const Row rows[] = {
    {"fadd", "ff", ROUNDED, ROUNDED, .opcode = LLVMFAdd},
    {"fsub", "ff", ROUNDED, ROUNDED, .opcode = LLVMFSub},
    {"fmul", "ff", ROUNDED, ROUNDED, .opcode = LLVMFMul},
    {"frem", "ff", ROUNDED, ROUNDED, .opcode = LLVMFRem},
    {"fdiv", "ff", 1, 2.5, .opcode = LLVMFDiv},
    {"sqrt", "f", 1.5, 3, STD(Sqrt)},
    {"rsqrt", "f", 1, 2, STD(Rsqrt)},
    {"sin", "f", 2, 4, STD(Sin)},
    {"cos", "f", 2, 4, STD(Cos)},
    {"sincos", "fpp", 2, 4, STD(Sincos)},
    {"tan", "f", 2.5, 5, STD(Tan)},
    {"sinh", "f", 2, 4, STD(Sinh)},
    {"cosh", "f", 2, 4, STD(Cosh)},
    {"tanh", "f", 2, 5, STD(Tanh)},
    {"asin", "f", 2, 4, STD(Asin)},
    {"acos", "f", 2, 4, STD(Acos)},
    {"atan", "f", 2, 5, STD(Atan)},
    {"atan2", "ff", 2, 6, STD(Atan2)},
    {"asinh", "f", 2, 4, STD(Asinh)},
    {"acosh", "f", 2, 4, STD(Acosh)},
    {"atanh", "f", 2, 5, STD(Atanh)},
    {"exp", "f", 2, 3, STD(Exp)},
    {"exp2", "f", 2, 3, STD(Exp2)},
    {"exp10", "f", 2, 3, STD(Exp10)},
    {"expm1", "f", 2, 3, STD(Expm1)},
    {"log", "f", 2, 3, STD(Log)},
    {"log2", "f", 2, 3, STD(Log2)},
    {"log10", "f", 2, 3, STD(Log10)},
    {"log1p", "f", 2, 2, STD(Log1p)},
    {"hypot", "ff", 2, 4, STD(Hypot)},
    {"pow", "ff", 4, 16, STD(Pow)},
    {"ldexp", "fi", ROUNDED, ROUNDED, STD(Ldexp)},
    {"erf", "f", 4, 16, STD(Erf)},
    {"erfc", "f", 4, 16, STD(Erfc)},
};

typedef struct {
  Program *program;
  Ir *ir;
  Value call;
  const Row *row;
  LLVMAttributeRef attribute; // to be passed on, or NULL
  double error;               // infinite if none is stated
} Use;

// ---- Accuracy ----------------------------------------------------------------------------------

static double opencl_error(const Use *use, Type lane) {
  const Row *row = use->row;
  if (is_kind(lane, LLVMBFloatTypeKind))
    return row->half == ROUNDED ? ROUNDED : INFINITY;
  if (lane == use->ir->f64 && (row->opcode == LLVMFDiv || row->operation == STD(Sqrt)))
    return ROUNDED;
  return is_kind(lane, LLVMHalfTypeKind) ? row->half : row->wider;
}

// Rounding a correctly rounded quotient or root again does no harm, with twice the precision.
static double error_through(const Use *use, Type lane, Type wider) {
  double error = opencl_error(use, wider);
  unsigned extra_bits =
      float_format(use->ir, wider).fraction_bits - float_format(use->ir, lane).fraction_bits;
  return error == ROUNDED ? ROUNDED : ROUNDED + error / (double)(UINT64_C(1) << extra_bits);
}

// The narrowest type in which OpenCL's operation is accurate enough.
static Type working_type(const Use *use, Type lane) {
  Ir *ir = use->ir;
  if (use->attribute || opencl_error(use, lane) <= use->error)
    return lane;
  if (lane == ir->f64)
    ir_refuse(ir,
              "OpenCL's %s of a double is less accurate than the call asks; a device may do better "
              "with --spirv-ext=+SPV_INTEL_fp_max_error",
              use->row->name);
  if (lane != ir->f32 && error_through(use, lane, ir->f32) <= use->error)
    return ir->f32;
  if (error_through(use, lane, ir->f64) > use->error)
    ir_warn(ir,
            "%s is computed as a double, and may miss correct rounding near a tie; "
            "SPV_INTEL_fp_max_error leaves that to the device",
            use->row->name);
  return ir->f64;
}

static void read_accuracy(Use *use) {
  const unsigned index = LLVMAttributeFunctionIndex, length = strlen(MAX_ERROR_ATTRIBUTE);
  LLVMAttributeRef stated =
      LLVMGetCallSiteStringAttribute(use->call, index, MAX_ERROR_ATTRIBUTE, length);
  if (!stated)
    stated = accessor_string_attribute(called_function(use->call), MAX_ERROR_ATTRIBUTE);
  use->error = INFINITY;
  if (!stated)
    return;
  unsigned size;
  const char *text = LLVMGetStringAttributeValue(stated, &size);
  use->error = slice_decimal((Slice){text, size});
  if (!(use->error >= 0))
    ir_reject(use->ir, "\"" MAX_ERROR_ATTRIBUTE "\" is not a decimal number");
  use->error = MAX(use->error, ROUNDED);
  if (target_allows(use->program->target, EXTENSION_INTEL_fp_max_error))
    use->attribute = stated;
}

// Of the fast-math flags, those stay that cost no accuracy.
static Value describe(const Use *use, Value result) {
  if (!LLVMIsAInstruction(result))
    return result;
  if (LLVMCanValueUseFastMathFlags(use->call))
    LLVMSetFastMathFlags(result,
                         LLVMGetFastMathFlags(use->call) &
                             (LLVMFastMathNoNaNs | LLVMFastMathNoInfs | LLVMFastMathNoSignedZeros));
  if (use->attribute && as_call(result))
    LLVMAddCallSiteAttribute(result, LLVMAttributeFunctionIndex, use->attribute);
  else if (use->attribute)
    attach_node(use->ir, result, "fpmath",
                make_node(use->ir, VALUES(constant_float(use->ir->f32, use->error))));
  return result;
}

// ---- Operations --------------------------------------------------------------------------------

// `second` is NULL for an operation with one operand.
static Value build_math(const Use *use, Operation operation, Value first, Value second) {
  Ir *ir = use->ir;
  Type type = type_of(first);
  if (use->row->opcode)
    return describe(use, build(ir, use->row->opcode, first, second));
  if (operation == STD(Ldexp)) {
    second = build_splat(ir, second, type);
    return describe(
        use, build_overloaded(ir, "ldexp", TYPES(type, type_of(second)), VALUES(first, second)));
  }
  if (!is_vector(type) || target_has_vector(use->program->target, lane_count(type)))
    return describe(use, build_alike(use->program->callees, operation, (Value[]){first, second},
                                     second ? 2 : 1));
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++) {
    Value lane = build_lane(ir, first, i);
    lanes[i] = build_math(use, operation, lane, second ? build_lane(ir, second, i) : NULL);
  }
  return build_vector(ir, type, lanes);
}

static Value build_accurately(const Use *use, Operation operation) {
  Ir *ir = use->ir;
  Type type = operand_type(use->call, 0);
  Type working = shaped_like(type, working_type(use, lane_type(type)));
  Value first = LLVMBuildFPCast(ir->builder, operand(use->call, 0), working, "");
  Value second = strlen(use->row->operands) == 2 ? operand(use->call, 1) : NULL;
  if (second && type_of(second) == type)
    second = LLVMBuildFPCast(ir->builder, second, working, "");
  return LLVMBuildFPCast(ir->builder, build_math(use, operation, first, second), type, "");
}

static bool has_form(const Use *use) {
  const char *operands = use->row->operands;
  if (LLVMGetNumArgOperands(use->call) != strlen(operands))
    return false;
  Type type = operand_type(use->call, 0);
  for (unsigned i = 1; operands[i]; i++) {
    Type given = operand_type(use->call, i);
    bool is_exponent = is_integer(given) || (is_integer(lane_type(given)) && is_vector(type) &&
                                             lane_count(given) == lane_count(type));
    if (operands[i] == 'f' ? given != type : operands[i] == 'p' ? !is_pointer(given) : !is_exponent)
      return false;
  }
  return is_float(lane_type(type)) &&
         type_of(use->call) == (use->row->operation == STD(Sincos) ? use->ir->void_type : type);
}

static Value lower_call(Use *use) {
  Ir *ir = use->ir;
  if (!has_form(use))
    ir_reject(ir, "llvm.fpbuiltin.%s doesn't have these types", use->row->name);
  Type type = operand_type(use->call, 0);
  if (lane_bits(ir, type) > 64)
    ir_refuse(ir, "no device computes with %s", ir_type_text(ir, lane_type(type)));
  read_accuracy(use);
  if (use->row->operation != STD(Sincos))
    return build_accurately(use, use->row->operation);
  unsigned alignment = LLVMABIAlignmentOfType(ir->layout, type);
  build_store(ir, build_accurately(use, STD(Sin)), operand(use->call, 1), alignment);
  return build_store(ir, build_accurately(use, STD(Cos)), operand(use->call, 2), alignment);
}

static const Row *row_of(Value function) {
  Slice name = name_of(function);
  if (!slice_take(&name, "llvm.fpbuiltin."))
    return NULL;
  name = slice_take_until(&name, '.');
  for (const Row *row = rows; row < rows + COUNT_OF(rows); row++)
    if (slice_is(name, row->name))
      return row;
  return NULL;
}

void lower_fpbuiltins(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_FUNCTION (function, ir->module) {
    const Row *row = row_of(function);
    if (!row)
      continue;
    input_load_all(program->input);
    Values calls = calls_of(ir->scratch, function);
    FOR_EACH (call, &calls) {
      ir_locate(ir, *call);
      build_before(ir, *call);
      replace_instruction(ir, *call, lower_call(&(Use){program, ir, *call, row}));
    }
  }
}

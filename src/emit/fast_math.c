// What a kernel may assume about floats: fast-math flags, their defaults, and contraction.
#include "emit/properties.h"
#include "mapping/properties/attributes.h"

// "+all" is not enough to bring SPV_KHR_float_controls2 into a module that can do without it, since
// nearly every module has a flag that would, and few runtimes would then load it.
void start_fast_math(Emitter *emitter) {
  const Ir *ir = emitter->ir;
  Permit permit = emitter->target->extensions[EXTENSION_KHR_float_controls2];
  if (permit == PERMIT_NO)
    return;
  Values listed = named_nodes(ir, ir->scratch, "spirv.ExecutionMode");
  FOR_EACH (node, &listed)
    emitter->has_fast_math_defaults |=
        node_number(node_operands(ir->scratch, *node), 1, 0) == SpvExecutionModeFPFastMathDefault;
  emitter->has_float_controls2 = emitter->has_fast_math_defaults || permit == PERMIT_BY_NAME;
}

// An instruction without flags is exact in LLVM, and has to say so where there are defaults.
void emit_fast_math(Emitter *emitter, Value instruction, Id id) {
  const uint32_t intel = SpvFPFastMathModeAllowContractMask | SpvFPFastMathModeAllowReassocMask;
  uint32_t mode = fast_math_to_spirv(LLVMGetFastMathFlags(instruction));
  if (emitter->has_float_controls2)
    mode &= ~(uint32_t)SpvFPFastMathModeFastMask;
  else if (emitter->target->extensions[EXTENSION_INTEL_fp_fast_math_mode] == PERMIT_BY_NAME)
    mode &= ~(uint32_t)SpvFPFastMathModeAllowTransformMask;
  else
    mode &= ~(intel | SpvFPFastMathModeAllowTransformMask);
  if ((!mode && !emitter->has_fast_math_defaults) ||
      lists_decoration(emitter->ir, instruction, SpvDecorationFPFastMathMode))
    return;
  if (emitter->has_float_controls2)
    require_capability(emitter->requirements, SpvCapabilityFloatControls2);
  else if (mode & intel)
    require_capability(emitter->requirements, SpvCapabilityFPFastMathModeINTEL);
  builder_decorate(&emitter->builder, id, WORDS(SpvDecorationFPFastMathMode, mode));
}

// Vulkan may reassociate whatever lacks NoContraction ("Evaluation of Expressions"), which LLVM's
// `contract` alone doesn't allow.
void keep_association(Emitter *emitter, Value instruction, Id id) {
  Contraction contraction = emitter->options->contraction;
  if (contraction == CONTRACTION_ON
          ? !(LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc)
          : contraction == CONTRACTION_OFF)
    builder_decorate(&emitter->builder, id, WORDS(SpvDecorationNoContraction));
}

static bool computes_with_floats(Emitter *emitter, Value instruction) {
  switch (instruction_opcode(instruction)) {
  case LLVMFNeg:
  case LLVMFRem:
  case LLVMFPExt:
  case LLVMFPTrunc:
  case LLVMSelect:
    return true;
  case LLVMFCmp:
    return LLVMGetFCmpPredicate(instruction) != LLVMRealPredicateFalse &&
           LLVMGetFCmpPredicate(instruction) != LLVMRealPredicateTrue;
  case LLVMCall:
    return operation_set(classify_call(emitter->callees, instruction)->operation) ==
           OPERATION_OPENCL;
  default:
    return false;
  }
}

void emit_other_fast_math(Emitter *emitter, Value instruction, Id id) {
  if (LLVMCanValueUseFastMathFlags(instruction) && computes_with_floats(emitter, instruction))
    emit_fast_math(emitter, instruction, id);
}

static unsigned bit_of(Type type) {
  return 1U << type_kind(type);
}

bool note_fast_math_default(Emitter *emitter, Type type) {
  Symbol *kernel = emitter->body.symbol;
  if (!type || !is_float(type))
    ir_refuse(emitter->ir, "FPFastMathDefault takes a value of a floating-point type, and flags");
  if (kernel->defaulted_types & bit_of(type) ||
      (is_kind(type, LLVMBFloatTypeKind) &&
       !target_allows(emitter->target, EXTENSION_KHR_bfloat16)))
    return false;
  kernel->defaulted_types |= bit_of(type);
  return true;
}

// LLVM rounds a product before adding it unless told otherwise, and an OpenCL kernel need not.
static bool forbids_contraction(const Emitter *emitter, bool needs_exact_products) {
  if (emitter->target->forbids_contraction_per_instruction)
    return false;
  if (emitter->options->contraction != CONTRACTION_ON)
    return emitter->options->contraction == CONTRACTION_OFF;
  return needs_exact_products &&
         !LLVMGetNamedMetadata(emitter->ir->module, "opencl.enable.FP_CONTRACT",
                               strlen("opencl.enable.FP_CONTRACT"));
}

// A kernel with FPFastMathDefault may have neither ContractionOff nor SignedZeroInfNanPreserve. A
// default without flags says both, for each type that has no other.
void emit_contraction(Emitter *emitter, const Symbol *kernel, Id id, bool needs_exact_products) {
  const Ir *ir = emitter->ir;
  if (!kernel->is_exact && !forbids_contraction(emitter, needs_exact_products))
    return;
  if (!kernel->defaulted_types) {
    builder_add(&emitter->builder, SECTION_EXECUTION_MODES, SpvOpExecutionMode,
                WORDS(id, SpvExecutionModeContractionOff));
    return;
  }
  const Type types[] = {emitter->has_half_type ? LLVMHalfTypeInContext(ir->context) : NULL, ir->f32,
                        requirements_declare(emitter->requirements, SpvCapabilityFloat64) ? ir->f64
                                                                                          : NULL};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (!types[i] || kernel->defaulted_types & bit_of(types[i]))
      continue;
    Id type = type_id(emitter, types[i]), none = integer_id(emitter, 0);
    builder_add(&emitter->builder, SECTION_EXECUTION_MODES, SpvOpExecutionModeId,
                WORDS(id, SpvExecutionModeFPFastMathDefault, type, none));
  }
}

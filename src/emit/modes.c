// Which execution modes one entry point can have together, by SPIR-V's "Universal Validation
// Rules".
#include "emit/properties.h"
#include "mapping/properties/attributes.h"

enum { ENTRY_POINT, MODE, FIRST_OPERAND }; // the operands of OpExecutionMode

// What a mode decides, named by one of the modes that decide it, or by a float control's
// decoration.
typedef struct {
  uint32_t subject;
  bool is_per_type; // the first operand is a width or a type
} Decision;

static Decision decision_of(uint32_t mode) {
  const FloatControl *control = float_control_of_mode(mode);
  if (control)
    return (Decision){control->decoration, true};
  switch (mode) {
  case SpvExecutionModeLocalSizeId:
    return (Decision){SpvExecutionModeLocalSize};
  case SpvExecutionModeDepthLess:
  case SpvExecutionModeDepthUnchanged:
    return (Decision){SpvExecutionModeDepthGreater};
  case SpvExecutionModeLocalSizeHintId:
    return (Decision){SpvExecutionModeLocalSizeHint};
  case SpvExecutionModeSubgroupsPerWorkgroupId:
    return (Decision){SpvExecutionModeSubgroupsPerWorkgroup};
  case SpvExecutionModeMaximumRegistersIdINTEL:
  case SpvExecutionModeNamedMaximumRegistersINTEL:
    return (Decision){SpvExecutionModeMaximumRegistersINTEL};
  default:
    return (Decision){mode, mode == SpvExecutionModeSignedZeroInfNanPreserve ||
                                mode == SpvExecutionModeFPFastMathDefault};
  }
}

static const char *mode_name(uint32_t mode) {
  return spirv_enumerant(KIND_ExecutionMode, mode)->name;
}

void add_execution_mode(Emitter *emitter, size_t start, SpvOp opcode, const uint32_t *operands,
                        size_t count) {
  const Words *words = &emitter->builder.sections[SECTION_EXECUTION_MODES];
  Decision decision = decision_of(operands[MODE]);
  for (size_t at = start; at < words->count; at += words->items[at] >> SpvWordCountShift) {
    const uint32_t *earlier = words->items + at + 1;
    Decision other = decision_of(earlier[MODE]);
    if (other.subject != decision.subject || other.is_per_type != decision.is_per_type ||
        (decision.is_per_type && earlier[FIRST_OPERAND] != operands[FIRST_OPERAND]))
      continue;
    if (earlier[MODE] == operands[MODE] && !memcmp(earlier, operands, count * sizeof *operands))
      return;
    ir_reject(emitter->ir, "the execution mode %s contradicts an earlier %s",
              mode_name(operands[MODE]), mode_name(earlier[MODE]));
  }
  builder_add(&emitter->builder, SECTION_EXECUTION_MODES, opcode, operands, count);
}

// SPV_KHR_float_controls2 forbids Fast here, and wants what AllowTransform implies spelled out.
uint32_t default_fast_math_flags(Ir *ir, uint64_t flags) {
  uint32_t all = fast_math_to_spirv(LLVMFastMathAll);
  if (flags & ~(uint64_t)all)
    ir_reject(ir, "%llu is not a SPIR-V FPFastMathMode", (unsigned long long)flags);
  if (flags & SpvFPFastMathModeAllowTransformMask)
    flags |= SpvFPFastMathModeAllowContractMask | SpvFPFastMathModeAllowReassocMask;
  return flags & SpvFPFastMathModeFastMask ? all & ~SpvFPFastMathModeFastMask : (uint32_t)flags;
}

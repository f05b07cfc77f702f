// Which execution modes one entry point can have together, by SPIR-V's "Universal Validation
// Rules".
#include "emit/properties.h"

enum { ENTRY_POINT, MODE, FIRST_OPERAND }; // the operands of OpExecutionMode

// What a mode decides. It is named by one of the modes that decide it.
typedef struct {
  uint32_t subject;
  bool is_per_type; // the first operand is a width or a type
} Decision;

static Decision decision_of(uint32_t mode) {
  switch (mode) {
  case SpvExecutionModeLocalSizeId:
    return (Decision){SpvExecutionModeLocalSize};
  case SpvExecutionModeLocalSizeHintId:
    return (Decision){SpvExecutionModeLocalSizeHint};
  case SpvExecutionModeSubgroupsPerWorkgroupId:
    return (Decision){SpvExecutionModeSubgroupsPerWorkgroup};
  case SpvExecutionModeMaximumRegistersIdINTEL:
  case SpvExecutionModeNamedMaximumRegistersINTEL:
    return (Decision){SpvExecutionModeMaximumRegistersINTEL};
  case SpvExecutionModeDenormPreserve:
  case SpvExecutionModeDenormFlushToZero:
    return (Decision){SpvExecutionModeDenormPreserve, true};
  case SpvExecutionModeRoundingModeRTE:
  case SpvExecutionModeRoundingModeRTZ:
  case SpvExecutionModeRoundingModeRTPINTEL:
  case SpvExecutionModeRoundingModeRTNINTEL:
    return (Decision){SpvExecutionModeRoundingModeRTE, true};
  case SpvExecutionModeFloatingPointModeALTINTEL:
  case SpvExecutionModeFloatingPointModeIEEEINTEL:
    return (Decision){SpvExecutionModeFloatingPointModeIEEEINTEL, true};
  case SpvExecutionModeSignedZeroInfNanPreserve:
  case SpvExecutionModeFPFastMathDefault:
    return (Decision){mode, true};
  default:
    return (Decision){mode};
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
    if (decision_of(earlier[MODE]).subject != decision.subject ||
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
  const uint32_t transforms = SpvFPFastMathModeAllowTransformMask |
                              SpvFPFastMathModeAllowContractMask |
                              SpvFPFastMathModeAllowReassocMask;
  const uint32_t all = transforms | SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask |
                       SpvFPFastMathModeNSZMask | SpvFPFastMathModeAllowRecipMask;
  if (flags & ~(uint64_t)(all | SpvFPFastMathModeFastMask))
    ir_reject(ir, "%llu is not a SPIR-V FPFastMathMode", (unsigned long long)flags);
  return flags & SpvFPFastMathModeFastMask             ? all
         : flags & SpvFPFastMathModeAllowTransformMask ? (uint32_t)flags | transforms
                                                       : (uint32_t)flags;
}

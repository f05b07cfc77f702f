// The hints in "llvm.loop" metadata, as loop controls.
#include "emit/decorations.h"
#include "mapping/decorations/decorations.h"

enum { CONTROL_BITS = 32 };

static const LoopHint *hint_named(Slice name) {
  if (slice_take(&name, "llvm.loop."))
    for (size_t i = 0; i < loop_hint_count; i++)
      if (slice_is(name, loop_hints[i].name))
        return &loop_hints[i];
  return NULL;
}

// The optimizer leaves notes to itself among the hints that a programmer gave.
static void warn_of_unknown(const Ir *ir, Slice name) {
  static const char notes[] =
      "mustprogress isvectorized peeled.count estimated_trip_count "
      "unroll.runtime.disable licm_versioning.disable unswitch.partial.disable "
      "unswitch.nontrivial.disable unswitch.injection.disable";
  if (slice_take(&name, "llvm.loop.") && slice_index_in(name, notes) < 0)
    ir_warn(ir, "the hint llvm.loop.%.*s is dropped, since SPIR-V has no control for it",
            SLICE_FORMAT(name));
}

static uint32_t without_conflicts(uint32_t mask, uint32_t unroll_count) {
  if (unroll_count == 1)
    mask |= SpvLoopControlDontUnrollMask;
  if (!unroll_count || mask & SpvLoopControlDontUnrollMask)
    mask &= ~(uint32_t)SpvLoopControlPartialCountMask;
  if (mask & SpvLoopControlDontUnrollMask)
    mask &= ~(uint32_t)SpvLoopControlUnrollMask;
  if (mask & SpvLoopControlDependencyLengthMask)
    mask &= ~(uint32_t)SpvLoopControlDependencyInfiniteMask;
  return mask;
}

Words loop_control(Emitter *emitter, Value hints) {
  uint32_t mask = 0, numbers[CONTROL_BITS] = {0};
  Values nodes = node_operands(emitter->ir->scratch, hints);
  FOR_EACH (node, &nodes) {
    Values fields = node_operands(emitter->ir->scratch, *node);
    const LoopHint *hint = hint_named(node_string(fields, 0));
    uint64_t number = hint && hint->has_number ? node_number(fields, 1, UINT64_MAX) : 0;
    if (!hint || number > UINT32_MAX) {
      warn_of_unknown(emitter->ir, node_string(fields, 0));
      continue;
    }
    mask |= hint->control;
    numbers[__builtin_ctz(hint->control)] = (uint32_t)number;
  }
  mask = without_conflicts(mask, numbers[SpvLoopControlPartialCountShift]);

  Words *control = scratch_words(emitter, 1 + (size_t)__builtin_popcount(mask));
  add_word(control, 0);
  for (; mask; mask &= mask - 1) {
    const SpirvEntry *entry = spirv_enumerant(KIND_LoopControl, mask & -mask);
    if (!requirements_allow(emitter->requirements, entry) ||
        (!emitter->target->takes_annotations && entry->value > SpvLoopControlPartialCountMask)) {
      warn_of_dropped(emitter, KIND_LoopControl, entry->value);
      continue;
    }
    control->items[0] |= entry->value;
    if (entry->operands.count)
      add_word(control, numbers[__builtin_ctz(mask)]);
  }
  return *control;
}

void emit_loop_merge(Emitter *emitter, Id merge, Id continue_target, Words control) {
  words_insert(emitter->ir->scratch, &control, 0, (Words){(Id[]){merge, continue_target}, 2});
  emit_effect(emitter, SpvOpLoopMerge, control.items, control.count);
}

// The grammar has the operands as plain numbers, so what they need is noted as for OpLoopMerge.
bool emit_unstructured_loop_control(Emitter *emitter, Words control) {
  if (!target_allows(emitter->target, EXTENSION_INTEL_unstructured_loop_controls))
    return false;
  require_instruction(emitter->requirements, SpvOpLoopMerge, WORDS(0, 0, control.items[0]));
  emit_effect(emitter, SpvOpLoopControlINTEL, control.items, control.count);
  return true;
}

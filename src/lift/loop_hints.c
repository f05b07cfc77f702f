// Loop controls, as the hints of "llvm.loop" metadata.
#include "lift/decorations.h"
#include "mapping/decorations/decorations.h"

// NULL if LLVM has no such hint.
static Value hint_node(const Ir *ir, uint32_t control, uint32_t number) {
  if (control == SpvLoopControlPartialCountMask && (!number || number > INT32_MAX))
    return NULL;
  for (const LoopHint *hint = loop_hints; hint < loop_hints + loop_hint_count; hint++) {
    if (hint->control != control || (number && !hint->has_number))
      continue;
    Value fields[] = {
        make_string(ir, slice_of(arena_format(ir->scratch, "llvm.loop.%s", hint->name))),
        constant_i32(ir, number)};
    return make_node(ir, fields, hint->has_number ? 2 : 1);
  }
  return NULL;
}

// The grammar gives one word to two controls that take more: pairs after their count, and three
// 64-bit numbers.
static uint64_t parameter_words(const SpirvEntry *control, uint32_t first) {
  return control->value == SpvLoopControlDependencyArrayALTERAMask ? 1 + 2 * (uint64_t)first
         : control->value == SpvLoopControlLoopCountALTERAMask     ? 6
                                                                   : control->operands.count;
}

// Nothing has checked the operands of OpLoopControlINTEL, so reading ends where they make no sense.
Value lift_loop_control(Lifter *lifter) {
  const Ir *ir = lifter->ir;
  const Instruction *at = lifter->at;
  uint64_t index = at->opcode == SpvOpLoopMerge ? 2 : 0;
  uint32_t mask = index < at->count ? at->operands[index++] : 0;
  if (mask & SpvLoopControlDontUnrollMask)
    mask &= ~(uint32_t)SpvLoopControlUnrollMask;
  Values hints = {0};
  for (uint32_t bits = mask; bits; bits &= bits - 1) {
    const SpirvEntry *control = spirv_enumerant(KIND_LoopControl, bits & -bits);
    if (!control || (control->operands.count && index >= at->count)) {
      ir_warn(ir, "loop controls that are unknown or malformed are dropped");
      break;
    }
    uint32_t number = control->operands.count ? at->operands[index] : 0;
    index += parameter_words(control, number);
    bool is_overruled =
        (control->value == SpvLoopControlUnrollMask && mask & SpvLoopControlPartialCountMask) ||
        (control->value == SpvLoopControlPartialCountMask && mask & SpvLoopControlDontUnrollMask);
    Value hint = is_overruled ? NULL : hint_node(ir, control->value, number);
    if (hint)
      PUSH(ir->scratch, &hints, hint);
    else if (!is_overruled)
      ir_warn(ir, "LLVM has no hint for the loop control %s, so it is dropped", control->name);
  }
  if (hints.count)
    map_put(ir->scratch, &lifter->frame.loops, KEY(lifter->frame.block),
            make_distinct_node(ir, hints.items, hints.count));
  return NULL;
}

// Most instructions cost about what their own words do. Whatever can cost more draws on a
// budget that grows with the module.
#include "lift/budget.h"
#include "llvm/nesting.h"

void start_budget(Lifter *lifter) {
  enum { WORK_PER_WORD = 16, FREE_WORK = 1 << 16 };
  lifter->budget = (uint64_t)lifter->parser->count * WORK_PER_WORD + FREE_WORK;
}

void spend(Lifter *lifter, uint64_t work) {
  if (work > lifter->budget)
    refuse(lifter, "the module expands out of all proportion to its size");
  lifter->budget -= work;
}

// A constant may name another many times over, and so be far larger written out than it looks.
static void weigh_constant(Lifter *lifter, Definition *definition) {
  enum { MOST_FOLDED_PARTS = 256, DEEPEST_FOLDED = 32, MOST_PARTS = 1 << 26 };
  Ir *ir = lifter->ir;
  Extent extent = constant_extent(ir, ir->arena, &lifter->extents, definition->value, &(Extent){0});
  if (extent.parts > MOST_PARTS)
    refuse(lifter, "a constant has more than the limit of %d parts", MOST_PARTS);
  // In a function an instruction can stand in, which stops the builder from folding further.
  if (lifter->frame.block && (extent.depth > DEEPEST_FOLDED || extent.parts > MOST_FOLDED_PARTS)) {
    spend(lifter, extent.parts / PARTS_PER_WORK);
    definition->value = LLVMBuildFreeze(lifter->ir->builder, definition->value, "");
    return;
  }
  ir_check_depth(lifter->ir, extent.depth);
  definition->parts = extent.parts;
}

// A long vector takes masks and constants of its length to compute, and more to fold.
void pay_for_value(Lifter *lifter, Definition *definition) {
  enum { LANES_PER_WORK = 32, BYTES_PER_WORK = 256, FOLDING_FACTOR = 16 };
  const TypeInfo *type = definition->type;
  bool is_constant = is_constant_value(definition->value);
  if (type->opcode == SpvOpTypeVector)
    spend(lifter, (type->count / LANES_PER_WORK + type->weight / BYTES_PER_WORK) *
                      (is_constant ? FOLDING_FACTOR : 1));
  if (is_constant)
    weigh_constant(lifter, definition);
}

// The lanes stand for a shuffle's mask, which is no operand.
void pay_for_copy(Lifter *lifter, Value instruction) {
  Ir *ir = lifter->ir;
  uint64_t parts = lane_count(type_of(instruction));
  for (unsigned i = 0; i < operand_count(instruction); i++) {
    Value part = operand(instruction, i);
    if (is_constant_value(part))
      parts += constant_extent(ir, ir->arena, &lifter->extents, part, &(Extent){0}).parts;
  }
  spend(lifter, 1 + parts / PARTS_PER_WORK);
}

// LLVM copies the whole list of a function or call to add one attribute, and keeps every version.
void pay_for_attributes(Lifter *lifter, uint64_t changed, uint64_t parameters) {
  enum { PARAMETERS_PER_WORK = 16 };
  spend(lifter, changed * (parameters / PARAMETERS_PER_WORK));
}

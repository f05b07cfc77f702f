// Constants that LLVM has no form for, such as the product of two addresses. Each is lifted once,
// into a function that is deleted in the end. What LLVM's builder can't fold stays there as
// instructions, which are copied into each block that uses the constant. They aren't hoisted, since
// a division may be safe only where it is used.
#include "lift/budget.h"
#include "lift/globals.h"

void start_folding(Lifter *lifter) {
  Ir *ir = lifter->ir;
  if (!lifter->folding_function) {
    lifter->folding_function =
        LLVMAddFunction(ir->module, "", LLVMFunctionType(ir->void_type, NULL, 0, false));
    build_at_end(ir, add_block(ir, lifter->folding_function));
    LLVMBuildUnreachable(ir->builder);
  }
  Block block = LLVMGetEntryBasicBlock(lifter->folding_function);
  LLVMPositionBuilderBefore(ir->builder, LLVMGetBasicBlockTerminator(block));
  lifter->is_folding = true;
}

Value build_placeholder(Lifter *lifter, uint32_t id) {
  Ir *ir = lifter->ir;
  Type type = definition_of(lifter, id)->type->llvm;
  Value placeholder = LLVMBuildFreeze(ir->builder, LLVMGetPoison(type), "");
  map_put_number(ir->arena, &lifter->placeholders, KEY(placeholder), id);
  return placeholder;
}

typedef struct {
  Block block;
  Value value;
} Copy;

// NULL if it is an instruction that the builder's block has no copy of yet.
static Value copy_of(Lifter *lifter, Value original) {
  if (!LLVMIsAInstruction(original))
    return original;
  const Copy *copy = map_get(&lifter->frame.copies, KEY(original)).pointer;
  return copy && copy->block == LLVMGetInsertBlock(lifter->ir->builder) ? copy->value : NULL;
}

static Value build_copy(Lifter *lifter, Value original) {
  pay_for_copy(lifter, original);
  uint32_t id = (uint32_t)map_get(&lifter->placeholders, KEY(original)).number;
  if (id)
    return value_of(lifter, id);
  Value copy = LLVMInstructionClone(original);
  LLVMInsertIntoBuilder(lifter->ir->builder, copy);
  for (unsigned i = 0; i < operand_count(original); i++)
    LLVMSetOperand(copy, i, copy_of(lifter, operand(original, i)));
  return copy;
}

Value build_computed(Lifter *lifter, Value computed) {
  Ir *ir = lifter->ir;
  Values pending = {0};
  PUSH(ir->scratch, &pending, computed);
  while (pending.count) {
    size_t count = pending.count;
    Value original = pending.items[count - 1];
    if (copy_of(lifter, original)) {
      pending.count--;
      continue;
    }
    for (unsigned i = operand_count(original); i--;)
      if (!copy_of(lifter, operand(original, i)))
        PUSH(ir->scratch, &pending, operand(original, i));
    if (pending.count == count) {
      Value value = build_copy(lifter, original);
      Copy *copy = map_record(ir->scratch, &lifter->frame.copies, KEY(original), sizeof *copy);
      *copy = (Copy){LLVMGetInsertBlock(ir->builder), value};
    }
  }
  return copy_of(lifter, computed);
}

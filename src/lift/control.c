// Blocks, branches and phis. Each SPIR-V block is exactly one LLVM block.
#include "lift/budget.h"
#include "lift/functions.h"
#include "lift/handlers.h"
#include "llvm/metadata.h"

// A block joins its function when it is first named, and moves into place when it is reached.
static Block block_of(Lifter *lifter, uint32_t id) {
  Definition *definition = definition_of(lifter, id);
  if (!definition->kind) {
    expect(lifter, defining_opcode(lifter, id) == SpvOpLabel, "%%%u is not a label", id);
    definition->block = add_block(lifter->ir, lifter->frame.function);
    definition->kind = DEFINED_BLOCK;
    lifter->frame.missing_blocks++;
  }
  expect(lifter, definition->kind == DEFINED_BLOCK && definition->offset > lifter->frame.start,
         "%%%u is not a label of this function", id);
  return definition->block;
}

Value lift_label(Lifter *lifter) {
  Frame *frame = &lifter->frame;
  expect(lifter, !frame->block, "the block before this one has no terminator");
  expect(lifter, frame->parameters_seen == frame->type->count, "a parameter is missing");
  Block block = block_of(lifter, lifter->at->result);
  if (frame->label)
    LLVMMoveBasicBlockAfter(block, definition_of(lifter, frame->label)->block);
  frame->missing_blocks--;
  frame->label = lifter->at->result;
  frame->block = block;
  give_name(lifter, LLVMBasicBlockAsValue(block), frame->label);
  LLVMPositionBuilderAtEnd(lifter->ir->builder, block);
  return NULL;
}

Value lift_phi(Lifter *lifter) {
  PUSH(lifter->ir->scratch, &lifter->frame.phis, lifter->at->offset);
  for (uint32_t i = 0; i < lifter->at->count; i += 2)
    inherit_volatility(lifter, i);
  return LLVMBuildPhi(lifter->ir->builder, sized(lifter, result_type(lifter))->llvm, "");
}

// A pointer that comes along a back edge may prove volatile when its accesses are already built.
static void make_accesses_volatile(Lifter *lifter) {
  if (lifter->frame.is_all_volatile)
    return;
  lifter->frame.is_all_volatile = true;
  FOR_EACH_BLOCK (block, lifter->frame.function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        LLVMSetVolatile(instruction, true);
      else if (LLVMIsAMemCpyInst(instruction))
        LLVMSetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1,
                       constant(lifter->ir->i1, true));
    }
}

// LLVM wants a value for each edge, where SPIR-V has one for each predecessor.
static void finish_phi(Lifter *lifter) {
  Value phi = definition_of(lifter, lifter->at->result)->value;
  for (uint32_t i = 0; i < lifter->at->count; i += 2) {
    Block from = block_of(lifter, word_at(lifter, i + 1));
    Value terminator = LLVMGetBasicBlockTerminator(from);
    expect(lifter, terminator, "%%%u is not a label of this function", word_at(lifter, i + 1));
    Definition *label = definition_of(lifter, word_at(lifter, i + 1));
    if (label->last_phi == lifter->at->result) // the translator repeats one, as LLVM does
      continue;
    label->last_phi = lifter->at->result;
    if (definition_of(lifter, word_at(lifter, i))->kind != DEFINED_VALUE)
      LLVMPositionBuilderBefore(lifter->ir->builder, terminator);
    Value value = typed_at(lifter, i, type_of(phi));
    if (definition_of(lifter, word_at(lifter, i))->is_volatile &&
        !definition_of(lifter, lifter->at->result)->is_volatile)
      make_accesses_volatile(lifter);
    const Map *repeats = map_get(&lifter->frame.edges, KEY(from)).pointer;
    uint64_t edges = repeats ? map_get(repeats, KEY(LLVMGetInstructionParent(phi))).number : 1;
    spend(lifter, edges / 2);
    for (edges = MAX(edges, 1); edges; edges--)
      add_incoming(phi, value, from);
  }
}

void finish_phis(Lifter *lifter) {
  FOR_EACH (offset, &lifter->frame.phis) {
    move_to(lifter, *offset);
    finish_phi(lifter);
  }
}

// A header that has its hints already lies behind, so the branch is a back edge.
static Value end_block(Lifter *lifter, Value terminator) {
  Frame *frame = &lifter->frame;
  Arena *scratch = lifter->ir->scratch;
  unsigned count = LLVMGetNumSuccessors(terminator);
  Map *edges = NULL;
  if (count > 2 ||
      (count == 2 && LLVMGetSuccessor(terminator, 0) == LLVMGetSuccessor(terminator, 1)))
    edges = map_record(scratch, &frame->edges, KEY(frame->block), sizeof(Map));
  for (unsigned i = 0; i < count && (edges || frame->loops.count); i++) {
    Block target = LLVMGetSuccessor(terminator, i);
    Value hints = map_get(&frame->loops, KEY(target)).pointer;
    if (hints)
      attach_node(lifter->ir, terminator, "llvm.loop", hints);
    if (edges)
      map_add(scratch, edges, KEY(target));
  }
  frame->block = NULL;
  return NULL;
}

Value lift_branch(Lifter *lifter) {
  return end_block(lifter, LLVMBuildBr(lifter->ir->builder, block_of(lifter, word_at(lifter, 0))));
}

Value lift_conditional_branch(Lifter *lifter) {
  enum { CONDITION, IF_TRUE, IF_FALSE, WEIGHTS };
  const Ir *ir = lifter->ir;
  Value condition = typed_at(lifter, CONDITION, ir->i1);
  Block if_true = block_of(lifter, word_at(lifter, IF_TRUE));
  Value branch =
      LLVMBuildCondBr(ir->builder, condition, if_true, block_of(lifter, word_at(lifter, IF_FALSE)));
  if (lifter->at->count == WEIGHTS + 2)
    attach_node(ir, branch, "prof",
                make_node(ir, VALUES(make_string(ir, slice_of("branch_weights")),
                                     constant_i32(ir, word_at(lifter, WEIGHTS)),
                                     constant_i32(ir, word_at(lifter, WEIGHTS + 1)))));
  return end_block(lifter, branch);
}

Value lift_switch(Lifter *lifter) {
  enum { SELECTOR, DEFAULT, CASES };
  Value selector = integer_at(lifter, SELECTOR);
  Type type = type_of(selector);
  uint32_t width = (LLVMGetIntTypeWidth(type) + 31) / 32, count = lifter->at->count;
  expect(lifter, (count - CASES) % (width + 1) == 0, "the cases don't suit the selector's width");
  Value instruction =
      LLVMBuildSwitch(lifter->ir->builder, selector, block_of(lifter, word_at(lifter, DEFAULT)),
                      (count - CASES) / (width + 1));
  for (uint32_t at = CASES; at < count; at += width + 1)
    LLVMAddCase(instruction, literal_number(lifter, type, at),
                block_of(lifter, word_at(lifter, at + width)));
  return end_block(lifter, instruction);
}

Value lift_return(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Type result = lifter->frame.type->element->llvm;
  expect(lifter, lifter->at->count || result == ir->void_type, "the function must return a value");
  return end_block(
      lifter, LLVMBuildRet(ir->builder, lifter->at->count ? typed_at(lifter, 0, result) : NULL));
}

Value lift_unreachable(Lifter *lifter) {
  return end_block(lifter, LLVMBuildUnreachable(lifter->ir->builder));
}

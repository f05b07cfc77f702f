// Afterwards each switch and phi fits in one SPIR-V instruction: a long switch becomes a chain of
// them, and a long phi a variable.
#include "legalize/legalizer.h"
#include "llvm/flow.h"

enum { MOST_PHI_INPUTS = (SPIRV_MOST_OPERAND_WORDS - 2) / 2 };

static bool is_long(Value instruction) {
  return LLVMIsAPHINode(instruction) ? LLVMCountIncoming(instruction) > MOST_PHI_INPUTS
                                     : LLVMIsASwitchInst(instruction) &&
                                           LLVMGetNumSuccessors(instruction) - 1 > SPIRV_MOST_CASES;
}

Value note_length(Legalizer *legalizer, Value instruction) {
  legalizer->has_long_branch |= is_long(instruction);
  return NULL;
}

static void split_switch(Ir *ir, Value whole) {
  Block block = LLVMGetInstructionParent(whole);
  unsigned count = LLVMGetNumSuccessors(whole) - 1;
  for (unsigned i = 0; i <= count; i++)
    demote_phis(ir, successor(block, i));
  build_before(ir, whole);
  for (unsigned first = 0; first < count; first += SPIRV_MOST_CASES) {
    unsigned end = MIN(count, first + SPIRV_MOST_CASES);
    Block rest =
        end < count ? add_block(ir, function_around(whole)) : LLVMGetSwitchDefaultDest(whole);
    Value part = LLVMBuildSwitch(ir->builder, operand(whole, 0), rest, end - first);
    for (unsigned i = first; i < end; i++)
      LLVMAddCase(part, accessor_case_value(whole, i), LLVMGetSuccessor(whole, i + 1));
    LLVMPositionBuilderAtEnd(ir->builder, rest);
  }
  LLVMInstructionEraseFromParent(whole);
}

void split_long_branches(Ir *ir, Value function) {
  FOR_EACH_BLOCK (block, function) {
    if (is_long(LLVMGetFirstInstruction(block)))
      demote_phis(ir, block);
    if (is_long(LLVMGetBasicBlockTerminator(block)))
      split_switch(ir, LLVMGetBasicBlockTerminator(block));
  }
}

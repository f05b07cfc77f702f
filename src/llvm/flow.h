// Questions about a function's control flow. Answers live in scratch memory.
#pragma once

#include "llvm/ir.h"

// The reachable blocks, each after those that dominate it, and close to source order.
Blocks reverse_postorder(Ir *ir, Value function);

// The set of blocks that lie on a cycle.
Map blocks_on_cycles(Ir *ir, Value function);

static inline unsigned successor_count(Block block) {
  return LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block));
}

static inline Block successor(Block block, unsigned index) {
  return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), index);
}

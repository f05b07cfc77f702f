// A function's control flow. Answers live in scratch memory.
#pragma once

#include "support/digraph.h"
#include "llvm/ir.h"

// The reachable blocks, each after those that dominate it, and close to source order.
Blocks reverse_postorder(Ir *ir, Value function);

// A set that has every block which lies on a cycle, and few others.
Map blocks_near_cycles(Ir *ir, Value function);

typedef struct {
  Map numbers; // of the reachable blocks, from 1
  TreeNode *tree;
} Dominators;

Dominators find_dominators(Ir *ir, Value function);

// As in LLVM, every block dominates an unreachable one.
bool block_dominates(const Dominators *dominators, Block above, Block below);

// Replaces a block's phis by variables, which its predecessors write.
void demote_phis(Ir *ir, Block block);
Value first_after_phis(Value instruction);

static inline unsigned successor_count(Block block) {
  return LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block));
}

static inline Block successor(Block block, unsigned index) {
  return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), index);
}

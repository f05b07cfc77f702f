#include "llvm/flow.h"

#include "llvm/build.h"

// The reachable blocks, numbered as they are met.
typedef struct {
  Digraph graph;
  Blocks blocks;
  Map numbers; // from 1
} Flow;

static Flow read_flow(Ir *ir, Value function) {
  Flow flow = {0};
  PUSH(ir->scratch, &flow.blocks, LLVMGetEntryBasicBlock(function));
  map_put_number(ir->scratch, &flow.numbers, KEY(flow.blocks.items[0]), 1);
  for (size_t i = 0; i < flow.blocks.count; i++) {
    Value terminator = LLVMGetBasicBlockTerminator(flow.blocks.items[i]);
    for (unsigned j = 0, count = LLVMGetNumSuccessors(terminator); j < count; j++) {
      Block next = LLVMGetSuccessor(terminator, j);
      MapValue *number = map_place(ir->scratch, &flow.numbers, KEY(next));
      if (!number->number) {
        PUSH(ir->scratch, &flow.blocks, next);
        number->number = flow.blocks.count;
      }
      PUSH(ir->scratch, &flow.graph.successors, (uint32_t)number->number - 1);
    }
    PUSH(ir->scratch, &flow.graph.ends, (uint32_t)flow.graph.successors.count);
  }
  return flow;
}

Blocks reverse_postorder(Ir *ir, Value function) {
  Flow flow = read_flow(ir, function);
  if (flow.blocks.count == 1)
    return flow.blocks;
  Words order = analyze_digraph(ir->scratch, &flow.graph, NULL);
  Blocks blocks = {0};
  FOR_EACH (number, &order)
    PUSH(ir->scratch, &blocks, flow.blocks.items[*number]);
  return blocks;
}

// In reverse postorder, a cycle through a block has an edge from it or a later one to it or an
// earlier one.
Map blocks_near_cycles(Ir *ir, Value function) {
  Blocks order = reverse_postorder(ir, function);
  Map ranks = {0}, found = {0};
  for (size_t i = 0; i < order.count; i++)
    map_put_number(ir->scratch, &ranks, KEY(order.items[i]), i);
  uint64_t earliest = UINT64_MAX;
  for (size_t i = order.count; i--;) {
    for (unsigned j = 0, count = successor_count(order.items[i]); j < count; j++)
      earliest = MIN(earliest, map_get(&ranks, KEY(successor(order.items[i], j))).number);
    if (earliest <= i)
      map_add(ir->scratch, &found, KEY(order.items[i]));
  }
  return found;
}

Dominators find_dominators(Ir *ir, Value function) {
  Flow flow = read_flow(ir, function);
  Dominators dominators = {flow.numbers, NEW_ARRAY(ir->scratch, TreeNode, flow.blocks.count)};
  analyze_digraph(ir->scratch, &flow.graph, dominators.tree);
  return dominators;
}

bool block_dominates(const Dominators *dominators, Block above, Block below) {
  uint64_t upper = map_get(&dominators->numbers, KEY(above)).number;
  uint64_t lower = map_get(&dominators->numbers, KEY(below)).number;
  return !lower ||
         (upper && tree_dominates(dominators->tree[upper - 1], dominators->tree[lower - 1]));
}

Value first_after_phis(Value instruction) {
  while (LLVMIsAPHINode(instruction))
    instruction = next_in_block(instruction);
  return instruction;
}

void demote_phis(Ir *ir, Block block) {
  Value body = first_after_phis(LLVMGetFirstInstruction(block));
  for (Value phi; (phi = LLVMIsAPHINode(LLVMGetFirstInstruction(block)));) {
    build_before(ir, body);
    Value variable = build_entry_alloca(ir, type_of(phi));
    Value load = LLVMBuildLoad2(ir->builder, type_of(phi), variable, "");
    for (unsigned i = 0, count = LLVMCountIncoming(phi); i < count; i++) {
      Block from = LLVMGetIncomingBlock(phi, i);
      if (i && from == LLVMGetIncomingBlock(phi, i - 1))
        continue;
      build_before(ir, LLVMGetBasicBlockTerminator(from));
      LLVMBuildStore(ir->builder, LLVMGetIncomingValue(phi, i), variable);
    }
    replace_instruction(ir, phi, load);
  }
}

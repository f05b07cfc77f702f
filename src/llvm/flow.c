#include "llvm/flow.h"

typedef struct {
  Block block;
  unsigned unvisited; // successors, taken from the last so that the first ends up first
} Visit;

Blocks reverse_postorder(Ir *ir, Value function) {
  Blocks order = {0};
  Block entry = LLVMGetEntryBasicBlock(function);
  VECTOR(Visit) stack = {0};
  Map seen = {0};
  PUSH(ir->scratch, &stack, (Visit){entry, successor_count(entry)});
  while (stack.count) {
    Visit *top = &LAST(&stack);
    if (!top->unvisited) {
      PUSH(ir->scratch, &order, POP(&stack).block);
      continue;
    }
    Block next = successor(top->block, --top->unvisited);
    if (map_add(ir->scratch, &seen, KEY(next)))
      PUSH(ir->scratch, &stack, (Visit){next, successor_count(next)});
  }
  for (size_t i = 0; i < order.count / 2; i++) {
    Block early = order.items[i];
    order.items[i] = order.items[order.count - 1 - i];
    order.items[order.count - 1 - i] = early;
  }
  return order;
}

// Kosaraju's algorithm: in reverse postorder, what reaches a block and isn't yet claimed is its
// strongly connected component.
Map blocks_on_cycles(Ir *ir, Value function) {
  Blocks order = reverse_postorder(ir, function), stack = {0};
  Map unclaimed = {0}, cyclic = {0};
  FOR_EACH (block, &order)
    map_put_number(ir->scratch, &unclaimed, KEY(*block), true);
  FOR_EACH (root, &order) {
    if (map_get(&unclaimed, KEY(*root)).number)
      PUSH(ir->scratch, &stack, *root);
    while (stack.count) {
      FOR_EACH_USE (use, LLVMBasicBlockAsValue(POP(&stack))) {
        Value branch = LLVMIsAInstruction(LLVMGetUser(use));
        Block from = branch ? LLVMGetInstructionParent(branch) : NULL;
        if (from && map_get(&unclaimed, KEY(from)).number &&
            map_add(ir->scratch, &cyclic, KEY(from))) {
          map_put_number(ir->scratch, &unclaimed, KEY(from), false);
          PUSH(ir->scratch, &stack, from);
        }
      }
    }
    map_put_number(ir->scratch, &unclaimed, KEY(*root), false);
  }
  return cyclic;
}

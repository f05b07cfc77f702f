// The structurizer's steps, in order.
#include "structure/structure.h"

#include "structure/graph.h"

// A block that only ends the function.
static bool is_bare_exit(Block block) {
  return LLVMIsATerminatorInst(LLVMGetFirstInstruction(block)) && !successor_count(block);
}

static Block copy_exit(Ir *ir, Value function, Block exit) {
  Block copy = add_block(ir, function);
  build_at_end(ir, copy);
  LLVMInsertIntoBuilder(ir->builder, LLVMInstructionClone(LLVMGetFirstInstruction(exit)));
  return copy;
}

// Compilers funnel early returns into one block, but SPIR-V can return from any depth for free.
static void unshare_exits(Ir *ir, Value function) {
  Map users = {0}, copies = {0}; // for each exit, the latest block to use it and what that uses
  FOR_EACH_BLOCK (block, function) {
    for (unsigned i = 0, count = successor_count(block); i < count; i++) {
      Block exit = successor(block, i);
      if (!is_bare_exit(exit))
        continue;
      Block user = map_get(&users, KEY(exit)).pointer;
      if (user != block)
        map_put(ir->scratch, &copies, KEY(exit), user ? copy_exit(ir, function, exit) : exit);
      map_put(ir->scratch, &users, KEY(exit), block);
      LLVMSetSuccessor(LLVMGetBasicBlockTerminator(block), i, map_get(&copies, KEY(exit)).pointer);
    }
  }
}

static Construct *construct_of(Ir *ir, const Node *header) {
  const Node *latch = header->continue_target;
  Construct construct = {header->merge->block, latch ? latch->block : NULL,
                         latch ? header->region->hints : header->branch.hints};
  return arena_copy(ir->scratch, &construct, sizeof construct);
}

static void remove_convergence_marks(Program *program, Value function) {
  FOR_EACH_BLOCK (block, function) {
    for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
      next = next_in_block(at);
      if (is_convergence_mark(classify_call(program->callees, at)->intrinsic))
        LLVMInstructionEraseFromParent(at);
    }
  }
}

void structurize(Program *program) {
  Ir *ir = program->ir;
  Value function = ir->function;
  unshare_exits(ir, function);
  Graph graph = read_graph(ir, function);
  make_reducible(&graph);
  find_regions(&graph);
  strip_convergence(&graph);
  shape_loops(&graph);
  Nodes layout = nest_constructs(&graph);
  analyze_graph(&graph);
  write_graph(&graph, layout);
  repair_dominance(&graph);
  remove_convergence_marks(program, function);

  Structure structure = {0};
  FOR_EACH (node, &layout) {
    PUSH(ir->scratch, &structure.order, (*node)->block);
    if ((*node)->merge)
      map_put(ir->scratch, &structure.constructs, KEY((*node)->block), construct_of(ir, *node));
  }
  program->structure = structure;
}

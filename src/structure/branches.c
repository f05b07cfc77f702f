// Writes a structured graph back to LLVM: its phis, selectors and branches.
#include "structure/graph.h"

typedef struct {
  Value phi;
  const Node *node;
} OpenPhi;

typedef struct {
  Graph *graph;
  Ir *ir;
  Value *incoming;  // by rank: what the phi at hand takes from that node
  Value *selectors; // by rank
  VECTOR(OpenPhi) open;
  Nodes unseen;
} Writer;

static Value add_phi(Ir *ir, const Node *node, Type type) {
  Value first = LLVMGetFirstInstruction(node->block);
  if (first)
    build_before(ir, first);
  else
    build_at_end(ir, node->block);
  return LLVMBuildPhi(ir->builder, type, "");
}

// LLVM wants an entry for each case.
static void add_entries(Value phi, Value value, const Edge *edge) {
  for (size_t i = 0; i < MAX(edge->cases.count, 1); i++)
    add_incoming(phi, value, edge->from->block);
}

// ---- Phis --------------------------------------------------------------------------------------

// Whether some edge to the node shares part of its way with edges to others.
static bool is_selected(Writer *writer, Node *node) {
  writer->unseen.count = 0;
  PUSH(writer->ir->scratch, &writer->unseen, node);
  while (writer->unseen.count) {
    const Node *next = POP(&writer->unseen);
    FOR_EACH (edge, &next->in) {
      if (!(*edge)->goal)
        return true;
      if (!(*edge)->origin)
        PUSH(writer->ir->scratch, &writer->unseen, (*edge)->from);
    }
  }
  return false;
}

static Value open_phi(Writer *writer, const Node *node, Type type) {
  PUSH(writer->ir->scratch, &writer->open, (OpenPhi){add_phi(writer->ir, node, type), node});
  return LAST(&writer->open).phi;
}

static Value value_on(Writer *writer, const Edge *edge, Type type) {
  while (!edge->origin && edge->from->in.count == 1)
    edge = edge->from->in.items[0];
  return edge->origin ? writer->incoming[node_of(writer->graph, edge->origin)->rank]
                      : open_phi(writer, edge->from, type);
}

// The added blocks before the node form a tree, and each of its forks needs a phi too.
static void rebuild_phi(Writer *writer, const Node *node, Value old) {
  for (unsigned i = 0, count = LLVMCountIncoming(old); i < count; i++) {
    const Node *from = node_of(writer->graph, LLVMGetIncomingBlock(old, i));
    if (from)
      writer->incoming[from->rank] = LLVMGetIncomingValue(old, i);
  }
  Type type = type_of(old);
  Value root = open_phi(writer, node, type);
  while (writer->open.count) {
    OpenPhi open = POP(&writer->open);
    FOR_EACH (edge, &open.node->in)
      add_entries(open.phi, value_on(writer, *edge, type), *edge);
  }
  replace_instruction(writer->ir, old, root);
}

static bool fits_edges(const Node *node, Value phi) {
  size_t count = 0;
  FOR_EACH (edge, &node->in) {
    if ((*edge)->origin != (*edge)->from->block)
      return false;
    count += MAX((*edge)->cases.count, 1);
  }
  return count == LLVMCountIncoming(phi);
}

// Carrying phis through shared blocks would take a phi in each, and so quadratic space.
static void write_phis(Writer *writer, Node *node) {
  Value phi = LLVMGetFirstInstruction(node->block);
  if (!LLVMIsAPHINode(phi) || fits_edges(node, phi))
    return;
  if (is_selected(writer, node)) {
    demote_phis(writer->ir, node->block);
    return;
  }
  while (LLVMIsAPHINode(phi)) {
    Value next = next_in_block(phi);
    rebuild_phi(writer, node, phi);
    phi = next;
  }
}

// ---- Selectors ---------------------------------------------------------------------------------

static Value selector_on(Writer *writer, const Edge *edge) {
  if (edge->goal)
    return constant_i32(writer->ir, edge->goal->rank);
  return writer->selectors[edge->from->rank];
}

static void write_selector(Writer *writer, Node *node) {
  Ir *ir = writer->ir;
  if (!node->out.count || node->out.items[0]->goal)
    return;
  Value selector = selector_on(writer, node->in.items[0]);
  if (node->in.count > 1) {
    selector = add_phi(ir, node, ir->i32);
    FOR_EACH (edge, &node->in)
      add_entries(selector, selector_on(writer, *edge), *edge);
  }
  writer->selectors[node->rank] = selector;
  if (node->guarded) {
    build_at_end(ir, node->block);
    node->branch.condition = build_compare_with(ir, LLVMIntEQ, selector, node->guarded->rank);
  }
}

// ---- Branches ----------------------------------------------------------------------------------

static Value condition_of(const Branch *branch) {
  if (!branch->original)
    return branch->condition;
  return branch->is_switch ? operand(branch->original, 0) : LLVMGetCondition(branch->original);
}

static void write_switch(Ir *ir, const Node *node) {
  Block otherwise = NULL;
  FOR_EACH (edge, &node->out)
    otherwise = (*edge)->cases.count ? otherwise : (*edge)->to->block;
  Value branch = LLVMBuildSwitch(ir->builder, condition_of(&node->branch), otherwise,
                                 (unsigned)node->out.count);
  FOR_EACH (edge, &node->out)
    FOR_EACH (value, &(*edge)->cases)
      LLVMAddCase(branch, *value, (*edge)->to->block);
}

static bool needs_new_branch(const Node *node) {
  Value old = node->branch.original;
  if (old && !node->out.count)
    return false;
  return !LLVMIsABranchInst(old) || LLVMGetInstructionParent(old) != node->block ||
         LLVMGetNumSuccessors(old) != node->out.count;
}

static void write_branch(Ir *ir, const Node *node) {
  Value old = node->branch.original;
  if (!needs_new_branch(node)) {
    for (unsigned i = 0; i < node->out.count; i++)
      LLVMSetSuccessor(old, i, node->out.items[i]->to->block);
    return;
  }
  if (old)
    build_before(ir, old); // for its source location
  else
    build_at_end(ir, node->block);
  LLVMPositionBuilderAtEnd(ir->builder, node->block);
  Edge *const *edges = node->out.items;
  if (!node->out.count)
    LLVMBuildUnreachable(ir->builder);
  else if (node->out.count == 1)
    LLVMBuildBr(ir->builder, edges[0]->to->block);
  else if (node->branch.is_switch)
    write_switch(ir, node);
  else
    LLVMBuildCondBr(ir->builder, condition_of(&node->branch), edges[0]->to->block,
                    edges[1]->to->block);
  if (old)
    replace_instruction(ir, old, NULL);
}

static void erase_unreachable_blocks(Graph *graph) {
  Blocks dead = {0};
  FOR_EACH_BLOCK (block, graph->function)
    if (!node_of(graph, block))
      PUSH(graph->ir->scratch, &dead, block);
  FOR_EACH (block, &dead)
    for (Value last; (last = LLVMGetLastInstruction(*block));)
      replace_instruction(graph->ir, last, LLVMGetPoison(type_of(last)));
  FOR_EACH (block, &dead)
    LLVMDeleteBasicBlock(*block);
}

void write_graph(Graph *graph, Nodes layout) {
  Ir *ir = graph->ir;
  Writer writer = {graph, ir, NEW_ARRAY(ir->scratch, Value, graph->order.count + 1),
                   NEW_ARRAY(ir->scratch, Value, graph->order.count + 1)};
  FOR_EACH (node, &layout)
    if (LLVMGetBasicBlockTerminator((*node)->block)) // added blocks have none yet
      write_phis(&writer, *node);
  Block previous = NULL;
  FOR_EACH (node, &layout) {
    if (previous)
      LLVMMoveBasicBlockAfter((*node)->block, previous);
    previous = (*node)->block;
    write_selector(&writer, *node);
    write_branch(ir, *node);
  }
  erase_unreachable_blocks(graph);
}

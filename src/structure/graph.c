// Reading a function's blocks and branches into a graph.
#include "structure/graph.h"

#include "program/program.h"
#include "llvm/metadata.h"

static Node *node_for(Graph *graph, Block block) {
  Arena *scratch = graph->ir->scratch;
  MapValue *place = map_place(scratch, &graph->node_of_block, KEY(block));
  if (!place->pointer) {
    Node *node = place->pointer = NEW(scratch, Node);
    node->place = (uint32_t)graph->nodes.count;
    node->block = block;
    node->in = (Edges){node->first_in, 0, COUNT_OF(node->first_in)};
    node->out = (Edges){node->first_out, 0, COUNT_OF(node->first_out)};
    PUSH(scratch, &graph->nodes, node);
  }
  return place->pointer;
}

Node *add_node(Graph *graph) {
  return node_for(graph, add_block(graph->ir, graph->function));
}

Edge *add_edge(Graph *graph, Node *from, Node *to) {
  Edge *edge = NEW(graph->ir->scratch, Edge);
  *edge = (Edge){.from = from, .to = to, .goal = to};
  PUSH(graph->ir->scratch, &from->out, edge);
  return edge;
}

void check_construct_depth(Ir *ir, unsigned depth) {
  if (depth > DEEPEST_CONSTRUCT)
    ir_refuse(ir, "control flow nests more than %d deep, which is SPIR-V's limit",
              DEEPEST_CONSTRUCT);
}

static void read_edges(Graph *graph, Node *node, Value terminator) {
  Arena *scratch = graph->ir->scratch;
  for (unsigned i = 0, count = LLVMGetNumSuccessors(terminator); i < count; i++) {
    Node *target = node_for(graph, LLVMGetSuccessor(terminator, i));
    if (!target->in.count || LAST(&target->in)->from != node)
      PUSH(scratch, &target->in, add_edge(graph, node, target));
    Edge *edge = LAST(&target->in);
    edge->origin = node->block;
    if (LLVMIsASwitchInst(terminator) && edge != node->out.items[0])
      PUSH(scratch, &edge->cases, accessor_case_value(terminator, i - 1));
  }
}

static void read_branch(const Ir *ir, Node *node, Value terminator) {
  Branch *branch = &node->branch;
  branch->original = terminator;
  branch->loop_hints = attached_node(ir, terminator, "llvm.loop");
  if (node->out.count < 2)
    return;
  branch->is_switch = LLVMIsASwitchInst(terminator) != NULL;
  branch->hints = attached_node(ir, terminator, SELECTION_CONTROL_KEY);
}

Graph read_graph(Ir *ir, Value function) {
  Graph graph = {.ir = ir, .function = function};
  map_reserve(ir->scratch, &graph.node_of_block, LLVMCountBasicBlocks(function));
  graph.entry = node_for(&graph, LLVMGetEntryBasicBlock(function));
  for (size_t i = 0; i < graph.nodes.count; i++) {
    Node *node = graph.nodes.items[i];
    Value terminator = LLVMGetBasicBlockTerminator(node->block);
    read_edges(&graph, node, terminator);
    read_branch(ir, node, terminator);
  }
  analyze_graph(&graph);
  return graph;
}

void analyze_graph(Graph *graph) {
  Arena *scratch = graph->ir->scratch;
  Digraph digraph = {0};
  FOR_EACH (node, &graph->nodes) {
    FOR_EACH (edge, &(*node)->out)
      PUSH(scratch, &digraph.successors, (*edge)->to->place);
    PUSH(scratch, &digraph.ends, (uint32_t)digraph.successors.count);
    (*node)->in.count = (*node)->rank = 0;
  }
  TreeNode *tree = NEW_ARRAY(scratch, TreeNode, graph->nodes.count);
  Words order = analyze_digraph(scratch, &digraph, tree);
  graph->order.count = 0;
  FOR_EACH (place, &order) {
    Node *node = graph->nodes.items[*place];
    PUSH(scratch, &graph->order, node);
    node->rank = (uint32_t)graph->order.count;
    node->tree = tree[*place];
    node->dominator = *place ? graph->nodes.items[node->tree.dominator] : NULL;
    FOR_EACH (edge, &node->out)
      PUSH(scratch, &(*edge)->to->in, *edge);
  }
}

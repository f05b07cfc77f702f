// Settles what each loop construct holds, and which block is its continue target.
//
// The blocks on the way to a `break` or `return` are on no cycle. Left outside, each would be one
// more exit to tell apart after the loop, so they are taken in unless a convergent operation could
// notice. Only the loop's main exit stays outside.
#include "structure/graph.h"

// Taking in a loop makes it nest, so a run of loops mustn't do that without end.
enum { DEEPEST_ADOPTION = 16 };

static bool holds(const Region *region, const Node *node) {
  const Region *inner = node->region;
  while (inner->depth > region->depth)
    inner = inner->parent;
  return inner == region;
}

static bool is_entered_only_from(const Region *region, const Node *node) {
  FOR_EACH (edge, &node->in)
    if (!is_back_edge(*edge) && !holds(region, (*edge)->from))
      return false;
  return true;
}

// ---- Latches -----------------------------------------------------------------------------------

// A continue target may branch only to the header and the merge block. One that does both pins
// its exit outside the loop, which pays only if there is a `continue` to serve.
static bool can_be_latch(const Region *loop, const Node *node) {
  if (node->region != loop || node == loop->header || node->branch.is_switch)
    return false;
  FOR_EACH (edge, &node->out)
    if ((*edge)->to != loop->header && (holds(loop, (*edge)->to) || node->in.count == 1))
      return false;
  return true;
}

static void choose_latch(Graph *graph, Region *loop) {
  Edges back = {0};
  FOR_EACH (edge, &loop->header->in) {
    if (!is_back_edge(*edge))
      continue;
    PUSH(graph->ir->scratch, &back, *edge);
    if (!loop->hints)
      loop->hints = (*edge)->from->branch.loop_hints;
  }
  if (back.count == 1 && can_be_latch(loop, back.items[0]->from)) {
    loop->latch = back.items[0]->from;
    return;
  }
  loop->latch = add_node(graph);
  loop->latch->region = loop;
  loop->latch->awaited = (uint32_t)back.count;
  add_edge(graph, loop->latch, loop->header);
  FOR_EACH (edge, &back)
    (*edge)->goal = loop->latch;
}

// ---- Exits -------------------------------------------------------------------------------------

// Best is the exit that goes on with the loop around, then the last that other exits lead to, then
// one that can't be taken in, then the largest.
static uint64_t exit_score(const Region *loop, const Node *exit) {
  bool is_join = !is_entered_only_from(loop, exit);
  bool is_pinned = exit->is_convergent || exit->dominator == loop->latch;
  uint64_t kind = is_join ? 2 : is_pinned;
  return PAIR_KEY(region_around(exit)->depth << 2 | kind, is_join ? exit->rank : exit->tree.size);
}

static void consider_as_main_exit(Node *node) {
  Region *loop = node->dominator->region;
  if (loop != region_around(node) &&
      (!loop->main_exit || exit_score(loop, node) > exit_score(loop, loop->main_exit)))
    loop->main_exit = node;
}

// Moves the node into the loop of its dominator, if it may go there.
static void adopt(Node *node) {
  Region *home = region_around(node), *loop = node->dominator->region;
  if (loop == home || node == home->latch || node->is_convergent)
    return;
  if (node == loop->main_exit || node->dominator == loop->latch)
    loop = loop->parent;
  bool is_too_deep = loop->depth >= DEEPEST_ADOPTION && is_loop_header(node);
  if (is_too_deep || !is_entered_only_from(loop, node))
    return;
  FOR_EACH (edge, &node->in)
    if ((*edge)->from == loop->latch)
      return;
  if (is_loop_header(node))
    node->region->parent = loop;
  else
    node->region = loop;
}

static void add_to_tree(Arena *scratch, Node *node) {
  Region *home = region_around(node), *left = node->dominator->region;
  if (node == home->latch)
    return;
  if (left == home) {
    PUSH(scratch, &node->dominator->children, node);
    return;
  }
  while (left->parent != home)
    left = left->parent;
  PUSH(scratch, &left->followers, node);
}

void shape_loops(Graph *graph) {
  for (size_t i = 1; i < graph->order.count; i++) {
    Node *node = graph->order.items[i];
    if (is_loop_header(node))
      choose_latch(graph, node->region);
    consider_as_main_exit(node);
    FOR_EACH (edge, &node->in)
      node->awaited += !is_back_edge(*edge);
  }
  for (size_t i = 1; i < graph->order.count; i++) {
    Node *node = graph->order.items[i];
    adopt(node);
    if (is_loop_header(node))
      node->region->depth = node->region->parent->depth + 1;
    add_to_tree(graph->ir->scratch, node);
  }
}

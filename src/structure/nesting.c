// Nests a reducible graph into SPIR-V's constructs, along the dominator tree as in Ramsey, "Beyond
// Relooper" (2022), but with guards where he has labelled blocks.
//
// Code is a sequence of nodes. A node with one predecessor starts an arm of that one's selection;
// a join comes after its dominator, in the same sequence. An edge that SPIR-V allows as a break or
// a continue is taken as one. Any other falls out of its arm and along the sequence, with a
// selector that names its goal. A node that is not the goal of all dangling edges gets a guard,
// `if (selector == node)`. Structured code has no such node, and so gets no selector.
//
// Recursion follows the nesting of the result, which check_construct_depth bounds.
#include "structure/graph.h"

// From this depth on, arms are guarded in sequence rather than nested, so only loops go deeper.
// Drivers give out long before SPIR-V's limit: lavapipe computes wrong results past about 80.
enum { DEEPEST_ARM = 48 };

// The edges that have been left dangling, and will lead to the next node to be placed.
typedef struct {
  Edges edges;
  uint32_t pending; // how many of the input's edges they stand for
  Node *header;     // of the construct that just ended, which lacks its merge block
} Frontier;

// The function, a loop or a switch.
typedef struct Scope {
  struct Scope *loop; // the innermost, perhaps itself; NULL outside loops
  Node *latch;        // NULL but for a loop
  Frontier breaks;
} Scope;

typedef struct {
  Scope *scope;
  unsigned depth;
  size_t base;  // the nodes queued from here on are this sequence's
  bool is_last; // nothing stands between its end and the loop's latch
  Frontier frontier;
} Sequence;

typedef struct {
  Graph *graph;
  Arena *scratch;
  Nodes queue; // a stack: the next node is the last
  Nodes layout;
} Nester;

static void place_node(Nester *nester, Sequence *sequence, Node *node);
static void place_queued(Nester *nester, Sequence *sequence);

// ---- Frontiers ---------------------------------------------------------------------------------

static void add_pending(Nester *nester, Frontier *frontier, Edge *edge, uint32_t pending) {
  PUSH(nester->scratch, &frontier->edges, edge);
  frontier->pending += pending;
}

static void connect_to(Frontier *frontier, Node *node) {
  FOR_EACH (edge, &frontier->edges)
    (*edge)->to = node;
  if (frontier->header)
    frontier->header->merge = node;
  *frontier = (Frontier){0};
}

static Node *place_new_node(Nester *nester) {
  PUSH(nester->scratch, &nester->layout, add_node(nester->graph));
  return LAST(&nester->layout);
}

// Leads an edge through a block of its own, and returns the edge that leaves that.
static Edge *detour(Nester *nester, Edge *edge) {
  edge->to = place_new_node(nester);
  return add_edge(nester->graph, edge->to, edge->goal);
}

// Gives the construct that just ended a merge block which does nothing else.
static void close_construct(Nester *nester, Frontier *frontier) {
  if (!frontier->header)
    return;
  Frontier ended = *frontier;
  Node *merge = place_new_node(nester);
  connect_to(frontier, merge);
  if (!ended.edges.count)
    return;
  Node *goal = ended.edges.items[0]->goal;
  FOR_EACH (edge, &ended.edges)
    goal = (*edge)->goal == goal ? goal : NULL;
  add_pending(nester, frontier, add_edge(nester->graph, merge, goal), ended.pending);
}

static void move_edges(Nester *nester, Frontier *into, Frontier *from) {
  close_construct(nester, from);
  FOR_EACH (edge, &from->edges)
    PUSH(nester->scratch, &into->edges, *edge);
  into->pending += from->pending;
  *from = (Frontier){0};
}

// Places `if (selector == node)`. The frontier's edges to other goals go on as one, in `rest`.
static Node *place_guard(Nester *nester, Frontier *frontier, Node *node, Frontier *rest) {
  uint32_t others = frontier->pending - node->awaited;
  Node *guard = place_new_node(nester);
  guard->guarded = node;
  connect_to(frontier, guard);
  add_edge(nester->graph, guard, node)->goal = NULL;
  add_pending(nester, rest, add_edge(nester->graph, guard, NULL), others);
  return guard;
}

// Ends a loop's body or a case. `next` is the latch, the case to fall into, or NULL.
static void end_body(Nester *nester, Sequence *body, Node *next) {
  if (!next || !next->awaited) {
    move_edges(nester, &body->scope->breaks, &body->frontier);
  } else if (body->frontier.pending > next->awaited) {
    place_guard(nester, &body->frontier, next, &body->scope->breaks);
  } else {
    close_construct(nester, &body->frontier);
    connect_to(&body->frontier, next);
  }
}

// ---- Sequences and edges -----------------------------------------------------------------------

static bool is_at_end(const Nester *nester, const Sequence *sequence) {
  return sequence->is_last && nester->queue.count == sequence->base;
}

static bool is_too_deep(const Sequence *sequence) {
  return sequence->depth >= DEEPEST_ARM;
}

static Sequence inner_sequence(Nester *nester, const Sequence *outer, Scope *scope) {
  check_construct_depth(nester->graph->ir, outer->depth + 1);
  return (Sequence){scope, outer->depth + 1, nester->queue.count, is_at_end(nester, outer)};
}

// Has the sequence place those of `nodes` that have no place yet, or only the joins among them.
static void enqueue(Nester *nester, const Sequence *sequence, Nodes nodes, bool only_joins) {
  for (size_t i = nodes.count; i-- > 0;) {
    Node *node = nodes.items[i];
    if (node->scope || (only_joins && (node->awaited == 1 || node->falls_from)))
      continue;
    node->scope = sequence->scope;
    PUSH(nester->scratch, &nester->queue, node);
  }
}

// At the end of a loop's body an edge to the latch is left dangling, so that the selections around
// it still merge: Vulkan promises reconvergence there, but not after a continue.
static bool is_continue(const Nester *nester, const Sequence *sequence, const Edge *edge) {
  const Scope *loop = sequence->scope->loop;
  return loop && edge->goal == loop->latch &&
         (!is_at_end(nester, sequence) || is_too_deep(sequence));
}

// The loop or switch that the edge breaks out of, or NULL.
static Scope *scope_left(const Sequence *sequence, const Edge *edge) {
  Scope *here = sequence->scope, *there = edge->goal->scope;
  if (!there || there == here)
    return NULL;
  return there->loop == here->loop ? here : here->loop;
}

static bool is_jump(const Nester *nester, const Sequence *sequence, const Edge *edge) {
  return is_continue(nester, sequence, edge) || scope_left(sequence, edge);
}

// Takes the edge as a continue or a break, or else adds it to `frontier`.
static void send(Nester *nester, const Sequence *sequence, Edge *edge, Frontier *frontier) {
  if (is_continue(nester, sequence, edge)) {
    edge->to = edge->goal;
    edge->goal->awaited--;
    return;
  }
  Scope *left = scope_left(sequence, edge);
  add_pending(nester, left ? &left->breaks : frontier, edge, 1);
}

// A phi can't tell two edges from one block apart, so the second of them needs a detour.
static Edge *distinct_edge(Nester *nester, const Sequence *sequence, Edge *edge) {
  const Edge *first = edge->from->out.items[0];
  bool is_twin = edge != first && first->goal->scope && !is_continue(nester, sequence, first) &&
                 !is_continue(nester, sequence, edge) &&
                 scope_left(sequence, first) == scope_left(sequence, edge);
  return is_twin ? detour(nester, edge) : edge;
}

// ---- Selections --------------------------------------------------------------------------------

static void place_arm(Nester *nester, const Sequence *outer, Node *node, Frontier *merging) {
  Sequence arm = inner_sequence(nester, outer, outer->scope);
  place_node(nester, &arm, node);
  place_queued(nester, &arm);
  move_edges(nester, merging, &arm.frontier);
}

static void place_selection(Nester *nester, Sequence *sequence, Node *header) {
  check_construct_depth(nester->graph->ir, sequence->depth + 1);
  Edge *first = header->out.items[0], *second = header->out.items[1];
  if (!second->goal->scope && !first->goal->scope &&
      second->goal->tree.size < first->goal->tree.size) {
    first = second;
    second = header->out.items[0];
  }
  Frontier *frontier = &sequence->frontier;
  if (first->goal->scope)
    send(nester, sequence, first, frontier);
  else
    place_arm(nester, sequence, first->goal, frontier);

  if (second->goal->scope) {
    send(nester, sequence, distinct_edge(nester, sequence, second), frontier);
  } else if (frontier->pending) {
    place_arm(nester, sequence, second->goal, frontier);
  } else {
    // Nothing comes back from the smaller arm, so the larger is simply what follows.
    enqueue(nester, sequence, (Nodes){&second->goal, 1}, false);
    add_pending(nester, frontier, second, 1);
  }
  frontier->header = header;
}

// A branch that needs no merge block, as at most one of its edges stays in the sequence.
static void place_jumps(Nester *nester, Sequence *sequence, Node *node) {
  FOR_EACH (edge, &node->out) {
    Edge *sent = (*edge)->goal->scope ? distinct_edge(nester, sequence, *edge) : *edge;
    send(nester, sequence, sent, &sequence->frontier);
  }
  enqueue(nester, sequence, node->children, false);
}

// ---- Switches ----------------------------------------------------------------------------------

// The last of the children whose run of the dominator tree starts no later than the node's.
static Node *child_before(Nodes children, const Node *node) {
  size_t low = 0, high = children.count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(children.items[middle]->tree.start <= node->tree.start ? &low : &high) = middle;
  }
  return children.items[low];
}

// The one case that `join` is reached from, besides the switch itself, or NULL.
static Node *case_above(const Node *header, const Node *join) {
  Node *above = NULL;
  FOR_EACH (edge, &join->in) {
    if (*edge == join->case_edge || (*edge)->goal != join || dominates(join, (*edge)->from))
      continue;
    above = above ? above : child_before(header->children, (*edge)->from);
    if (!dominates(above, (*edge)->from))
      return NULL;
  }
  bool is_case = above && above->case_edge && (above->awaited == 1 || above->falls_from);
  return is_case && !above->falls_to ? above : NULL;
}

// Invocations needn't reconverge where a case falls through, so convergent code gets a guard.
// If all cases fall through in one run, the last is better taken as the merge block.
static void find_fall_throughs(Node *header) {
  FOR_EACH (edge, &header->out)
    if (!(*edge)->goal->scope)
      (*edge)->goal->case_edge = *edge;
  size_t runs = header->out.count;
  FOR_EACH (child, &header->children) {
    Node *join = *child;
    if (!join->case_edge || join->is_convergent || (runs == 2 && join == LAST(&header->children)))
      continue;
    join->falls_from = case_above(header, join);
    if (join->falls_from) {
      join->falls_from->falls_to = join;
      runs--;
    }
  }
}

// Places a case and those that it falls into. SPIR-V wants them listed together, in that order.
static void place_cases(Nester *nester, const Sequence *inside, Node *node, Edges *listed) {
  for (; node; node = node->falls_to) {
    PUSH(nester->scratch, listed, node->case_edge);
    if (node->falls_to) {
      node->falls_to->scope = inside->scope;
      node->falls_to->awaited--;
    }
    Sequence body = *inside;
    place_node(nester, &body, node);
    place_queued(nester, &body);
    end_body(nester, &body, node->falls_to);
  }
}

// A switch's targets must be its own cases or its merge block, so other edges take a detour.
static void place_switch(Nester *nester, Sequence *sequence, Node *header) {
  Scope *scope = NEW(nester->scratch, Scope);
  scope->loop = sequence->scope->loop;
  Sequence inside = inner_sequence(nester, sequence, scope);
  Edges listed = {0};
  bool reaches_merge = false;
  FOR_EACH (edge, &header->out) {
    Node *target = (*edge)->goal;
    if (target->falls_from && target->case_edge == *edge)
      continue;
    if (!target->scope) {
      place_cases(nester, &inside, target, &listed);
      continue;
    }
    PUSH(nester->scratch, &listed, *edge);
    bool is_direct = !reaches_merge && !is_continue(nester, &inside, *edge) &&
                     scope_left(&inside, *edge) == scope;
    reaches_merge |= is_direct;
    send(nester, &inside, is_direct ? *edge : detour(nester, *edge), &scope->breaks);
  }
  header->out = listed;
  sequence->frontier = scope->breaks;
  sequence->frontier.header = header;
}

// ---- Nodes and loops ---------------------------------------------------------------------------

// A block can head only one construct, so a loop header hands its selection to a new block.
static Node *split_off_branch(Nester *nester, Node *node) {
  Node *tail = place_new_node(nester);
  tail->branch = node->branch;
  tail->out = node->out;
  FOR_EACH (edge, &tail->out)
    (*edge)->from = tail;
  node->branch = (Branch){0};
  node->out = (Edges){0};
  add_edge(nester->graph, node, tail);
  return tail;
}

static bool needs_merge(const Nester *nester, const Sequence *sequence, const Node *node) {
  if (node->out.count < 2)
    return false;
  return node->branch.is_switch || node->branch.hints ||
         !(is_jump(nester, sequence, node->out.items[0]) ||
           is_jump(nester, sequence, node->out.items[1]));
}

static void place_branch(Nester *nester, Sequence *sequence, Node *node) {
  if (node->branch.is_switch && !is_too_deep(sequence))
    find_fall_throughs(node);
  enqueue(nester, sequence, node->children, !is_too_deep(sequence));
  if (!needs_merge(nester, sequence, node)) {
    place_jumps(nester, sequence, node);
    return;
  }
  Node *header = node->continue_target ? split_off_branch(nester, node) : node;
  (header->branch.is_switch ? place_switch : place_selection)(nester, sequence, header);
}

static void place_loop(Nester *nester, Sequence *sequence, Node *header) {
  enqueue(nester, sequence, header->region->followers, false);
  Node *latch = header->continue_target = header->region->latch;
  Scope *scope = latch->scope = NEW(nester->scratch, Scope);
  *scope = (Scope){scope, latch};
  Sequence body = inner_sequence(nester, sequence, scope);
  body.is_last = true;
  place_branch(nester, &body, header);
  place_queued(nester, &body);
  end_body(nester, &body, latch);

  PUSH(nester->scratch, &nester->layout, latch);
  FOR_EACH (edge, &latch->out)
    if ((*edge)->goal != header)
      add_pending(nester, &scope->breaks, *edge, 1);
  sequence->frontier = scope->breaks;
  sequence->frontier.header = header;
}

// The node's edges have all arrived, and the sequence's frontier is empty.
static void place_node(Nester *nester, Sequence *sequence, Node *node) {
  PUSH(nester->scratch, &nester->layout, node);
  (is_loop_header(node) ? place_loop : place_branch)(nester, sequence, node);
}

static void place_guarded(Nester *nester, Sequence *sequence, Node *node) {
  Frontier merging = {0};
  merging.header = place_guard(nester, &sequence->frontier, node, &merging);
  if (sequence->depth + 1 >= DEEPEST_ARM)
    enqueue(nester, sequence, is_loop_header(node) ? node->region->followers : node->children,
            false);
  place_arm(nester, sequence, node, &merging);
  sequence->frontier = merging;
}

static void place_queued(Nester *nester, Sequence *sequence) {
  while (nester->queue.count > sequence->base) {
    Node *node = POP(&nester->queue);
    if (sequence->frontier.pending > node->awaited) {
      place_guarded(nester, sequence, node);
    } else {
      connect_to(&sequence->frontier, node);
      place_node(nester, sequence, node);
    }
  }
}

Nodes nest_constructs(Graph *graph) {
  Nester nester = {graph, graph->ir->scratch};
  Sequence body = {NEW(nester.scratch, Scope)};
  place_node(&nester, &body, graph->entry);
  place_queued(&nester, &body);
  close_construct(&nester, &body.frontier);
  return nester.layout;
}

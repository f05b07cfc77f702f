// Gives each cycle that has several entries one header, which dispatches to them. Cycles are the
// strongly connected components, and inner cycles those that remain without the entries:
// Steensgaard, "Sequentializing Program Dependence Graphs for Irreducible Programs" (1993).
#include "structure/graph.h"

typedef struct {
  Nodes nodes;
  unsigned depth;
} Cycle;

// What Tarjan's search keeps for a node. Added nodes have rank 0, whose mark is in no cycle.
typedef struct {
  uint32_t cycle;        // the latest one that the node was seen to be in
  uint32_t place, least; // on the stack, from 1, and the lowest place that it reaches
  uint32_t next_edge;
} Mark;

typedef struct {
  Graph *graph;
  Arena *scratch;
  Mark *marks;
  uint32_t cycle; // the one being taken apart
  VECTOR(Cycle) waiting;
  Nodes path, stack;
} Search;

static Mark *mark_of(const Search *search, const Node *node) {
  return &search->marks[node->rank];
}

static bool is_inside(const Search *search, const Node *node) {
  return mark_of(search, node)->cycle == search->cycle;
}

static void visit(Search *search, Node *node) {
  PUSH(search->scratch, &search->path, node);
  PUSH(search->scratch, &search->stack, node);
  Mark *mark = mark_of(search, node);
  mark->place = mark->least = (uint32_t)search->stack.count;
}

static void take_component(Search *search, size_t place, unsigned depth) {
  Cycle cycle = {.depth = depth};
  bool is_cycle = search->stack.count > place;
  while (search->stack.count >= place) {
    Node *node = POP(&search->stack);
    mark_of(search, node)->cycle = 0;
    if (is_cycle)
      PUSH(search->scratch, &cycle.nodes, node);
  }
  if (is_cycle)
    PUSH(search->scratch, &search->waiting, cycle);
}

static void find_components(Search *search, Node *root, unsigned depth) {
  visit(search, root);
  while (search->path.count) {
    Node *node = LAST(&search->path);
    Mark *mark = mark_of(search, node);
    if (mark->next_edge == node->out.count) {
      search->path.count--;
      if (mark->least == mark->place)
        take_component(search, mark->place, depth);
      continue;
    }
    Node *next = node->out.items[mark->next_edge]->to;
    if (is_inside(search, next) && !mark_of(search, next)->place) {
      visit(search, next); // the edge is looked at again afterwards
      continue;
    }
    if (is_inside(search, next))
      mark->least = MIN(mark->least, mark_of(search, next)->least);
    mark->next_edge++;
  }
}

static bool is_entry(const Search *search, const Node *node) {
  FOR_EACH (edge, &node->in)
    if (!is_inside(search, (*edge)->from))
      return true;
  return node == search->graph->entry;
}

// A loop that the entry itself heads keeps its back edges, and so its convergence region.
static void divert_edges(Graph *graph, Node *entry, Node *header, Value variable, Value number) {
  size_t kept = 0;
  FOR_EACH (edge, &entry->in) {
    if (is_back_edge(*edge)) {
      entry->in.items[kept++] = *edge;
      continue;
    }
    Node *setter = add_node(graph);
    build_at_end(graph->ir, setter->block);
    LLVMBuildStore(graph->ir->builder, number, variable);
    (*edge)->to = (*edge)->goal = setter;
    add_edge(graph, setter, header);
  }
  entry->in.count = kept;
}

static void add_dispatch(Graph *graph, Nodes entries) {
  Ir *ir = graph->ir;
  Node *header = add_node(graph);
  build_at_end(ir, header->block);
  Value variable = build_entry_alloca(ir, ir->i32);
  header->branch.condition = LLVMBuildLoad2(ir->builder, ir->i32, variable, "");
  header->branch.is_switch = true;
  for (size_t i = 0; i < entries.count; i++) {
    Node *entry = entries.items[i];
    demote_phis(ir, entry->block);
    divert_edges(graph, entry, header, variable, constant_i32(ir, i));
    Edge *edge = add_edge(graph, header, entry);
    PUSH(ir->scratch, &entry->in, edge);
    if (i)
      PUSH(ir->scratch, &edge->cases, constant_i32(ir, i));
  }
}

static void take_apart(Search *search, Cycle cycle) {
  check_construct_depth(search->graph->ir, cycle.depth);
  search->cycle++;
  FOR_EACH (node, &cycle.nodes)
    *mark_of(search, *node) = (Mark){.cycle = search->cycle};
  Nodes entries = {0};
  FOR_EACH (node, &cycle.nodes)
    if (is_entry(search, *node))
      PUSH(search->scratch, &entries, *node);
  if (entries.count == 1)
    mark_of(search, entries.items[0])->cycle = 0;
  else
    add_dispatch(search->graph, entries);
  FOR_EACH (node, &cycle.nodes)
    if (is_inside(search, *node))
      find_components(search, *node, cycle.depth + 1);
}

static bool is_reducible(const Graph *graph) {
  FOR_EACH (node, &graph->order)
    FOR_EACH (edge, &(*node)->out)
      if ((*edge)->to->rank <= (*node)->rank && !is_back_edge(*edge))
        return false;
  return true;
}

void make_reducible(Graph *graph) {
  if (is_reducible(graph))
    return;
  Search search = {.graph = graph, .scratch = graph->ir->scratch};
  search.marks = NEW_ARRAY(search.scratch, Mark, graph->order.count + 1);
  take_apart(&search, (Cycle){graph->order});
  while (search.waiting.count)
    take_apart(&search, POP(&search.waiting));
  analyze_graph(graph);
}

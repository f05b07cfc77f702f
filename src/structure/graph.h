// A function's control flow as a graph that can be rearranged cheaply, and the steps that
// structurize it. LLVM's branches stay as they were until write_graph. All is in scratch memory.
#pragma once

#include "llvm/build.h"
#include "llvm/flow.h"

// SPIR-V 2.17, "Universal Limits".
enum { DEEPEST_CONSTRUCT = 1023 };

typedef struct Node Node;
typedef struct Region Region;
typedef VECTOR(Node *) Nodes;

// There is at most one edge from a node to another, however many cases of a switch take it.
typedef struct {
  Node *from, *to;
  Node *goal;   // its target in the input; NULL if it stands for edges with several
  Block origin; // the predecessor that phis name for it; NULL for an added edge
  Values cases; // empty for a switch's default
} Edge;

typedef VECTOR(Edge *) Edges;

// How a node chooses among its edges. A conditional branch has the true edge first.
typedef struct {
  Value original;  // the terminator in the input, whose condition may yet be replaced
  Value condition; // of an added branch
  bool is_switch;
  Value hints, loop_hints;
} Branch;

struct Node {
  // From analyze_graph.
  Node *dominator;
  TreeNode tree;
  uint32_t rank; // in reverse postorder, from 1; 0 if unreachable

  // From find_regions.
  bool is_convergent; // it or a node that it dominates has a convergent operation
  Region *region;     // the innermost

  // From read_graph.
  uint32_t place; // in the graph's `nodes`
  Edges in, out;
  Edge *first_in[2], *first_out[2]; // their storage, until they outgrow it
  Block block;
  Branch branch;

  // From shape_loops: the dominator tree, but with what follows a loop moved to the loop.
  Nodes children;

  // For nest_constructs.
  uint32_t awaited;    // forward edges that have yet to arrive
  struct Scope *scope; // the loop or switch that it is to be placed in, once that is settled
  Edge *case_edge;     // from the switch that dominates it
  Node *falls_from, *falls_to;

  // From nest_constructs.
  Node *merge, *continue_target;
  Node *guarded; // if set, the node branches on whether the selector names this one
};

// A convergence region: the function, or a loop with the blocks that lead to uses of its tokens.
struct Region {
  Node *header;
  Region *parent;
  unsigned depth;
  Value token; // the first that the header makes, if any

  // From shape_loops.
  Node *latch;     // the source of the only back edge
  Node *main_exit; // the best candidate for the merge block
  Nodes followers; // outside the loop, but reached only through it
  Value hints;
};

typedef struct {
  Ir *ir;
  Value function;
  Node *entry;
  Nodes nodes; // in the order of their making
  Nodes order; // the reachable ones in reverse postorder
  Map node_of_block;
  Values tokens; // of the reachable blocks, from find_regions
} Graph;

// ---- graph.c -----------------------------------------------------------------------------------

// Of the reachable blocks, and analyzed. The function is left as it is.
Graph read_graph(Ir *ir, Value function);

Node *add_node(Graph *graph);                       // with a new, empty block
Edge *add_edge(Graph *graph, Node *from, Node *to); // `to` may be NULL; `in` is not updated
void check_construct_depth(Ir *ir, unsigned depth);

static inline Node *node_of(const Graph *graph, Block block) {
  return map_get(&graph->node_of_block, KEY(block)).pointer;
}

// Derives the order, each node's `in` and the dominator tree from the `out` edges.
void analyze_graph(Graph *graph);

static inline bool dominates(const Node *above, const Node *below) {
  return tree_dominates(above->tree, below->tree);
}

static inline bool is_back_edge(const Edge *edge) {
  return dominates(edge->to, edge->from);
}

// ---- The steps, in order -----------------------------------------------------------------------

// Afterwards every cycle has a node that dominates the rest, and the analysis is up to date.
void make_reducible(Graph *graph);

void find_regions(Graph *graph);
void strip_convergence(Graph *graph);

static inline bool is_loop_header(const Node *node) {
  return node->region->header == node && node->region->parent;
}

// The region in which the node, or the loop that it heads, is one step.
static inline Region *region_around(const Node *node) {
  return is_loop_header(node) ? node->region->parent : node->region;
}

// Gives each loop one latch, settles what lies inside it, and builds the tree of `children`.
void shape_loops(Graph *graph);

// Reroutes the edges so that the graph is structured, and returns all nodes in SPIR-V's order.
Nodes nest_constructs(Graph *graph);

// Makes the function's branches and phis those of the analyzed graph.
void write_graph(Graph *graph, Nodes layout);

// Afterwards every definition dominates its uses again.
void repair_dominance(Graph *graph);

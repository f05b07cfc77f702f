// Depth-first order and dominators of a directed graph, whose nodes are numbered from the entry, 0.
#pragma once

#include "support/vector.h"

typedef struct {
  Words successors; // of one node after another
  Words ends;       // for each node, where its successors end
} Digraph;

typedef struct {
  uint32_t dominator;   // the immediate one; the entry is its own
  uint32_t start, size; // the run of numbers that the nodes it dominates have
} TreeNode;

// The reachable nodes in reverse postorder, in which a node's first successor comes first. If
// `tree` is given it gets a record for each of them, with siblings numbered in that order.
Words analyze_digraph(Arena *arena, const Digraph *graph, TreeNode *tree);

typedef VECTOR(Words) Components;

// The strongly connected components that hold a cycle, whether the entry reaches them or not.
Components cyclic_components(Arena *arena, const Digraph *graph);

static inline bool tree_dominates(TreeNode above, TreeNode below) {
  return below.start - above.start < above.size;
}

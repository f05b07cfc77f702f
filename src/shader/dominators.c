// Reverse postorder and the dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and
// Werneck, "Finding Dominators in Practice" (2006).
#include "shader/graph.h"

// Vertices are numbered in depth-first preorder, from 1. Meanwhile a node's `rank` is that number.
typedef struct {
  Node *node;
  uint32_t unvisited; // edges, taken from the last so that the first ends up first
  uint32_t parent, semidominator, dominator;
  uint32_t ancestor, least; // a shortcut up the tree, and the least semidominator that it skips
} Vertex;

static void discover(Vertex *vertices, uint32_t number, Node *node, uint32_t parent) {
  node->rank = number;
  vertices[number] = (Vertex){node, (uint32_t)node->out.count, parent, parent, parent, parent};
}

// Fills `order` with the postorder.
static void search(Graph *graph, Vertex *vertices) {
  uint32_t count = 1, current = 1;
  discover(vertices, 1, graph->entry, 0);
  while (current) {
    Vertex *vertex = &vertices[current];
    if (!vertex->unvisited) {
      PUSH(graph->ir->scratch, &graph->order, vertex->node);
      current = vertex->parent;
      continue;
    }
    Edge *edge = vertex->node->out.items[--vertex->unvisited];
    PUSH(graph->ir->scratch, &edge->to->in, edge);
    if (!edge->to->rank) {
      discover(vertices, ++count, edge->to, current);
      current = count;
    }
  }
}

// The least semidominator among `start` and those of its ancestors that come after `limit`.
static uint32_t least_above(Arena *scratch, Vertex *vertices, Words *path, uint32_t start,
                            uint32_t limit) {
  for (uint32_t at = start; vertices[at].ancestor > limit; at = vertices[at].ancestor)
    PUSH(scratch, path, at);
  while (path->count) {
    Vertex *vertex = &vertices[POP(path)];
    const Vertex *above = &vertices[vertex->ancestor];
    vertex->least = MIN(vertex->least, above->least);
    vertex->ancestor = above->ancestor;
  }
  return vertices[start].least;
}

static void find_dominators(Arena *scratch, Vertex *vertices, uint32_t count) {
  Words path = {0};
  for (uint32_t number = count; number > 1; number--) {
    Vertex *vertex = &vertices[number];
    FOR_EACH (edge, &vertex->node->in) {
      uint32_t from = (*edge)->from->rank;
      uint32_t least = from <= number ? from : least_above(scratch, vertices, &path, from, number);
      vertex->semidominator = MIN(vertex->semidominator, least);
    }
    vertex->least = vertex->semidominator;
  }
  for (uint32_t number = 2; number <= count; number++) {
    Vertex *vertex = &vertices[number];
    while (vertex->dominator > vertex->semidominator)
      vertex->dominator = vertices[vertex->dominator].dominator;
    vertex->node->dominator = vertices[vertex->dominator].node;
  }
}

static void reverse_order(Nodes order) {
  for (size_t i = 0; i < order.count / 2; i++) {
    Node *early = order.items[i];
    order.items[i] = order.items[order.count - 1 - i];
    order.items[order.count - 1 - i] = early;
  }
  for (size_t i = 0; i < order.count; i++)
    order.items[i]->rank = (uint32_t)i + 1;
}

// Numbers the tree in preorder, with siblings in the order of their ranks.
static void number_tree(Nodes order) {
  for (size_t i = order.count - 1; i > 0; i--)
    order.items[i]->dominator->tree_size += order.items[i]->tree_size;
  // Each size starts again from 1 and grows back as the children take their runs.
  order.items[0]->tree_size = 1;
  for (size_t i = 1; i < order.count; i++) {
    Node *node = order.items[i];
    node->tree_start = node->dominator->tree_start + node->dominator->tree_size;
    node->dominator->tree_size += node->tree_size;
    node->tree_size = 1;
  }
}

void analyze_graph(Graph *graph) {
  FOR_EACH (node, &graph->nodes) {
    (*node)->in.count = 0;
    (*node)->rank = 0;
    (*node)->tree_size = 1;
  }
  graph->order.count = 0;
  Vertex *vertices = NEW_ARRAY(graph->ir->scratch, Vertex, graph->nodes.count + 1);
  search(graph, vertices);
  find_dominators(graph->ir->scratch, vertices, (uint32_t)graph->order.count);
  reverse_order(graph->order);
  number_tree(graph->order);
}

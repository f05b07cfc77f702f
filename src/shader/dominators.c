// Reverse postorder and the dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and
// Werneck, "Finding Dominators in Practice" (2006). The work is done on small records, since the
// nodes of a long function don't fit the processor's caches.
#include "shader/graph.h"

// Vertices are numbered in depth-first preorder, from 1. Meanwhile a node's `rank` is that number.
typedef struct {
  Node *node;
  uint32_t unvisited; // edges, taken from the last so that the first ends up first
  uint32_t last_arc;  // of those that lead here, from 1; the tree's own edge isn't among them
  uint32_t parent, semidominator, dominator;
  uint32_t ancestor, least; // a shortcut up the tree, and the least semidominator that it skips
  uint32_t tree_size, next_start;
} Vertex;

typedef struct {
  uint32_t from, previous;
} Arc;

typedef struct {
  Arena *scratch;
  Vertex *vertices;
  VECTOR(Arc) arcs;
  Words postorder, path;
} Analysis;

static void discover(Vertex *vertices, uint32_t number, Node *node, uint32_t parent) {
  node->rank = number;
  vertices[number] = (Vertex){node, (uint32_t)node->out.count, 0, parent, parent, parent, parent};
}

static void search(Analysis *analysis, Node *entry) {
  Vertex *vertices = analysis->vertices;
  uint32_t count = 1, current = 1;
  discover(vertices, 1, entry, 0);
  while (current) {
    Vertex *vertex = &vertices[current];
    if (!vertex->unvisited) {
      PUSH(analysis->scratch, &analysis->postorder, current);
      current = vertex->parent;
      continue;
    }
    Edge *edge = vertex->node->out.items[--vertex->unvisited];
    PUSH(analysis->scratch, &edge->to->in, edge);
    if (edge->to->rank) {
      PUSH(analysis->scratch, &analysis->arcs, (Arc){current, vertices[edge->to->rank].last_arc});
      vertices[edge->to->rank].last_arc = (uint32_t)analysis->arcs.count;
    } else {
      discover(vertices, ++count, edge->to, current);
      current = count;
    }
  }
}

// The least semidominator among `start` and those of its ancestors that come after `limit`.
static uint32_t least_above(Analysis *analysis, uint32_t start, uint32_t limit) {
  Vertex *vertices = analysis->vertices;
  for (uint32_t at = start; vertices[at].ancestor > limit; at = vertices[at].ancestor)
    PUSH(analysis->scratch, &analysis->path, at);
  while (analysis->path.count) {
    Vertex *vertex = &vertices[POP(&analysis->path)];
    const Vertex *above = &vertices[vertex->ancestor];
    vertex->least = MIN(vertex->least, above->least);
    vertex->ancestor = above->ancestor;
  }
  return vertices[start].least;
}

static void find_dominators(Analysis *analysis) {
  Vertex *vertices = analysis->vertices;
  uint32_t count = (uint32_t)analysis->postorder.count;
  for (uint32_t number = count; number > 1; number--) {
    Vertex *vertex = &vertices[number];
    for (uint32_t arc = vertex->last_arc; arc; arc = analysis->arcs.items[arc - 1].previous) {
      uint32_t from = analysis->arcs.items[arc - 1].from;
      uint32_t least = from <= number ? from : least_above(analysis, from, number);
      vertex->semidominator = MIN(vertex->semidominator, least);
    }
    vertex->least = vertex->semidominator;
  }
  for (Vertex *vertex = vertices + 2; vertex <= vertices + count; vertex++)
    while (vertex->dominator > vertex->semidominator)
      vertex->dominator = vertices[vertex->dominator].dominator;
  for (Vertex *vertex = vertices + count; vertex > vertices; vertex--)
    vertices[vertex->dominator].tree_size += ++vertex->tree_size;
}

// Numbers the tree in preorder, with siblings in the order of their ranks.
static void write_nodes(Analysis *analysis, Graph *graph) {
  graph->order.count = 0;
  while (analysis->postorder.count) {
    Vertex *vertex = &analysis->vertices[POP(&analysis->postorder)];
    Vertex *dominator = &analysis->vertices[vertex->dominator];
    Node *node = vertex->node;
    PUSH(analysis->scratch, &graph->order, node);
    node->rank = (uint32_t)graph->order.count;
    node->dominator = dominator->node;
    node->tree_start = dominator->next_start;
    node->tree_size = vertex->tree_size;
    vertex->next_start = node->tree_start + 1;
    dominator->next_start += vertex->tree_size;
  }
}

void analyze_graph(Graph *graph) {
  FOR_EACH (node, &graph->nodes) {
    (*node)->in.count = 0;
    (*node)->rank = 0;
  }
  Arena *scratch = graph->ir->scratch;
  Analysis analysis = {scratch, NEW_ARRAY(scratch, Vertex, graph->nodes.count + 1)};
  search(&analysis, graph->entry);
  find_dominators(&analysis);
  write_nodes(&analysis, graph);
  arena_release(scratch, analysis.vertices, (graph->nodes.count + 1) * sizeof(Vertex));
}

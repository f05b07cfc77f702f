// The Semi-NCA algorithm of Georgiadis, Tarjan and Werneck, "Finding Dominators in Practice"
// (2006).
#include "support/digraph.h"

typedef struct {
  uint32_t first, end; // of a node's successors that are yet to be visited
  uint32_t number;     // of its vertex, or 0
} Entry;

// Vertices are numbered in depth-first preorder, from 1.
typedef struct {
  uint32_t node;
  uint32_t last_arc; // of those that lead here, from 1; the tree's own edge isn't among them
  uint32_t parent, semidominator, dominator;
  uint32_t ancestor, least; // a shortcut up the tree, and the least semidominator that it skips
  uint32_t tree_size, next_start;
} Vertex;

typedef struct {
  uint32_t from, previous;
} Arc;

typedef struct {
  Arena *scratch;
  const Digraph *graph;
  Entry *entries;
  Vertex *vertices;
  VECTOR(Arc) arcs;
  Words postorder, path;
} Analysis;

static void discover(Analysis *analysis, uint32_t number, uint32_t node, uint32_t parent) {
  analysis->entries[node].number = number;
  analysis->vertices[number] = (Vertex){node, 0, parent, parent, parent, parent};
}

// Successors are taken from the last, so that the first ends up first.
static void search(Analysis *analysis) {
  Vertex *vertices = analysis->vertices;
  uint32_t count = 1, current = 1;
  discover(analysis, 1, 0, 0);
  while (current) {
    Entry *entry = &analysis->entries[vertices[current].node];
    if (entry->end == entry->first) {
      PUSH(analysis->scratch, &analysis->postorder, current);
      current = vertices[current].parent;
      continue;
    }
    uint32_t node = analysis->graph->successors.items[--entry->end];
    uint32_t number = analysis->entries[node].number;
    if (number) {
      PUSH(analysis->scratch, &analysis->arcs, (Arc){current, vertices[number].last_arc});
      vertices[number].last_arc = (uint32_t)analysis->arcs.count;
    } else {
      discover(analysis, ++count, node, current);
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

static void number_tree(Analysis *analysis, TreeNode *tree) {
  for (size_t i = analysis->postorder.count; i--;) {
    Vertex *vertex = &analysis->vertices[analysis->postorder.items[i]];
    Vertex *dominator = &analysis->vertices[vertex->dominator];
    tree[vertex->node] = (TreeNode){dominator->node, dominator->next_start, vertex->tree_size};
    vertex->next_start = dominator->next_start + 1;
    dominator->next_start += vertex->tree_size;
  }
}

Words analyze_digraph(Arena *arena, const Digraph *graph, TreeNode *tree) {
  size_t count = graph->ends.count;
  Analysis analysis = {arena, graph, NEW_ARRAY(arena, Entry, count),
                       NEW_ARRAY(arena, Vertex, count + 1)};
  for (size_t i = 0; i < count; i++)
    analysis.entries[i] = (Entry){i ? graph->ends.items[i - 1] : 0, graph->ends.items[i]};
  search(&analysis);
  if (tree) {
    find_dominators(&analysis);
    number_tree(&analysis, tree);
  }
  Words order = {0};
  while (analysis.postorder.count)
    PUSH(arena, &order, analysis.vertices[POP(&analysis.postorder)].node);
  arena_release(arena, analysis.vertices, (count + 1) * sizeof(Vertex));
  return order;
}

// Reverse postorder and the dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and
// Werneck, "Finding Dominators in Practice" (2006). The work is done on small records, since the
// nodes of a long function don't fit the processor's caches, and a search waits for each in turn.
#include "structure/graph.h"

// A node, by its place in the graph's list.
typedef struct {
  uint32_t first, end; // of its successors that are yet to be visited
  uint32_t number;     // of its vertex, or 0
} Entry;

// Vertices are numbered in depth-first preorder, from 1.
typedef struct {
  uint32_t place;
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
  Entry *entries;
  Vertex *vertices;
  VECTOR(Arc) arcs;
  Words successors, postorder, path;
} Analysis;

static void read_nodes(Analysis *analysis, Nodes nodes) {
  Words *successors = &analysis->successors;
  FOR_EACH_NODE (node, &nodes) {
    uint32_t first = (uint32_t)successors->count;
    FOR_EACH (edge, &(*node)->out)
      PUSH(analysis->scratch, successors, (*edge)->to->place);
    analysis->entries[(*node)->place] = (Entry){first, (uint32_t)successors->count};
    (*node)->in.count = 0;
    (*node)->rank = 0;
  }
}

static void discover(Analysis *analysis, uint32_t number, uint32_t place, uint32_t parent) {
  analysis->entries[place].number = number;
  analysis->vertices[number] = (Vertex){place, 0, parent, parent, parent, parent};
}

// Successors are taken from the last, so that the first ends up first.
static void search(Analysis *analysis, const Node *start) {
  Vertex *vertices = analysis->vertices;
  uint32_t count = 1, current = 1;
  discover(analysis, 1, start->place, 0);
  while (current) {
    Entry *entry = &analysis->entries[vertices[current].place];
    if (entry->end == entry->first) {
      PUSH(analysis->scratch, &analysis->postorder, current);
      current = vertices[current].parent;
      continue;
    }
    uint32_t place = analysis->successors.items[--entry->end];
    uint32_t number = analysis->entries[place].number;
    if (number) {
      PUSH(analysis->scratch, &analysis->arcs, (Arc){current, vertices[number].last_arc});
      vertices[number].last_arc = (uint32_t)analysis->arcs.count;
    } else {
      discover(analysis, ++count, place, current);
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
    Node *node = graph->nodes.items[vertex->place];
    PUSH(analysis->scratch, &graph->order, node);
    node->rank = (uint32_t)graph->order.count;
    node->dominator = vertex->dominator ? graph->nodes.items[dominator->place] : NULL;
    node->tree_start = dominator->next_start;
    node->tree_size = vertex->tree_size;
    vertex->next_start = node->tree_start + 1;
    dominator->next_start += vertex->tree_size;
  }
  FOR_EACH_NODE (node, &graph->order)
    FOR_EACH (edge, &(*node)->out)
      PUSH(analysis->scratch, &(*edge)->to->in, *edge);
}

void analyze_graph(Graph *graph) {
  Arena *scratch = graph->ir->scratch;
  Analysis analysis = {scratch, NEW_ARRAY(scratch, Entry, graph->nodes.count),
                       NEW_ARRAY(scratch, Vertex, graph->nodes.count + 1)};
  read_nodes(&analysis, graph->nodes);
  search(&analysis, graph->entry);
  find_dominators(&analysis);
  write_nodes(&analysis, graph);
  arena_release(scratch, analysis.vertices, (graph->nodes.count + 1) * sizeof(Vertex));
}

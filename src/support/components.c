// Tarjan, "Depth-First Search and Linear Graph Algorithms" (1972).
#include "support/digraph.h"

typedef struct {
  uint32_t place, least; // on the stack, from 1, and the lowest place that the node reaches
  uint32_t next_edge;
  bool is_done, has_loop;
} Mark;

typedef struct {
  Arena *arena;
  const Digraph *graph;
  Mark *marks;
  Words path, stack;
  Components cycles;
} Search;

static void enter(Search *search, uint32_t node) {
  PUSH(search->arena, &search->path, node);
  PUSH(search->arena, &search->stack, node);
  uint32_t place = (uint32_t)search->stack.count;
  search->marks[node] = (Mark){place, place, node ? search->graph->ends.items[node - 1] : 0};
}

static void take_component(Search *search, const Mark *root) {
  Words members = {0};
  size_t first = root->place - 1;
  if (search->stack.count > root->place || root->has_loop) {
    words_append(search->arena, &members, search->stack.items + first, search->stack.count - first);
    PUSH(search->arena, &search->cycles, members);
  }
  while (search->stack.count > first)
    search->marks[POP(&search->stack)].is_done = true;
}

Components cyclic_components(Arena *arena, const Digraph *graph) {
  Search search = {arena, graph, NEW_ARRAY(arena, Mark, graph->ends.count)};
  for (uint32_t root = 0; root < graph->ends.count; root++) {
    if (!search.marks[root].place)
      enter(&search, root);
    while (search.path.count) {
      uint32_t node = LAST(&search.path);
      Mark *mark = &search.marks[node];
      if (mark->next_edge == graph->ends.items[node]) {
        search.path.count--;
        if (mark->least == mark->place)
          take_component(&search, mark);
        continue;
      }
      uint32_t next = graph->successors.items[mark->next_edge];
      if (!search.marks[next].place) {
        enter(&search, next); // the edge is looked at again afterwards
        continue;
      }
      mark->next_edge++;
      mark->has_loop |= next == node;
      if (!search.marks[next].is_done)
        mark->least = MIN(mark->least, search.marks[next].least);
    }
  }
  return search.cycles;
}

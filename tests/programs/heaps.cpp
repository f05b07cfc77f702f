// Dijkstra's algorithm on a binary heap, and heapsort.
#include <utility>

#include "program.h"

static void run(Output &out, const unsigned *in) {
  constexpr unsigned NODES = 12;
  auto lengths = scrambled<NODES * NODES>(in, 90);
  std::array<unsigned, NODES> distances;
  distances.fill(~0u);
  std::array<std::pair<unsigned, unsigned>, NODES * NODES> heap{};
  for (auto end = heap.begin() + 1; end != heap.begin();) {
    std::pop_heap(heap.begin(), end--, std::greater<>());
    auto [distance, node] = *end;
    if (distances[node] != ~0u)
      continue;
    distances[node] = distance;
    for (unsigned next = 0; next < NODES; next++) {
      *end++ = {distance + lengths[node * NODES + next], next};
      std::push_heap(heap.begin(), end, std::greater<>());
    }
  }
  out.put_all(distances);
  out.put(std::is_heap_until(lengths.begin(), lengths.end()) - lengths.begin());
  std::make_heap(lengths.begin(), lengths.end());
  std::sort_heap(lengths.begin(), lengths.end());
  out.put_all(lengths);
}

#include "support/map.h"

#include <string.h>

void map_reserve(Arena *arena, Map *map, size_t count) {
  enum { SMALLEST = 32 };
  Map old = *map;
  size_t old_capacity = old.entries ? old.mask + 1 : 0;
  size_t capacity = MAX(old_capacity, (size_t)SMALLEST);
  while (capacity < 2 * count)
    capacity *= 2;
  if (capacity == old_capacity)
    return;
  // A fresh page that is read before it is written faults twice, so the zeros are written out.
  size_t size = capacity * sizeof(MapEntry);
  *map = (Map){memset(arena_take(arena, size), 0, size), old.count, capacity - 1,
               (unsigned)__builtin_clzll(capacity - 1)};
  for (size_t i = 0; i < old_capacity; i++)
    if (old.entries[i].key)
      *map_probe(map, old.entries[i].key) = old.entries[i];
  arena_release(arena, old.entries, old_capacity * sizeof *old.entries);
}

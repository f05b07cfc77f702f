#include "support/map.h"

void map_reserve(Arena *arena, Map *map, size_t count) {
  enum { SMALLEST = 32 };
  Map old = *map;
  map->capacity = MAX(old.capacity, (size_t)SMALLEST);
  while (map->capacity < 2 * count)
    map->capacity *= 2;
  if (map->capacity == old.capacity)
    return;
  map->entries = NEW_ARRAY(arena, MapEntry, map->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.entries[i].key)
      *map_probe(map, old.entries[i].key) = old.entries[i];
  arena_release(arena, old.entries, old.capacity * sizeof *old.entries);
}

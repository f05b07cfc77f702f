// A hash map from a non-zero key, usually an address, to a pointer or a number. A zeroed map is
// empty. There is no way to list the entries, so output can't come to depend on addresses.
#pragma once

#include "support/arena.h"

#include <stdint.h>

typedef union {
  uint64_t number;
  void *pointer;
} MapValue;

typedef struct {
  uint64_t key;
  MapValue value;
} MapEntry;

typedef struct {
  MapEntry *entries;
  size_t count, mask; // the capacity is a power of two, and the mask one less
  unsigned shift;     // that leaves as many bits of a hash as an index has
} Map;

#define KEY(address) ((uint64_t)(uintptr_t)(address))
#define PAIR_KEY(high, low) ((uint64_t)(high) << 32 | (low))

// Makes room for `count` entries in all.
void map_reserve(Arena *arena, Map *map, size_t count);

// Fibonacci hashing, with linear probing.
static inline MapEntry *map_probe(const Map *map, uint64_t key) {
  size_t at = (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> map->shift);
  while (map->entries[at].key != key && map->entries[at].key)
    at = (at + 1) & map->mask;
  return &map->entries[at];
}

// The key's value, or zero if it has none.
static inline MapValue map_get(const Map *map, uint64_t key) {
  return map->count ? map_probe(map, key)->value : (MapValue){0};
}

// Where the key's value is, zero for a new key. The place lasts until the next key is added.
static inline MapValue *map_place(Arena *arena, Map *map, uint64_t key) {
  if (2 * map->count >= map->mask)
    map_reserve(arena, map, map->count + 1);
  MapEntry *entry = map_probe(map, key);
  map->count += !entry->key;
  entry->key = key;
  return &entry->value;
}

static inline void map_put(Arena *arena, Map *map, uint64_t key, void *pointer) {
  map_place(arena, map, key)->pointer = pointer;
}

static inline void map_put_number(Arena *arena, Map *map, uint64_t key, uint64_t number) {
  map_place(arena, map, key)->number = number;
}

// The key's record of `size` bytes, which starts as zeros.
static inline void *map_record(Arena *arena, Map *map, uint64_t key, size_t size) {
  MapValue *place = map_place(arena, map, key);
  return place->pointer ? place->pointer : (place->pointer = arena_allocate(arena, 1, size));
}

// For a map that is used as a set: tells whether the key is new.
static inline bool map_add(Arena *arena, Map *map, uint64_t key) {
  return !map_place(arena, map, key)->number++;
}

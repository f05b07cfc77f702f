// Giving a module's address spaces other numbers.
#pragma once

#include "llvm/ir.h"

enum { MOST_MAPPED_SPACES = 24 };

// A space that isn't listed keeps its number. Of two pairs for one space the later applies.
typedef struct {
  unsigned count;
  struct {
    unsigned from, to;
  } pairs[MOST_MAPPED_SPACES];
} SpaceMap;

unsigned mapped_space(const SpaceMap *map, unsigned space);

static inline void add_space_pair(SpaceMap *map, unsigned from, unsigned to) {
  map->pairs[map->count].from = from;
  map->pairs[map->count++].to = to;
}

typedef struct {
  Ir *ir;
  SpaceMap map;
  unsigned stack; // where allocas and byval arguments go
  Map placed;     // for a variable that goes elsewhere than its pointers, 1 more than that space
  // Or NULL. Takes a target type and its mapped types, and may give another type for it.
  Type (*map_handle)(Ir *, Type, Types);
} Remapping;

// Changes every type in a module that is loaded whole. Whatever lies in another space than the one
// that its pointers get, as functions may, is cast. Functions and variables may be replaced.
void remap_spaces(const Remapping *remapping);

// Makes the call of an intrinsic or of assembly one of a declaration for its arguments' types.
void redeclare_callee(Ir *ir, Value call);

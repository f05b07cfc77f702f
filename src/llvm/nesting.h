// How deep and how large types and constants are. LLVM goes through them by recursion, with no
// limit of its own, and through a part as often as it is used.
#pragma once

#include "llvm/ir.h"

// Each saturates. Past DEEPEST_NESTING the measuring stops, and only the depth means anything.
typedef struct {
  uint32_t parts, depth;
} Extent;

// An array's element counts once, as it does in the type's text.
Extent type_extent(Ir *ir, Type type);

// `known` has the constants that were measured before, and must not outlive them. `types` is raised
// to the extent of each type that it mentions, unless that was for a known part.
Extent constant_extent(Ir *ir, Arena *arena, Map *known, Value constant, Extent *types);

// Whether LLVM can print the instruction in little time and stack.
bool can_be_printed(Ir *ir, Value instruction);

// Refuses a function that has a type or constant past the limit on nesting. Uses scratch memory.
void check_nesting(Ir *ir, Value function);

// The string literals that a pointer may be.
#pragma once

#include "llvm/ir.h"

typedef struct {
  Value variable;
  uint64_t offset;
  Slice text; // from there to the first zero byte
} Literal;

typedef VECTOR(Literal) Literals;

// Looks through casts, constant offsets, selects, phis, stack slots, constant tables and internal
// functions, all of whose bodies must be loaded. Empty if the pointer may be anything else but
// null. In scratch memory.
Literals find_literals(Ir *ir, Value pointer);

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

// The place in the list of the literal that the pointer turns out to be.
Value build_literal_index(Ir *ir, Value pointer, Literals literals);

// For each argument of a call of printf with this format, whether that prints it as a string.
bool *printed_strings(Ir *ir, Slice format, Values arguments);

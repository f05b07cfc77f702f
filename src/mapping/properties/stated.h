// The rows of table.h that a function's metadata states.
#pragma once

#include "mapping/properties/table.h"
#include "llvm/ir.h"

typedef struct {
  const Property *row;
  uint32_t operands[MOST_PROPERTY_OPERANDS];
} StatedProperty;

typedef VECTOR(StatedProperty) StatedProperties;

StatedProperties stated_properties(const Ir *ir, Arena *arena, Value function, Holder holder);

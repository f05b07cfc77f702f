// Memory that has no declared type: a kernel's buffers, and what lies at a device address. Each
// access gets a cell of its own type there, as far as the device and its alignment allow.
#pragma once

#include "logical/places.h"

// A number or vector that one instruction moves.
typedef struct {
  Type type;
  Value pointer;
  unsigned alignment;
  Offset rest; // of what is wanted, within the cell
} Cell;

// Whether the pointer's own number is the address, so that its offset means nothing.
static inline bool is_addressed(const Visit *visit) {
  const Storage *storage = visit->root->storage;
  return storage->kind == STORAGE_DEVICE && !storage->pushed.exists;
}

// The cell that holds a value of this type, which is as large or else a word. NULL if the value has
// to be taken apart.
Type untyped_cell_type(const Visit *visit, Type type, unsigned alignment);

Cell build_untyped_cell(const Visit *visit, Type type, Offset offset, unsigned alignment);

// C++'s replaceable forms of operator new and operator delete.
#pragma once

#include "support/arena.h"
#include "support/slice.h"

typedef struct {
  const char *name; // NULL if there is none
  bool drops_size;  // which is the second argument
} PlainerOperator;

// The form that the library's definition of this one calls ([new.delete]).
PlainerOperator plainer_operator(Arena *arena, Slice name);

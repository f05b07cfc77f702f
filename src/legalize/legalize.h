// LLVM IR to LLVM IR, until only the target's types and operations are left.
//
// A function that is legal already costs one walk. Otherwise these follow one another:
//  1. The walk lowers operations to plainer ones at their original types, and visits what it made.
//  2. Aggregates, arguments and results of illegal types become carriers of legal ones.
//  3. Vectors become shorter vectors or lanes.
//  4. Integers become wider integers or limbs.
// Each step may leave work for those after it, and never for those before.
#pragma once

#include "mapping/builtins/callee.h"
#include "llvm/input.h"

enum { WIDEST_INTEGER = 32768, LONGEST_VECTOR = 4096 };

typedef struct Legalizer Legalizer;

// Legalizes the variables, and replaces aliases.
Legalizer *legalize_start(Input *input, Callees *callees);

// For a module that was legal until the target lost some integers. Its variables have none of them.
Legalizer *legalize_again(Input *input, Callees *callees);

// What an atomicrmw stores.
Value build_updated_value(Ir *ir, unsigned operation, Value old, Value value);

// Loads and legalizes another function, perhaps one that legalization added. NULL after the last.
Value legalize_next_function(Legalizer *legalizer);

// Whether any of the input's own functions is left.
bool legalize_has_more(const Legalizer *legalizer);

// Removes the functions that others have replaced.
void legalize_finish(Legalizer *legalizer);

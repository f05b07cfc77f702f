// Inlining whole call trees, by LLVM's inliner.
#pragma once

#include "llvm/ir.h"

typedef struct {
  Ir *ir;
  const Map *callees;    // the set of those to inline; NULL for every definition
  const char *if_cyclic; // the error for recursion
  Map sizes;             // of functions with their calls inlined
} Inliner;

// Refuses recursion, and a function that would grow past the limit. Call it for all functions
// before inlining into any.
void check_call_tree(Inliner *inliner, Value root);

void inline_calls(const Inliner *inliner, Value function);

void check_inlined_size(Ir *ir, uint64_t instructions);

// Makes registers of variables, and folds the casts and the integer arithmetic that this uncovers.
// Unoptimized code computes even its constants, and passes pointers and handles around in structs.
void promote_and_simplify(Ir *ir, Value function);

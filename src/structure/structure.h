// Structured control flow, as SPIR-V's Shader capability demands it, for any graph.
#pragma once

#include "llvm/ir.h"

// What a header block declares. Both blocks are in the function, though perhaps unreachable.
typedef struct {
  Block merge;
  Block continue_target; // NULL for a selection
  Value hints;           // a loop's !llvm.loop or a selection's !hlsl.controlflow.hint, or NULL
} Construct;

// In scratch memory.
typedef struct {
  Blocks order;   // every block of the function, in an order that SPIR-V accepts
  Map constructs; // the Construct of each header
} Structure;

// Afterwards the function passes LLVM's verifier, has no convergence intrinsics or bundles, and is
// valid SPIR-V control flow once each header is given its merge instruction. A value that comes to
// be merged by a new phi is never a pointer, a handle or a token: those are computed again instead.
Structure structurize(Ir *ir, Value function);

// Appends the function's tree of convergence regions, for people to read.
void describe_convergence(Ir *ir, Value function, Text *text);

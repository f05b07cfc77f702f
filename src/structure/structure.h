// Structured control flow, as SPIR-V's Shader capability demands it, for any graph.
#pragma once

#include "program/program.h"

// Afterwards the function passes LLVM's verifier, has no convergence intrinsics or bundles, and is
// valid SPIR-V control flow once each header is given its merge instruction. A value that comes to
// be merged by a new phi is never a pointer, a handle or a token: those are computed again instead.
void structurize(Program *program);

// Moves derivatives out of the branches that LLVM's optimizer may have sunk them into.
void hoist_derivatives(Program *program);

// Appends the function's tree of convergence regions to the program's text, for people to read.
void describe_convergence(Program *program);

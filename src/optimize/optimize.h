// -O1 to -O3.
#pragma once

#include "program/program.h"

// ---- Passes ------------------------------------------------------------------------------------

// On the front end's result. Calls are inlined, and what is left without a use is deleted.
void optimize_source(Program *program);

// On what lowering has added to a function. The result has to be legalized again.
void optimize_lowered(Program *program);

// ---- effects.c: what LLVM has to be told first -------------------------------------------------

// Gives each call its callee's convention. LLVM takes a mismatch for unreachable code.
void unify_conventions(Ir *ir);

// clang's -O0 gives every function optnone and noinline. Where all that the module exports has
// them, they are no wish about any one function, and go.
void forget_front_end_level(const Ir *ir);

// Says of each builtin that it only computes, or else that work-items may have to reach it
// together. Only clang's own IR is sure to say the latter.
void describe_declarations(Program *program);

// Likewise for the function, by what it calls. Its callees come first.
void describe_calls(Program *program, Value function);

// Not if it has optnone, says something in metadata that LLVM's passes would drop or ignore, or has
// vectors that they get wrong.
bool may_optimize(const Ir *ir, Value function);

// The !fpmath that all divisions of floats in the module share, or NULL. InstCombine loses it here
// and there, which makes a division many times as slow on Vulkan.
Value common_accuracy(const Ir *ir);
void restore_accuracy(const Ir *ir, Value function, Value accuracy);

// Whether some kernel rounds in another way than LLVM folds constants.
bool has_directed_rounding(const Ir *ir);

// ---- unrolling.c -------------------------------------------------------------------------------

// Whether the counts in the hints of its loops would make the function unreasonably long.
bool asks_for_vast_unrolling(const Ir *ir, Value function);

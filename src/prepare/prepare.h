// Brings the ways in which different producers say the same thing to one dialect.
#pragma once

#include "builtins/callee.h"
#include "llvm/input.h"

// Completes the target from the module's triple. Afterwards the module has a data layout whose
// pointers are as wide as the triple says.
void read_triple(Ir *ir, Target *target);

// Afterwards each kernel has the kernel calling convention and carries its own metadata.
void upgrade_kernel_metadata(Ir *ir);

// Afterwards images, samplers and other handles have target types, rather than being the pointers
// and integers that clang used before version 17.
void upgrade_handles(Input *input, Callees *callees);

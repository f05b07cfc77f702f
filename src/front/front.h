// Brings the ways in which different producers say the same thing to one dialect.
#pragma once

#include "mapping/builtins/callee.h"
#include "llvm/input.h"

// Completes the target from the module's triple. Afterwards the module has a data layout whose
// pointers are as wide as the triple says.
void read_triple(Ir *ir, Target *target);

// Refuses the code that would mean something else since -mtriple has changed pointers' width.
void check_pointer_width(Input *input, Ir *ir);

// Afterwards each symbol is one that SPIR-V's linkage can express.
void settle_linkage(Input *input, Ir *ir, const Target *target);

// Afterwards the constructors and destructors of globals are kernels with an execution mode.
void convert_constructors(Ir *ir);

// Afterwards calls read the built-in variables that can't be used as the module declares them.
void copy_builtin_inputs(Input *input, Callees *callees);

// Afterwards each kernel has the kernel calling convention and carries its own metadata.
void upgrade_kernel_metadata(Ir *ir);

// Afterwards images, samplers and other handles have target types, rather than being the pointers
// and integers that clang used before version 17.
void upgrade_handles(Input *input, Callees *callees);

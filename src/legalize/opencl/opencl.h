// OpenCL's operations on a target that lacks them. Each function is a lowering of a call whose
// callee is a CALLEE_OPERATION, and returns NULL for an operation that is not its own or may stay.
#pragma once

#include "legalize/legalizer.h"
#include "mapping/builtins/patterns.h"

typedef Value Emulation(Legalizer *legalizer, Value call, const Callee *callee);

Emulation emulate_operation; // by one of those below

Emulation emulate_atomic, emulate_barrier, emulate_pointer_operation; // memory.c
Emulation emulate_group_operation;

// arithmetic.c. The last two give LLVM's own operations the accuracy that Vulkan's lack.
Emulation emulate_arithmetic, emulate_intrinsic;
Lowering emulate_instruction;

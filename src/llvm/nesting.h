// LLVM's passes go through types and constants by recursion, with no limit of their own.
#pragma once

#include "llvm/ir.h"

// Refuses a function that has a type or constant past the limit on nesting. Uses scratch memory.
void check_nesting(Ir *ir, Value function);

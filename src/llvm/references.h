// Which globals name which, in a module's initializers and loaded bodies.
#pragma once

#include "llvm/ir.h"

typedef VECTOR(Values) Cycles;

// The variables whose initializers lead back to themselves, and the functions that call themselves,
// in sets that lead to one another. In scratch memory.
Cycles initializer_cycles(Ir *ir);
Cycles call_cycles(Ir *ir);

// The instructions and globals that use a constant, perhaps through other constants.
Values final_users(Arena *arena, Value constant);

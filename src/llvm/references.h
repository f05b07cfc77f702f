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

// The function that an instruction calls directly, if the module defines it; else NULL.
Value defined_callee(Value instruction);

// The roots and what they call at any distance, each after its callees but for recursion. Without
// `is_root` every definition is one.
Values callees_first(Ir *ir, bool (*is_root)(Value), Map *reached);

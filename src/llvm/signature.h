// Changing the types that a function takes and returns, which LLVM can't do in place.
#pragma once

#include "llvm/ir.h"

// A function of another type with the same number of parameters, which takes over the old one's
// name and attributes but not its body or uses.
Value redeclare_function(Ir *ir, Value function, Type type);

// Also hands over metadata, the parameters' names, and the uses of those that kept their type.
void move_body(Value to, Value from);

// Makes a call fit the types that its arguments now have, and a result type.
void retype_call(Ir *ir, Value call, Value callee, Type result);

void copy_parameter_attributes(const Ir *ir, Value to, Value from); // and the result's

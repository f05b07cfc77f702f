// Changing the types that a function takes and returns, which LLVM can't do in place.
#pragma once

#include "llvm/build.h"

// A function of another type with the same number of parameters, which takes over the old one's
// name and attributes but not its body or uses.
Value redeclare_function(Ir *ir, Value function, Type type);

// Also hands over metadata, the parameters' names, and the uses of those that kept their type.
void move_body(Value to, Value from);

// A function of another type, which takes over all from the old one: its name, attributes, body and
// uses. The first `kept` parameters change their types if need be, and the caller brings their
// users along. What is left is a declaration without a name, for remove_leftovers.
Value retype_function(Ir *ir, Value function, Type type, unsigned kept);

static inline bool is_leftover(Value function) {
  return LLVMIsDeclaration(function) && !name_of(function).length && !LLVMGetFirstUse(function);
}

// Replaces a call by one with other arguments, of which the first `kept` keep their attributes.
Value replace_call(Ir *ir, Value call, Values arguments, unsigned kept);

// A function of the same type that only calls this one.
Value define_forwarder(Ir *ir, const char *name, Value function);

// The type of a byval or byref parameter, or NULL, and the alignment that it then has.
Type passed_in_memory(const Ir *ir, Value kernel, unsigned index);
unsigned passed_alignment(const Ir *ir, Value kernel, unsigned index, Type type);

// Whether a call means the same with the function's own type: it passes more than is taken, or
// pointers and integers for one another, or the same bytes in another form.
bool can_adapt_call(const Ir *ir, Type call_type, bool uses_result, Value function);

// Such a call, at the builder's position. Returns what it gives, as `result`.
Value build_adapted_call(Ir *ir, Value function, Values arguments, Type result);

// What is to replace a direct call of another type, or NULL if it can't be adapted.
Value adapted_call(Ir *ir, Value call);

// The direct calls that have the function's type, once all that can be have been adapted.
Values fitting_calls(Ir *ir, Value function);

// Makes a call fit the types that its arguments now have, and a result type.
void retype_call(Ir *ir, Value call, Value callee, Type result);

void copy_parameter_attributes(const Ir *ir, Value to, Value from); // and the result's

// Functions and calls.
#pragma once

#include "lift/lifter.h"

Value function_of(Lifter *lifter, uint32_t id);
bool has_body(Lifter *lifter);                                  // the current OpFunction
Value imported_intrinsic(Lifter *lifter, const TypeInfo *type); // NULL if it imports none
void lift_function(Lifter *lifter, uint32_t offset);
void verify_function(Lifter *lifter); // the one being built
bool has_parameter_attribute(Lifter *lifter, uint32_t id, SpvFunctionParameterAttribute which);
Words parameter_ids(Lifter *lifter, uint32_t function);
void finish_phis(Lifter *lifter);
void finish_lifetimes(Lifter *lifter);
Value build_lifted_call(Lifter *lifter, Value function, const Value *arguments, size_t count);
Value call_operation(Lifter *lifter, const Invoked *invoked);

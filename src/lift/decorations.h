// Decorations, alias scopes and loop controls that become metadata or annotations.
#pragma once

#include "lift/lifter.h"

// ---- decorations.c -----------------------------------------------------------------------------

// Takes the current instruction's result, and returns the value that stands for it from now on.
Value lift_result_decorations(Lifter *lifter, Value result);

// Refuses a rounding that would be lost. `holder` is the instruction that can keep it, or NULL.
void check_rounding(Lifter *lifter, Value holder);

// These come once the module-level instructions have been lifted.
void lift_global_decorations(Lifter *lifter);
void lift_function_decorations(Lifter *lifter, Value function, uint32_t id);

// ---- annotations.c -----------------------------------------------------------------------------

// False unless the holder is a variable or a function.
bool annotate_with(Lifter *lifter, Value holder, Slice text);
void finish_annotations(Lifter *lifter);
Handler lift_register;

// ---- aliasing.c --------------------------------------------------------------------------------

void attach_scopes(Lifter *lifter, Value instruction, const char *key, uint32_t list);

// ---- loop_hints.c ------------------------------------------------------------------------------

Handler lift_loop_control;

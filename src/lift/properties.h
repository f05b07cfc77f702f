// What becomes metadata and attributes of functions and variables.
#pragma once

#include "lift/lifter.h"

// ---- properties.c ------------------------------------------------------------------------------

void lift_function_properties(Lifter *lifter, Value function, uint32_t id);
void lift_parameter_properties(Lifter *lifter, Value function, unsigned index, uint32_t id);
void lift_variable_properties(Lifter *lifter, Value variable, uint32_t id);

// The current instruction is an execution mode of the kernel.
void lift_execution_mode(Lifter *lifter, Value kernel);

// ---- auxiliary.c -------------------------------------------------------------------------------

// Every function and variable has to be complete, and still there.
void lift_auxiliary_data(Lifter *lifter);

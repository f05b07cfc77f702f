// What becomes metadata and attributes of functions and variables.
#pragma once

#include "lift/lifter.h"
#include "mapping/properties/table.h"

// ---- properties.c ------------------------------------------------------------------------------

// Those that the id's decorations give this kind of holder. `index` is that of LLVM's attributes.
void lift_properties(Lifter *lifter, Holder holder, Value global, unsigned index, uint32_t id);
void lift_function_properties(Lifter *lifter, Value function, uint32_t id); // and its result's

// The current instruction is an execution mode of the kernel.
void lift_execution_mode(Lifter *lifter, Value kernel);

// ---- auxiliary.c -------------------------------------------------------------------------------

// Every function and variable has to be complete, and still there.
void lift_auxiliary_data(Lifter *lifter);

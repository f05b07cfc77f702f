// Kernels on Vulkan, whose entry points take no arguments: what the host binds in their place, and
// the reflection that tells it how.
#pragma once

#include "program/program.h"

// Afterwards a call of printf writes a record to the host's buffer.
void record_printing(Program *program);

// Afterwards a variable is local memory, a table that is only loaded from, or one of the two blocks
// of data into which the others are packed.
void pack_module_data(Program *program);

// Where inlining would multiply a kernel's code, its large functions become one loop, in which a
// call is a jump. Keeping the calls would not do, since drivers inline them too.
void bound_inlining(Program *program);

// Inlines each function that takes a logical pointer, or otherwise depends on what its kernel is
// given. The first form also promotes variables to registers, and so comes before legalization.
void inline_and_promote(Program *program);
void inline_into_kernels(Program *program);

// Afterwards kernels have no parameters, and read only the built-in variables that Vulkan has.
void bind_kernels(Program *program);

// Gives each kernel the execution modes for the widths of floats that the module has.
void choose_float_modes(Program *program);

// For kernels and shaders alike, once their pointers are logical.
void complete_reflection(Program *program);

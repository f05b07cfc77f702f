// Where the emitter hands over to debug information, which never changes the code or fails it.
#pragma once

#include "emit/emitter.h"

typedef struct DebugWriter DebugWriter;

// NULL if the module has no debug information. The module's flavour must be declared by now.
DebugWriter *debug_start(Emitter *emitter);

// Before the first block's code, and before each instruction's.
void debug_function(DebugWriter *writer, Value function);
void debug_instruction(DebugWriter *writer, Value instruction);

// After all else, when it is known which capabilities, functions and variables there are.
void debug_finish(DebugWriter *writer);

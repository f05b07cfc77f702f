// Legal LLVM IR to SPIR-V words, one function at a time.
#pragma once

#include "builtins/callee.h"

typedef struct Emitter Emitter;

// Variables in the private address space are looked at here, so a module that has any must be
// loaded whole.
Emitter *emit_start(Ir *ir, const Target *target, Callees *callees);
bool has_private_globals(LLVMModuleRef module);

// Nothing needs the function's body afterwards.
void emit_function(Emitter *emitter, Value function);

Words emit_finish(Emitter *emitter);

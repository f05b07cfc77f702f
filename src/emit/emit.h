// Legal LLVM IR to SPIR-V words, one function at a time.
#pragma once

#include "shader/shader.h"

typedef struct Emitter Emitter;

// Variables in the private address space are looked at here, so a module that has any must be
// loaded whole.
// `shader` is NULL for OpenCL.
Emitter *emit_start(Ir *ir, Callees *callees, Shader *shader);
bool has_private_globals(LLVMModuleRef module);

// Nothing needs the function's body afterwards.
void emit_function(Emitter *emitter, Value function);

Words emit_finish(Emitter *emitter);

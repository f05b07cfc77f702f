// Legal LLVM IR to SPIR-V words, one function at a time. Nothing here changes the IR.
#pragma once

#include "program/program.h"

// This looks at the uses of variables in the private address space, so a module that has any must
// be loaded whole.
void emit_start(Program *program);
bool has_private_globals(LLVMModuleRef module);

// Nothing needs the function's body afterwards.
void emit_function(Program *program);

void emit_finish(Program *program);

// Legal LLVM IR to SPIR-V words, one function at a time. Nothing here changes the IR.
#pragma once

#include "program/program.h"

void emit_start(Program *program);

// Nothing needs the function's body afterwards.
void emit_function(Program *program);

void emit_finish(Program *program);

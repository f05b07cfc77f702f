// The passes from LLVM IR to SPIR-V, or to legalized LLVM IR.
#pragma once

#include "program/program.h"

// Appends to `log` what --print-after and --time-passes ask for.
void run_pipeline(Program *program, Text *log);

bool is_pass(Slice name);

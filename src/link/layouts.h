// A linked module has one data layout, under which each part has to mean what it did.
#pragma once

#include "llvm/ir.h"

// What would change in `module` under the layout of `model`, or NULL.
const char *layout_difference(Job *job, LLVMModuleRef module, LLVMModuleRef model);

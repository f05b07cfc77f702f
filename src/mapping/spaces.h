// LLVM's address spaces and SPIR-V's storage classes.
#pragma once

#include "spirv/grammar.h"

enum { NO_SPACE = 0xFFFFFF };

// SpvStorageClassMax if there is none.
SpvStorageClass class_of_space(unsigned space);

// NO_SPACE if there is none.
unsigned space_of_class(uint32_t storage_class);

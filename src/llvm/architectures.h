// What a triple's architecture says about the IR that was made for it.
#pragma once

#include "llvm/spaces.h"

typedef enum { MACHINE_SPIR, MACHINE_VULKAN, MACHINE_CPU, MACHINE_GPU } MachineKind;

// Clang reads variable arguments by inline code, which depends on the form of a va_list.
typedef enum {
  LIST_OF_SPIR,      // a pointer, which only va_arg instructions use
  LIST_OF_AMD_SPIRV, // the same, but clang passes a struct's fields and reads a private pointer
  LIST_POINTER,
  LIST_OF_AMDGCN,
  LIST_SYSTEM_V,
  LIST_AAPCS64,
  LIST_UNKNOWN,
} VariadicList;

typedef struct {
  const char *name; // the start of the triple
  MachineKind machine;
  VariadicList list;
  SpaceMap spaces; // to SPIR's
} Architecture;

// An unknown one is taken for a CPU's, and an empty one for SPIR.
const Architecture *architecture_of(const char *triple);

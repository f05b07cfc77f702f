// The instructions of NonSemantic.AuxData, which the Khronos translator's documentation defines.
// Each starts with the id of a function or variable.
#pragma once

#define AUXILIARY_SET "NonSemantic.AuxData"

typedef enum {
  AUXILIARY_FUNCTION_METADATA,  // a name, and strings or constants
  AUXILIARY_FUNCTION_ATTRIBUTE, // a name, and perhaps a value
  AUXILIARY_VARIABLE_METADATA,
  AUXILIARY_VARIABLE_ATTRIBUTE,
  AUXILIARY_FUNCTION_LINKAGE, // a constant
  AUXILIARY_VARIABLE_LINKAGE,
} AuxiliaryOpcode;

enum { AUXILIARY_AVAILABLE_EXTERNALLY = 0 };

// What users choose about a translation to SPIR-V, apart from what the target accepts.
#pragma once

#include <stdbool.h>

typedef enum {
  DEBUG_SET_OPENCL,
  DEBUG_SET_SHADER_100,
  DEBUG_SET_SHADER_200,
  DEBUG_SET_NONE, // OpLine alone
} DebugSet;

typedef enum { CONTRACTION_ON, CONTRACTION_OFF, CONTRACTION_FAST } Contraction;

typedef struct {
  char triple[128];              // empty for the module's
  char imported_intrinsics[256]; // prefixes between commas
  DebugSet debug_set;
  bool has_extra_debug_operations;
  Contraction contraction;
  bool avoids_mad; // llvm.fmuladd becomes a product and a sum
  bool promotes_variables;
  bool names_every_value; // and not only variables and parameters
  bool keeps_argument_types, keeps_auxiliary_data;
  char printed_passes[256]; // names between commas
  bool times_passes;
} Options;

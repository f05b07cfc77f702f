// What users choose about a translation to SPIR-V, apart from what the target accepts.
#pragma once

#include "llvm/spaces.h"

typedef enum {
  DEBUG_SET_OPENCL,
  DEBUG_SET_SHADER_100,
  DEBUG_SET_SHADER_200,
  DEBUG_SET_NONE, // OpLine alone
} DebugSet;

typedef enum { CONTRACTION_ON, CONTRACTION_OFF, CONTRACTION_FAST } Contraction;

#define USUAL_STACK UINT32_MAX // for the target

typedef struct {
  char triple[128];              // empty for the module's
  char imported_intrinsics[256]; // prefixes between commas
  DebugSet debug_set;
  bool has_extra_debug_operations;
  Contraction contraction;
  bool avoids_mad; // llvm.fmuladd becomes a product and a sum
  bool promotes_variables;
  unsigned optimization_level; // 0 to 3
  bool names_every_value;      // and not only variables and parameters
  bool keeps_argument_types, keeps_auxiliary_data;
  char printed_passes[256]; // names between commas
  bool times_passes;
  bool is_whole_program;
  char *kernel_names; // on the heap, each with a zero byte after it
  size_t kernel_names_size;
  SpaceMap spaces;          // from SPIR's numbers to those of the LLVM IR
  bool passes_local_memory; // that has no size, as a kernel's last argument
  uint32_t recursion_stack; // in bytes

  // For Vulkan
  unsigned vulkan_version;     // one more than its minor version; 0 leaves it to the triple
  bool binds_constant_data;    // as a buffer, rather than keeping it in the module
  uint32_t printf_buffer_size; // in bytes
  char native_builtins[1024];  // names between commas
  char libclc[1024];           // empty for the embedded copy
} Options;

#define FOR_EACH_KERNEL_NAME(name, options)                                                        \
  for (const char *(name) = (options)->kernel_names;                                               \
       (name) && (name) < (options)->kernel_names + (options)->kernel_names_size;                  \
       (name) += strlen(name) + 1)

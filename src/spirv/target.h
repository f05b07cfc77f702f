// What the consumer of a module accepts. Legalization and emission ask this and nothing else.
#pragma once

#include "spirv/grammar.h"

typedef enum {
  PERMIT_NO,
  PERMIT_IF_NEEDED, // through "+all": used only where no allowed version has the feature
  PERMIT_BY_NAME,   // preferred to raising the version
} Permit;

typedef enum {
  DEBUG_SET_OPENCL,
  DEBUG_SET_SHADER_100,
  DEBUG_SET_SHADER_200,
  DEBUG_SET_NONE, // OpLine alone
} DebugSet;

typedef enum { CONTRACTION_ON, CONTRACTION_OFF, CONTRACTION_FAST } Contraction;

typedef struct {
  uint32_t min_version, max_version;
  uint8_t extensions[EXTENSION_COUNT]; // Permit
  unsigned pointer_bits;
  unsigned widest_integer;       // 32 or 64
  unsigned lacking_integers;     // a sum of the widths 8 and 16
  unsigned longest_vector;       // 1, 2, 3, 4, 8 or 16
  bool is_shader;                // for Vulkan
  bool has_opencl_builtins;      // false when the legalized IR is for another back end
  bool is_opencl_1;              // the module says that it is for OpenCL 1.x
  bool is_amd;                   // whose runtime has conventions of its own
  char imported_intrinsics[256]; // prefixes between commas
  DebugSet debug_set;
  bool has_extra_debug_operations;
  Contraction contraction;
  bool avoids_mad; // llvm.fmuladd becomes a product and a sum
  bool promotes_variables;
  bool names_every_value; // and not only variables and parameters
  bool keeps_argument_types, keeps_auxiliary_data;
  bool denies_non_semantic_info; // by name, so that no option can imply it
} Target;

static inline bool target_allows(const Target *target, SpirvExtension extension) {
  return target->extensions[extension] != PERMIT_NO;
}

// For what Ferry can also do without the extension, in a way that every device takes.
static inline bool target_prefers(const Target *target, SpirvExtension extension) {
  return target->extensions[extension] == PERMIT_BY_NAME;
}

static inline bool target_has_integer(const Target *target, unsigned bits) {
  return bits >= 8 && bits <= target->widest_integer && !(bits & (bits - 1)) &&
         !(bits & target->lacking_integers);
}

static inline bool target_has_vector(const Target *target, unsigned lanes) {
  return lanes >= 2 && lanes <= target->longest_vector && (lanes == 3 || !(lanes & (lanes - 1)));
}

// What the consumer of a module accepts, as properties. Passes ask for the one that they depend on,
// and never which kind of device it is.
#pragma once

#include "spirv/grammar.h"

typedef enum {
  PERMIT_NO,
  PERMIT_IF_NEEDED, // through "+all": used only where no allowed version has the feature
  PERMIT_BY_NAME,   // preferred to raising the version
} Permit;

typedef enum {
  MATH_LLVM, // intrinsics stay as they are, for another back end
  MATH_OPENCL,
  MATH_GLSL,
} MathSet;

typedef struct {
  // The user's flags set these limits, and the triple may narrow them.
  uint32_t min_version, max_version;
  uint8_t extensions[EXTENSION_COUNT]; // Permit
  bool denies_non_semantic_info;       // by name, so that no option can imply it
  unsigned widest_integer;             // 32 or 64
  unsigned lacking_integers;           // a sum of the widths 8 and 16
  unsigned longest_vector;             // 1, 2, 3, 4, 8 or 16

  // Memory
  unsigned pointer_bits;
  uint32_t logical_spaces; // a bit for each address space whose pointers are not numbers
  bool has_descriptors;    // through which buffers and images come, rather than as arguments
  SpvMemoryModel memory_model;
  bool has_subgroup_scope, has_cross_device_scope; // for atomics and fences
  bool has_atomic_scopes;                          // or else all atomics are at the device's

  // Code
  MathSet math;
  bool needs_structure;
  bool forbids_contraction_per_instruction; // rather than by an execution mode
  bool avoids_mask_equality;                // OpLogicalEqual on vectors

  // Symbols
  bool links;                // an entry point may use what another module defines
  bool takes_annotations;    // on functions, parameters, variables and instructions
  bool has_fixed_group_size; // so that it is a constant, and no built-in variable
  bool has_amd_conventions;  // for kernels' arguments and dynamic local memory
} Target;

// A device's properties, on top of the limits that the target has.
void target_describe_opencl(Target *target, bool is_version_1);
void target_describe_vulkan(Target *target, unsigned minor_version);

// For legalized LLVM IR, which goes to another back end.
void target_describe_llvm(Target *target);

static inline bool target_writes_spirv(const Target *target) {
  return target->math != MATH_LLVM;
}

static inline bool target_passes_arguments(const Target *target) {
  return target_writes_spirv(target) && !target->has_descriptors;
}

static inline bool is_logical(const Target *target, unsigned space) {
  return target->logical_spaces >> (space < 31 ? space : 31) & 1;
}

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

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

// What differs between Vulkan devices, and their drivers' quirks. A device has those up to
// FEATURE_FLUSH_16 unless the options say otherwise. Each group of three goes by width.
typedef enum {
  FEATURE_INT8,
  FEATURE_INT16,
  FEATURE_INT64,
  FEATURE_FLOAT16,
  FEATURE_FLOAT64,
  FEATURE_STORAGE8,
  FEATURE_STORAGE16,
  FEATURE_STORAGE_CAPABILITIES, // or else Int8, Int16 and Float16 stand for them
  FEATURE_SPECIAL_FLOATS,       // SignedZeroInfNanPreserve
  FEATURE_MUL_EXTENDED,
  FEATURE_FOLDS_CONVERSIONS, // the driver cancels a conversion to float against one back
  FEATURE_RTE_16,
  FEATURE_RTE_32,
  FEATURE_RTE_64,
  FEATURE_FLUSH_16,
  FEATURE_FLUSH_32,
  FEATURE_FLUSH_64,
  FEATURE_DENORMALS_16,
  FEATURE_DENORMALS_32,
  FEATURE_DENORMALS_64,
  FEATURE_IO16,       // 16-bit numbers pass between stages as they are
  FEATURE_SWAPS_BGRA, // it reads a BGRA texel buffer as if it were RGBA
} Feature;

// In that order.
#define FEATURE_NAMES                                                                              \
  "int8 int16 int64 float16 float64 storage8 storage16 storage-capabilities special-floats "       \
  "mul-extended folds-conversions rte16 rte32 rte64 flush16 flush32 flush64 denormals16 "          \
  "denormals32 denormals64 io16 swaps-bgra"

typedef struct {
  // The user's flags set these limits, and the triple may narrow them.
  uint32_t min_version, max_version;
  uint8_t extensions[EXTENSION_COUNT];                // Permit
  bool denies_non_semantic_info;                      // by name, so that no option can imply it
  unsigned widest_integer;                            // 32 or 64
  unsigned lacking_integers;                          // a sum of the widths 8 and 16
  unsigned longest_vector;                            // 1, 2, 3, 4, 8 or 16
  uint32_t features;                                  // a bit for each Feature
  uint32_t push_constant_limit, uniform_buffer_limit; // in bytes
  bool has_device_addresses;                          // by which kernels take their buffers

  // Memory
  unsigned pointer_bits;
  uint32_t logical_spaces; // a bit for each address space whose pointers are not numbers
  bool has_descriptors;    // through which buffers and images come, rather than as arguments
  SpvMemoryModel memory_model;
  bool has_subgroup_scope, has_cross_device_scope; // for atomics and fences
  bool has_atomic_scopes;                          // or else all atomics are at the device's

  // Code
  MathSet math;
  bool emulates_opencl; // its builtins and its accuracy, with another instruction set
  bool needs_structure;
  bool forbids_contraction_per_instruction; // rather than by an execution mode
  bool avoids_mask_equality;                // OpLogicalEqual on vectors
  bool has_any_vector;                      // whatever its length

  // Symbols
  bool links;                // an entry point may use what another module defines
  bool takes_annotations;    // on functions, parameters, variables and instructions
  bool has_fixed_group_size; // so that it is a constant, and no built-in variable
  bool has_amd_conventions;  // for kernels' arguments, dynamic local memory and intrinsics
  uint32_t generator;        // the number in the header; Ferry has registered none
} Target;

// A device's properties, on top of the limits that the target has.
void target_describe_opencl(Target *target, bool is_version_1);
void target_describe_vulkan(Target *target, unsigned minor_version);

// After target_describe_vulkan, for a source that was written for OpenCL or a CPU.
void target_emulate_opencl(Target *target);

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

static inline bool target_has(const Target *target, Feature feature) {
  return target->features >> feature & 1;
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
  return target->has_any_vector ||
         (lanes >= 2 && lanes <= target->longest_vector && (lanes == 3 || !(lanes & (lanes - 1))));
}

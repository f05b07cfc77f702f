// What Vulkan adds to the way from LLVM IR to SPIR-V. The steps are listed in their order.
#pragma once

#include "logical/layout.h"
#include "mapping/builtins/callee.h"
#include "llvm/input.h"

// Where a descriptor is. An implicit one takes a binding once all that are in use are known.
typedef struct {
  uint32_t set, binding;
  uint32_t order; // among the implicit ones
  bool is_implicit;
  uint32_t count; // 1 for a single resource, 0 for an array of any length
} Binding;

typedef enum {
  STORAGE_FUNCTION,
  STORAGE_PRIVATE,
  STORAGE_WORKGROUP,
  STORAGE_BUFFER,
  STORAGE_UNIFORM,
  STORAGE_PUSH_CONSTANT,
  STORAGE_IMAGE,
} StorageKind;

// A variable or a resource: memory that pointers can be traced to.
typedef struct Storage {
  StorageKind kind;
  Slice name;
  Binding binding;
  bool is_read_only;
  Type handle;        // of a resource
  Value original;     // the alloca or global, for the others
  const Shape *shape; // a struct for buffers and push constants; NULL for an image
  uint64_t room;      // its size with the padding at its end; 0 if that can't be reached
  bool is_flat;       // some access doesn't fit the shape, so it is an array of `unit`-byte words
  unsigned unit, widest_unit, atomic_unit;
  bool is_used, is_volatile, is_indexed, is_indexed_non_uniformly;
  bool is_aliased;           // another variable has the same binding
  struct Storage *next_view; // the same buffer as an array of what some atomic needs
  Value variable;            // what stands for it once pointers are logical
} Storage;

typedef struct {
  Ir *ir;
  Target *target;
  Callees *callees;
  VECTOR(Storage *) resources;
  VECTOR(Storage *) constant_buffers; // in the order of !hlsl.cbs; NULL where none is bound
  Map storages;                       // of each new variable
  Map preserved_widths;    // of each function: a sum of those of floats that keep special values
  unsigned integer_widths; // the sum of those that the source has
  bool has_non_uniform_index;
  bool has_computed_index; // of a descriptor, or into push constants
  bool is_coherent;        // its resources have been decorated so
} Shader;

static inline bool is_block(const Storage *storage) {
  return storage->kind >= STORAGE_BUFFER && storage->kind <= STORAGE_PUSH_CONSTANT;
}

bool is_entry_point(Value function);
Slice function_string(Value function, const char *attribute);
void read_thread_counts(Ir *ir, Value entry_point, uint32_t counts[3]);

// The two halves of the way. The second returns the functions, ready to be structurized.
Shader *flatten_shader(Input *input, Callees *callees, Target *target);
Values lower_shader(Shader *shader, Input *input);

// Afterwards only entry points and a library's exports are defined, nothing calls a definition, and
// variables are registers where they can be.
void flatten_functions(Shader *shader);

// Notes the widths of integers that the source has, and of floats that must keep special values.
void survey_features(Shader *shader);

// Afterwards the only llvm.spv intrinsics are those on resources, and only llvm.sideeffect and the
// convergence intrinsics name a convergence token.
void lower_shader_intrinsics(Shader *shader);

// Afterwards frem and llvm.fma are left only where they needn't be exact.
void make_arithmetic_exact(Shader *shader);

// Legalization comes here, and this takes in the helpers that it has added.
void inline_helpers(Shader *shader);

// Afterwards each load, store and atomic goes through one getelementptr from a variable to a number
// or vector of just its type, and there are no other pointers and no handles but loaded images.
// Tells whether an integer is left of a width that the source doesn't have.
bool make_pointers_logical(Shader *shader, Values functions);

// Legalization then comes again, without those widths.

// Afterwards each intrinsic, comparison and remainder is one that Vulkan has.
void lower_shader_math(Shader *shader, Value function);

// Afterwards no index into push constants varies, and descriptors whose index may are marked so.
void handle_varying_indexes(Shader *shader, Value function);

// Structurization comes here, and this removes the marks that were left for it.
void remove_convergence_marks(Shader *shader, Value function);

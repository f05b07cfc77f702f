// Memory in a logical address space: what a variable or resource holds, and how it is laid out.
#pragma once

#include "llvm/ir.h"

typedef enum { SHAPE_NUMBER, SHAPE_VECTOR, SHAPE_ARRAY, SHAPE_STRUCT } ShapeKind;

enum { FLOAT_WIDTHS_SHIFT = 8 };

typedef struct Shape {
  ShapeKind kind;
  Type type;      // what a getelementptr indexes; its own layout means nothing
  uint64_t size;  // up to the end of the last number
  uint64_t count; // of lanes, elements or members; 0 for an array of any length
  uint64_t stride;
  const struct Shape *element;
  const struct Shape **members;
  uint64_t *offsets;
  uint64_t room;   // that it takes in a constant buffer
  unsigned widths; // the sum of those of its integers, each once, and above that of its floats
  bool is_long;    // so that no instruction could list all that a constant of it holds
} Shape;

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
  STORAGE_SAMPLER,
  STORAGE_DEVICE, // reached by address, and so without a variable
} StorageKind;

// What decides how much workgroup memory a variable is.
typedef enum { SIZED_BY_TYPE, SIZED_BY_HOST, SIZED_BY_GROUP } Sizing;

// Marks an array without a length that has an element for each work-item of the group.
#define PER_WORK_ITEM_ATTRIBUTE "ferry.per-work-item"

// Where a kernel's push constants have something, if they do.
typedef struct {
  bool exists;
  uint32_t offset;
} Pushed;

// A variable or a resource: memory that pointers can be traced to.
typedef struct Storage {
  StorageKind kind;
  Slice name;
  Binding binding;
  bool is_read_only;
  Type handle;        // of a resource
  Type image;         // as the target has it, with a scalar of 32 or 64 bits for its texels
  Value original;     // the alloca or global, for the others
  const Shape *shape; // a struct for buffers and push constants; NULL for an image
  uint64_t room;      // its size with the padding at its end; 0 if that can't be reached
  bool is_flat;       // some access doesn't fit the shape, so it is an array of `unit`-byte words
  unsigned unit, widest_unit, atomic_unit;
  bool is_used, is_volatile, is_indexed, is_indexed_non_uniformly;
  bool is_aliased;           // another variable may be the same memory
  bool is_coherent;          // some fence or atomic orders the accesses to it
  bool is_untyped;           // so that each access goes through a view of its own type
  struct Storage *next_view; // the same buffer as another array, or image with other texels
  Value variable;            // what stands for it once pointers are logical

  // Of what a kernel is given.
  Sizing sizing;
  uint32_t spec_id;   // of its size in bytes, if that is the host's to give
  uint64_t address;   // of the module's data, in program/address_map.h
  uint32_t spaces;    // a bit for each address space in which pointers to that data may be kept
  Pushed pushed;      // its device address, an image's channel order, or a sampler's mask
  Pushed pushed_type; // an image's channel type
  uint32_t mask;      // of a literal sampler
  bool is_scaled;     // a sampler that is bound as a normalized one, whatever its mask says
} Storage;

static inline bool is_block(const Storage *storage) {
  return storage->kind >= STORAGE_BUFFER && storage->kind <= STORAGE_PUSH_CONSTANT;
}

static inline bool has_descriptor(const Storage *storage) {
  return storage->kind >= STORAGE_BUFFER && storage->kind <= STORAGE_SAMPLER &&
         storage->kind != STORAGE_PUSH_CONSTANT;
}

static inline bool is_opaque(const Storage *storage) {
  return storage->kind == STORAGE_IMAGE || storage->kind == STORAGE_SAMPLER;
}

// Of the variable that stands for it.
static inline AddressSpace storage_space(const Storage *storage) {
  static const AddressSpace spaces[] = {
      [STORAGE_FUNCTION] = SPACE_PRIVATE, [STORAGE_PRIVATE] = SPACE_INVOCATION,
      [STORAGE_WORKGROUP] = SPACE_LOCAL,  [STORAGE_BUFFER] = SPACE_BUFFER,
      [STORAGE_UNIFORM] = SPACE_UNIFORM,  [STORAGE_PUSH_CONSTANT] = SPACE_PUSH_CONSTANT,
      [STORAGE_IMAGE] = SPACE_CONSTANT,   [STORAGE_SAMPLER] = SPACE_CONSTANT,
      [STORAGE_DEVICE] = SPACE_ADDRESS};
  return spaces[storage->kind];
}

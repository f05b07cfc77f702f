// Handles: images, samplers, events, queues and pipes. LLVM has them as target("spirv.*") types.
#pragma once

#include "spirv/grammar.h"
#include "llvm/ir.h"

// The operands of OpTypeImage after the sampled type, as the target type lists them too.
typedef enum {
  IMAGE_DIM,
  IMAGE_DEPTH,
  IMAGE_ARRAYED,
  IMAGE_MULTISAMPLED,
  IMAGE_SAMPLED,
  IMAGE_FORMAT,
  IMAGE_ACCESS,
  IMAGE_FIELDS
} ImageField;

static inline bool is_handle(Type type) {
  return is_kind(type, LLVMTargetExtTypeKind);
}

static inline bool is_handle_named(Type type, const char *name) {
  return is_handle(type) && strcmp(LLVMGetTargetExtTypeName(type), name) == 0;
}

static inline bool is_signed_image(Type type) {
  return is_handle_named(type, "spirv.SignedImage");
}

// What an image, a matrix or a buffer holds. NULL for a type that has no such parameter.
static inline Type handle_component(Type type) {
  bool has_any = is_handle(type) && LLVMGetTargetExtTypeNumTypeParams(type);
  return has_any ? LLVMGetTargetExtTypeTypeParam(type, 0) : NULL;
}

// The instruction that declares the type, or SpvOpNop if it is no handle that SPIR-V has.
SpvOp handle_opcode(Type type);

// A number that the type lacks reads as 0.
unsigned handle_number(Type type, unsigned index);

// `sampled_type` is for images only.
Type handle_type(const Ir *ir, SpvOp opcode, Type sampled_type, const unsigned *numbers,
                 size_t count);
Type plain_handle_type(const Ir *ir, SpvOp opcode);

// An image's type as another kind of handle, sampled or not, with its own access or another.
Type image_type_as(const Ir *ir, Type image, SpvOp opcode);
Type image_with_access(const Ir *ir, Type image, SpvOp opcode, SpvAccessQualifier access);

// The number of coordinates in one layer of an image, and with that of the layer.
unsigned image_dimensions(Type image);
unsigned image_coordinates(Type image);

// From a name in a mangled symbol ("ocl_image2d_ro", "__spirv_Sampler") or in source code
// ("image2d_t"); an image whose name doesn't say is read-only. NULL if it names no handle.
Type handle_type_named(const Ir *ir, Slice name);

typedef enum { AS_MANGLED, AS_IN_SOURCE } Spelling;

const char *handle_name(const Ir *ir, Type type, Spelling spelling);

#include "emit/instructions.h"
#include "emit/logical.h"
#include "mapping/builtins/handles.h"
#include "mapping/spaces.h"

SpvStorageClass storage_of_space(Emitter *emitter, unsigned space) {
  if ((space == SPACE_DEVICE_ONLY || space == SPACE_HOST_ONLY) &&
      !target_allows(emitter->target, EXTENSION_INTEL_usm_storage_classes))
    space = SPACE_GLOBAL;
  if (space > SPACE_CODE || class_of_space(space) == SpvStorageClassMax)
    ir_refuse(emitter->ir, "address space %u has no storage class in an OpenCL module", space);
  return class_of_space(space);
}

SpvStorageClass writable_storage(Emitter *emitter, SpvStorageClass storage) {
  if (storage == SpvStorageClassInput)
    ir_refuse(emitter->ir, "the address of a built-in variable can only be loaded from");
  bool is_global =
      storage == SpvStorageClassUniformConstant || storage == SpvStorageClassDeviceOnlyINTEL ||
      storage == SpvStorageClassHostOnlyINTEL || storage == SpvStorageClassCodeSectionINTEL;
  return is_global ? SpvStorageClassCrossWorkgroup : storage;
}

Id define_pointer_type(Emitter *emitter, SpvStorageClass storage, Id pointee) {
  uint64_t parts = PAIR_KEY(storage, pointee);
  Id id = pointee == UNTYPED
              ? builder_define(&emitter->builder, SpvOpTypeUntypedPointerKHR, 0, WORDS(storage))
              : builder_define(&emitter->builder, SpvOpTypePointer, 0, WORDS(storage, pointee));
  map_put_number(emitter->ir->arena, &emitter->pointer_types, parts, id);
  map_put_number(emitter->ir->arena, &emitter->pointer_parts, id, parts);
  return id;
}

Id any_pointee(Emitter *emitter) {
  return emitter->has_untyped_pointers ? UNTYPED : type_id(emitter, emitter->ir->i8);
}

static Id integer_type_id(Emitter *emitter, unsigned bits) {
  if (bits == 1)
    return builder_intern(&emitter->builder, SpvOpTypeBool, 0, NO_WORDS);
  if (emitter->target->emulates_opencl && bits & (8 | 16 | 64) & ~emitter->program->integer_widths)
    ir_refuse(emitter->ir, "this can't be done without the device's %u-bit integers", bits);
  // Legalization leaves other widths only where a builtin takes or returns them.
  if (bits == 4 && target_allows(emitter->target, EXTENSION_INTEL_int4))
    require_capability(emitter->requirements, SpvCapabilityInt4TypeINTEL);
  else if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
    require_capability(emitter->requirements, SpvCapabilityArbitraryPrecisionIntegersALTERA);
  else if (bits != 32)
    require_capability(emitter->requirements, bits == 8    ? SpvCapabilityInt8
                                              : bits == 16 ? SpvCapabilityInt16
                                                           : SpvCapabilityInt64);
  return builder_intern(&emitter->builder, SpvOpTypeInt, 0, WORDS(bits, 0));
}

static uint64_t float_type_entry(Emitter *emitter, unsigned bits) {
  if (bits == 64)
    require_capability(emitter->requirements, SpvCapabilityFloat64);
  emitter->has_half_type |= bits == 16;
  return builder_intern(&emitter->builder, SpvOpTypeFloat, 0, WORDS(bits)) |
         (bits == 16 ? HOLDS_HALF : 0);
}

Id vector_type_id(Emitter *emitter, Id lane, uint64_t count) {
  // Only Intel's vector compiler takes OpenCL.std at any length.
  const Target *target = emitter->target;
  bool is_intel = target->has_any_vector || target->extensions[EXTENSION_INTEL_vector_compute] >
                                                target->extensions[EXTENSION_EXT_long_vector];
  if (count == 8 || count == 16)
    require_capability(emitter->requirements, SpvCapabilityVector16);
  else if (count < 2 || count > 4)
    require_capability(emitter->requirements,
                       is_intel ? SpvCapabilityVectorAnyINTEL : SpvCapabilityLongVectorEXT);
  return builder_intern(&emitter->builder, SpvOpTypeVector, 0, WORDS(lane, (uint32_t)count));
}

static uint64_t sequence_type_entry(Emitter *emitter, Type type) {
  uint64_t element = type_entry(emitter, LLVMGetElementType(type)), count = member_count(type);
  Id id;
  if (is_vector(type)) {
    if (is_pointer(lane_type(type)) && emitter->has_untyped_pointers)
      ir_refuse(emitter->ir, "SPIR-V has no vector of untyped pointers");
    if (is_pointer(lane_type(type)))
      require_capability(emitter->requirements, SpvCapabilityMaskedGatherScatterINTEL);
    id = vector_type_id(emitter, (Id)element, count);
  } else {
    if (!count) // in a builtin's result, which keeps its type
      ir_refuse(emitter->ir, "SPIR-V has no array of length 0");
    Id length = count > INT32_MAX ? id_of(emitter, LLVMConstInt(emitter->ir->i64, count, false))
                                  : integer_id(emitter, (uint32_t)count);
    id = builder_intern(&emitter->builder, SpvOpTypeArray, 0, WORDS((Id)element, length));
  }
  return id | (element & ~(uint64_t)UINT32_MAX);
}

static uint64_t struct_type_entry(Emitter *emitter, Type type) {
  Builder *builder = &emitter->builder;
  uint64_t flags = 0;
  const char *name = LLVMGetStructName(type);
  if (LLVMIsOpaqueStruct(type)) {
    Words text = {0};
    spirv_append_string(emitter->ir->scratch, &text, slice_of(name ? name : ""));
    return builder_define(builder, SpvOpTypeOpaque, 0, text.items, text.count);
  }
  check_limit(emitter, member_count(type), SPIRV_MOST_MEMBERS, "members in a struct");
  Words *members = scratch_words(emitter, member_count(type));
  for (uint64_t i = 0; i < member_count(type); i++) {
    uint64_t member = type_entry(emitter, member_type(type, i));
    add_word(members, (Id)member);
    flags |= member & (LLVMIsPackedStruct(type) ? HOLDS_HALF : ~(uint64_t)UINT32_MAX);
  }
  Id id = builder_define(builder, SpvOpTypeStruct, 0, members->items, members->count);
  if (name)
    builder_name(builder, id, slice_of(name));
  if (LLVMIsPackedStruct(type) && !emitter->target->logical_spaces)
    builder_decorate(builder, id, WORDS(SpvDecorationCPacked));
  return id | flags;
}

static void require_image(Emitter *emitter, Type image) {
  Type sampled = handle_component(image);
  bool has_texels = sampled && (sampled == emitter->ir->void_type || is_float(sampled) ||
                                (is_integer(sampled) && sampled != emitter->ir->i1));
  if (!has_texels || handle_number(image, IMAGE_DEPTH) > 2 ||
      handle_number(image, IMAGE_ARRAYED) > 1 || handle_number(image, IMAGE_MULTISAMPLED) > 1 ||
      handle_number(image, IMAGE_SAMPLED) > 2)
    ir_reject(emitter->ir, "%s has wrong parameters", ir_type_text(emitter->ir, image));
  require_capability(emitter->requirements, SpvCapabilityImageBasic);
  if (handle_number(image, IMAGE_ACCESS) == SpvAccessQualifierReadWrite)
    require_capability(emitter->requirements, SpvCapabilityImageReadWrite);
}

// NULL for the floats of IEEE 754, and for what no conversion takes.
static const Encoding *encoding_of_type(Type type) {
  if (is_integer(type))
    return find_encoding(SpvOpTypeInt, LLVMGetIntTypeWidth(type), PLAIN_ENCODING);
  return is_bfloat(type) ? find_encoding(SpvOpTypeFloat, 16, SpvFPEncodingBFloat16KHR) : NULL;
}

// The target type lists the operands: its types first, then its numbers.
static Id handle_type_id(Emitter *emitter, Type type) {
  SpvOp opcode = handle_opcode(type);
  if (opcode == SpvOpNop)
    ir_refuse(emitter->ir, "SPIR-V has no type %s", ir_type_text(emitter->ir, type));
  if (opcode == SpvOpTypeSampledImage) {
    Type image = image_type_as(emitter->ir, type, SpvOpTypeImage);
    return builder_intern(&emitter->builder, opcode, 0, WORDS(type_id(emitter, image)));
  }
  if (opcode == SpvOpTypeImage && emitter->target->has_descriptors)
    return descriptor_image_type(emitter, type);
  if (opcode == SpvOpTypeImage)
    require_image(emitter, type);
  unsigned types = LLVMGetTargetExtTypeNumTypeParams(type);
  unsigned numbers = LLVMGetTargetExtTypeNumIntParams(type);
  if (opcode == SpvOpTypeCooperativeMatrixKHR && types) {
    value_type_id(emitter, handle_component(type));
    require_matrix_of(emitter, encoding_of_type(handle_component(type)));
  }
  Words *operands = scratch_words(emitter, (size_t)types + numbers);
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, spirv_find(&spirv_instructions, opcode)->operands);
  spirv_cursor_next(&cursor);
  for (unsigned i = 0; i < types + numbers; i++) {
    SpirvKind kind = spirv_cursor_next(&cursor);
    if (kind == KIND_COUNT || (i < types && kind != KIND_IdRef))
      ir_reject(emitter->ir, "%s has wrong parameters", ir_type_text(emitter->ir, type));
    if (i < types)
      add_word(operands, type_id(emitter, LLVMGetTargetExtTypeTypeParam(type, i)));
    else if (spirv_kinds[kind].category == SPIRV_ID)
      add_word(operands, integer_id(emitter, handle_number(type, i - types)));
    else
      add_word(operands, handle_number(type, i - types));
  }
  if (!spirv_cursor_may_end(&cursor))
    ir_reject(emitter->ir, "%s lacks parameters", ir_type_text(emitter->ir, type));
  return builder_intern(&emitter->builder, opcode, 0, operands->items, operands->count);
}

static uint64_t new_type_entry(Emitter *emitter, Type type) {
  switch (type_kind(type)) {
  case LLVMVoidTypeKind:
    return builder_intern(&emitter->builder, SpvOpTypeVoid, 0, NO_WORDS);
  case LLVMIntegerTypeKind:
    return integer_type_id(emitter, LLVMGetIntTypeWidth(type));
  case LLVMHalfTypeKind:
  case LLVMFloatTypeKind:
  case LLVMDoubleTypeKind:
    return float_type_entry(emitter, lane_bits(emitter->ir, type));
  case LLVMVectorTypeKind:
  case LLVMArrayTypeKind:
    return sequence_type_entry(emitter, type);
  case LLVMStructTypeKind:
    return struct_type_entry(emitter, type);
  case LLVMPointerTypeKind:
    return pointer_type_id(emitter, storage_of_space(emitter, LLVMGetPointerAddressSpace(type)),
                           any_pointee(emitter));
  case LLVMBFloatTypeKind:
    return encoded_type_id(emitter, encoding_of_type(type));
  case LLVMTargetExtTypeKind:
    return handle_type_id(emitter, type);
  default:
    ir_refuse(emitter->ir, "SPIR-V has no type %s", ir_type_text(emitter->ir, type));
  }
}

// Numbers, pointers and vectors are aligned to their size, with three lanes counting as four.
static uint64_t own_alignment(const Ir *ir, Type type) {
  uint64_t size = (uint64_t)lane_bits(ir, type) / 8 * lane_count(type), alignment = 1;
  while (alignment < size)
    alignment *= 2;
  return alignment;
}

// Legalization has bounded the nesting of every type that gets here.
uint64_t define_type(Emitter *emitter, Type type) {
  uint64_t entry = new_type_entry(emitter, type);
  entry |= own_alignment(emitter->ir, type) << ALIGNMENTS_SHIFT;
  map_put_number(emitter->ir->arena, &emitter->types, KEY(type), entry);
  return entry;
}

// Logical memory: access chains, explicit layout, descriptors and images.
#include "emit/logical.h"
#include "emit/pointees.h"
#include "mapping/builtins/handles.h"
#include "mapping/spaces.h"

static SpvStorageClass class_of(const Storage *storage) {
  return class_of_space(storage_space(storage));
}

static const Storage *storage_at(const Emitter *emitter, Value variable) {
  return map_get(&emitter->program->storages, KEY(variable)).pointer;
}

// ---- Types -------------------------------------------------------------------------------------

static void require_short_numbers(Emitter *emitter, const Storage *storage, uint64_t size) {
  static const SpvCapability capabilities[][2] = {
      [STORAGE_BUFFER] = {SpvCapabilityStorageBuffer8BitAccess,
                          SpvCapabilityStorageBuffer16BitAccess},
      [STORAGE_UNIFORM] = {SpvCapabilityUniformAndStorageBuffer8BitAccess,
                           SpvCapabilityUniformAndStorageBuffer16BitAccess},
      [STORAGE_PUSH_CONSTANT] = {SpvCapabilityStoragePushConstant8,
                                 SpvCapabilityStoragePushConstant16},
  };
  if (size <= 2)
    require_capability(emitter->requirements, capabilities[storage->kind][size - 1]);
}

static Id laid_out_type(Emitter *emitter, const Storage *storage, const Shape *shape);

static Id laid_out_struct(Emitter *emitter, const Storage *storage, const Shape *shape) {
  check_limit(emitter, shape->count, SPIRV_MOST_MEMBERS, "members in a struct");
  Words *members = scratch_words(emitter, shape->count);
  for (uint64_t i = 0; i < shape->count; i++)
    add_word(members, laid_out_type(emitter, storage, shape->members[i]));
  Id id = builder_define(&emitter->builder, SpvOpTypeStruct, 0, members->items, members->count);
  for (uint32_t i = 0; i < shape->count; i++)
    builder_add(&emitter->builder, SECTION_DECORATIONS, SpvOpMemberDecorate,
                WORDS(id, i, SpvDecorationOffset, (uint32_t)shape->offsets[i]));
  return id;
}

static Id laid_out_array(Emitter *emitter, const Storage *storage, const Shape *shape) {
  Id element = laid_out_type(emitter, storage, shape->element);
  Id id = shape->count
              ? builder_define(&emitter->builder, SpvOpTypeArray, 0,
                               WORDS(element, integer_id(emitter, (uint32_t)shape->count)))
              : builder_define(&emitter->builder, SpvOpTypeRuntimeArray, 0, WORDS(element));
  builder_decorate(&emitter->builder, id, WORDS(SpvDecorationArrayStride, (uint32_t)shape->stride));
  return id;
}

// Other storage classes must not have offsets and strides, so these types are kept apart.
static Id laid_out_type(Emitter *emitter, const Storage *storage, const Shape *shape) {
  if (shape->kind <= SHAPE_VECTOR) {
    require_short_numbers(emitter, storage, shape->element ? shape->stride : shape->size);
    return type_id(emitter, shape->type);
  }
  Id id = (Id)map_get(&emitter->types, KEY(shape)).number;
  if (!id) {
    id = (shape->kind == SHAPE_STRUCT ? laid_out_struct : laid_out_array)(emitter, storage, shape);
    map_put_number(emitter->ir->arena, &emitter->types, KEY(shape), id);
  }
  return id;
}

static Id block_type(Emitter *emitter, const Storage *storage) {
  Id id = laid_out_type(emitter, storage, storage->shape);
  builder_decorate(&emitter->builder, id, WORDS(SpvDecorationBlock));
  for (uint32_t i = 0;
       storage->kind == STORAGE_BUFFER && storage->is_read_only && i < storage->shape->count; i++)
    builder_add(&emitter->builder, SECTION_DECORATIONS, SpvOpMemberDecorate,
                WORDS(id, i, SpvDecorationNonWritable));
  return id;
}

// A signed image is the one place where Vulkan looks at the signedness of a type.
static Id component_type(Emitter *emitter, Type image) {
  Type component = LLVMGetTargetExtTypeTypeParam(image, 0);
  Id plain = type_id(emitter, component);
  if (!is_signed_image(image) || !is_integer(component))
    return plain;
  return builder_intern(&emitter->builder, SpvOpTypeInt, 0,
                        WORDS(LLVMGetIntTypeWidth(component), true));
}

Id descriptor_image_type(Emitter *emitter, Type image) {
  uint32_t operands[1 + IMAGE_ACCESS] = {component_type(emitter, image)};
  for (unsigned i = 0; i < IMAGE_ACCESS; i++)
    operands[1 + i] = handle_number(image, i);
  if (LLVMGetTargetExtTypeTypeParam(image, 0) == emitter->ir->i64)
    require_capability(emitter->requirements, SpvCapabilityInt64ImageEXT);
  if (handle_number(image, IMAGE_SAMPLED) != 1)
    require_capability(emitter->requirements, handle_number(image, IMAGE_DIM) == SpvDimBuffer
                                                  ? SpvCapabilityImageBuffer
                                                  : SpvCapabilityImage1D);
  return builder_intern(&emitter->builder, SpvOpTypeImage, 0, operands, COUNT_OF(operands));
}

// ---- Variables ---------------------------------------------------------------------------------

static void require_indexing(Emitter *emitter, const Storage *storage) {
  static const SpvCapability capabilities[][2] = {
      {SpvCapabilityStorageBufferArrayDynamicIndexing,
       SpvCapabilityStorageBufferArrayNonUniformIndexing},
      {SpvCapabilityUniformBufferArrayDynamicIndexing,
       SpvCapabilityUniformBufferArrayNonUniformIndexing},
      {SpvCapabilityStorageTexelBufferArrayDynamicIndexing,
       SpvCapabilityStorageTexelBufferArrayNonUniformIndexing},
      {SpvCapabilityUniformTexelBufferArrayDynamicIndexing,
       SpvCapabilityUniformTexelBufferArrayNonUniformIndexing},
      {SpvCapabilityStorageImageArrayDynamicIndexing,
       SpvCapabilityStorageImageArrayNonUniformIndexing},
      {SpvCapabilitySampledImageArrayDynamicIndexing,
       SpvCapabilitySampledImageArrayNonUniformIndexing},
  };
  size_t row = storage->kind == STORAGE_UNIFORM;
  if (storage->kind == STORAGE_IMAGE)
    row =
        (handle_number(storage->handle, IMAGE_DIM) == SpvDimBuffer ? 2 : 4) + storage->is_read_only;
  if (storage->is_indexed)
    require_capability(emitter->requirements, capabilities[row][0]);
  if (storage->is_indexed_non_uniformly)
    require_capability(emitter->requirements, capabilities[row][1]);
  if (!storage->binding.count)
    require_capability(emitter->requirements, SpvCapabilityRuntimeDescriptorArray);
}

static Id variable_type(Emitter *emitter, const Storage *storage) {
  Builder *builder = &emitter->builder;
  Id type = is_block(storage)                ? block_type(emitter, storage)
            : storage->kind == STORAGE_IMAGE ? type_id(emitter, storage->image)
                                             : type_id(emitter, storage->shape->type);
  if (storage->binding.count == 1)
    return type;
  require_indexing(emitter, storage);
  return storage->binding.count
             ? builder_intern(builder, SpvOpTypeArray, 0,
                              WORDS(type, integer_id(emitter, storage->binding.count)))
             : builder_intern(builder, SpvOpTypeRuntimeArray, 0, WORDS(type));
}

Operand define_logical_variable(Emitter *emitter, Value global) {
  Builder *builder = &emitter->builder;
  const Storage *storage = storage_at(emitter, global);
  Id type = pointer_type_id(emitter, class_of(storage), variable_type(emitter, storage));
  Value initializer = LLVMGetInitializer(global);
  const uint32_t operands[] = {class_of(storage),
                               LLVMIsUndef(initializer) ? 0 : id_of(emitter, initializer)};
  Id id = builder_define(builder, SpvOpVariable, type, operands, operands[1] ? 2 : 1);
  builder_name(builder, id, storage->name);
  if (storage->handle) {
    builder_decorate(builder, id, WORDS(SpvDecorationDescriptorSet, storage->binding.set));
    builder_decorate(builder, id, WORDS(SpvDecorationBinding, storage->binding.binding));
  }
  if (storage->is_aliased)
    builder_decorate(builder, id, WORDS(SpvDecorationAliased));
  // An image instruction has no operand for this outside the Vulkan memory model.
  if (storage->kind == STORAGE_IMAGE && storage->is_volatile && !storage->is_read_only)
    builder_decorate(builder, id, WORDS(SpvDecorationVolatile));
  return (Operand){id, type};
}

static bool may_change(const Storage *resource) {
  return !resource->is_read_only || (resource->kind == STORAGE_BUFFER && resource->is_aliased);
}

// LLVM's orderings cover all plain accesses. Those of the GLSL450 memory model cover only
// workgroup memory and what is decorated Coherent, which costs speed where nothing is ordered.
void make_resources_coherent(Emitter *emitter) {
  if (emitter->has_coherent_resources)
    return;
  emitter->has_coherent_resources = true;
  FOR_EACH (resource, &emitter->program->interface.resources)
    for (const Storage *view = *resource; view; view = view->next_view)
      if (view->variable && may_change(view))
        builder_decorate(&emitter->builder, variable_symbol(emitter, view->variable)->self.id,
                         WORDS(SpvDecorationCoherent));
}

// ---- Instructions ------------------------------------------------------------------------------

void mark_if_non_uniform(Emitter *emitter, Value pointer, Id id) {
  enum { DESCRIPTOR = 2 };
  const Storage *storage =
      LLVMIsAGetElementPtrInst(pointer) ? storage_at(emitter, operand(pointer, 0)) : NULL;
  if (storage && storage->is_indexed_non_uniformly && !LLVMIsConstant(operand(pointer, DESCRIPTOR)))
    builder_decorate(&emitter->builder, id, WORDS(SpvDecorationNonUniform));
}

Operand emit_access_chain(Emitter *emitter, Value address) {
  const Storage *storage = storage_at(emitter, operand(address, 0));
  Words *operands = scratch_words(emitter, operand_count(address));
  add_word(operands, id_of(emitter, operand(address, 0)));
  for (unsigned i = 2; i < operand_count(address); i++)
    add_word(operands, id_of(emitter, operand(address, i)));
  Type end = indexed_type(address);
  Id pointee = is_struct(end) && is_block(storage) ? laid_out_type(emitter, storage, storage->shape)
                                                   : type_id(emitter, end);
  Operand chain =
      emit_value(emitter, SpvOpAccessChain, pointer_type_id(emitter, class_of(storage), pointee),
                 operands->items, operands->count);
  mark_if_non_uniform(emitter, address, chain.id);
  return chain;
}

Operand emit_texel_pointer(Emitter *emitter, Value call) {
  Value image = operand(call, 0);
  const Storage *storage =
      storage_at(emitter, LLVMIsAGetElementPtrInst(image) ? operand(image, 0) : image);
  Id texel = component_type(emitter, storage->image);
  Id variable = id_of(emitter, image), index = id_of(emitter, operand(call, 1));
  Id type = pointer_type_id(emitter, SpvStorageClassImage, texel);
  Operand pointer = emit_value(emitter, SpvOpImageTexelPointer, type,
                               WORDS(variable, index, integer_id(emitter, 0)));
  mark_if_non_uniform(emitter, image, pointer.id);
  return pointer;
}

Operand emit_texel_access(Emitter *emitter, Value call, SpvOp opcode) {
  enum { IMAGE, INDEX, TEXEL, TEXEL_LANES = 4 };
  Type image = operand_type(call, IMAGE);
  Id texel = builder_intern(&emitter->builder, SpvOpTypeVector, 0,
                            WORDS(component_type(emitter, image), TEXEL_LANES));
  Id handle = id_of(emitter, operand(call, IMAGE)), index = id_of(emitter, operand(call, INDEX));
  if (handle_number(image, IMAGE_FORMAT) == SpvImageFormatUnknown && opcode != SpvOpImageFetch)
    require_capability(emitter->requirements, opcode == SpvOpImageRead
                                                  ? SpvCapabilityStorageImageReadWithoutFormat
                                                  : SpvCapabilityStorageImageWriteWithoutFormat);
  if (opcode != SpvOpImageWrite) {
    Id type = type_id(emitter, LLVMTypeOf(call));
    return emit_as_type(emitter, emit_value(emitter, opcode, texel, WORDS(handle, index)), type);
  }
  Id value = emit_as_type(emitter, operand_of(emitter, operand(call, TEXEL)), texel).id;
  emit_effect(emitter, opcode, WORDS(handle, index, value));
  return (Operand){0};
}

// Logical memory: access chains, explicit layout, descriptors and device addresses.
#include "emit/logical.h"
#include "emit/instructions.h"
#include "emit/pointees.h"
#include "mapping/builtins/handles.h"
#include "mapping/spaces.h"

static SpvStorageClass class_of(const Storage *storage) {
  return class_of_space(storage_space(storage));
}

const Storage *storage_at(const Emitter *emitter, Value variable) {
  return map_get(&emitter->program->storages, KEY(variable)).pointer;
}

// ---- Types -------------------------------------------------------------------------------------

static void require_short_numbers(Emitter *emitter, StorageKind kind, uint64_t size) {
  static const SpvCapability capabilities[][2] = {
      [STORAGE_BUFFER] = {SpvCapabilityStorageBuffer8BitAccess,
                          SpvCapabilityStorageBuffer16BitAccess},
      [STORAGE_UNIFORM] = {SpvCapabilityUniformAndStorageBuffer8BitAccess,
                           SpvCapabilityUniformAndStorageBuffer16BitAccess},
      [STORAGE_PUSH_CONSTANT] = {SpvCapabilityStoragePushConstant8,
                                 SpvCapabilityStoragePushConstant16},
  };
  if (size <= 2 && target_has(emitter->target, FEATURE_STORAGE_CAPABILITIES))
    require_capability(emitter->requirements, capabilities[kind][size - 1]);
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
    require_short_numbers(emitter, storage->kind, shape->element ? shape->stride : shape->size);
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
  size_t row = storage->kind == STORAGE_SAMPLER ? COUNT_OF(capabilities) - 1
                                                : storage->kind == STORAGE_UNIFORM;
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

static Id specialized(Emitter *emitter, SpvOp opcode, Id left, Id right) {
  return builder_intern(&emitter->builder, SpvOpSpecConstantOp, type_id(emitter, emitter->ir->i32),
                        WORDS(opcode, left, right));
}

// The host gives bytes, which needn't fill the last element.
static Id specialized_length(Emitter *emitter, const Storage *storage) {
  uint32_t stride = (uint32_t)storage->shape->stride;
  if (storage->sizing == SIZED_BY_HOST) {
    Id bytes = size_constant(emitter, storage->spec_id);
    Id padded = specialized(emitter, SpvOpIAdd, bytes, integer_id(emitter, stride - 1));
    return specialized(emitter, SpvOpUDiv, padded, integer_id(emitter, stride));
  }
  Id items = integer_id(
      emitter,
      (uint32_t)(allocated_size(emitter->ir, member_type(held_type(storage->original), 0)) /
                 stride));
  for (uint32_t i = 0; i < 3; i++)
    items = specialized(emitter, SpvOpIMul, items,
                        size_constant(emitter, emitter->program->interface.group_size_id + i));
  return items;
}

static Id single_type(Emitter *emitter, const Storage *storage) {
  if (is_block(storage))
    return block_type(emitter, storage);
  if (is_opaque(storage))
    return type_id(emitter, storage->kind == STORAGE_IMAGE ? storage->image : storage->handle);
  if (!storage->sizing)
    return type_id(emitter, storage->shape->type);
  Id element = type_id(emitter, storage->shape->element->type);
  return builder_intern(&emitter->builder, SpvOpTypeArray, 0,
                        WORDS(element, specialized_length(emitter, storage)));
}

static Id variable_type(Emitter *emitter, const Storage *storage) {
  Builder *builder = &emitter->builder;
  Id type = single_type(emitter, storage);
  if (storage->binding.count == 1)
    return type;
  require_indexing(emitter, storage);
  return storage->binding.count
             ? builder_intern(builder, SpvOpTypeArray, 0,
                              WORDS(type, integer_id(emitter, storage->binding.count)))
             : builder_intern(builder, SpvOpTypeRuntimeArray, 0, WORDS(type));
}

static bool may_change(const Storage *resource) {
  return !resource->is_read_only || (resource->kind == STORAGE_BUFFER && resource->is_aliased);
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
  if (has_descriptor(storage)) {
    builder_decorate(builder, id, WORDS(SpvDecorationDescriptorSet, storage->binding.set));
    builder_decorate(builder, id, WORDS(SpvDecorationBinding, storage->binding.binding));
  }
  if (storage->is_aliased)
    builder_decorate(builder, id, WORDS(SpvDecorationAliased));
  if (storage->is_coherent && has_descriptor(storage) && may_change(storage))
    builder_decorate(builder, id, WORDS(SpvDecorationCoherent));
  if (storage->kind == STORAGE_IMAGE &&
      handle_number(storage->handle, IMAGE_ACCESS) == SpvAccessQualifierWriteOnly)
    builder_decorate(builder, id, WORDS(SpvDecorationNonReadable));
  if (storage->kind == STORAGE_WORKGROUP && !storage->sizing)
    PUSH(emitter->ir->arena, &emitter->workgroup_variables, global);
  // An image instruction has no operand for this outside the Vulkan memory model.
  if (storage->kind == STORAGE_IMAGE && storage->is_volatile && !storage->is_read_only)
    builder_decorate(builder, id, WORDS(SpvDecorationVolatile));
  return (Operand){id, type};
}

// ---- Instructions ------------------------------------------------------------------------------

bool varies_by_invocation(const Emitter *emitter, Value pointer) {
  enum { DESCRIPTOR = 2 };
  const Storage *storage =
      LLVMIsAGetElementPtrInst(pointer) ? storage_at(emitter, operand(pointer, 0)) : NULL;
  return storage && storage->is_indexed_non_uniformly &&
         !is_constant_value(operand(pointer, DESCRIPTOR));
}

void mark_if_non_uniform(Emitter *emitter, Value pointer, Id id) {
  if (varies_by_invocation(emitter, pointer))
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

// A member's decoration is the one way to say that memory at an address is coherent.
static Id coherent_block_type(Emitter *emitter, Id cell) {
  Builder *builder = &emitter->builder;
  MapValue *known = map_place(emitter->ir->arena, &emitter->coherent_blocks, cell);
  if (known->number)
    return (Id)known->number;
  Id block = builder_define(builder, SpvOpTypeStruct, 0, WORDS(cell));
  builder_decorate(builder, block, WORDS(SpvDecorationBlock));
  builder_add(builder, SECTION_DECORATIONS, SpvOpMemberDecorate,
              WORDS(block, 0, SpvDecorationOffset, 0));
  builder_add(builder, SECTION_DECORATIONS, SpvOpMemberDecorate,
              WORDS(block, 0, SpvDecorationCoherent));
  return (Id)(known->number = block);
}

Operand emit_device_pointer(Emitter *emitter, Value call) {
  enum { ADDRESS, CELL, IS_COHERENT };
  const SpvStorageClass device = SpvStorageClassPhysicalStorageBuffer;
  Type type = operand_type(call, CELL);
  require_short_numbers(emitter, STORAGE_BUFFER, lane_bits(emitter->ir, type) / 8);
  Id cell = value_type_id(emitter, type), address = id_of(emitter, operand(call, ADDRESS));
  Id pointee = is_zero(operand(call, IS_COHERENT)) ? cell : coherent_block_type(emitter, cell);
  Operand pointer = emit_value(
      emitter, is_vector(operand_type(call, ADDRESS)) ? SpvOpBitcast : SpvOpConvertUToPtr,
      pointer_type_id(emitter, device, pointee), WORDS(address));
  if (pointee == cell)
    return pointer;
  Id member = integer_id(emitter, 0);
  return emit_value(emitter, SpvOpAccessChain, pointer_type_id(emitter, device, cell),
                    WORDS(pointer.id, member));
}

#include "logical/resources.h"

#include "mapping/builtins/images.h"

#include <stdlib.h>

Type content_type(const Storage *storage) {
  return storage->handle ? handle_component(storage->handle) : held_type(storage->original);
}

static bool has_values(const Storage *variable) {
  Value initializer =
      variable->kind == STORAGE_PRIVATE ? LLVMGetInitializer(variable->original) : NULL;
  return initializer && !is_zero(initializer) && !LLVMIsUndef(initializer);
}

static unsigned available_widths(const Program *program) {
  return program->integer_widths | (32 | 16 * target_has(program->target, FEATURE_FLOAT16) |
                                    64 * target_has(program->target, FEATURE_FLOAT64))
                                       << FLOAT_WIDTHS_SHIFT;
}

// A raw buffer is declared as bytes, and should be no narrower than its accesses.
void find_storage_shape(Program *program, Storage *storage) {
  Ir *ir = program->ir;
  const Shape *shape = storage->kind == STORAGE_BUFFER
                           ? buffer_shape(ir, content_type(storage))
                           : shape_of(ir, content_type(storage), storage->kind == STORAGE_UNIFORM);
  bool is_bytes = shape && shape->kind == SHAPE_ARRAY && shape->element->type == ir->i8;
  bool is_unbounded = shape && shape->kind == SHAPE_ARRAY && !shape->count;
  storage->shape =
      shape && is_block(storage) && shape->kind != SHAPE_STRUCT ? block_shape(ir, shape) : shape;
  storage->is_flat =
      !shape || is_bytes || shape->widths & ~available_widths(program) ||
      (shape->is_long && !is_block(storage) && has_values(storage)) ||
      (is_unbounded && storage->kind != STORAGE_BUFFER && !storage->sizing) ||
      (is_block(storage) && !is_valid_layout(storage->shape, storage->kind == STORAGE_UNIFORM));
  if (LLVMTypeIsSized(content_type(storage)) && storage->kind != STORAGE_UNIFORM)
    storage->room = allocated_size(ir, content_type(storage));
  // A word must not reach past the last element, where a device may read all of it as zero.
  storage->unit = storage->widest_unit =
      alignment_at(WORD_BYTES, is_unbounded && !is_bytes && !storage->sizing ? shape->stride : 0);
}

static uint32_t constant_argument(Ir *ir, Value call, unsigned index) {
  uint64_t number;
  if (!constant_number(operand(call, index), &number))
    ir_refuse(ir, "a resource's set, binding and count must be constants");
  return (uint32_t)number;
}

// The arguments are (set, binding, count, ...), or (order, set, count, ...) if it is implicit. A
// counter has its buffer's handle before the first two, and its buffer's count.
static Binding read_binding(Ir *ir, Value call, const Storage *owner) {
  bool is_implicit = slice_contains(name_of(called_function(call)), "implicitbinding");
  uint32_t first = constant_argument(ir, call, owner != NULL),
           second = constant_argument(ir, call, 1 + (owner != NULL));
  uint32_t count = owner ? owner->binding.count : constant_argument(ir, call, 2);
  return (Binding){.set = is_implicit ? second : first,
                   .binding = is_implicit ? 0 : second,
                   .order = is_implicit ? first : 0,
                   .is_implicit = is_implicit,
                   .count = count == UINT32_MAX ? 0 : count};
}

static Slice resource_name(Ir *ir, Value call, const Storage *owner) {
  enum { NAME = 4 };
  if (owner)
    return slice_of(arena_format(ir->arena, "%.*s.counter", SLICE_FORMAT(owner->name)));
  Value global = LLVMIsAGlobalVariable(operand(call, NAME));
  Value text = global ? LLVMGetInitializer(global) : NULL;
  size_t length = 0;
  const char *characters =
      text && LLVMIsAConstantDataSequential(text) ? accessor_raw_elements(text, &length) : "";
  return slice_of(arena_copy(ir->arena, characters, length));
}

static Type sampled_image_type(const Ir *ir, const Storage *image) {
  Type lane = lane_type(content_type(image));
  if (lane != ir->i64)
    lane = is_float(lane) ? ir->f32 : ir->i32;
  unsigned fields[IMAGE_ACCESS];
  for (unsigned i = 0; i < IMAGE_ACCESS; i++)
    fields[i] = handle_number(image->handle, i);
  fields[IMAGE_SAMPLED] = image->is_read_only ? 1 : 2; // Vulkan has to be told
  return LLVMTargetExtTypeInContext(ir->context, LLVMGetTargetExtTypeName(image->handle), &lane, 1,
                                    fields, IMAGE_ACCESS);
}

static void describe_image(Ir *ir, Storage *image) {
  Type type = image->handle, lane = lane_type(handle_component(type));
  unsigned dimensions = handle_number(type, IMAGE_DIM);
  unsigned layers = handle_number(type, IMAGE_ARRAYED),
           samples = handle_number(type, IMAGE_MULTISAMPLED);
  if (!(is_float(lane) || is_integer(lane)) ||
      (dimensions > SpvDimCube && dimensions != SpvDimBuffer) ||
      layers > (dimensions != SpvDim3D && dimensions != SpvDimBuffer) ||
      samples > (dimensions == SpvDim2D) || handle_number(type, IMAGE_DEPTH) > 2 ||
      handle_number(type, IMAGE_SAMPLED) > 2 ||
      !spirv_enumerant(KIND_ImageFormat, handle_number(type, IMAGE_FORMAT)) ||
      (handle_opcode(type) == SpvOpTypeSampledImage &&
       (!is_sampled(type) || dimensions == SpvDimBuffer)))
    ir_refuse(ir, "Vulkan has no image of the type %s", ir_type_text(ir, type));
  image->kind = STORAGE_IMAGE;
  image->is_read_only = is_sampled(type);
  image->image = sampled_image_type(ir, image);
}

static void describe_resource(Program *program, Storage *resource) {
  Ir *ir = program->ir;
  enum { STORAGE_CLASS, IS_WRITABLE };
  Type handle = resource->handle;
  SpvOp opcode = handle_opcode(handle);
  if (opcode == SpvOpTypeSampler) {
    resource->kind = STORAGE_SAMPLER;
    return;
  }
  bool is_buffer = is_handle_named(handle, "spirv.VulkanBuffer");
  if ((!is_buffer && opcode != SpvOpTypeImage && opcode != SpvOpTypeSampledImage) ||
      !handle_component(handle))
    ir_refuse(ir, "a shader's resources are buffers, images and samplers, not %s",
              ir_type_text(ir, handle));
  if (!is_buffer) {
    describe_image(ir, resource);
    return;
  }
  bool is_uniform = handle_number(handle, STORAGE_CLASS) == SpvStorageClassUniform;
  resource->kind = is_uniform ? STORAGE_UNIFORM : STORAGE_BUFFER;
  resource->is_read_only = is_uniform || !handle_number(handle, IS_WRITABLE);
  find_storage_shape(program, resource);
}

Storage *resource_of(Program *program, Value call, const Storage *owner) {
  Ir *ir = program->ir;
  ir->at = call;
  Binding binding = read_binding(ir, call, owner);
  FOR_EACH (known, &program->interface.resources) {
    Binding other = (*known)->binding;
    if ((*known)->handle == type_of(call) && other.set == binding.set &&
        other.binding == binding.binding && other.order == binding.order &&
        other.is_implicit == binding.is_implicit && other.count == binding.count)
      return *known;
  }
  Storage *resource = NEW(ir->arena, Storage);
  *resource = (Storage){
      .name = resource_name(ir, call, owner), .binding = binding, .handle = type_of(call)};
  describe_resource(program, resource);
  PUSH(ir->arena, &program->interface.resources, resource);
  return resource;
}

Storage *new_variable_storage(Program *program, Value variable) {
  Ir *ir = program->ir;
  Storage *storage = NEW(ir->arena, Storage);
  *storage = (Storage){.original = variable, .binding.count = 1};
  unsigned space = address_space(variable);
  if (as_alloca(variable)) {
    if (!as_constant_int(operand(variable, 0)))
      ir_refuse(ir, "on Vulkan the stack has a fixed size");
  } else if (space == SPACE_PUSH_CONSTANT) {
    storage->kind = STORAGE_PUSH_CONSTANT;
    storage->is_read_only = true;
  } else if (space == SPACE_LOCAL) {
    storage->kind = STORAGE_WORKGROUP;
    if (accessor_string_attribute(variable, PER_WORK_ITEM_ATTRIBUTE))
      storage->sizing = SIZED_BY_GROUP;
  } else if (LLVMGetInitializer(variable) && (space == SPACE_PRIVATE || space == SPACE_INVOCATION ||
                                              LLVMIsGlobalConstant(variable))) {
    storage->kind = STORAGE_PRIVATE;
    storage->is_read_only = LLVMIsGlobalConstant(variable);
  } else {
    ir_refuse(ir, "the variable '%.*s' is in no memory that a shader has",
              SLICE_FORMAT(name_of(variable)));
  }
  find_storage_shape(program, storage);
  return storage;
}

static int compare_order(const void *left, const void *right) {
  uint32_t first = (*(Storage *const *)left)->binding.order,
           second = (*(Storage *const *)right)->binding.order;
  return (first > second) - (first < second);
}

static uint64_t binding_key(const Binding *binding) {
  return PAIR_KEY(binding->set | 1U << 31, binding->binding);
}

// In rising order, each takes the lowest number that is still free in its set. Unused ones take
// none, since the optimizer would have removed them.
void settle_bindings(Program *program) {
  Arena *scratch = program->ir->scratch;
  Map taken = {0};
  VECTOR(Storage *) implicit = {0};
  FOR_EACH (resource, &program->interface.resources) {
    if (!(*resource)->is_used)
      continue;
    if ((*resource)->binding.is_implicit) {
      PUSH(scratch, &implicit, *resource);
      continue;
    }
    MapValue *holder = map_place(scratch, &taken, binding_key(&(*resource)->binding));
    if (holder->pointer)
      (*resource)->is_aliased = ((Storage *)holder->pointer)->is_aliased = true;
    holder->pointer = *resource;
  }
  if (implicit.count)
    qsort(implicit.items, implicit.count, sizeof(Storage *), compare_order);
  FOR_EACH (resource, &implicit) {
    Binding *binding = &(*resource)->binding;
    while (!map_add(scratch, &taken, binding_key(binding)))
      binding->binding++;
  }
}

// An untyped storage has no variable of its own, so its first view is alone.
static Storage *add_view(Ir *ir, Storage *storage) {
  bool is_constant = storage->is_untyped && storage->is_read_only;
  if (!is_constant && (!storage->is_untyped || storage->next_view))
    for (Storage *other = storage; other; other = other->next_view)
      other->is_aliased = true;
  Storage *view = arena_copy(ir->arena, storage, sizeof *storage);
  view->is_flat = view->is_untyped = false;
  view->variable = NULL;
  return storage->next_view = view;
}

Storage *view_of(Ir *ir, Storage *buffer, Type cell) {
  Type cells = LLVMArrayType2(cell, 0);
  for (Storage *view = buffer->next_view; view; view = view->next_view)
    if (view->shape->members[0]->type == cells)
      return view;
  Storage *view = add_view(ir, buffer);
  view->shape = block_shape(ir, buffer_shape(ir, cells));
  return view;
}

Storage *image_view_of(Ir *ir, Storage *image, Type type) {
  for (Storage *view = image->next_view; view; view = view->next_view)
    if (view->image == type)
      return view;
  Storage *view = add_view(ir, image);
  view->image = type;
  return view;
}

Value build_pushed_word(Program *program, uint32_t offset) {
  Ir *ir = program->ir;
  Storage *pushed = entry_point_of(&program->interface, ir->function)->push_constants;
  Value indexes[] = {constant_i32(ir, 0), constant_i32(ir, offset / WORD_BYTES)};
  Value variable = variable_of(program, pushed);
  return build_load(ir, ir->i32, build_access_chain(ir, variable, (Values){indexes, 2}), 1);
}

// Words are no narrower than the source's integers, if they can be whole: a narrower store then
// changes its part of one by atomics.
static void settle_unit(Program *program, Storage *storage) {
  if (storage->atomic_unit)
    storage->unit = storage->atomic_unit;
  else if (!(program->integer_widths & 8 * storage->unit) && storage->widest_unit == WORD_BYTES)
    storage->unit = WORD_BYTES;
  program->integer_widths |= 8 * storage->unit;
}

static void settle_shape(Program *program, Storage *storage) {
  Ir *ir = program->ir;
  if (!storage->is_flat)
    return;
  Type content = content_type(storage);
  uint64_t size = storage->room              ? storage->room
                  : storage->shape           ? storage->shape->size
                  : LLVMTypeIsSized(content) ? allocated_size(ir, content)
                                             : 0;
  bool is_unbounded = (storage->kind == STORAGE_BUFFER || storage->sizing) &&
                      is_kind(content, LLVMArrayTypeKind) && !member_count(content);
  settle_unit(program, storage);
  storage->shape = flat_shape(ir, is_unbounded ? 0 : MAX(size, 1), storage->unit,
                              storage->kind == STORAGE_UNIFORM);
  if (storage->shape->is_long && has_values(storage))
    storage->shape = table_shape(ir, size, storage->unit);
  if (is_block(storage))
    storage->shape = block_shape(ir, storage->shape);
}

static Value new_global(Program *program, Storage *storage, Type type) {
  Ir *ir = program->ir;
  Value initializer = storage->original ? LLVMGetInitializer(storage->original) : NULL;
  Value global = LLVMAddGlobalInAddressSpace(ir->module, type, "", storage_space(storage));
  LLVMSetLinkage(global, LLVMInternalLinkage);
  LLVMSetInitializer(global, storage->kind == STORAGE_PRIVATE
                                 ? reshape_constant(ir, initializer, storage->shape)
                                 : LLVMGetUndef(type));
  return global;
}

// The builder would fold constant indexes into a global, and so lose the type that they lead to.
Value build_access_chain(Ir *ir, Value variable, Values indexes) {
  if (!indexes.count)
    return variable;
  Values all = {0};
  PUSH(ir->scratch, &all, constant_i32(ir, 0));
  FOR_EACH (index, &indexes)
    PUSH(ir->scratch, &all, *index);
  Type type = held_type(variable);
  Value disguise = LLVMBuildFreeze(ir->builder, variable, "");
  Value chain = LLVMBuildGEP2(ir->builder, type, disguise, all.items, (unsigned)all.count, "");
  replace_instruction(ir, disguise, variable);
  return chain;
}

Value variable_of(Program *program, Storage *storage) {
  Ir *ir = program->ir;
  if (storage->variable)
    return storage->variable;
  settle_shape(program, storage);
  Type type = storage->kind == STORAGE_IMAGE     ? storage->image
              : storage->kind == STORAGE_SAMPLER ? storage->handle
                                                 : storage->shape->type;
  if (storage->binding.count != 1)
    type = LLVMArrayType2(type, storage->binding.count);
  storage->variable = storage->kind == STORAGE_FUNCTION ? build_entry_alloca(ir, type)
                                                        : new_global(program, storage, type);
  if (storage->original)
    storage->name = slice_of(
        arena_copy(ir->arena, name_of(storage->original).start, name_of(storage->original).length));
  map_put(ir->arena, &program->storages, KEY(storage->variable), storage);
  return storage->variable;
}

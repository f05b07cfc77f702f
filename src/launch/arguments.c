// A kernel's arguments. Buffers, images and samplers get descriptors, and local memory gets a
// variable. Values and addresses lie in one block, after all else that is pushed: in push constants
// if they fit there, and otherwise in a buffer.
#include "launch/binder.h"
#include "mapping/builtins/handles.h"

typedef enum { BY_VALUE, AS_ADDRESS, AS_BUFFER, AS_LOCAL, AS_HANDLE } Kind;

static Kind kind_of(const Program *program, Value kernel, unsigned index) {
  Type type = type_of(LLVMGetParam(kernel, index));
  if (!is_pointer(type) || passed_in_memory(program->ir, kernel, index))
    return is_handle(type) ? AS_HANDLE : BY_VALUE;
  return LLVMGetPointerAddressSpace(type) == SPACE_LOCAL ? AS_LOCAL
         : program->target->has_device_addresses         ? AS_ADDRESS
                                                         : AS_BUFFER;
}

bool takes_descriptor(const Program *program, Value kernel) {
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
    if (kind_of(program, kernel, i) == AS_BUFFER || kind_of(program, kernel, i) == AS_HANDLE)
      return true;
  return false;
}

bool is_only_loaded(Ir *ir, Value pointer) {
  Values pending = {0};
  Map seen = {0};
  for (; pointer; pointer = pending.count ? POP(&pending) : NULL) {
    FOR_EACH_USE (use, pointer) {
      Value user = LLVMGetUser(use);
      LLVMOpcode opcode = opcode_of(user);
      bool is_copied = LLVMIsAMemCpyInst(user) && operand(user, 0) != pointer;
      if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast) {
        if (map_add(ir->scratch, &seen, KEY(user)))
          PUSH(ir->scratch, &pending, user);
      } else if (opcode != LLVMLoad && !is_copied) {
        return false;
      }
    }
  }
  return true;
}

static Binding add_descriptor(KernelBinder *kernel, FerryContent content, unsigned index,
                              DescriptorType type) {
  Binding binding = {kernel->binder->argument_set, kernel->next_binding++, .count = 1};
  PUSH(kernel->ir->arena, &kernel->slots,
       (FerrySlot){content, FERRY_DESCRIPTOR, index, type, binding.set, binding.binding});
  return binding;
}

static Pushed add_pushed_word(KernelBinder *kernel, FerryContent content, unsigned index) {
  Pushed word = {true, kernel->pushed_size};
  kernel->pushed_size += WORD_BYTES;
  PUSH(kernel->ir->arena, &kernel->slots,
       (FerrySlot){content, FERRY_PUSH_CONSTANT, index, .offset = word.offset, .size = WORD_BYTES});
  return word;
}

static Value add_argument_storage(KernelBinder *kernel, unsigned index, Storage storage, Type type,
                                  unsigned space) {
  Slice name = kernel->entry->arguments[index].name;
  name = name.length ? name : name_of(LLVMGetParam(kernel->function, index));
  Value global = add_bound_storage(kernel->program, storage, type, space)->original;
  if (name.length)
    LLVMSetValueName2(global, name.start, name.length);
  return global;
}

// ---- Memory and handles ------------------------------------------------------------------------

// The host may pass one buffer for several arguments, unless the kernel says otherwise.
static Value bind_buffer(KernelBinder *kernel, unsigned index) {
  Ir *ir = kernel->ir;
  unsigned space = address_space(LLVMGetParam(kernel->function, index));
  bool is_alone = function_attribute(ir, kernel->function, index + 1, ATTRIBUTE_NO_ALIAS);
  Storage buffer = {STORAGE_BUFFER, .is_untyped = true, .is_read_only = space == SPACE_CONSTANT,
                    .is_aliased = space != SPACE_CONSTANT && !is_alone};
  buffer.binding = add_descriptor(kernel, FERRY_BUFFER, index, DESCRIPTOR_STORAGE_BUFFER);
  return add_argument_storage(kernel, index, buffer, LLVMArrayType2(ir->i8, 0), space);
}

static Value bind_local(KernelBinder *kernel, unsigned index) {
  Ir *ir = kernel->ir;
  Type element = kernel->entry->arguments[index].pointee;
  Storage local = {STORAGE_WORKGROUP, .binding.count = 1, .sizing = SIZED_BY_HOST,
                   .spec_id = kernel->binder->next_spec_id++};
  PUSH(ir->arena, &kernel->slots,
       (FerrySlot){FERRY_LOCAL_SIZE, FERRY_SPEC_CONSTANT, index, .size = WORD_BYTES,
                   .spec_id = local.spec_id});
  return add_argument_storage(kernel, index, local, LLVMArrayType2(element ? element : ir->i8, 0),
                              SPACE_LOCAL);
}

static Storage image_storage(KernelBinder *kernel, unsigned index, Type type) {
  Storage image = {STORAGE_IMAGE, .handle = type, .is_untyped = true,
                   .is_read_only = handle_number(type, IMAGE_ACCESS) == SpvAccessQualifierReadOnly};
  image.binding = add_descriptor(kernel, FERRY_IMAGE, index, descriptor_type_of(&image));
  if (kernel->asks_for_formats) {
    image.pushed = add_pushed_word(kernel, FERRY_CHANNEL_ORDER, index);
    image.pushed_type = add_pushed_word(kernel, FERRY_CHANNEL_TYPE, index);
  }
  return image;
}

static Storage sampler_storage(KernelBinder *kernel, unsigned index, Type type) {
  Storage sampler = {STORAGE_SAMPLER, .handle = type, .is_scaled = kernel->scales_samplers};
  sampler.binding = add_descriptor(kernel, FERRY_SAMPLER, index, DESCRIPTOR_SAMPLER);
  if (sampler.is_scaled)
    sampler.pushed = add_pushed_word(kernel, FERRY_SAMPLER_MASK, index);
  return sampler;
}

static Value bind_handle(KernelBinder *kernel, unsigned index) {
  Ir *ir = kernel->ir;
  Type type = type_of(LLVMGetParam(kernel->function, index));
  SpvOp opcode = handle_opcode(type);
  if (opcode != SpvOpTypeImage && opcode != SpvOpTypeSampler)
    ir_refuse(ir, "Vulkan has nothing for an argument of the type %s", ir_type_text(ir, type));
  Storage storage =
      (opcode == SpvOpTypeImage ? image_storage : sampler_storage)(kernel, index, type);
  return build_load(ir, type, add_argument_storage(kernel, index, storage, type, SPACE_CONSTANT),
                    1);
}

// ---- Values and addresses ----------------------------------------------------------------------

static Type value_type(const KernelBinder *kernel, unsigned index) {
  Type held = passed_in_memory(kernel->ir, kernel->function, index);
  return held ? held : type_of(LLVMGetParam(kernel->function, index));
}

// Returns where the last one ends. Hosts push whole words, so no two values share one.
static uint32_t place_values(KernelBinder *kernel) {
  enum { MOST_BYTES = 1 << 30 };
  Ir *ir = kernel->ir;
  uint64_t end = kernel->pushed_size;
  for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
    Kind kind = kind_of(kernel->program, kernel->function, i);
    if (kind > AS_ADDRESS)
      continue;
    uint64_t size = allocated_size(ir, value_type(kernel, i));
    uint64_t offset = round_up(end, size % ADDRESS_BYTES ? WORD_BYTES : ADDRESS_BYTES);
    end = offset + round_up(size, WORD_BYTES);
    if (size > MOST_BYTES || end > MOST_BYTES)
      ir_refuse(ir, "on Vulkan a kernel's arguments have a limit of %d bytes", MOST_BYTES);
    PUSH(ir->arena, &kernel->slots,
         (FerrySlot){kind == BY_VALUE ? FERRY_VALUE : FERRY_BUFFER, FERRY_PUSH_CONSTANT, i,
                     .offset = (uint32_t)offset, .size = (uint32_t)size});
  }
  return (uint32_t)end;
}

static Storage *add_block_of(KernelBinder *kernel, StorageKind kind, Binding binding,
                             uint32_t size) {
  Storage block = {kind, .binding = binding, .is_read_only = true};
  Storage *added = add_bound_storage(kernel->program, block, LLVMArrayType2(kernel->ir->i8, size),
                                     SPACE_PUSH_CONSTANT);
  set_name(added->original, "arguments");
  return added;
}

// ClspvReflection has addresses in a uniform buffer, but in no storage buffer.
static Storage *move_to_buffer(KernelBinder *kernel, size_t first, uint32_t size) {
  bool is_uniform = size <= kernel->program->target->uniform_buffer_limit;
  Binding binding = {kernel->binder->argument_set, kernel->next_binding++, .count = 1};
  for (FerrySlot *slot = kernel->slots.items + first;
       slot < kernel->slots.items + kernel->slots.count; slot++) {
    if (!is_uniform && slot->content == FERRY_BUFFER)
      ir_refuse(kernel->ir,
                "arguments that hold addresses take %u bytes, which is more than "
                "--uniform-buffer-limit allows",
                size);
    slot->passing = FERRY_BLOCK_MEMBER;
    slot->descriptor_type = is_uniform ? DESCRIPTOR_UNIFORM_BUFFER : DESCRIPTOR_STORAGE_BUFFER;
    slot->set = binding.set;
    slot->binding = binding.binding;
  }
  return add_block_of(kernel, is_uniform ? STORAGE_UNIFORM : STORAGE_BUFFER, binding, size);
}

// The kernel may change its copy of what it takes in memory, or keep the copy's address.
static Value receive_bytes(KernelBinder *kernel, const FerrySlot *slot, Value place) {
  Ir *ir = kernel->ir;
  Value parameter = LLVMGetParam(kernel->function, slot->argument);
  if (!is_only_loaded(ir, parameter)) {
    Type type = value_type(kernel, slot->argument);
    Value copy = build_entry_alloca(ir, type);
    LLVMSetAlignment(copy, passed_alignment(ir, kernel->function, slot->argument, type));
    LLVMBuildMemCpy(ir->builder, copy, alignment_of(copy), place, WORD_BYTES,
                    constant(ir->size_type, slot->size));
    place = copy;
  }
  return build_space_cast(ir, place, address_space(parameter));
}

static Value receive(KernelBinder *kernel, const FerrySlot *slot, const Storage *block) {
  Ir *ir = kernel->ir;
  Type type = type_of(LLVMGetParam(kernel->function, slot->argument));
  if (!slot->size && !is_pointer(type))
    return LLVMConstNull(type);
  Value place = build_offset_by(ir, block->original, slot->offset);
  if (slot->content == FERRY_VALUE)
    return is_pointer(type) ? receive_bytes(kernel, slot, place)
                            : build_load(ir, type, place, WORD_BYTES);
  Value address = build_cast(ir, LLVMIntToPtr, build_load(ir, ir->i64, place, WORD_BYTES),
                             pointer_type(ir, SPACE_ADDRESS));
  return build_space_cast(ir, address, LLVMGetPointerAddressSpace(type));
}

void bind_arguments(KernelBinder *kernel) {
  static Value (*const binders[])(KernelBinder *, unsigned) = {
      [AS_BUFFER] = bind_buffer, [AS_LOCAL] = bind_local, [AS_HANDLE] = bind_handle};
  Ir *ir = kernel->ir;
  uint32_t limit = kernel->program->target->push_constant_limit;
  build_before(ir, first_code(kernel->function));
  for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
    Kind kind = kind_of(kernel->program, kernel->function, i);
    if (binders[kind])
      LLVMReplaceAllUsesWith(LLVMGetParam(kernel->function, i), binders[kind](kernel, i));
  }
  if (kernel->pushed_size > limit)
    ir_refuse(ir,
              "the kernel needs %u bytes of push constants, which is more than "
              "--push-constant-limit allows",
              kernel->pushed_size);
  size_t first = kernel->slots.count;
  uint32_t end = place_values(kernel);
  bool lacks_set = kernel->binder->needs_argument_set && !kernel->next_binding;
  Storage *buffer = end > limit || (lacks_set && first < kernel->slots.count)
                        ? move_to_buffer(kernel, first, end)
                        : NULL;
  kernel->pushed_size = buffer ? kernel->pushed_size : end;
  kernel->entry->push_constants =
      add_block_of(kernel, STORAGE_PUSH_CONSTANT, (Binding){.count = 1}, kernel->pushed_size);
  for (const FerrySlot *slot = kernel->slots.items + first;
       slot < kernel->slots.items + kernel->slots.count; slot++)
    LLVMReplaceAllUsesWith(LLVMGetParam(kernel->function, slot->argument),
                           receive(kernel, slot, buffer ? buffer : kernel->entry->push_constants));
}

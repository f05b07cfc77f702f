// What all kernels of a module are given, and the steps that bind each. The sets are numbered as
// clvk wants them, from 0 and without gaps: literal samplers, arguments, data, and printf's buffer.
#include "front/front.h"
#include "launch/binder.h"
#include "llvm/inline.h"
#include "llvm/signature.h"

FerryReflection *reflection_of(Program *program) {
  if (!program->interface.reflection)
    program->interface.reflection = NEW(program->ir->arena, FerryReflection);
  return program->interface.reflection;
}

Storage *add_bound_storage(Program *program, Storage storage, Type type, unsigned space) {
  Ir *ir = program->ir;
  storage.original = LLVMAddGlobalInAddressSpace(ir->module, type, "", space);
  Storage *added = arena_copy(ir->arena, &storage, sizeof storage);
  if (!is_opaque(added) && !added->is_untyped)
    find_storage_shape(program, added);
  map_put(ir->arena, &program->interface.bound_storages, KEY(added->original), added);
  return added;
}

Storage *add_module_buffer(Program *program, const char *name) {
  Storage buffer = {program->target->has_device_addresses ? STORAGE_DEVICE : STORAGE_BUFFER,
                    .binding.count = 1, .is_untyped = true};
  Storage *added =
      add_bound_storage(program, buffer, LLVMArrayType2(program->ir->i8, 0), SPACE_BUFFER);
  set_name(added->original, name);
  return added;
}

// ---- What all kernels are given ----------------------------------------------------------------

// Ferry's own come after those of the source.
static uint32_t first_free_spec_id(Program *program) {
  enum { MOST_IDS = INT32_MAX };
  Ir *ir = program->ir;
  uint64_t first = 0;
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!LLVMIsDeclaration(function) ||
        classify(program->callees, function)->operation != OP(SpecConstant))
      continue;
    Values calls = calls_of(ir->scratch, function);
    FOR_EACH (call, &calls)
      first = MAX(first, MIN(constant_or(operand(*call, 0), 0), (uint64_t)MOST_IDS) + 1);
  }
  return (uint32_t)first;
}

static uint32_t add_spec_constants(Binder *binder, FerryContent content, uint32_t size) {
  uint32_t id = binder->next_spec_id;
  binder->next_spec_id += size / WORD_BYTES;
  PUSH(binder->ir->arena, &binder->slots,
       (FerrySlot){content, FERRY_SPEC_CONSTANT, .size = size, .spec_id = id});
  return id;
}

static Pushed add_push_constant(Binder *binder, FerryContent content, uint32_t size) {
  binder->offsets[content] = binder->pushed_size;
  binder->pushed_size += size;
  PUSH(binder->ir->arena, &binder->slots,
       (FerrySlot){content, FERRY_PUSH_CONSTANT, .offset = binder->offsets[content], .size = size});
  return (Pushed){true, binder->offsets[content]};
}

// Tells whether it takes a descriptor.
static bool bind_module_buffer(Binder *binder, Storage *buffer, FerryContent content, uint32_t set,
                               uint32_t binding) {
  if (buffer && buffer->kind == STORAGE_DEVICE)
    buffer->pushed = add_push_constant(binder, content, ADDRESS_BYTES);
  if (!buffer || buffer->kind != STORAGE_BUFFER)
    return false;
  buffer->binding = (Binding){set, binding, .count = 1};
  PUSH(binder->ir->arena, &binder->slots,
       (FerrySlot){content, FERRY_DESCRIPTOR, .descriptor_type = DESCRIPTOR_STORAGE_BUFFER,
                   .set = set, .binding = binding});
  return true;
}

static bool has_argument_set(const Program *program, Values kernels) {
  FOR_EACH (kernel, &kernels)
    if (takes_descriptor(program, *kernel) || LLVMCountParams(*kernel))
      return true;
  return false;
}

static void bind_module(Binder *binder, Values kernels) {
  Program *program = binder->program;
  Interface *interface = &program->interface;
  binder->argument_set = binder->literal_samplers.count > 0;
  bool takes_set = has_argument_set(program, kernels);
  uint32_t set = binder->argument_set + takes_set;
  bool has_constants =
      bind_module_buffer(binder, interface->constants, FERRY_CONSTANT_DATA, set, 0);
  bool has_data =
      bind_module_buffer(binder, interface->variables, FERRY_VARIABLE_DATA, set, has_constants) ||
      has_constants;
  bool prints =
      bind_module_buffer(binder, interface->printf_buffer, FERRY_PRINTF_BUFFER, set + has_data, 0);
  binder->needs_argument_set = takes_set && (has_data || prints);

  uint32_t needs = needed_contents(program);
  for (FerryContent content = FERRY_GLOBAL_OFFSET; content <= FERRY_REGION_GROUP_OFFSET; content++)
    if (needs >> content & 1)
      add_push_constant(binder, content, TRIPLE_BYTES);
  binder->next_spec_id = first_free_spec_id(program);
  interface->group_size_id = add_spec_constants(binder, FERRY_GROUP_SIZE, TRIPLE_BYTES);
  if (needs >> FERRY_DIMENSIONS & 1)
    binder->dimensions_id = add_spec_constants(binder, FERRY_DIMENSIONS, WORD_BYTES);
}

// ---- Each kernel -------------------------------------------------------------------------------

static KernelBinder start_kernel(Binder *binder, Value function) {
  Program *program = binder->program;
  binder->ir->function = function;
  read_kernel(program);
  KernelBinder kernel = {binder, program, binder->ir, function,
                         entry_point_of(&program->interface, function)};
  kernel.entry->stage = SpvExecutionModelGLCompute;
  survey_images(&kernel);
  bind_literal_samplers(&kernel);
  return kernel;
}

static void bind_kernel(KernelBinder *kernel, FerryEntryPoint *described) {
  Ir *ir = kernel->ir;
  Binder *binder = kernel->binder;
  ir->function = kernel->function;
  *described = describe_kernel(ir, kernel->function, kernel->entry);
  kernel->pushed_size = binder->pushed_size;
  bind_arguments(kernel);
  FOR_EACH (slot, &binder->slots)
    PUSH(ir->arena, &kernel->slots, *slot);
  described->slots = kernel->slots.items;
  described->slot_count = kernel->slots.count;
  described->push_constant_size = kernel->pushed_size;
  kernel->entry->reflection = described;

  Type type = LLVMFunctionType(ir->void_type, NULL, 0, false);
  Value entry = ir->function = retype_function(ir, kernel->function, type, 0);
  LLVMSetFunctionCallConv(kernel->function, LLVMSPIRFUNCCallConv);
  map_put(ir->arena, &kernel->program->interface.entry_points, KEY(kernel->function), NULL);
  map_put(ir->arena, &kernel->program->interface.entry_points, KEY(entry), kernel->entry);
  promote_and_simplify(ir, entry);
}

void bind_kernels(Program *program) {
  Ir *ir = program->ir;
  Binder binder = {program, ir};
  Values functions = {0};
  VECTOR(KernelBinder) kernels = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!is_kernel(function) || LLVMIsDeclaration(function))
      continue;
    PUSH(ir->arena, &functions, function);
    PUSH(ir->arena, &kernels, start_kernel(&binder, function));
    arena_reset(ir->scratch);
  }
  bind_module(&binder, functions);
  FerryEntryPoint *described = NEW_ARRAY(ir->arena, FerryEntryPoint, kernels.count);
  for (size_t i = 0; i < kernels.count; i++) {
    bind_kernel(&kernels.items[i], &described[i]);
    arena_reset(ir->scratch);
  }
  FOR_EACH_FUNCTION (function, ir->module) {
    const EntryPoint *entry = entry_point_of(&program->interface, ir->function = function);
    lower_work_items(&binder, function, entry ? entry->push_constants : NULL);
    arena_reset(ir->scratch);
  }
}

// The reflection of shaders, and the source's own specialization constants in that of kernels.
#include "launch/binder.h"
#include "mapping/builtins/images.h"

// Of Vulkan's VkShaderStageFlagBits.
static uint32_t stage_flag(SpvExecutionModel stage) {
  return stage == SpvExecutionModelVertex ? 0x1 : stage == SpvExecutionModelFragment ? 0x10 : 0x20;
}

DescriptorType descriptor_type_of(const Storage *storage) {
  static const DescriptorType images[2][2] = {
      {DESCRIPTOR_STORAGE_IMAGE, DESCRIPTOR_SAMPLED_IMAGE},
      {DESCRIPTOR_STORAGE_TEXELS, DESCRIPTOR_UNIFORM_TEXELS}};
  if (storage->kind != STORAGE_IMAGE)
    return storage->kind == STORAGE_SAMPLER   ? DESCRIPTOR_SAMPLER
           : storage->kind == STORAGE_UNIFORM ? DESCRIPTOR_UNIFORM_BUFFER
                                              : DESCRIPTOR_STORAGE_BUFFER;
  if (handle_opcode(storage->handle) == SpvOpTypeSampledImage)
    return DESCRIPTOR_COMBINED_IMAGE_SAMPLER;
  return images[handle_number(storage->handle, IMAGE_DIM) == SpvDimBuffer][storage->is_read_only];
}

typedef struct {
  Program *program;
  Ir *ir;
  Map slots;  // of each entry point
  Map listed; // the set of resources or numbers that each has a slot for
} Reflector;

static void add_slot(Reflector *reflector, Value function, uint64_t key, FerrySlot slot) {
  Ir *ir = reflector->ir;
  Map *listed = map_record(ir->scratch, &reflector->listed, KEY(function), sizeof(Map));
  Slots *slots = map_record(ir->scratch, &reflector->slots, KEY(function), sizeof(Slots));
  if (map_add(ir->scratch, listed, key))
    PUSH(ir->arena, slots, slot);
}

static void add_uses(Reflector *reflector, const Storage *storage, Value variable) {
  bool is_pushed = storage->kind == STORAGE_PUSH_CONSTANT;
  FerrySlot slot = {FERRY_PUSH_CONSTANTS, FERRY_PUSH_CONSTANT,
                    .size = is_pushed ? (uint32_t)round_up(storage->shape->size, WORD_BYTES) : 0};
  if (!is_pushed)
    slot = (FerrySlot){FERRY_RESOURCE,
                       FERRY_DESCRIPTOR,
                       .descriptor_type = descriptor_type_of(storage),
                       .set = storage->binding.set,
                       .binding = storage->binding.binding,
                       .count = storage->binding.count};
  slot.name = storage->name.length ? storage->name.start : "";
  FOR_EACH_USE (use, variable)
    if (LLVMIsAInstruction(LLVMGetUser(use)))
      add_slot(reflector, function_around(LLVMGetUser(use)), KEY(storage), slot);
}

static void add_resources(Reflector *reflector) {
  Program *program = reflector->program;
  FOR_EACH (resource, &program->interface.resources)
    for (const Storage *view = *resource; view; view = view->next_view)
      if (view->variable)
        add_uses(reflector, *resource, view->variable);
  FOR_EACH_GLOBAL (global, reflector->ir->module) {
    const Storage *storage = map_get(&program->storages, KEY(global)).pointer;
    if (storage && storage->kind == STORAGE_PUSH_CONSTANT)
      add_uses(reflector, storage, global);
  }
}

// A kernel's may be in a function that several share, so all have all.
static void add_specialization(Reflector *reflector, Value call, Values entry_points) {
  const Program *program = reflector->program;
  uint64_t id =
      LLVMGetNumArgOperands(call) ? constant_or(operand(call, 0), UINT64_MAX) : UINT64_MAX;
  bool is_kernels = program->target->emulates_opencl;
  if (id > UINT32_MAX || (is_kernels && id >= program->interface.group_size_id))
    return;
  unsigned bits = lane_bits(reflector->ir, type_of(call));
  FerrySlot slot = {FERRY_SPECIALIZATION, FERRY_SPEC_CONSTANT,
                    .size = bits > 1 ? bits / 8 : WORD_BYTES, .spec_id = (uint32_t)id};
  FOR_EACH (function, &entry_points)
    if (is_kernels || *function == function_around(call))
      add_slot(reflector, *function, PAIR_KEY(UINT32_MAX, id), slot);
}

static FerryStageVariable describe_variable(const Ir *ir, const StageVariable *variable) {
  Type leaf = variable->type;
  while (is_aggregate(leaf))
    leaf = member_type(leaf, 0);
  return (FerryStageVariable){
      variable->name,           variable->is_output, variable->builtin,         variable->location,
      variable->location_count, variable->component, is_float(lane_type(leaf)), lane_bits(ir, leaf),
      lane_count(leaf)};
}

static FerryEntryPoint describe_shader(const Ir *ir, Value function, const EntryPoint *entry) {
  FerryStageVariable *variables = NEW_ARRAY(ir->arena, FerryStageVariable, entry->variables.count);
  for (size_t i = 0; i < entry->variables.count; i++)
    variables[i] = describe_variable(ir, &entry->variables.items[i]);
  FerryEntryPoint described = {
      arena_copy(ir->arena, name_of(function).start, name_of(function).length), FERRY_SHADER,
      .attributes = "", .variables = variables, .variable_count = entry->variables.count};
  memcpy(described.required_group_size, entry->group_size, sizeof entry->group_size);
  return described;
}

static FerryEntryPoint describe(Reflector *reflector, Value function) {
  Ir *ir = reflector->ir;
  const EntryPoint *entry = entry_point_of(&reflector->program->interface, function);
  FerryEntryPoint described =
      entry->reflection ? *entry->reflection : describe_shader(ir, function, entry);
  Slots *slots = map_record(ir->scratch, &reflector->slots, KEY(function), sizeof(Slots));
  FOR_EACH (slot, slots)
    described.push_constant_size += slot->content == FERRY_PUSH_CONSTANTS ? slot->size : 0;
  for (size_t i = 0; i < described.slot_count; i++)
    PUSH(ir->arena, slots, described.slots[i]);
  described.stage = stage_flag(entry->stage);
  described.slots = slots->items;
  described.slot_count = slots->count;
  return described;
}

void complete_reflection(Program *program) {
  Ir *ir = program->ir;
  Reflector reflector = {program, ir};
  Values entry_points = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (entry_point_of(&program->interface, function))
      PUSH(ir->scratch, &entry_points, function);
  if (!program->target->emulates_opencl)
    add_resources(&reflector);
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!LLVMIsDeclaration(function) ||
        classify(program->callees, function)->operation != OP(SpecConstant))
      continue;
    Values calls = calls_of(ir->scratch, function);
    while (calls.count)
      add_specialization(&reflector, POP(&calls), entry_points);
  }
  FerryEntryPoint *described = NEW_ARRAY(ir->arena, FerryEntryPoint, entry_points.count);
  for (size_t i = 0; i < entry_points.count; i++)
    described[i] = describe(&reflector, entry_points.items[i]);
  reflection_of(program)->entry_points = described;
  reflection_of(program)->entry_point_count = entry_points.count;
}

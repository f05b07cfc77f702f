// The reflection of kernels as NonSemantic.ClspvReflection, whose operands are all constants and
// strings.
#include "emit/logical.h"

#include <spirv/unified1/NonSemanticClspvReflection.h>

#define CLSPV(name) NonSemanticClspvReflection##name

enum { DESCRIPTOR_TYPES = 8, UNIFORM_BUFFER = 6 }; // of Vulkan's

typedef struct {
  Emitter *emitter;
  const FerryReflection *module;
  Id set, void_type;
  Map strings;
  Words operands;
} Reflector;

// A letter for each operand:
//   k  the kernel       a  the argument's index     i  its description
//   s b o n  the set, the binding, the offset and the size
//   x y z    the number of the first, second and third specialization constant
//   m  the sampler's mask     d  the data     p  the size of printf's buffer     1  just that
typedef struct {
  FerryContent content;
  FerryPassing passing;
  uint32_t descriptor_type; // or DESCRIPTOR_TYPES for any
  uint32_t instruction;
  const char *operands;
} Row;

#define ROW(content, passing, name, operands)                                                      \
  {FERRY_##content, FERRY_##passing, DESCRIPTOR_TYPES, CLSPV(name), operands}
#define IMAGE_ROW(type, name) {FERRY_IMAGE, FERRY_DESCRIPTOR, type, CLSPV(Argument##name), "kasbi"}

static const Row rows[] = {
    ROW(VALUE, PUSH_CONSTANT, ArgumentPodPushConstant, "kaoni"),
    {FERRY_VALUE, FERRY_BLOCK_MEMBER, UNIFORM_BUFFER, CLSPV(ArgumentPodUniform), "kasboni"},
    ROW(VALUE, BLOCK_MEMBER, ArgumentPodStorageBuffer, "kasboni"),
    ROW(BUFFER, DESCRIPTOR, ArgumentStorageBuffer, "kasbi"),
    ROW(BUFFER, PUSH_CONSTANT, ArgumentPointerPushConstant, "kaoni"),
    ROW(BUFFER, BLOCK_MEMBER, ArgumentPointerUniform, "kasboni"),
    ROW(LOCAL_SIZE, SPEC_CONSTANT, ArgumentWorkgroup, "kax1i"),
    IMAGE_ROW(2, SampledImage),
    IMAGE_ROW(3, StorageImage),
    IMAGE_ROW(4, UniformTexelBuffer),
    IMAGE_ROW(5, StorageTexelBuffer),
    ROW(SAMPLER, DESCRIPTOR, ArgumentSampler, "kasbi"),
    ROW(CHANNEL_ORDER, PUSH_CONSTANT, ImageArgumentInfoChannelOrderPushConstant, "kaon"),
    ROW(CHANNEL_TYPE, PUSH_CONSTANT, ImageArgumentInfoChannelDataTypePushConstant, "kaon"),
    ROW(SAMPLER_MASK, PUSH_CONSTANT, NormalizedSamplerMaskPushConstant, "kaon"),
    ROW(LITERAL_SAMPLER, DESCRIPTOR, LiteralSampler, "sbm"),
    ROW(CONSTANT_DATA, DESCRIPTOR, ConstantDataStorageBuffer, "sbd"),
    ROW(CONSTANT_DATA, PUSH_CONSTANT, ConstantDataPointerPushConstant, "ond"),
    ROW(VARIABLE_DATA, DESCRIPTOR, ProgramScopeVariablesStorageBuffer, "sbd"),
    ROW(VARIABLE_DATA, PUSH_CONSTANT, ProgramScopeVariablePointerPushConstant, "ond"),
    ROW(PRINTF_BUFFER, DESCRIPTOR, PrintfBufferStorageBuffer, "sbp"),
    ROW(PRINTF_BUFFER, PUSH_CONSTANT, PrintfBufferPointerPushConstant, "onp"),
    ROW(DIMENSIONS, SPEC_CONSTANT, SpecConstantWorkDim, "x"),
    ROW(GROUP_SIZE, SPEC_CONSTANT, SpecConstantWorkgroupSize, "xyz"),
    ROW(GLOBAL_OFFSET, PUSH_CONSTANT, PushConstantGlobalOffset, "on"),
    ROW(GLOBAL_SIZE, PUSH_CONSTANT, PushConstantGlobalSize, "on"),
    ROW(ENQUEUED_GROUP_SIZE, PUSH_CONSTANT, PushConstantEnqueuedLocalSize, "on"),
    ROW(GROUP_COUNT, PUSH_CONSTANT, PushConstantNumWorkgroups, "on"),
    ROW(REGION_OFFSET, PUSH_CONSTANT, PushConstantRegionOffset, "on"),
    ROW(REGION_GROUP_OFFSET, PUSH_CONSTANT, PushConstantRegionGroupOffset, "on"),
};

static Id string_id(Reflector *reflector, const char *text) {
  Emitter *emitter = reflector->emitter;
  MapValue *known =
      map_place(emitter->ir->arena, &reflector->strings,
                KEY(LLVMMDStringInContext2(emitter->ir->context, text, strlen(text))));
  if (!known->number) {
    known->number = builder_new_id(&emitter->builder);
    builder_add_with_string(&emitter->builder, SECTION_SOURCE, SpvOpString,
                            WORDS((Id)known->number), slice_of(text), NO_WORDS);
  }
  return (Id)known->number;
}

static void start(Reflector *reflector, uint32_t instruction) {
  reflector->operands.count = 0;
  words_append(reflector->emitter->ir->arena, &reflector->operands,
               WORDS(reflector->set, instruction));
}

static void add_id(Reflector *reflector, Id id) {
  PUSH(reflector->emitter->ir->arena, &reflector->operands, id);
}

static void add_numbers(Reflector *reflector, const uint32_t *numbers, size_t count) {
  for (size_t i = 0; i < count; i++)
    add_id(reflector, integer_id(reflector->emitter, numbers[i]));
}

// They come after all that they name.
static Id finish(Reflector *reflector) {
  Builder *builder = &reflector->emitter->builder;
  Id id = builder_new_id(builder);
  builder_write_result(builder, &builder->sections[SECTION_DEFINITIONS], SpvOpExtInst,
                       reflector->void_type, id, reflector->operands.items,
                       reflector->operands.count);
  return id;
}

static Id data_id(Reflector *reflector, FerryContent content) {
  const FerryReflection *module = reflector->module;
  bool is_constant = content == FERRY_CONSTANT_DATA;
  const uint8_t *bytes = is_constant ? module->constant_data : module->variable_data;
  size_t size = is_constant ? module->constant_data_size : module->variable_data_size;
  char *digits = arena_allocate(reflector->emitter->ir->scratch, 2 * size + 1, 1);
  for (size_t i = 0; i < 2 * size; i++)
    digits[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
  return string_id(reflector, digits);
}

static Id argument_id(Reflector *reflector, const FerryArgument *argument) {
  start(reflector, CLSPV(ArgumentInfo));
  add_id(reflector, string_id(reflector, argument->name));
  if (*argument->type_name) {
    add_id(reflector, string_id(reflector, argument->type_name));
    add_numbers(reflector, WORDS(argument->address_qualifier, argument->access_qualifier,
                                 argument->type_qualifier));
  }
  return finish(reflector);
}

static void write_slot(Reflector *reflector, const FerryEntryPoint *entry, Id kernel,
                       const FerrySlot *slot) {
  const Row *row = rows;
  while (
      row->content != slot->content || row->passing != slot->passing ||
      (row->descriptor_type != DESCRIPTOR_TYPES && row->descriptor_type != slot->descriptor_type))
    row++;
  static const char letters[] = "asbonxyzmp1";
  const uint32_t numbers[] = {slot->argument,
                              slot->set,
                              slot->binding,
                              slot->offset,
                              slot->size,
                              slot->spec_id,
                              slot->spec_id + 1,
                              slot->spec_id + 2,
                              slot->sampler_mask,
                              reflector->module->printf_buffer_size,
                              1};
  Id info =
      strchr(row->operands, 'i') ? argument_id(reflector, &entry->arguments[slot->argument]) : 0;
  start(reflector, row->instruction);
  for (const char *letter = row->operands; *letter; letter++) {
    if (strchr(letters, *letter))
      add_numbers(reflector, &numbers[strchr(letters, *letter) - letters], 1);
    else
      add_id(reflector, *letter == 'k'   ? kernel
                        : *letter == 'i' ? info
                                         : data_id(reflector, slot->content));
  }
  finish(reflector);
}

// clvk gives the buffer to all kernels of a module that prints, so all have the flag.
static void write_kernel(Reflector *reflector, const Kernel *kernel) {
  const FerryEntryPoint *entry = kernel->reflection;
  start(reflector, CLSPV(Kernel));
  add_id(reflector, kernel->symbol->self.id);
  add_id(reflector, string_id(reflector, entry->name));
  add_numbers(reflector, WORDS((uint32_t)entry->argument_count,
                               reflector->module->format_count ? CLSPV(MayUsePrintf) : 0));
  add_id(reflector, string_id(reflector, entry->attributes));
  Id id = finish(reflector);
  if (entry->required_group_size[0]) {
    start(reflector, CLSPV(PropertyRequiredWorkgroupSize));
    add_id(reflector, id);
    add_numbers(reflector, entry->required_group_size, 3);
    finish(reflector);
  }
  for (const FerrySlot *slot = entry->slots; slot < entry->slots + entry->slot_count; slot++)
    if (slot->content < FERRY_LITERAL_SAMPLER)
      write_slot(reflector, entry, id, slot);
}

static void write_module_slots(Reflector *reflector, const FerryEntryPoint *entry) {
  for (const FerrySlot *slot = entry->slots; slot < entry->slots + entry->slot_count; slot++) {
    if (slot->content == FERRY_VARIABLE_DATA &&
        reflector->module->variable_data_size > LONGEST_REFLECTED_DATA)
      ir_warn(reflector->emitter->ir,
              "NonSemantic.ClspvReflection lacks the program's variables, "
              "which are too large for it; Ferry's own reflection has them");
    else if (slot->content >= FERRY_LITERAL_SAMPLER)
      write_slot(reflector, entry, 0, slot);
  }
}

static void write_format(Reflector *reflector, uint32_t index) {
  const FerryFormat *format = &reflector->module->formats[index];
  start(reflector, CLSPV(PrintfInfo));
  add_numbers(reflector, &index, 1);
  add_id(reflector, string_id(reflector, format->text));
  add_numbers(reflector, format->argument_sizes, format->argument_count);
  finish(reflector);
}

static void write_workgroup_variable(Reflector *reflector, Value variable) {
  Emitter *emitter = reflector->emitter;
  start(reflector, CLSPV(WorkgroupVariableSize));
  add_id(reflector, variable_symbol(emitter, variable)->self.id);
  add_numbers(reflector, WORDS((uint32_t)allocated_size(emitter->ir, held_type(variable))));
  finish(reflector);
}

void emit_reflection(Emitter *emitter) {
  if (emitter->target->denies_non_semantic_info)
    return;
  Reflector reflector = {emitter, emitter->program->interface.reflection};
  reflector.set = builder_import(&emitter->builder, "NonSemantic.ClspvReflection.5");
  reflector.void_type = type_id(emitter, emitter->ir->void_type);
  FOR_EACH (kernel, &emitter->kernels)
    write_kernel(&reflector, kernel);
  write_module_slots(&reflector, emitter->kernels.items->reflection);
  for (uint32_t i = 0; i < reflector.module->format_count; i++)
    write_format(&reflector, i);
  FOR_EACH (variable, &emitter->workgroup_variables)
    write_workgroup_variable(&reflector, *variable);
}

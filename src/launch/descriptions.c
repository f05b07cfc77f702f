// What the source says about a kernel, as OpenCL's queries would give it.
#include "launch/binder.h"
#include "mapping/builtins/handles.h"
#include "llvm/metadata.h"

// From OpenCL's cl.h.
enum { ADDRESS_GLOBAL = 0x119B, ADDRESS_LOCAL, ADDRESS_CONSTANT, ADDRESS_PRIVATE };
enum { ACCESS_READ_ONLY = 0x11A0, ACCESS_NONE = 0x11A3 };
enum { TYPE_CONST = 1, TYPE_RESTRICT = 2, TYPE_VOLATILE = 4 };

static const char *kept(const Ir *ir, Slice text) {
  return text.length ? arena_copy(ir->arena, text.start, text.length) : "";
}

static uint32_t address_qualifier(const Ir *ir, Value kernel, unsigned index) {
  Type type = type_of(LLVMGetParam(kernel, index));
  if (!is_pointer(type) || passed_in_memory(ir, kernel, index))
    return handle_opcode(type) == SpvOpTypeImage ? ADDRESS_GLOBAL : ADDRESS_PRIVATE;
  unsigned space = LLVMGetPointerAddressSpace(type);
  return space == SPACE_LOCAL      ? ADDRESS_LOCAL
         : space == SPACE_CONSTANT ? ADDRESS_CONSTANT
                                   : ADDRESS_GLOBAL;
}

static FerryArgument describe_argument(const Ir *ir, Value kernel, unsigned index,
                                       const KernelArgument *argument) {
  Value parameter = LLVMGetParam(kernel, index);
  Type type = type_of(parameter);
  return (FerryArgument){
      kept(ir, argument->name.length ? argument->name : name_of(parameter)),
      kept(ir, attached_string(ir, kernel, "kernel_arg_type", index)),
      address_qualifier(ir, kernel, index),
      handle_opcode(type) == SpvOpTypeImage ? ACCESS_READ_ONLY + handle_number(type, IMAGE_ACCESS)
                                            : ACCESS_NONE,
      (argument->is_const ? TYPE_CONST : 0U) | (argument->is_restrict ? TYPE_RESTRICT : 0U) |
          (argument->is_volatile ? TYPE_VOLATILE : 0U)};
}

static void add_attribute_text(const Ir *ir, Text *text, const char *name, const uint32_t *numbers,
                               size_t count) {
  TEXT_ADD(ir->arena, text, text->count ? " " : "", name);
  for (size_t i = 0; i < count; i++)
    TEXT_ADD(ir->arena, text, i ? "," : "(", number_text(ir->scratch, numbers[i]));
  TEXT_ADD(ir->arena, text, ")");
}

// Tells whether the mode is one of OpenCL's own, which Vulkan has no place for.
static bool take_mode(const Ir *ir, FerryEntryPoint *described, Text *attributes, uint32_t mode,
                      const uint32_t *operands) {
  switch (mode) {
  case SpvExecutionModeLocalSize:
  case SpvExecutionModeLocalSizeId:
    memcpy(described->required_group_size, operands, sizeof described->required_group_size);
    add_attribute_text(ir, attributes, "reqd_work_group_size", operands, 3);
    return true;
  case SpvExecutionModeLocalSizeHint:
    add_attribute_text(ir, attributes, "work_group_size_hint", operands, 3);
    return true;
  case SpvExecutionModeSubgroupSize:
    described->required_subgroup_size = operands[0];
    add_attribute_text(ir, attributes, "intel_reqd_sub_group_size", operands, 1);
    return true;
  case SpvExecutionModeInitializer:
  case SpvExecutionModeFinalizer:
    described->role = mode == SpvExecutionModeInitializer ? FERRY_INITIALIZER : FERRY_FINALIZER;
    return true;
  default:
    return !changes_results(mode);
  }
}

static void add_type_hint(const Ir *ir, Value kernel, Text *attributes) {
  Values hint = node_operands(ir->scratch, attached_node(ir, kernel, "vec_type_hint"));
  Type type = hint.count && hint.items[0] ? type_of(hint.items[0]) : NULL;
  SourceType source = type ? source_type_of(ir, type, node_number(hint, 1, 0)) : (SourceType){0};
  if (source.base >= BASE_CHAR && source.base <= BASE_DOUBLE)
    TEXT_ADD(ir->arena, attributes, attributes->count ? " " : "", "vec_type_hint(",
             type_name(ir->scratch, source), ")");
}

FerryEntryPoint describe_kernel(Ir *ir, Value kernel, EntryPoint *entry) {
  size_t count = LLVMCountParams(kernel), listed_count = 0;
  FerryArgument *arguments = NEW_ARRAY(ir->arena, FerryArgument, count);
  for (unsigned i = 0; i < count; i++)
    arguments[i] = describe_argument(ir, kernel, i, &entry->arguments[i]);
  FerryEntryPoint described = {kept(ir, name_of(kernel)), .arguments = arguments,
                               .argument_count = count};
  Text attributes = {0};
  FOR_EACH (stated, &entry->properties)
    take_mode(ir, &described, &attributes, stated->row->value, stated->operands);
  FOR_EACH (listed, &entry->listed_modes) {
    uint32_t operands[MOST_PROPERTY_OPERANDS];
    for (size_t i = 0; i < MOST_PROPERTY_OPERANDS; i++)
      operands[i] = (uint32_t)node_number(listed->operands, i, 1);
    if (!take_mode(ir, &described, &attributes, listed->mode, operands))
      entry->listed_modes.items[listed_count++] = *listed;
  }
  add_type_hint(ir, kernel, &attributes);
  described.attributes = attributes.count ? attributes.items : "";
  entry->listed_modes.count = listed_count;
  entry->properties.count = entry->argument_strings.count = entry->register_limit.count = 0;
  return described;
}

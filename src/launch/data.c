// The module's variables. Those that change share one buffer of the host's. The constants whose
// address matters share one table, which is a buffer too if the options say so. Either has its
// place in the address map, so an initializer's pointers are numbers and need no relocation.
#include "launch/binder.h"
#include "legalize/legalizer.h"
#include "link/reach.h"
#include "mapping/decorations/decorations.h"
#include "program/address_map.h"

enum { LONGEST_KEPT_TABLE = 256, LEAST_ALIGNMENT = 16 };

typedef struct {
  Range range;
  Values members;
  uint64_t size;
  uint32_t spaces;
  uint8_t *bytes;
} Data;

typedef struct {
  Program *program;
  Ir *ir;
  Map addresses; // of the members
} Packer;

// ---- Initializers as bytes ---------------------------------------------------------------------

static uint64_t low_bits(const Ir *ir, uint64_t value, Type type) {
  return value & UINT64_MAX >> (64 - MIN(lane_bits(ir, type), 64U));
}

// needs_lowering has bounded the depth.
static uint64_t evaluate(Packer *packer, Value constant) {
  Ir *ir = packer->ir;
  if (is_zero(constant) || LLVMIsUndef(constant))
    return 0;
  if (short_integer(constant))
    return LLVMConstIntGetZExtValue(constant);
  if (LLVMIsAFunction(constant))
    return evaluate(packer, function_number(packer->program->legalizer, constant));
  uint64_t address = map_get(&packer->addresses, KEY(constant)).number;
  if (address)
    return address;
  LLVMOpcode opcode = opcode_of(constant);
  bool is_binary = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMXor;
  bool is_offset = opcode == LLVMGetElementPtr && has_constant_indexes(constant);
  if (!opcode || is_vector(type_of(constant)) || lane_bits(ir, type_of(constant)) > 64 ||
      (operand_count(constant) > 1 && !is_binary && !is_offset))
    ir_refuse(ir, "on Vulkan an initializer can't hold this address");
  uint64_t first = evaluate(packer, operand(constant, 0));
  uint64_t second = is_offset   ? evaluate(packer, build_address_offset(ir, constant))
                    : is_binary ? evaluate(packer, operand(constant, 1))
                                : 0;
  return low_bits(ir,
                  opcode == LLVMSub   ? first - second
                  : opcode == LLVMXor ? first ^ second
                                      : first + second,
                  type_of(constant));
}

static void write_constant(Packer *packer, Value constant, uint8_t *bytes) {
  Ir *ir = packer->ir;
  Type type = type_of(constant);
  if (is_zero(constant) || LLVMIsUndef(constant))
    return;
  if (is_pointer(type) || LLVMIsAConstantExpr(constant)) {
    uint64_t value = evaluate(packer, constant);
    for (uint64_t i = 0; i < LLVMStoreSizeOfType(ir->layout, type); i++)
      bytes[i] = (uint8_t)(value >> 8 * i);
  } else if (!LLVMIsAConstantDataSequential(constant) &&
             (is_aggregate(type) || is_pointer(lane_type(type)))) {
    for (unsigned i = 0; i < member_count(type); i++)
      write_constant(packer, LLVMGetAggregateElement(constant, i),
                     bytes + member_offset(ir, type, i));
  } else {
    Value raw = LLVMIsAConstantDataSequential(constant)
                    ? constant
                    : bytes_of_numbers(packer->program->legalizer, constant);
    size_t size = 0;
    const char *elements = is_zero(raw) ? "" : accessor_raw_elements(raw, &size);
    memcpy(bytes, elements, size);
  }
}

static uint64_t offset_of(const Packer *packer, const Data *data, Value member) {
  return map_get(&packer->addresses, KEY(member)).number -
         range_start(packer->program->target, data->range);
}

static void write_members(Packer *packer, Data *data) {
  data->size = round_up(data->size, WORD_BYTES);
  data->bytes = arena_allocate(packer->ir->arena, data->size, 1);
  FOR_EACH (member, &data->members)
    write_constant(packer, LLVMGetInitializer(packer->ir->at = *member),
                   data->bytes + offset_of(packer, data, *member));
}

// ---- Choosing the members ----------------------------------------------------------------------

static Values used_variables(Ir *ir) {
  Reach reach = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    add_reached(ir->scratch, &reach, function);
  for (Value global; (global = next_reached(ir->scratch, &reach));)
    follow_references(ir->scratch, &reach, global);
  Values used = {0};
  FOR_EACH_GLOBAL (variable, ir->module) {
    if (is_reached(&reach, variable) && LLVMGetInitializer(variable) &&
        !is_annotation_text(variable))
      PUSH(ir->scratch, &used, variable);
    else if (!is_reached(&reach, variable) && LLVMGetInitializer(variable))
      LLVMSetInitializer(variable, LLVMGetUndef(LLVMGlobalGetValueType(variable)));
  }
  return used;
}

static bool holds_address(Ir *ir, Value variable) {
  Reach reach = {0};
  add_reached(ir->scratch, &reach, LLVMGetInitializer(variable));
  return next_reached(ir->scratch, &reach);
}

static void add_member(Packer *packer, Data *data, Value variable) {
  Ir *ir = packer->ir;
  const Target *target = packer->program->target;
  uint64_t offset = round_up(data->size, LLVMPreferredAlignmentOfGlobal(ir->layout, variable));
  // Each has an address of its own, even if it is empty.
  data->size = offset + MAX(allocated_size(ir, LLVMGlobalGetValueType(variable)), 1);
  if (data->size > range_size(target, data->range) || data->size < offset)
    ir_refuse(ir, "on Vulkan the module's %s have a limit of %u MiB",
              data->range == RANGE_CONSTANTS ? "constants" : "variables",
              (unsigned)(range_size(target, data->range) >> 20));
  map_put_number(ir->scratch, &packer->addresses, KEY(variable),
                 range_start(target, data->range) + offset);
  PUSH(ir->scratch, &data->members, variable);
}

// clvk has three sets, and numbers them without a gap for a kernel that takes no descriptor.
static bool can_bind_constants(const Program *program) {
  if (!program->options->binds_constant_data || program->target->has_device_addresses)
    return program->options->binds_constant_data;
  FOR_EACH_FUNCTION (function, program->ir->module)
    if (is_kernel(function) && !takes_descriptor(program, function))
      return false;
  return !program->interface.printf_buffer;
}

static void sort_variable(Packer *packer, Value variable, Data *constants, Data *variables,
                          bool binds_constants) {
  Ir *ir = packer->ir;
  Legalizer *legalizer = packer->program->legalizer;
  Type type = LLVMGlobalGetValueType(ir->at = variable);
  illegalities_of(legalizer, type); // these two refuse what nests too deeply
  needs_lowering(legalizer, LLVMGetInitializer(variable));
  accessor_drop_dead_users(variable);
  bool is_table = is_only_loaded(ir, variable);
  if (is_table && has_local_linkage(variable))
    LLVMSetGlobalConstant(variable, true);
  Data *data = never_changes(variable) ? constants : variables;
  packer->program->device_spaces &= ~space_bit(address_space(variable));
  data->spaces |= is_table ? 0 : space_bit(address_space(variable));
  if (data == variables || !is_table || holds_address(ir, variable) ||
      (binds_constants && allocated_size(ir, type) > LONGEST_KEPT_TABLE))
    add_member(packer, data, variable);
}

// ---- Replacing them ----------------------------------------------------------------------------

static Storage *table_of(Program *program, const Data *data) {
  Ir *ir = program->ir;
  Value bytes = LLVMConstStringInContext2(ir->context, (char *)data->bytes, data->size, true);
  Value table = add_constant_variable(ir, bytes, LEAST_ALIGNMENT);
  set_name(table, "constants");
  Storage *storage = new_variable_storage(program, table);
  map_put(ir->arena, &program->interface.bound_storages, KEY(table), storage);
  return storage;
}

static Storage *replace_members(Packer *packer, const Data *data, Storage *storage) {
  Ir *ir = packer->ir;
  storage->address = range_start(packer->program->target, data->range);
  storage->spaces = data->spaces;
  storage->room = data->size;
  FOR_EACH (member, &data->members) {
    Value offset = constant(ir->size_type, offset_of(packer, data, *member));
    Value address = LLVMConstGEP2(ir->i8, storage->original, &offset, 1);
    LLVMReplaceAllUsesWith(*member, LLVMConstPointerCast(address, type_of(*member)));
  }
  FOR_EACH (member, &data->members)
    accessor_erase_global(*member);
  return storage;
}

static Storage *place_constants(Packer *packer, const Data *data, bool binds) {
  Program *program = packer->program;
  if (!binds || data->size > LONGEST_REFLECTED_DATA)
    return replace_members(packer, data, table_of(program, data));
  reflection_of(program)->constant_data = data->bytes;
  reflection_of(program)->constant_data_size = data->size;
  Storage *buffer = add_module_buffer(program, "constants");
  buffer->is_read_only = true;
  return replace_members(packer, data, buffer);
}

static Storage *place_variables(Packer *packer, const Data *data) {
  Ir *ir = packer->ir;
  FerryReflection *reflection = reflection_of(packer->program);
  VECTOR(FerryVariable) listed = {0};
  FOR_EACH (member, &data->members)
    if (is_visible_to_host(*member))
      PUSH(ir->arena, &listed,
           (FerryVariable){arena_copy(ir->arena, name_of(*member).start, name_of(*member).length),
                           offset_of(packer, data, *member),
                           allocated_size(ir, LLVMGlobalGetValueType(*member))});
  reflection->variables = listed.items;
  reflection->variable_count = listed.count;
  reflection->variable_data = data->bytes;
  reflection->variable_data_size = data->size;
  return replace_members(packer, data, add_module_buffer(packer->program, "variables"));
}

void pack_module_data(Program *program) {
  Ir *ir = program->ir;
  Packer packer = {program, ir};
  Data constants = {RANGE_CONSTANTS}, variables = {RANGE_VARIABLES};
  bool binds = can_bind_constants(program);
  program->device_spaces = program->target->has_device_addresses ? space_bit(SPACE_GLOBAL) : 0;
  Values used = used_variables(ir);
  FOR_EACH (variable, &used)
    if (address_space(*variable) != SPACE_LOCAL)
      sort_variable(&packer, *variable, &constants, &variables, binds);
  write_members(&packer, &constants);
  write_members(&packer, &variables);
  ir->at = NULL;
  if (constants.members.count)
    program->interface.constants = place_constants(&packer, &constants, binds);
  if (variables.members.count)
    program->interface.variables = place_variables(&packer, &variables);
  program->legalizer->checked_constants = program->legalizer->constant_extents = (Map){0};
}

// Within functions: lines, scopes, and where variables are.
#include "emit/debug/writer.h"
#include "mapping/builtins/handles.h"

static void add_to_code(DebugWriter *writer, unsigned opcode, const uint32_t *operands,
                        size_t count) {
  write_debug(writer, writer->emitter->body.code, 0, opcode, operands, count);
}

// Most instructions here take an id, and must leave enough of them for the code.
static bool has_set(DebugWriter *writer) {
  bool has_ids = writer->emitter->builder.bound < SPIRV_MOST_IDS / 2;
  if (!has_ids)
    warn_of_debug_loss(writer, "the rest of the code, since the module is short of ids");
  return writer->set != DEBUG_SET_NONE && has_ids;
}

static bool is_non_semantic(const DebugWriter *writer) {
  return writer->set == DEBUG_SET_SHADER_100 || writer->set == DEBUG_SET_SHADER_200;
}

void debug_function(DebugWriter *writer, Value function) {
  writer->dominators = (Dominators){0};
  writer->position = (DebugPosition){0};
  DebugRef subprogram = LLVMGetSubprogram(function);
  if (!subprogram || !has_set(writer))
    return;
  writer->unit = accessor_read_debug_node(subprogram).links[DI_UNIT];
  DebugEntry *entry = request_node(writer, subprogram);
  entry->symbol = writer->emitter->body.symbol->self.id;
  if (!is_non_semantic(writer))
    return;
  add_to_code(writer, DEBUG(FunctionDefinition), WORDS(entry->id, entry->symbol));
  if (is_kernel(function))
    PUSH(writer->ir->arena, &writer->kernels, entry);
}

static void set_scope(DebugWriter *writer, const DebugNode *location) {
  DebugPosition *position = &writer->position;
  Id scope = request_node(writer, location->links[DI_SCOPE])->id;
  const Id ids[] = {scope, request_node(writer, location->links[DI_INLINED_AT])->id};
  if (ids[0] == position->scope && ids[1] == position->inlined_at)
    return;
  position->scope = ids[0];
  position->inlined_at = ids[1];
  add_to_code(writer, ids[0] ? DEBUG(Scope) : DEBUG(NoScope), ids, (ids[0] != 0) + (ids[1] != 0));
}

static void write_line(DebugWriter *writer, const DebugPosition *at) {
  Emitter *emitter = writer->emitter;
  if (!is_non_semantic(writer) && at->line) {
    emit_effect(emitter, SpvOpLine, WORDS(debug_path(writer, at->file), at->line, at->column));
  } else if (!is_non_semantic(writer)) {
    emit_effect(emitter, SpvOpNoLine, NO_WORDS);
  } else if (at->line) {
    Id line = debug_number(writer, at->line), column = debug_number(writer, at->column);
    add_to_code(writer, DEBUG(Line),
                WORDS(debug_source(writer, at->file), line, line, column, column));
  } else {
    add_to_code(writer, DEBUG(NoLine), NO_WORDS);
  }
}

static void set_location(DebugWriter *writer, DebugRef location) {
  DebugPosition *at = &writer->position;
  if (location == at->location || (is_non_semantic(writer) && !has_set(writer)))
    return;
  at->location = location;
  DebugNode fields;
  accessor_fill_debug_node(location, &fields);
  if (has_set(writer))
    set_scope(writer, &fields);
  // Line 0 is LLVM's way to say that code comes from no line.
  uint32_t line = fields.numbers[DI_LINE], column = fields.numbers[DI_COLUMN];
  if (line == at->line && (!line || (column == at->column && fields.links[DI_FILE] == at->file)))
    return;
  at->file = fields.links[DI_FILE];
  at->line = line;
  at->column = column;
  write_line(writer, at);
}

// A constant's type may need a capability, and only at the end is it known if the code has that.
static Id late_constant(DebugWriter *writer, Value constant) {
  MapValue *known = map_place(writer->ir->arena, &writer->constants, KEY(constant));
  if (!known->number) {
    known->number = builder_new_id(&writer->emitter->builder);
    PUSH(writer->ir->arena, &writer->late_constants, (LateConstant){(Id)known->number, constant});
  }
  return (Id)known->number;
}

static bool is_plain_number(Value constant) {
  return (as_constant_int(constant) || LLVMIsAConstantFP(constant)) &&
         !is_vector(type_of(constant));
}

static bool is_plain_constant(Value value) {
  return is_plain_number(value) || LLVMIsAConstantDataVector(value) ||
         LLVMIsAConstantPointerNull(value) ||
         (LLVMIsAConstantAggregateZero(value) && is_vector(type_of(value)));
}

// A debugger takes the bits as the variable's type, so an integer will do for any number that fits.
static void write_late_constant(DebugWriter *writer, LateConstant late) {
  Emitter *emitter = writer->emitter;
  Value constant = late.constant;
  Type type = type_of(constant);
  bool has_type = map_get(&emitter->types, KEY(type)).number;
  Id type_of_result = type_id(emitter, has_type ? type : writer->ir->i32);
  unsigned bits = is_plain_number(constant) ? lane_bits(writer->ir, type) : 0;
  SpvOp opcode =
      is_zero(constant) && (has_type || !is_vector(type)) ? SpvOpConstantNull : SpvOpUndef;
  Words operands = {0};
  if (bits && bits <= 64) {
    uint64_t value =
        is_integer(type) ? *accessor_integer_words(constant) : accessor_float_bits(constant);
    const uint32_t words[] = {(uint32_t)value, (uint32_t)(value >> 32)};
    if (bits == 1)
      type_of_result = type_id(emitter, writer->ir->i32);
    if (has_type || !words[1]) {
      opcode = SpvOpConstant;
      words_append(writer->ir->scratch, &operands, words, has_type && bits > 32 ? 2 : 1);
    }
  } else if (has_type && LLVMIsAConstantDataVector(constant)) {
    opcode = SpvOpConstantComposite;
    for (unsigned i = 0; i < lane_count(type); i++)
      PUSH(writer->ir->scratch, &operands, id_of(emitter, LLVMGetAggregateElement(constant, i)));
  }
  if (opcode == SpvOpUndef)
    warn_of_debug_loss(writer, LOST_LOCATIONS);
  builder_write_result(&emitter->builder, &emitter->builder.sections[SECTION_GLOBALS], opcode,
                       type_of_result, late.id, operands.items, operands.count);
}

void write_late_constants(DebugWriter *writer) {
  FOR_EACH (late, &writer->late_constants) {
    // Halves as values need more than halves in memory do.
    if (is_kind(lane_type(type_of(late->constant)), LLVMHalfTypeKind) &&
        !requirements_declare(writer->emitter->requirements, SpvCapabilityFloat16))
      late->constant = LLVMGetPoison(writer->ir->i32);
    write_late_constant(writer, *late);
  }
}

// LLVM lets a record name a value that doesn't dominate it, and SPIR-V doesn't.
static bool is_available(DebugWriter *writer, Value instruction) {
  Block home = LLVMGetInstructionParent(instruction), here = writer->position.block;
  if (home == here)
    return true;
  if (!writer->dominators.tree)
    writer->dominators = find_dominators(writer->emitter->ir, LLVMGetBasicBlockParent(here));
  return block_dominates(&writer->dominators, home, here);
}

// 0 unless the code has the variable anyway.
static Id address_id(Emitter *emitter, Value global) {
  LLVMUseRef use = LLVMGetFirstUse(global);
  bool is_used =
      symbol_of(emitter, global)->self.id || (use && LLVMIsAInstruction(LLVMGetUser(use)));
  if (!is_used || LLVMIsDeclaration(global) || emitter->target->logical_spaces)
    return 0;
  Symbol *symbol = variable_symbol(emitter, global);
  note_use(emitter, symbol);
  return symbol->self.id;
}

// 0 unless the code has the value anyway, or it is a plain constant. Only image instructions may
// take a sampled image.
static Id value_id(DebugWriter *writer, Value value) {
  if (!value || is_handle_named(type_of(value), "spirv.SampledImage"))
    return 0;
  if (is_plain_constant(value))
    return late_constant(writer, value);
  if (LLVMIsAGlobalVariable(value))
    return address_id(writer->emitter, value);
  Id id = unpack_operand(map_get(&writer->emitter->body.values, KEY(value)).number).id;
  return id && (!LLVMIsAInstruction(value) || is_available(writer, value)) ? id : 0;
}

static bool is_declarable(Value address) {
  return LLVMIsAArgument(address) || (as_alloca(address) && as_constant_int(operand(address, 0)));
}

// A record has no value if it has several, or else if it has none.
static bool is_optimized_out(const DebugRecord *record) {
  size_t count;
  const uint64_t *words = accessor_expression_words(record->expression, &count);
  return record->value ? LLVMIsUndef(record->value) : !count || words[0] != DWARF_ARGUMENT;
}

// DebugDeclare takes only variables and parameters. Any other address is a value to read through.
static void write_record(DebugWriter *writer, const DebugRecord *record) {
  set_location(writer, record->location);
  // SYCL's front end names some variables by their generic address.
  Value uncast = record->is_address && record->value ? strip_pointer_casts(record->value) : NULL;
  bool is_declaration = uncast && is_declarable(uncast);
  Id value = value_id(writer, is_declaration ? uncast : record->value);
  Id expression =
      value ? debug_expression(writer, record->expression, record->is_address && !is_declaration)
            : 0;
  if (!expression) {
    if (!is_optimized_out(record))
      warn_of_debug_loss(writer, LOST_LOCATIONS);
    is_declaration = false;
    value = id_of(writer->emitter, LLVMGetPoison(writer->ir->i32));
    expression = debug_fragment(writer, record->expression);
  }
  add_to_code(writer, is_declaration ? DEBUG(Declare) : DEBUG(Value),
              WORDS(request_node(writer, record->variable)->id, value, expression));
}

// Lines and scopes end with their block. Nothing may come between phis, and variables have moved.
void debug_instruction(DebugWriter *writer, Value instruction) {
  if (LLVMIsAPHINode(instruction))
    return;
  Block block = LLVMGetInstructionParent(instruction);
  if (block != writer->position.block)
    writer->position = (DebugPosition){block};
  DebugRecord record;
  for (LLVMDbgRecordRef at = NULL;
       has_set(writer) && (at = accessor_next_record(instruction, at, &record));)
    write_record(writer, &record);
  if (!as_alloca(instruction))
    set_location(writer, LLVMInstructionGetDebugLoc(instruction));
}

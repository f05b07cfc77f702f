// Signatures, declarations, and the frame of a definition.
#include "emit/control.h"
#include "emit/debug/debug.h"
#include "emit/decorations.h"
#include "emit/instructions.h"
#include "emit/pointees.h"
#include "emit/properties.h"
#include "mapping/properties/attributes.h"
#include "llvm/flow.h"

// A consumer may take a parameter to be aligned as its pointee is ("Alignment of Types" in OpenCL's
// environment), so one whose source type isn't known points to bytes. That also makes modules that
// are translated apart agree. A kernel's buffers are aligned for any type, and its local memory for
// the pointee.
static Id parameter_type_id(Emitter *emitter, Value function, unsigned index) {
  Value parameter = LLVMGetParam(function, index);
  if (!is_pointer(type_of(parameter)))
    return value_type_id(emitter, type_of(parameter));
  Type declared = declared_pointee(emitter, function, index);
  unsigned space = address_space(parameter);
  Id pointee = declared              ? type_id(emitter, declared)
               : is_kernel(function) ? pointee_of(emitter, inferred_type(emitter, parameter, space))
                                     : any_pointee(emitter);
  return pointer_type_id(emitter, storage_of_space(emitter, space), pointee);
}

// Another module can't know what a result with linkage was inferred to point to.
static Id returned_type_id(Emitter *emitter, Value function, Value call) {
  Type result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  if (!is_pointer(result) || !has_local_linkage(function))
    return value_type_id(emitter, result);
  return inferred_type(emitter, call ? call : function, LLVMGetPointerAddressSpace(result));
}

// A settled signature never changes: whichever comes first, a call or the definition, decides the
// pointees, so that no function has to be in memory for another to be written.
static void settle_signature(Emitter *emitter, Value function, Value call, Symbol *symbol) {
  symbol->self.id = builder_new_id(&emitter->builder);
  symbol->self.type = returned_type_id(emitter, function, call);
  unsigned count = LLVMCountParams(function);
  check_limit(emitter, count,
              is_kernel(function) ? SPIRV_MOST_OPERAND_WORDS - 4 : SPIRV_MOST_PARAMETERS,
              "parameters to a function");
  Words *types = scratch_words(emitter, (size_t)count + 1);
  add_word(types, symbol->self.type);
  for (unsigned i = 0; i < count; i++)
    add_word(types, parameter_type_id(emitter, function, i));
  words_append(emitter->ir->arena, &symbol->parameters, types->items + 1, count);
  symbol->function_type =
      builder_intern(&emitter->builder, SpvOpTypeFunction, 0, types->items, types->count);
}

static uint32_t function_control(const Emitter *emitter, Value function) {
  const Ir *ir = emitter->ir;
  const unsigned index = LLVMAttributeFunctionIndex;
  uint32_t control = 0;
  if (function_attribute(ir, function, index, ATTRIBUTE_ALWAYS_INLINE))
    control |= SpvFunctionControlInlineMask;
  if (function_attribute(ir, function, index, ATTRIBUTE_NO_INLINE))
    control |= SpvFunctionControlDontInlineMask;
  // Pure is left out, because runtimes have been known to take it for Const.
  LLVMAttributeRef effects = function_attribute(ir, function, index, ATTRIBUTE_MEMORY);
  if (effects && !LLVMGetEnumAttributeValue(effects) && !is_kernel(function) &&
      function_attribute(ir, function, index, ATTRIBUTE_WILL_RETURN) &&
      !function_attribute(ir, function, index, ATTRIBUTE_CONVERGENT))
    control |= SpvFunctionControlConstMask;
  if (function_attribute(ir, function, index, ATTRIBUTE_OPTIMIZE_NONE) &&
      requirements_allow_enumerant(emitter->requirements, KIND_FunctionControl,
                                   SpvFunctionControlOptNoneEXTMask))
    control |= SpvFunctionControlOptNoneEXTMask;
  return control;
}

// `index` is LLVM's, so that the result's attributes go on the function itself.
static void decorate_attributes(Emitter *emitter, Value function, unsigned index, Id id) {
  Builder *builder = &emitter->builder;
  const Ir *ir = emitter->ir;
  if (!emitter->target->takes_annotations || !LLVMGetAttributeCountAtIndex(function, index))
    return;
  for (size_t i = 0; i < PARAMETER_ATTRIBUTE_COUNT; i++) {
    const ParameterAttribute *row = &parameter_attributes[i];
    LLVMAttributeRef found = function_attribute(ir, function, index, row->attribute);
    // Of SPIR-V's attributes only the two extensions are valid on a result.
    if (index == LLVMAttributeReturnIndex && row->meaning > SpvFunctionParameterAttributeSext)
      continue;
    // Readers refuse it beside the NoWrite that describe_kernel_parameter gives.
    if (found && row->attribute == ATTRIBUTE_READ_NONE && is_kernel(function) &&
        address_space(LLVMGetParam(function, index - 1)) == SPACE_CONSTANT)
      continue;
    if (found && (row->attribute != ATTRIBUTE_CAPTURES || !LLVMGetEnumAttributeValue(found)))
      builder_decorate(builder, id, WORDS(SpvDecorationFuncParamAttr, row->meaning));
  }
  if (index == LLVMAttributeReturnIndex)
    return;
  // Legalization leaves this for the runtime that passes a kernel's bytes in constant memory.
  if (is_kernel(function) && function_attribute(ir, function, index, ATTRIBUTE_BY_REFERENCE))
    builder_decorate(builder, id,
                     WORDS(SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeByVal));
  LLVMAttributeRef alignment = function_attribute(ir, function, index, ATTRIBUTE_ALIGN);
  if (alignment && LLVMGetEnumAttributeValue(alignment) <= UINT32_MAX)
    builder_decorate(builder, id,
                     WORDS(SpvDecorationAlignment, (uint32_t)LLVMGetEnumAttributeValue(alignment)));
  // "dereferenceable" is a lower bound and MaxByteOffset an upper one, so neither gives the other.
}

// Writes OpFunction and the parameters, whose ids follow one another from the one returned.
static Id write_header(Emitter *emitter, Section section, Value function, const Symbol *symbol) {
  Builder *builder = &emitter->builder;
  builder_add(builder, section, SpvOpFunction,
              WORDS(symbol->self.type, symbol->self.id, function_control(emitter, function),
                    symbol->function_type));
  Id first = builder->bound;
  for (unsigned i = 0; i < symbol->parameters.count; i++) {
    Id id = builder_new_id(builder);
    builder_add(builder, section, SpvOpFunctionParameter, WORDS(symbol->parameters.items[i], id));
    decorate_attributes(emitter, function, i + 1, id);
    emit_parameter_properties(emitter, function, i, id);
    if (is_kernel(function))
      describe_kernel_parameter(emitter, function, i, id);
    else
      builder_name(builder, id, name_of(LLVMGetParam(function, i)));
  }
  decorate_parameters(emitter, function, first);
  return first;
}

Symbol *function_symbol(Emitter *emitter, Value function, Value call) {
  Symbol *symbol = symbol_of(emitter, function);
  if (!symbol->function_type) {
    settle_signature(emitter, function, call, symbol);
    symbol->is_intrinsic = slice_starts_with(name_of(function), "llvm.");
    PUSH(emitter->ir->arena, &emitter->mentioned, function);
  }
  return symbol;
}

void emit_imports(Emitter *emitter) {
  FOR_EACH (function, &emitter->mentioned) {
    const Symbol *symbol = symbol_of(emitter, *function);
    if (symbol->is_started)
      continue;
    write_header(emitter, SECTION_DECLARATIONS, *function, symbol);
    builder_add(&emitter->builder, SECTION_DECLARATIONS, SpvOpFunctionEnd, NO_WORDS);
    decorate_attributes(emitter, *function, LLVMAttributeReturnIndex, symbol->self.id);
    emit_linkage(emitter, *function, symbol->self.id, true);
    emit_function_properties(emitter, *function, symbol->self.id);
    decorate_global(emitter, *function, symbol->self.id);
  }
}

static Id write_kernel_header(Emitter *emitter, Value function, Symbol *symbol) {
  const Words *sections = emitter->builder.sections;
  Slice name = name_of(function);
  if (!name.length || memchr(name.start, '\0', name.length))
    ir_refuse(emitter->ir, "a kernel needs a name, without zero bytes, for the host to find it by");
  name.start = arena_copy(emitter->ir->arena, name.start, name.length);
  Kernel kernel = {.symbol = symbol,
                   .stage = emitter->body.entry->stage,
                   .name = name,
                   .reflection = emitter->body.entry->reflection,
                   .names.start = sections[SECTION_NAMES].count,
                   .decorations.start = sections[SECTION_DECORATIONS].count,
                   .modes.start = sections[SECTION_EXECUTION_MODES].count};
  kernel.first_parameter = write_header(emitter, SECTION_DEFINITIONS, function, symbol);
  kernel.names.end = sections[SECTION_NAMES].count;
  kernel.decorations.end = sections[SECTION_DECORATIONS].count;
  emit_execution_modes(emitter, function, symbol->self.id);
  kernel.modes.end = sections[SECTION_EXECUTION_MODES].count;
  emit_function_properties(emitter, function, symbol->self.id);
  kernel.properties = (Span){kernel.decorations.end, sections[SECTION_DECORATIONS].count};
  PUSH(emitter->ir->arena, &emitter->kernels, kernel);
  return kernel.first_parameter;
}

static void write_definition_header(Emitter *emitter, Value function, Symbol *symbol) {
  Id first;
  if (is_kernel(function)) {
    first = write_kernel_header(emitter, function, symbol);
  } else {
    first = write_header(emitter, SECTION_DEFINITIONS, function, symbol);
    decorate_attributes(emitter, function, LLVMAttributeReturnIndex, symbol->self.id);
    emit_linkage(emitter, function, symbol->self.id, false);
    emit_function_properties(emitter, function, symbol->self.id);
  }
  for (unsigned i = 0; i < symbol->parameters.count; i++)
    map_put_number(emitter->ir->scratch, &emitter->body.values, KEY(LLVMGetParam(function, i)),
                   pack_operand((Operand){first + i, symbol->parameters.items[i]}));
}

static void emit_block(Emitter *emitter, Block block, bool is_entry) {
  Body *body = &emitter->body;
  body->label = block_info(emitter, block)->label;
  body->has_aborted = false;
  if (!is_entry)
    emit_effect(emitter, SpvOpLabel, WORDS(body->label));
  bool names_all = emitter->options->names_every_value;
  if (names_all)
    builder_name(&emitter->builder, body->label, name_of(LLVMBasicBlockAsValue(block)));
  FOR_EACH_INSTRUCTION (instruction, block) {
    emitter->ir->at = instruction;
    if (emitter->debug)
      debug_instruction(emitter->debug, instruction);
    Id first_new = emitter->builder.bound;
    Operand result = emit_instruction(emitter, instruction, instruction_opcode(instruction));
    if (body->has_aborted)
      break;
    if (!result.id)
      continue;
    map_put_number(emitter->ir->scratch, &body->values, KEY(instruction), pack_operand(result));
    if (result.id >= first_new && emitter->has_float_controls2)
      emit_other_fast_math(emitter, instruction, result.id);
    decorate_instruction(emitter, instruction, result.id);
    if (result.id >= first_new && (names_all || as_alloca(instruction)))
      builder_name(&emitter->builder, result.id, name_of(instruction));
  }
}

void emit_function(Program *program) {
  Emitter *emitter = program->emitter;
  Value function = program->ir->function;
  Builder *builder = &emitter->builder;
  Symbol *symbol = symbol_of(emitter, function);
  symbol->is_started = true;
  emitter->body = (Body){.symbol = symbol,
                         .entry = entry_point_of(&program->interface, function),
                         .code = &builder->sections[SECTION_DEFINITIONS]};
  emitter->variables.count = emitter->prologue.count = 0;
  start_decorating_function(emitter);

  Blocks blocks = emitter->target->needs_structure ? program->structure.order
                                                   : reverse_postorder(emitter->ir, function);
  if (!emitter->target->logical_spaces)
    infer_pointees(emitter, function, blocks);
  write_definition_header(emitter, function, function_symbol(emitter, function, NULL));
  plan_blocks(emitter, blocks);
  emit_effect(emitter, SpvOpLabel, WORDS(block_info(emitter, blocks.items[0])->label));
  size_t start = emitter->body.code->count;
  if (emitter->debug)
    debug_function(emitter->debug, function);
  FOR_EACH (block, &blocks)
    emit_block(emitter, *block, block == blocks.items);
  emitter->ir->at = NULL;
  finish_blocks(emitter);
  words_append(builder->arena, &emitter->variables, emitter->prologue.items,
               emitter->prologue.count);
  words_insert(builder->arena, emitter->body.code, start, emitter->variables);
  builder_add(builder, SECTION_DEFINITIONS, SpvOpFunctionEnd, NO_WORDS);
  decorate_global(emitter, function, symbol->self.id);
  emitter->body = (Body){0};
  program->input->finished = function;
}

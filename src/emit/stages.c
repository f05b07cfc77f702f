// The inputs, outputs and execution modes of vertex and pixel shaders.
#include "emit/logical.h"
#include "emit/properties.h"

// The grammar's first choice for these is another stage's.
static void require_for_builtin(Emitter *emitter, const StageVariable *variable) {
  if (variable->is_output && variable->builtin == SpvBuiltInLayer)
    require_capability(emitter->requirements, SpvCapabilityShaderLayer);
  if (variable->is_output && variable->builtin == SpvBuiltInViewportIndex)
    require_capability(emitter->requirements, SpvCapabilityShaderViewportIndex);
}

static bool has_short_numbers(const Ir *ir, Type type) {
  for (uint64_t i = 0; i < (is_struct(type) ? member_count(type) : is_aggregate(type)); i++)
    if (has_short_numbers(ir, member_type(type, i)))
      return true;
  return !is_aggregate(type) && lane_bits(ir, type) == 16;
}

static void decorate(Emitter *emitter, Id id, const StageVariable *variable) {
  Builder *builder = &emitter->builder;
  require_for_builtin(emitter, variable);
  if (variable->builtin != NO_BUILTIN)
    builder_decorate(builder, id, WORDS(SpvDecorationBuiltIn, variable->builtin));
  else
    builder_decorate(builder, id, WORDS(SpvDecorationLocation, variable->location));
  if (variable->builtin == NO_BUILTIN && variable->component)
    builder_decorate(builder, id, WORDS(SpvDecorationComponent, variable->component));
  if (variable->builtin == NO_BUILTIN && variable->index)
    builder_decorate(builder, id, WORDS(SpvDecorationIndex, variable->index));
  for (uint32_t flags = variable->flags; flags; flags &= flags - 1)
    builder_decorate(builder, id, WORDS((uint32_t)__builtin_ctz(flags)));
  if (variable->builtin == SpvBuiltInHelperInvocation && emitter->body.entry->demotes)
    builder_decorate(builder, id, WORDS(SpvDecorationVolatile));
  if (has_short_numbers(emitter->ir, variable->type))
    require_capability(emitter->requirements, SpvCapabilityStorageInputOutput16);
}

static Id variable_id(Emitter *emitter, const StageVariable *variable) {
  Symbol *symbol = map_record(emitter->ir->arena, &emitter->symbols, KEY(variable), sizeof(Symbol));
  if (!symbol->is_variable) {
    SpvStorageClass storage = variable->is_output ? SpvStorageClassOutput : SpvStorageClassInput;
    Id type = pointer_type_id(emitter, storage, value_type_id(emitter, variable->type));
    Id id = builder_define(&emitter->builder, SpvOpVariable, type, WORDS(storage));
    *symbol = (Symbol){.self = {id, type}, .is_variable = true};
    builder_name(&emitter->builder, id, slice_of(variable->name));
    decorate(emitter, id, variable);
  }
  note_use(emitter, symbol);
  return symbol->self.id;
}

const StageVariable *accessed_stage_variable(const Emitter *emitter, Value call, SpvOp opcode) {
  const EntryPoint *entry = emitter->body.entry;
  bool stores = opcode == SpvOpStore;
  uint64_t index = entry && LLVMGetNumArgOperands(call) == 1U + stores
                       ? constant_or(operand(call, 0), UINT64_MAX)
                       : UINT64_MAX;
  const StageVariable *variable =
      entry && index < entry->variables.count ? &entry->variables.items[index] : NULL;
  return variable && variable->is_output == stores &&
                 variable->type == type_of(stores ? operand(call, 1) : call)
             ? variable
             : NULL;
}

Operand emit_stage_access(Emitter *emitter, Value call, const StageVariable *variable) {
  Id id = variable_id(emitter, variable);
  if (!variable->is_output)
    return emit_value(emitter, SpvOpLoad, type_id(emitter, variable->type), WORDS(id));
  emit_effect(emitter, SpvOpStore, WORDS(id, id_of(emitter, operand(call, 1))));
  return (Operand){0};
}

void emit_stage_modes(Emitter *emitter, size_t start, Id id) {
  const EntryPoint *entry = emitter->body.entry;
  if (entry->stage == SpvExecutionModelFragment)
    add_execution_mode(emitter, start, SpvOpExecutionMode,
                       WORDS(id, SpvExecutionModeOriginUpperLeft));
  if (entry->derivative_mode)
    add_execution_mode(emitter, start, SpvOpExecutionMode, WORDS(id, entry->derivative_mode));
  FOR_EACH (variable, &entry->variables) {
    if (variable->builtin == SpvBuiltInFragDepth)
      add_execution_mode(emitter, start, SpvOpExecutionMode,
                         WORDS(id, SpvExecutionModeDepthReplacing));
    if (variable->builtin == SpvBuiltInFragStencilRefEXT)
      add_execution_mode(emitter, start, SpvOpExecutionMode,
                         WORDS(id, SpvExecutionModeStencilRefReplacingEXT));
  }
}

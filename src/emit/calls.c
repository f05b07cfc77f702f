// Calls of the module's own functions and of imports.
#include "emit/emitter.h"

// A by-value parameter points to function memory, so a generic argument is copied there first.
static Id argument_id(Emitter *emitter, Value argument, Id type) {
  if (!is_pointer(LLVMTypeOf(argument)) || !emitter->private_is_generic ||
      storage_of(emitter, type) != SpvStorageClassFunction)
    return id_as(emitter, argument, type);
  Operand source = pointer_to(emitter, argument, pointee_of(emitter, type));
  if (source.type == type)
    return source.id;
  Id copy = emit_temporary(emitter, pointee_of(emitter, type)).id;
  emit_effect(emitter, SpvOpCopyMemory, WORDS(copy, source.id));
  return copy;
}

Operand emit_call(Emitter *emitter, Value call) {
  Value function = called_function(call);
  const Callee *callee = classify(emitter->callees, function);
  if (callee->kind == CALLEE_OPERATION)
    return emit_operation(emitter, call, callee);

  if (emitter->shader && (callee->intrinsic.length || is_entry_point(emitter->ir->function)))
    ir_refuse(emitter->ir, "Vulkan can't link, and the module doesn't define '%.*s'",
              SLICE_FORMAT(name_of(function)));
  Symbol *symbol = function_symbol(emitter, function, call);
  symbol->is_called = true;
  note_use(emitter, symbol);
  Words *operands = scratch_words(emitter, symbol->parameters.count + 1);
  add_word(operands, symbol->self.id);
  for (unsigned i = 0; i < symbol->parameters.count; i++)
    add_word(operands, argument_id(emitter, operand(call, i), symbol->parameters.items[i]));
  return emit_value(emitter, SpvOpFunctionCall, symbol->self.type, operands->items,
                    operands->count);
}

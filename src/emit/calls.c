// Calls of the module's own functions, of imports, through pointers and of inline assembly.
#include "emit/instructions.h"
#include "mapping/properties/attributes.h"

Operand emit_function_address(Emitter *emitter, Value function) {
  Symbol *symbol = function_symbol(emitter, function, NULL);
  symbol->is_called = true;
  note_use(emitter, symbol);
  Id type = pointer_type_id(emitter, storage_of_space(emitter, address_space(function)),
                            symbol->function_type);
  return (Operand){builder_intern(&emitter->builder, SpvOpConstantFunctionPointerINTEL, type,
                                  WORDS(symbol->self.id)),
                   type};
}

static Slice assembly_text(const char *(*read)(Value, size_t *), Value assembly) {
  Slice text;
  text.start = read(assembly, &text.length);
  return text;
}

static Id assembly_id(Emitter *emitter, Value assembly, Id result, Id function_type) {
  Ir *ir = emitter->ir;
  Id id = (Id)map_get(&emitter->types, KEY(assembly)).number;
  if (id)
    return id;
  Words words = {0};
  spirv_append_string(ir->scratch, &words, slice_of(LLVMGetTarget(ir->module)));
  Id target = builder_intern(&emitter->builder, SpvOpAsmTargetINTEL, 0, words.items, words.count);
  words.count = 0;
  words_append(ir->scratch, &words, WORDS(function_type, target));
  spirv_append_string(ir->scratch, &words, assembly_text(LLVMGetInlineAsmAsmString, assembly));
  spirv_append_string(ir->scratch, &words,
                      assembly_text(LLVMGetInlineAsmConstraintString, assembly));
  id = builder_define(&emitter->builder, SpvOpAsmINTEL, result, words.items, words.count);
  if (LLVMGetInlineAsmHasSideEffects(assembly))
    builder_decorate(&emitter->builder, id, WORDS(SpvDecorationSideEffectsINTEL));
  map_put_number(ir->arena, &emitter->types, KEY(assembly), id);
  return id;
}

// What is passed in memory has its size only from its pointer's type.
static Id passed_type(Emitter *emitter, Value call, unsigned index) {
  FOR_EACH_PASSING (passing) {
    LLVMAttributeRef found = call_attribute(emitter->ir, call, index + 1, passing->attribute);
    if (found && passing->has_type)
      return pointer_type_id(emitter,
                             storage_of_space(emitter, address_space(operand(call, index))),
                             type_id(emitter, LLVMGetTypeAttributeValue(found)));
  }
  return value_type_id(emitter, operand_type(call, index));
}

static void describe_passing(Emitter *emitter, Value call, Id id) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    FOR_EACH_PASSING (passing)
      if (call_attribute(emitter->ir, call, i + 1, passing->attribute))
        builder_decorate(&emitter->builder, id,
                         WORDS(SpvDecorationArgumentAttributeINTEL, i, passing->meaning));
}

static Operand emit_indirect_call(Emitter *emitter, Value call) {
  unsigned count = LLVMGetNumArgOperands(call);
  Words *types = scratch_words(emitter, (size_t)count + 1),
        *operands = scratch_words(emitter, (size_t)count + 1);
  add_word(types, value_type_id(emitter, type_of(call)));
  add_word(operands, 0);
  for (unsigned i = 0; i < count; i++) {
    add_word(types, passed_type(emitter, call, i));
    add_word(operands, id_as(emitter, operand(call, i), LAST(types)));
  }
  Id type = builder_intern(&emitter->builder, SpvOpTypeFunction, 0, types->items, types->count);
  Value callee = LLVMGetCalledValue(call);
  bool is_assembly = LLVMIsAInlineAsm(callee);
  operands->items[0] = is_assembly ? assembly_id(emitter, callee, types->items[0], type)
                                   : pointer_to(emitter, callee, type).id;
  Operand result =
      emit_value(emitter, is_assembly ? SpvOpAsmCallINTEL : SpvOpFunctionPointerCallINTEL,
                 types->items[0], operands->items, operands->count);
  if (!is_assembly) {
    describe_passing(emitter, call, result.id);
    emitter->body.symbol->float_uses = RULES_OUT_CONTRACTION;
  }
  return result;
}

// No library defines these names, which stand for instructions.
static bool is_unknown_conversion(Value function) {
  Slice name = name_of(function);
  uint32_t length;
  if (slice_take(&name, "_Z"))
    slice_take_number(&name, &length);
  return slice_starts_with(name, "__builtin_spirv_") && LLVMIsDeclaration(function);
}

Operand emit_call(Emitter *emitter, Value call) {
  Value function = called_function(call);
  if (!function)
    return emit_indirect_call(emitter, call);
  const Callee *callee = classify(emitter->callees, function);
  if (callee->kind == CALLEE_OPERATION)
    return emit_operation(emitter, call, callee);

  if (!emitter->target->links && LLVMIsDeclaration(function) &&
      (callee->intrinsic.length || emitter->target->emulates_opencl ||
       (emitter->body.entry && !emitter->program->interface.is_library)))
    ir_refuse(emitter->ir, "Vulkan can't link, and the module doesn't define '%.*s'",
              SLICE_FORMAT(name_of(function)));
  Symbol *symbol = function_symbol(emitter, function, call);
  if (!symbol->is_called && is_unknown_conversion(function))
    ir_refuse(emitter->ir,
              "Ferry knows no conversion '%.*s'; other instructions are named __spirv_*",
              SLICE_FORMAT(name_of(function)));
  symbol->is_called = true;
  note_use(emitter, symbol);
  Words *operands = scratch_words(emitter, symbol->parameters.count + 1);
  add_word(operands, symbol->self.id);
  for (unsigned i = 0; i < symbol->parameters.count; i++)
    add_word(operands, id_as(emitter, operand(call, i), symbol->parameters.items[i]));
  return emit_value(emitter, SpvOpFunctionCall, symbol->self.type, operands->items,
                    operands->count);
}

// Instructions that become calls of builtins.
#include "lift/debug/debug.h"
#include "lift/functions.h"
#include "lift/handlers.h"
#include "mapping/builtins/patterns.h"

Value call_operation(Lifter *lifter, const Invoked *invoked) {
  Value call = build_opencl_call(&lifter->namer, invoked);
  if (call)
    return call;
  for (size_t i = 0; i < invoked->count; i++)
    if (invoked->operands[i].sampler)
      refuse(lifter, "OpenCL C has no builtin that samples an image in this way");
  return build_spirv_call(&lifter->namer, invoked);
}

static Type named_pointee(const TypeInfo *pointer) {
  const TypeInfo *pointee = pointer->opcode == SpvOpTypePointer ? pointer->element : NULL;
  if (!pointee || pointee->depth || !pointee->is_sized || pointee->opcode == SpvOpTypePointer)
    return NULL;
  return pointee->handle ? pointee->handle : pointee->llvm;
}

// A type stands as some value of it.
static Argument argument_of(Lifter *lifter, uint32_t id) {
  const Definition *definition = definition_of(lifter, id);
  if (definition->kind == DEFINED_FUNCTION)
    return (Argument){definition->value};
  Value value = definition->kind == DEFINED_TYPE
                    ? LLVMGetPoison(sized(lifter, definition->type)->llvm)
                    : value_of(lifter, id);
  return (Argument){value, definition->type->handle, named_pointee(definition->type),
                    map_get(&lifter->frame.samplers, id_key(lifter->parser, id)).pointer};
}

// What an untyped pointer points to may follow from the operation.
static void imply_pointee(const Ir *ir, Invoked *invoked, size_t index) {
  Argument *argument = &invoked->operands[index];
  if (argument->pointee || argument->handle || !is_pointer(type_of(argument->value)))
    return;
  const char *pattern = pattern_of(invoked->operation);
  OperandForm form = form_of(operand_word(pattern ? pattern : "", index));
  if (form.kind == '*')
    argument->pointee = implied_pointee(ir, form, invoked->result, values_of(ir, invoked));
}

// The operands from `first` on, as the grammar lists them; literals become 32-bit constants.
static Value call_with_operands(Lifter *lifter, Operation operation, SpirvOperands grammar,
                                uint32_t first) {
  Invoked invoked = {operation, returned_type(lifter), .count = lifter->at->count - first};
  invoked.operands = NEW_ARRAY(lifter->ir->scratch, Argument, invoked.count);
  if (operation >= OP(ConvertFToU) && operation <= OP(FConvert)) // of cooperative matrices
    invoked.parts = conversion_parts(lifter);
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, grammar);
  for (uint32_t i = 0; i < invoked.count; i++) {
    uint32_t word = word_at(lifter, first + i);
    SpirvKind kind = spirv_cursor_next(&cursor);
    expect(lifter, kind != KIND_COUNT, "the instruction has too many operands");
    if (kind == KIND_LiteralString)
      refuse(lifter, "the instruction is not one that kernels use");
    expect(lifter, !spirv_is_enumeration(kind) || spirv_cursor_choose(&cursor, kind, word),
           "%u is not a known %s", word, spirv_kinds[kind].name);
    invoked.operands[i] = spirv_kinds[kind].category == SPIRV_ID
                              ? argument_of(lifter, word)
                              : (Argument){constant_i32(lifter->ir, word)};
  }
  expect(lifter, spirv_cursor_may_end(&cursor), "the instruction lacks an operand");
  for (uint32_t i = 0; i < invoked.count; i++)
    imply_pointee(lifter->ir, &invoked, i);
  return call_operation(lifter, &invoked);
}

Value lift_operation(Lifter *lifter) {
  const Instruction *at = lifter->at;
  expect(lifter, at->type || !at->result, "the instruction is out of place");
  size_t skipped = at->type ? 2 : 0;
  SpirvOperands grammar = at->entry->operands;
  return call_with_operands(
      lifter, at->opcode,
      skipped ? (SpirvOperands){grammar.items + skipped, grammar.count - skipped} : grammar, 0);
}

Value lift_extended_instruction(Lifter *lifter) {
  enum { SET, NUMBER, OPERANDS };
  DefinitionKind set = definition_of(lifter, word_at(lifter, SET))->kind;
  if (set == DEFINED_IGNORED_SET) {
    define_as(lifter, DEFINED_OTHER, NULL, NULL);
    return lift_debug_instruction(lifter);
  }
  expect(lifter, set == DEFINED_OPENCL_SET, "%%%u is not an instruction set", word_at(lifter, SET));
  expect(lifter, lifter->frame.block, "the instruction is out of place");
  const SpirvEntry *entry = spirv_find(&spirv_opencl_instructions, word_at(lifter, NUMBER));
  expect(lifter, entry, "OpenCL.std has no instruction %u", word_at(lifter, NUMBER));
  return with_fast_math(lifter, call_with_operands(lifter, OPERATION_OPENCL | entry->value,
                                                   entry->operands, OPERANDS));
}

// OpenCL C passes the image and the sampler side by side, so the pair is never built.
Value lift_sampled_image(Lifter *lifter) {
  if (lifter->options->dialect == DIALECT_SPIRV)
    return lift_operation(lifter);
  expect(lifter,
         result_type(lifter)->opcode == SpvOpTypeSampledImage &&
             type_at(lifter, 0)->opcode == SpvOpTypeImage &&
             type_at(lifter, 1)->opcode == SpvOpTypeSampler,
         "the instruction takes an image and a sampler");
  map_put(lifter->ir->scratch, &lifter->frame.samplers, id_key(lifter->parser, lifter->at->result),
          value_at(lifter, 1));
  return value_at(lifter, 0);
}

Value lift_image(Lifter *lifter) {
  return lifter->options->dialect == DIALECT_SPIRV ? lift_operation(lifter) : value_at(lifter, 0);
}

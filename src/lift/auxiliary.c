// NonSemantic.AuxData: the attributes, metadata and linkage that functions and variables had.
#include "mapping/properties/auxiliary.h"
#include "lift/budget.h"
#include "lift/properties.h"
#include "llvm/metadata.h"

#include <llvm-c/Analysis.h>

enum { SET, OPCODE, TARGET, NAME, OPERANDS };

// The text of the instruction with this result, or NULL if that has another opcode.
static const char *text_of(Lifter *lifter, uint32_t id, SpvOp opcode) {
  enum { CHARACTERS_PER_WORK = 32 };
  if (defining_opcode(lifter, id) != opcode)
    return NULL;
  const char *text = defining_text(lifter, id);
  spend(lifter, strlen(text) / CHARACTERS_PER_WORK);
  return text;
}

static const char *string_at(Lifter *lifter, uint32_t index) {
  const char *text = text_of(lifter, word_at(lifter, index), SpvOpString);
  expect(lifter, text, "%%%u is not a string", word_at(lifter, index));
  return text;
}

// Each one that is added makes LLVM copy those that are there.
static void restore_attribute(Lifter *lifter, Value global, uint64_t earlier) {
  spend(lifter, earlier / 8);
  pay_for_attributes(lifter, 1, LLVMIsAFunction(global) ? LLVMCountParams(global) : 0);
  const char *name = string_at(lifter, NAME);
  expect(lifter, *name, "an attribute needs a name");
  accessor_add_attribute(global, name,
                         lifter->at->count > OPERANDS ? string_at(lifter, OPERANDS) : "");
}

// Only metadata of numbers and strings is restored, and it replaces what Ferry has worked out.
static void restore_metadata(Lifter *lifter, Value global, uint64_t earlier) {
  const Ir *ir = lifter->ir;
  spend(lifter, earlier / 8);
  const char *name = string_at(lifter, NAME);
  if (!*name || strcmp(name, "dbg") == 0)
    return;
  Values values = {0};
  for (uint32_t i = OPERANDS; i < lifter->at->count; i++) {
    const char *text = text_of(lifter, word_at(lifter, i), SpvOpString);
    Definition *definition = definition_of(lifter, word_at(lifter, i));
    if (!text && (definition->kind != DEFINED_VALUE || definition->offset >= lifter->globals_end ||
                  is_pointer(definition->type->llvm) || is_aggregate(definition->type->llvm))) {
      ir_warn(ir, "auxiliary metadata is dropped unless it consists of numbers and strings");
      return;
    }
    PUSH(ir->scratch, &values, text ? make_string(ir, slice_of(text)) : value_at(lifter, i));
  }
  attach_node(ir, global, name, make_node(ir, values.items, values.count));
}

// A record of anything but a function or a variable that LLVM has is passed over.
static void restore(Lifter *lifter, Map *counts) {
  const Definition *target = definition_of(lifter, word_at(lifter, TARGET));
  Value global = target->value;
  if (target->kind != DEFINED_FUNCTION &&
      (target->kind != DEFINED_VALUE || target->offset >= lifter->globals_end ||
       !LLVMIsAGlobalVariable(global)))
    return;
  uint64_t earlier = map_place(lifter->ir->arena, counts, KEY(global))->number++;
  uint32_t opcode = word_at(lifter, OPCODE);
  if (opcode == AUXILIARY_FUNCTION_ATTRIBUTE || opcode == AUXILIARY_VARIABLE_ATTRIBUTE)
    restore_attribute(lifter, global, earlier);
  if (opcode == AUXILIARY_FUNCTION_METADATA || opcode == AUXILIARY_VARIABLE_METADATA)
    restore_metadata(lifter, global, earlier);
  if ((opcode == AUXILIARY_FUNCTION_LINKAGE || opcode == AUXILIARY_VARIABLE_LINKAGE) &&
      number_of(lifter, word_at(lifter, NAME)) == AUXILIARY_AVAILABLE_EXTERNALLY &&
      !LLVMIsDeclaration(global))
    LLVMSetLinkage(global, LLVMAvailableExternallyLinkage);
}

// Producers put the records before the functions, between them or after them.
void lift_auxiliary_data(Lifter *lifter) {
  Parser *parser = lifter->parser;
  Map counts = {0};
  for (parser->at = (Instruction){0}; parser_next(parser, &parser->at);) {
    if (parser->at.opcode != SpvOpExtInst && parser->at.opcode != SpvOpExtInstWithForwardRefsKHR)
      continue;
    const char *set = text_of(lifter, word_at(lifter, SET), SpvOpExtInstImport);
    if (set && strcmp(set, AUXILIARY_SET) == 0)
      restore(lifter, &counts);
    arena_reset(lifter->ir->scratch);
  }
  parser->at = (Instruction){0};
  expect(lifter,
         !counts.count || !LLVMVerifyModule(lifter->ir->module, LLVMReturnStatusAction, NULL),
         "LLVM's verifier rejects the module's auxiliary data; leave out --spirv-preserve-auxdata");
}

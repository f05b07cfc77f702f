// Functions: their declarations, bodies and calls.
#include "lift/functions.h"
#include "lift/budget.h"
#include "lift/handlers.h"
#include "lift/properties.h"
#include "mapping/properties/attributes.h"

bool has_parameter_attribute(Lifter *lifter, uint32_t id, SpvFunctionParameterAttribute which) {
  for (const Annotation *at = decorations_of(lifter, id); at; at = at->next)
    if (at->words[0] == SpvDecorationFuncParamAttr && at->words[1] == which)
      return true;
  return false;
}

// Of the instructions that may stand among the parameters, all but debug information end the list.
Words parameter_ids(Lifter *lifter, uint32_t function) {
  Parser *parser = lifter->parser;
  Words ids = {0};
  Instruction at = parser_decode(parser, definition_of(lifter, function)->offset);
  while (parser_next(parser, &at)) {
    spend(lifter, 1);
    if (at.opcode == SpvOpFunctionParameter)
      PUSH(lifter->ir->scratch, &ids, at.result);
    else if (at.opcode != SpvOpLine && at.opcode != SpvOpNoLine && at.opcode != SpvOpExtInst)
      break;
  }
  return ids;
}

static void add_pointer_attributes(Lifter *lifter, Value function, unsigned index, uint32_t id,
                                   const TypeInfo *type) {
  const Ir *ir = lifter->ir;
  if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeByVal))
    add_type_attribute(ir, function, index, ATTRIBUTE_BY_VALUE, sized(lifter, type->element)->llvm);
  else if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeSret))
    add_type_attribute(ir, function, index, ATTRIBUTE_STRUCT_RETURN,
                       sized(lifter, type->element)->llvm);
  if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoAlias) ||
      find_decoration(lifter, id, SpvDecorationRestrict))
    add_attribute(ir, function, index, ATTRIBUTE_NO_ALIAS, 0);
  if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoCapture))
    add_attribute(
        ir, function, index,
        ir->attribute_kinds[ATTRIBUTE_CAPTURES] ? ATTRIBUTE_CAPTURES : ATTRIBUTE_NO_CAPTURE, 0);
  if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoReadWrite))
    add_attribute(ir, function, index, ATTRIBUTE_READ_NONE, 0);
  else if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoWrite))
    add_attribute(ir, function, index, ATTRIBUTE_READ_ONLY, 0);
  if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeRuntimeAlignedALTERA))
    ir_warn(ir, "LLVM has no attribute for the hint RuntimeAligned, so it is dropped");
  unsigned alignment = decorated_alignment(lifter, id);
  if (alignment)
    add_attribute(ir, function, index, ATTRIBUTE_ALIGN, alignment);
}

// The result's attributes are on the function's id.
static void add_attributes(Lifter *lifter, Value function, unsigned index, uint32_t id,
                           const TypeInfo *type) {
  if (!definition_of(lifter, id)->annotations)
    return;
  pay_for_attributes(lifter, 2, LLVMCountParams(function));
  if (type->opcode == SpvOpTypePointer && index != LLVMAttributeReturnIndex)
    add_pointer_attributes(lifter, function, index, id, type);
  if (!is_integer(type->llvm))
    return;
  if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeZext))
    add_attribute(lifter->ir, function, index, ATTRIBUTE_ZERO_EXTEND, 0);
  else if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeSext))
    add_attribute(lifter->ir, function, index, ATTRIBUTE_SIGN_EXTEND, 0);
}

// memory(read): two bits for each kind of memory that this LLVM tells apart.
enum { ONLY_READS = LLVM_VERSION_MAJOR >= 22 ? 0x555 : LLVM_VERSION_MAJOR == 21 ? 0x55 : 0x15 };

// Any function may hold a barrier, as far as SPIR-V says. Producers have been known to swap Pure
// and Const, so both mean the weaker.
static void add_function_attributes(const Ir *ir, Value function, uint32_t control) {
  const unsigned index = LLVMAttributeFunctionIndex;
  if (control & (SpvFunctionControlPureMask | SpvFunctionControlConstMask))
    add_attribute(ir, function, index, ATTRIBUTE_MEMORY, ONLY_READS);
  add_attribute(ir, function, index, ATTRIBUTE_NO_UNWIND, 0);
  add_attribute(ir, function, index, ATTRIBUTE_CONVERGENT, 0);
  if (control & SpvFunctionControlOptNoneEXTMask)
    add_attribute(ir, function, index, ATTRIBUTE_OPTIMIZE_NONE, 0);
  if (control & (SpvFunctionControlDontInlineMask | SpvFunctionControlOptNoneEXTMask))
    add_attribute(ir, function, index, ATTRIBUTE_NO_INLINE, 0);
  else if (control & SpvFunctionControlInlineMask)
    add_attribute(ir, function, index, ATTRIBUTE_ALWAYS_INLINE, 0);
}

bool has_body(Lifter *lifter) {
  Instruction at = *lifter->at;
  while (at.opcode != SpvOpLabel && at.opcode != SpvOpFunctionEnd &&
         parser_next(lifter->parser, &at))
    continue;
  return at.opcode == SpvOpLabel;
}

static void declare_function(Lifter *lifter, uint32_t id) {
  enum { CONTROL, TYPE };
  const Instruction *at = move_to(lifter, definition_of(lifter, id)->offset);
  const TypeInfo *type = type_info_of(lifter, word_at(lifter, TYPE));
  expect(lifter,
         type->opcode == SpvOpTypeFunction && type->element->llvm == result_type(lifter)->llvm,
         "the function's type doesn't suit it");
  Words parameters = parameter_ids(lifter, id);
  expect(lifter, parameters.count == type->count,
         "the function has the wrong number of parameters");
  Value intrinsic = imported_intrinsic(lifter, type);
  if (intrinsic) {
    define_as(lifter, DEFINED_FUNCTION, intrinsic, type);
    return;
  }
  Value function = LLVMAddFunction(lifter->ir->module, "", type->llvm);
  LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
  define_as(lifter, DEFINED_FUNCTION, function, type);
  add_function_attributes(lifter->ir, function, at->operands[CONTROL]);
  add_attributes(lifter, function, LLVMAttributeReturnIndex, id, type->element);
  lift_function_properties(lifter, function, id);
  for (unsigned i = 0; i < parameters.count; i++) {
    add_attributes(lifter, function, i + 1, parameters.items[i], type->members[i]);
    lift_properties(lifter, ON_PARAMETER, function, i + 1, parameters.items[i]);
  }
}

Value function_of(Lifter *lifter, uint32_t id) {
  Definition *definition = definition_of(lifter, id);
  if (definition->kind != DEFINED_FUNCTION) {
    expect(lifter, defining_opcode(lifter, id) == SpvOpFunction, "%%%u is not a function", id);
    Instruction outer = lifter->parser->at;
    const Instruction *current = lifter->at;
    declare_function(lifter, id);
    lifter->parser->at = outer;
    lifter->at = current;
  }
  return definition->value;
}

Value lift_parameter(Lifter *lifter) {
  Frame *frame = &lifter->frame;
  expect(lifter, frame->parameters_seen < frame->type->count && !frame->label,
         "the parameter is out of place");
  return LLVMGetParam(frame->function, frame->parameters_seen++);
}

void lift_function(Lifter *lifter, uint32_t offset) {
  Ir *ir = lifter->ir;
  const Instruction *at = move_to(lifter, offset);
  uint32_t id = at->result;
  Value function = function_of(lifter, id);
  Frame *frame = &lifter->frame;
  *frame = (Frame){function, definition_of(lifter, id)->type, .start = offset};
  while (parser_next(lifter->parser, &lifter->parser->at) && at->opcode != SpvOpFunctionEnd)
    lift_instruction(lifter);
  expect(lifter, at->opcode == SpvOpFunctionEnd, "the module ends within a function");
  expect(lifter, !frame->block, "the last block has no terminator");
  frame->end = at->offset;
  finish_phis(lifter);
  finish_lifetimes(lifter);
  move_to(lifter, offset);
  expect(lifter, !frame->missing_blocks, "the function branches to a block that it doesn't have");
  verify_function(lifter);
  *frame = (Frame){0};
  arena_reset(ir->scratch);
}

// What changes how an argument is passed has to be said at the call too.
static void repeat_passing_attributes(Lifter *lifter, Value call, Value function) {
  static const Attribute passing[] = {ATTRIBUTE_BY_VALUE, ATTRIBUTE_STRUCT_RETURN, ATTRIBUTE_ALIGN,
                                      ATTRIBUTE_SIGN_EXTEND, ATTRIBUTE_ZERO_EXTEND};
  for (unsigned index = LLVMAttributeReturnIndex; index <= LLVMCountParams(function); index++) {
    if (!LLVMGetAttributeCountAtIndex(function, index))
      continue;
    for (size_t i = 0; i < COUNT_OF(passing); i++) {
      LLVMAttributeRef attribute = function_attribute(lifter->ir, function, index, passing[i]);
      if (!attribute)
        continue;
      pay_for_attributes(lifter, 1, LLVMCountParams(function));
      LLVMAddCallSiteAttribute(call, index, attribute);
    }
  }
}

Value build_lifted_call(Lifter *lifter, Value function, const Value *arguments, size_t count) {
  enum { CHARACTERS_PER_WORK = 512 };
  spend(lifter, name_of(function).length / CHARACTERS_PER_WORK);
  Value call = build_call(lifter->ir, function, arguments, count);
  repeat_passing_attributes(lifter, call, function);
  return call;
}

// The operands after the first, for a function of this type.
static Value *arguments_for(Lifter *lifter, const TypeInfo *type) {
  Value *arguments = NEW_ARRAY(lifter->ir->scratch, Value, type->count);
  for (uint32_t i = 0; i < type->count; i++)
    arguments[i] = typed_at(lifter, i + 1, type->members[i]->llvm);
  return arguments;
}

Value lift_call(Lifter *lifter) {
  Value function = function_of(lifter, word_at(lifter, 0));
  const TypeInfo *type = definition_of(lifter, word_at(lifter, 0))->type;
  expect(lifter, lifter->at->count - 1 == type->count,
         "the call has the wrong number of arguments");
  Value call = build_lifted_call(lifter, function, arguments_for(lifter, type), type->count);
  return copied_logically(lifter, call, type->element); // an intrinsic's struct is a literal one
}

// LLVM's verifier judges whether the attribute suits the argument.
static void apply_passing(Lifter *lifter, Value call, uint32_t index, uint32_t meaning) {
  Ir *ir = lifter->ir;
  expect(lifter, index < LLVMGetNumArgOperands(call), "the call has no argument %u", index);
  FOR_EACH_PASSING (passing) {
    if (passing->meaning != meaning)
      continue;
    unsigned kind = ir->attribute_kinds[passing->attribute];
    pay_for_attributes(lifter, 1, LLVMGetNumArgOperands(call));
    LLVMAddCallSiteAttribute(
        call, index + 1,
        passing->has_type
            ? LLVMCreateTypeAttribute(ir->context, kind,
                                      sized(lifter, type_at(lifter, index + 1)->element)->llvm)
            : LLVMCreateEnumAttribute(ir->context, kind, 0));
  }
}

// Of a pointer or of assembly, either of which may hold a barrier.
static Value build_opaque_call(Ir *ir, Type type, Value callee, Value *arguments, unsigned count) {
  Value call = LLVMBuildCall2(ir->builder, type, callee, arguments, count, "");
  LLVMAddCallSiteAttribute(
      call, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(ir->context, ir->attribute_kinds[ATTRIBUTE_CONVERGENT], 0));
  return call;
}

Value lift_assembly_call(Lifter *lifter) {
  const Definition *assembly = definition_of(lifter, word_at(lifter, 0));
  const TypeInfo *type = assembly->type;
  expect(lifter, assembly->kind == DEFINED_ASSEMBLY && lifter->at->count - 1 == type->count,
         "the call needs assembly and its arguments");
  return build_opaque_call(lifter->ir, type->llvm, assembly->value, arguments_for(lifter, type),
                           (unsigned)type->count);
}

Value lift_indirect_call(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Value pointer = pointer_at(lifter, 0);
  uint32_t count = lifter->at->count - 1;
  Value *arguments = NEW_ARRAY(ir->scratch, Value, count);
  for (uint32_t i = 0; i < count; i++)
    arguments[i] = value_at(lifter, i + 1);
  Type type = type_of_call(ir, returned_type(lifter), arguments, count);
  Value call = build_opaque_call(ir, type, pointer, arguments, count);
  LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
  for (const Annotation *at = decorations_of(lifter, lifter->at->result); at; at = at->next)
    if (at->words[0] == SpvDecorationArgumentAttributeINTEL)
      apply_passing(lifter, call, at->words[1], at->words[2]);
  return call;
}

// A decoration that has no other meaning in LLVM IR is kept as metadata, laid out by the grammar.
#include "lift/decorations.h"
#include "lift/budget.h"
#include "lift/functions.h"
#include "mapping/decorations/decorations.h"
#include "mapping/properties/table.h"

#include <math.h>

static bool has_other_meaning(uint32_t decoration, SpvOp opcode) {
  if ((opcode == SpvOpFunction && find_property(ON_FUNCTION | ON_RESULT, decoration)) ||
      (opcode == SpvOpFunctionParameter && find_property(ON_PARAMETER, decoration)))
    return true;
  switch (decoration) {
  case SpvDecorationAlignment:
  case SpvDecorationAlignmentId:
    return opcode == SpvOpVariable || opcode == SpvOpUntypedVariableKHR ||
           opcode == SpvOpVariableLengthArrayINTEL || opcode == SpvOpFunctionParameter;
  case SpvDecorationRestrict:
    return opcode == SpvOpFunctionParameter;
  case SpvDecorationFPRoundingMode:
    return opcode >= SpvOpConvertFToU && opcode <= SpvOpFConvert;
  case SpvDecorationBuiltIn:
  case SpvDecorationConstant:
  case SpvDecorationFPFastMathMode:
  case SpvDecorationFuncParamAttr:
  case SpvDecorationArgumentAttributeINTEL:
  case SpvDecorationLinkageAttributes:
  case SpvDecorationNoSignedWrap:
  case SpvDecorationNoUnsignedWrap:
  case SpvDecorationSaturatedConversion:
  case SpvDecorationVolatile:
    return true;
  default:
    return false;
  }
}

// NULL if an operand is an id of something other than a number. The parser has checked the rest.
static Value decoration_node(Lifter *lifter, const Annotation *decoration) {
  const Ir *ir = lifter->ir;
  spend(lifter, decoration->count);
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, spirv_enumerant(KIND_Decoration, decoration->words[0])->operands);
  Values fields = {0};
  PUSH(ir->scratch, &fields, constant_i32(ir, decoration->words[0]));
  for (size_t at = 1; at < decoration->count; at++) {
    SpirvKind kind = spirv_cursor_next(&cursor);
    uint64_t number = decoration->words[at];
    if (kind == KIND_COUNT)
      break;
    if (kind == KIND_LiteralString) {
      Slice text = slice_of((const char *)(decoration->words + at));
      PUSH(ir->scratch, &fields, make_string(ir, text));
      at += text.length / sizeof(uint32_t);
      continue;
    }
    if (spirv_is_enumeration(kind))
      spirv_cursor_choose(&cursor, kind, decoration->words[at]);
    if (spirv_kinds[kind].category == SPIRV_ID)
      number = constant_or(value_if(lifter, decoration->words[at], DEFINED_VALUE), UINT64_MAX);
    if (number > UINT32_MAX)
      return NULL;
    PUSH(ir->scratch, &fields, constant_i32(ir, number));
  }
  return make_node(ir, fields.items, fields.count);
}

static bool attach_max_error(const Ir *ir, Value instruction, uint32_t word) {
  float error;
  memcpy(&error, &word, sizeof error);
  if (!is_float(lane_type(type_of(instruction))) || !isfinite(error) || error <= 0)
    return false;
  attach_node(ir, instruction, "fpmath", make_node(ir, VALUES(constant_float(ir->f32, error))));
  if (!as_call(instruction))
    return true;
  // The attribute holds a decimal number, which must come out the same in any locale.
  const double million = 1e6;
  double whole = (double)(uint32_t)MIN(error, (float)INT32_MAX);
  double millionths = (error - whole) * million;
  if (millionths < million && millionths == (double)(uint32_t)millionths) {
    Slice text =
        slice_of(arena_format(ir->scratch, "%u.%06u", (unsigned)whole, (unsigned)millionths));
    LLVMAddCallSiteAttribute(instruction, LLVMAttributeFunctionIndex,
                             LLVMCreateStringAttribute(ir->context, MAX_ERROR_ATTRIBUTE,
                                                       strlen(MAX_ERROR_ATTRIBUTE), text.start,
                                                       (unsigned)text.length));
  }
  return true;
}

// Gives the holder, if any, a decoration in a form that LLVM itself has, if there is one.
static bool lift_natively(Lifter *lifter, Value holder, const Annotation *decoration) {
  if (holder && decoration->words[0] == SpvDecorationUserSemantic) {
    spend(lifter, decoration->count);
    return annotate_with(lifter, holder, slice_of((const char *)(decoration->words + 1)));
  }
  for (size_t i = 0; i < ALIAS_RELATION_COUNT; i++) {
    if (decoration->words[0] != alias_relations[i].decoration)
      continue;
    if (LLVMIsAInstruction(holder)) // what is folded away accesses no memory
      attach_scopes(lifter, holder, alias_relations[i].key, decoration->words[1]);
    return true;
  }
  return LLVMIsAInstruction(holder) &&
         decoration->words[0] == SpvDecorationFPMaxErrorDecorationINTEL &&
         attach_max_error(lifter->ir, holder, decoration->words[1]);
}

// The nodes for what is left, in the module's order. The holder may be NULL.
static Values lift_list(Lifter *lifter, const Annotation *list, SpvOp opcode, Value holder) {
  Arena *scratch = lifter->ir->scratch;
  VECTOR(const Annotation *) pending = {0};
  for (; list; list = list->next)
    if (!has_other_meaning(list->words[0], opcode))
      PUSH(scratch, &pending, list);
  Values nodes = {0};
  while (pending.count) {
    const Annotation *decoration = POP(&pending);
    if (lift_natively(lifter, holder, decoration))
      continue;
    Value node = decoration_node(lifter, decoration);
    if (node)
      PUSH(scratch, &nodes, node);
    else
      ir_warn(lifter->ir, "the decoration %s is dropped, since an operand is no constant",
              spirv_enumerant(KIND_Decoration, decoration->words[0])->name);
  }
  return nodes;
}

static const Annotation *decorations_of_member(Lifter *lifter, Value address) {
  unsigned last = operand_count(address) - 1;
  Type type = LLVMGetGEPSourceElementType(address);
  uint64_t index = 0;
  for (unsigned i = 2; i < last; i++)
    type = member_type(type, constant_or(operand(address, i), 0));
  const Map *members = map_get(&lifter->decorated_members, KEY(type)).pointer;
  return members && last >= 2 && constant_number(operand(address, last), &index)
             ? map_get(members, id_key(lifter->parser, (uint32_t)index)).pointer
             : NULL;
}

// LLVM folds some results into older values, which the decorations are not about.
static bool is_new(const Lifter *lifter, Value result) {
  return LLVMIsAInstruction(result) && !LLVMGetFirstUse(result) &&
         (as_alloca(result) || result == LLVMGetLastInstruction(lifter->frame.block));
}

// Only a consumer of SPIR-V's own dialect reads a rounding from the metadata.
void check_rounding(Lifter *lifter, Value holder) {
  const Annotation *rounding =
      find_decoration(lifter, lifter->at->result, SpvDecorationFPRoundingMode);
  if (!rounding || rounding->words[1] == SpvFPRoundingModeRTE ||
      has_other_meaning(SpvDecorationFPRoundingMode, lifter->at->opcode))
    return;
  if (lifter->options->dialect != DIALECT_SPIRV)
    refuse(lifter, "OpenCL C rounds arithmetic only to nearest; use --spirv-target-env=SPV-IR");
  if (!holder)
    refuse(lifter, "LLVM can't keep the rounding of this instruction");
}

Value lift_result_decorations(Lifter *lifter, Value result) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  if (!lifter->frame.block)
    return result;
  Value holder = is_new(lifter, result) || opcode == SpvOpVariable ? result : NULL;
  check_rounding(lifter, holder);
  Values nodes = lift_list(lifter, decorations_of(lifter, lifter->at->result), opcode, holder);
  if (holder && lifter->decorated_members.count && LLVMIsAGetElementPtrInst(holder)) {
    Values inherited = lift_list(lifter, decorations_of_member(lifter, holder), opcode, NULL);
    FOR_EACH (node, &inherited)
      PUSH(ir->scratch, &nodes, *node);
  }
  if (!nodes.count)
    return result;
  const TypeInfo *type = result_type(lifter);
  if (!holder && type->opcode == SpvOpTypePointer && is_pointer(type_of(result)))
    holder = result = build_pointer_copy(
        ir, result, type->element && type->element->is_sized ? type->element->llvm : ir->i8);
  if (holder)
    attach_node(ir, holder, DECORATIONS_KEY, make_node(ir, nodes.items, nodes.count));
  else
    ir_warn(ir, "the decorations of an instruction that LLVM folds away are dropped");
  return result;
}

static void decorate_global(Lifter *lifter, Value global, uint32_t id, SpvOp opcode) {
  append_decorations(lifter->ir, global,
                     lift_list(lifter, decorations_of(lifter, id), opcode, global));
}

void lift_global_decorations(Lifter *lifter) {
  FOR_EACH (id, &lifter->decorated_variables) {
    decorate_global(lifter, definition_of(lifter, *id)->value, *id, SpvOpVariable);
    arena_reset(lifter->ir->scratch);
  }
}

void lift_function_decorations(Lifter *lifter, Value function, uint32_t id) {
  const Ir *ir = lifter->ir;
  decorate_global(lifter, function, id, SpvOpFunction);
  Words parameters = parameter_ids(lifter, id);
  Values nodes = {0};
  bool has_any = false;
  FOR_EACH (parameter, &parameters) {
    Values list =
        lift_list(lifter, decorations_of(lifter, *parameter), SpvOpFunctionParameter, NULL);
    PUSH(ir->scratch, &nodes, make_node(ir, list.items, list.count));
    has_any |= list.count > 0;
  }
  if (has_any)
    attach_node(ir, function, PARAMETER_DECORATIONS_KEY, make_node(ir, nodes.items, nodes.count));
}

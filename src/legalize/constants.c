// Constants that the emitter can't take as they are: those that hold a function's address or an
// expression on illegal types, and those too long for one SPIR-V instruction.
#include "legalize/legalizer.h"
#include "llvm/nesting.h"

enum { MOST_MEMBERS = SPIRV_MOST_OPERAND_WORDS - 2 };

static bool is_too_long(const Legalizer *legalizer, uint64_t members) {
  return members > MOST_MEMBERS &&
         !target_prefers(legalizer->target, EXTENSION_INTEL_long_composites);
}

static bool is_plain_scalar(Legalizer *legalizer, Type type) {
  return !illegalities_of(legalizer, type) && !is_vector(type);
}

static bool is_legal_expression(Legalizer *legalizer, Value expression) {
  bool is_address = LLVMGetConstOpcode(expression) == LLVMGetElementPtr;
  for (unsigned i = 0; i < operand_count(expression); i++)
    if (!is_plain_scalar(legalizer, operand_type(expression, i)))
      return false;
  return is_plain_scalar(legalizer, type_of(expression)) &&
         !(is_address && illegalities_of(legalizer, LLVMGetGEPSourceElementType(expression)));
}

static bool compound_needs_lowering(Legalizer *legalizer, Value constant) {
  Ir *ir = legalizer->ir;
  Map *extents = &legalizer->constant_extents;
  ir_check_depth(ir, constant_extent(ir, ir->scratch, extents, constant, &(Extent){0}).depth);
  bool found = LLVMIsAConstantExpr(constant) ? !is_legal_expression(legalizer, constant)
                                             : is_too_long(legalizer, operand_count(constant));
  for (unsigned i = 0, count = operand_count(constant); i < count; i++)
    found |= needs_lowering(legalizer, operand(constant, i));
  return found;
}

bool needs_lowering(Legalizer *legalizer, Value constant) {
  enum { UNKNOWN, FINE, NEEDS_LOWERING };
  switch (LLVMGetValueKind(constant)) {
  case LLVMFunctionValueKind:
    return !legalizer->has_function_pointers || coerced_function(legalizer, constant) != constant;
  case LLVMConstantDataArrayValueKind:
    return is_too_long(legalizer, member_count(type_of(constant)));
  case LLVMConstantExprValueKind:
  case LLVMConstantArrayValueKind:
  case LLVMConstantStructValueKind:
  case LLVMConstantVectorValueKind:
    break;
  default:
    return false;
  }
  uint64_t verdict = map_get(&legalizer->checked_constants, KEY(constant)).number;
  if (verdict == UNKNOWN) {
    verdict = compound_needs_lowering(legalizer, constant) ? NEEDS_LOWERING : FINE;
    map_put_number(legalizer->ir->scratch, &legalizer->checked_constants, KEY(constant), verdict);
  }
  return verdict == NEEDS_LOWERING;
}

// Freezing keeps the builder from folding the members back into the constant that they came from.
static Value build_compound(Legalizer *legalizer, Value constant) {
  Ir *ir = legalizer->ir;
  Type type = type_of(constant);
  Value whole = LLVMBuildFreeze(ir->builder, LLVMGetPoison(type), "");
  for (unsigned i = 0; i < member_count(type); i++) {
    Value member = LLVMGetAggregateElement(constant, i);
    whole = is_vector(type)
                ? LLVMBuildInsertElement(ir->builder, whole, member, constant_i32(ir, i), "")
                : LLVMBuildInsertValue(ir->builder, whole, member, i, "");
  }
  return whole;
}

Value build_constant(Legalizer *legalizer, Value constant) {
  if (LLVMIsAFunction(constant))
    return (legalizer->has_function_pointers ? coerced_function : function_number)(legalizer,
                                                                                   constant);
  if (!LLVMIsAConstantExpr(constant))
    return build_compound(legalizer, constant);
  Value number = cast_function_number(legalizer, constant);
  if (number)
    return number;
  Value instruction = accessor_as_instruction(constant);
  LLVMInsertIntoBuilder(legalizer->ir->builder, instruction);
  return instruction;
}

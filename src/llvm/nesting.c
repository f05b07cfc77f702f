#include "llvm/nesting.h"

typedef struct {
  Ir *ir;
  Map heights; // of aggregate types, and of constants that have operands
} Survey;

static uint64_t type_height(Survey *survey, Type type, unsigned depth) {
  if (!is_aggregate(type))
    return 0;
  uint64_t height = map_get(&survey->heights, KEY(type)).number;
  ir_check_depth(survey->ir, depth + (unsigned)MAX(height, 1));
  if (height)
    return height;
  for (uint64_t i = 0, count = is_struct(type) ? member_count(type) : 1; i < count; i++) {
    uint64_t below = type_height(survey, member_type(type, i), depth + 1);
    height = MAX(height, below);
  }
  map_put_number(survey->ir->scratch, &survey->heights, KEY(type), height + 1);
  return height + 1;
}

static uint64_t constant_height(Survey *survey, Value constant, unsigned depth) {
  bool is_global = LLVMIsAGlobalValue(constant);
  type_height(survey, is_global ? LLVMGlobalGetValueType(constant) : LLVMTypeOf(constant), 0);
  if (is_global || !operand_count(constant) || LLVMIsABlockAddress(constant))
    return 0;
  uint64_t height = map_get(&survey->heights, KEY(constant)).number;
  ir_check_depth(survey->ir, depth + (unsigned)MAX(height, 1));
  if (height)
    return height;
  if (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMGetElementPtr)
    type_height(survey, LLVMGetGEPSourceElementType(constant), 0);
  for (unsigned i = 0; i < operand_count(constant); i++) {
    uint64_t below = constant_height(survey, operand(constant, i), depth + 1);
    height = MAX(height, below);
  }
  map_put_number(survey->ir->scratch, &survey->heights, KEY(constant), height + 1);
  return height + 1;
}

static void survey_instruction(Survey *survey, Value instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  type_height(survey,
              opcode == LLVMAlloca          ? LLVMGetAllocatedType(instruction)
              : opcode == LLVMGetElementPtr ? LLVMGetGEPSourceElementType(instruction)
                                            : LLVMTypeOf(instruction),
              0);
  for (unsigned i = 0; i < operand_count(instruction); i++)
    if (LLVMIsConstant(operand(instruction, i)))
      constant_height(survey, operand(instruction, i), 0);
}

void check_nesting(Ir *ir, Value function) {
  Survey survey = {ir};
  ir->function = function;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      survey_instruction(&survey, ir->at = instruction);
  ir->at = NULL;
}

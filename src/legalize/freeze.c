// Core SPIR-V has poison but no freeze, so a consumer could give each use of a frozen value another
// value, or take a branch on it for undefined. Afterwards what such a value is computed from,
// within its function, makes no poison in the first place. Types are legal before and after.
#include "legalize/legalizer.h"

// Legalized IR that is for another back end keeps the instruction, which is all that it needs.
Value note_freeze(Legalizer *legalizer, Value freeze) {
  const Target *target = legalizer->target;
  legalizer->has_freeze |=
      !LLVMIsConstant(operand(freeze, 0)) && (target->has_opencl_builtins || target->is_shader);
  return NULL;
}

static void bound_amount(Ir *ir, Value shift) {
  build_before(ir, shift);
  LLVMSetOperand(shift, 1,
                 build_with(ir, LLVMAnd, operand(shift, 1), lane_bits(ir, LLVMTypeOf(shift)) - 1));
}

// `below` is the greatest float that truncates to less than the least integer.
static void bound_float(Ir *ir, Value conversion, bool is_signed) {
  Value value = operand(conversion, 0);
  Type type = LLVMTypeOf(value);
  double half_range = (double)(UINT64_C(1) << (lane_bits(ir, LLVMTypeOf(conversion)) - 1));
  double step = half_range / (double)(float_format(ir, type).fraction_mask + 1);
  Value below = constant_float(type, is_signed ? -half_range - MAX(step, 1.0) : -1);
  Value above = constant_float(type, is_signed ? half_range : 2 * half_range);
  build_before(ir, conversion);
  Value fits = build_compare_floats(ir, LLVMRealOGT, value, below);
  fits = build(ir, LLVMAnd, fits, build_compare_floats(ir, LLVMRealOLT, value, above));
  LLVMSetOperand(conversion, 0, build_select(ir, fits, value, LLVMConstNull(type)));
}

static void make_total(Ir *ir, Value instruction, LLVMOpcode opcode) {
  accessor_drop_poison_flags(instruction);
  if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
    bound_amount(ir, instruction);
  else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
    bound_float(ir, instruction, opcode == LLVMFPToSI);
}

static bool is_undefined_number(Value value) {
  Type lane = lane_type(LLVMTypeOf(value));
  return LLVMIsUndef(value) && (is_integer(lane) || is_float(lane));
}

static void push_sources(Ir *ir, Value instruction, Values *pending) {
  for (unsigned i = 0, count = operand_count(instruction); i < count; i++) {
    Value source = operand(instruction, i);
    if (LLVMIsAInstruction(source))
      PUSH(ir->scratch, pending, source);
    else if (is_undefined_number(source))
      LLVMSetOperand(instruction, i, LLVMConstNull(LLVMTypeOf(source)));
  }
}

// A load through poison is undefined already, so its address needs no care.
void remove_frozen_poison(Ir *ir, Value function) {
  Values pending = {0};
  Map seen = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMGetInstructionOpcode(instruction) == LLVMFreeze)
        PUSH(ir->scratch, &pending, instruction);
  while (pending.count) {
    Value instruction = POP(&pending);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMLoad || !map_add(ir->scratch, &seen, KEY(instruction)))
      continue;
    push_sources(ir, instruction, &pending);
    make_total(ir, instruction, opcode);
  }
}

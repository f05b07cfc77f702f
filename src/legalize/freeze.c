// Core SPIR-V has poison but no freeze, so a consumer could give each use of a frozen value another
// value, or take a branch on it for undefined. Afterwards what such a value is computed from,
// within its function, makes no poison in the first place, and what comes from elsewhere has gone
// through volatile memory, which a consumer can't see into. Types are legal before and after.
#include "legalize/legalizer.h"
#include "llvm/metadata.h"

// Legalized IR that is for another back end keeps the instruction, which is all that it needs.
Value note_freeze(Legalizer *legalizer, Value freeze) {
  legalizer->has_freeze |= !LLVMIsConstant(operand(freeze, 0)) && writes_spirv(legalizer) &&
                           !legalizer->has_logical_pointers &&
                           !target_prefers(legalizer->target, EXTENSION_KHR_poison_freeze);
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

// Only private and local memory can be known to be uninitialized. Any other holds real bits.
static bool may_be_uninitialized(const Ir *ir, Value load) {
  Value pointer = operand(load, 0);
  for (unsigned steps = 0; steps < DEEPEST_NESTING && (opcode_of(pointer) == LLVMGetElementPtr ||
                                                       opcode_of(pointer) == LLVMAddrSpaceCast);
       steps++)
    pointer = operand(pointer, 0);
  unsigned space = address_space(pointer);
  return (space == SPACE_PRIVATE || space == SPACE_LOCAL || space == SPACE_INVOCATION ||
          space == SPACE_GENERIC) &&
         !attached_node(ir, load, "noundef");
}

static bool is_unchecked_parameter(const Ir *ir, Value parameter) {
  Value function = LLVMGetParamParent(parameter);
  unsigned index = 1;
  while (LLVMGetParam(function, index - 1) != parameter)
    index++;
  return !is_kernel(function) && !function_attribute(ir, function, index, ATTRIBUTE_NO_UNDEF);
}

// Whether the value comes from another function, which may have made it poison.
static bool is_unchecked(Legalizer *legalizer, Value value) {
  Ir *ir = legalizer->ir;
  if (is_kind(LLVMTypeOf(value), LLVMTargetExtTypeKind) || legalizer->target->is_shader)
    return false;
  if (LLVMIsAArgument(value))
    return is_unchecked_parameter(ir, value);
  return LLVMIsACallInst(value) &&
         (!called_function(value) ||
          classify(legalizer->callees, called_function(value))->kind == CALLEE_FUNCTION) &&
         !call_attribute(ir, value, LLVMAttributeReturnIndex, ATTRIBUTE_NO_UNDEF);
}

static Value hidden_copy(Ir *ir, Map *copies, Value value) {
  MapValue *copy = map_place(ir->scratch, copies, KEY(value));
  if (!copy->pointer) {
    build_before(ir, LLVMIsAArgument(value) ? first_instruction(LLVMGetParamParent(value))
                                            : LLVMGetNextInstruction(value));
    copy->pointer = build_volatile_copy(ir, value);
  }
  return copy->pointer;
}

static void push_sources(Legalizer *legalizer, Value instruction, Values *pending, Map *copies) {
  Ir *ir = legalizer->ir;
  for (unsigned i = 0, count = operand_count(instruction); i < count; i++) {
    Value source = operand(instruction, i);
    if (is_unchecked(legalizer, source))
      LLVMSetOperand(instruction, i, hidden_copy(ir, copies, source));
    else if (LLVMIsAInstruction(source))
      PUSH(ir->scratch, pending, source);
    else if (is_undefined_number(source))
      LLVMSetOperand(instruction, i, LLVMConstNull(LLVMTypeOf(source)));
  }
}

// A load through poison is undefined already, so its address needs no care.
void remove_frozen_poison(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  Values pending = {0};
  Map seen = {0}, copies = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMGetInstructionOpcode(instruction) == LLVMFreeze)
        PUSH(ir->scratch, &pending, instruction);
  while (pending.count) {
    Value instruction = POP(&pending);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMLoad && may_be_uninitialized(ir, instruction))
      LLVMSetVolatile(instruction, true);
    if (opcode == LLVMLoad || !map_add(ir->scratch, &seen, KEY(instruction)))
      continue;
    push_sources(legalizer, instruction, &pending, &copies);
    make_total(ir, instruction, opcode);
  }
}

// Core SPIR-V has poison but no freeze, so a consumer could give each use of a frozen value another
// value, or take a branch on it for undefined. Afterwards what such a value is computed from,
// within its function, makes no poison in the first place, and what comes from elsewhere has gone
// through volatile memory, which a consumer can't see into. Types are legal before and after.
#include "legalize/legalizer.h"
#include "llvm/metadata.h"
#include "llvm/nesting.h"

// Legalized IR that is for another back end keeps the instruction, which is all that it needs.
Value note_freeze(Legalizer *legalizer, Value freeze) {
  legalizer->has_freeze |= !is_constant_value(operand(freeze, 0)) &&
                           target_writes_spirv(legalizer->target) &&
                           !legalizer->has_logical_pointers &&
                           !target_prefers(legalizer->target, EXTENSION_KHR_poison_freeze);
  return NULL;
}

static void bound_amount(Ir *ir, Value shift) {
  build_before(ir, shift);
  LLVMSetOperand(shift, 1,
                 build_with(ir, LLVMAnd, operand(shift, 1), lane_bits(ir, type_of(shift)) - 1));
}

// `below` is the greatest float that truncates to less than the least integer.
static void bound_float(Ir *ir, Value conversion, bool is_signed) {
  Value value = operand(conversion, 0);
  Type type = type_of(value);
  double half_range = (double)(UINT64_C(1) << (lane_bits(ir, type_of(conversion)) - 1));
  double step = half_range / (double)(float_format(ir, type).fraction_mask + 1);
  Value below = constant_float(type, is_signed ? -half_range - MAX(step, 1.0) : -1);
  Value above = constant_float(type, is_signed ? half_range : 2 * half_range);
  build_before(ir, conversion);
  Value fits = build_compare_floats(ir, LLVMRealOGT, value, below);
  fits = build(ir, LLVMAnd, fits, build_compare_floats(ir, LLVMRealOLT, value, above));
  LLVMSetOperand(conversion, 0, build_select(ir, fits, value, LLVMConstNull(type)));
}

static void bound_mask(Ir *ir, Value shuffle) {
  unsigned count = LLVMGetNumMaskElements(shuffle);
  int *mask = NEW_ARRAY(ir->scratch, int, count);
  for (unsigned i = 0; i < count; i++)
    mask[i] = MAX(LLVMGetMaskValue(shuffle, i), 0);
  accessor_set_mask(shuffle, mask, count);
}

static void make_total(Ir *ir, Value instruction, LLVMOpcode opcode) {
  accessor_drop_poison_flags(instruction);
  if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
    bound_amount(ir, instruction);
  else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
    bound_float(ir, instruction, opcode == LLVMFPToSI);
  else if (opcode == LLVMShuffleVector)
    bound_mask(ir, instruction);
}

// For a type of bounded extent.
static bool has_null(Type type) {
  for (uint64_t i = 0; i < (is_struct(type) ? member_count(type) : is_aggregate(type)); i++)
    if (!has_null(member_type(type, i)))
      return false;
  return !is_kind(type, LLVMTargetExtTypeKind) && LLVMTypeIsSized(type);
}

static bool can_be_zeroed(Ir *ir, Type type) {
  enum { MOST_PARTS = 1 << 12 };
  return type_extent(ir, type).parts <= MOST_PARTS && has_null(type);
}

// With zeros for its undefined parts.
static Value defined_constant(Ir *ir, Map *copies, Value constant) {
  Type type = type_of(constant);
  if (LLVMIsUndef(constant))
    return can_be_zeroed(ir, type) ? LLVMConstNull(type) : constant;
  if (!operand_count(constant) || LLVMIsAGlobalValue(constant) || LLVMIsAConstantExpr(constant))
    return constant;
  Value known = map_get(copies, KEY(constant)).pointer;
  if (known)
    return known;
  Values parts = operands_of(ir->scratch, constant, operand_count(constant));
  FOR_EACH (part, &parts)
    *part = defined_constant(ir, copies, *part);
  known = is_vector(type)   ? LLVMConstVector(parts.items, (unsigned)parts.count)
          : is_struct(type) ? LLVMConstNamedStruct(type, parts.items, (unsigned)parts.count)
                            : LLVMConstArray2(member_type(type, 0), parts.items, parts.count);
  map_put(ir->scratch, copies, KEY(constant), known);
  return known;
}

// PoCL sees through a volatile load of a variable that was never written, so a small one gets
// zeros.
static void clear_variable(Ir *ir, Map *cleared, Value variable) {
  enum { MOST_BYTES = 256 };
  Type type = LLVMGetAllocatedType(variable);
  if (!can_be_zeroed(ir, type) || allocated_size(ir, type) > MOST_BYTES ||
      !is_constant_value(operand(variable, 0)) || !map_add(ir->scratch, cleared, KEY(variable)))
    return;
  Value next = variable;
  while (as_alloca(next))
    next = next_in_block(next);
  build_before(ir, next);
  build_store(ir, LLVMConstNull(type), variable, alignment_of(variable));
}

// Only private and local memory can be known to be uninitialized. Any other holds real bits.
static void define_load(Ir *ir, Map *cleared, Value load) {
  Value pointer = operand(load, 0);
  for (unsigned steps = 0; steps < DEEPEST_NESTING && (opcode_of(pointer) == LLVMGetElementPtr ||
                                                       opcode_of(pointer) == LLVMAddrSpaceCast);
       steps++)
    pointer = operand(pointer, 0);
  unsigned space = address_space(pointer);
  if (attached_node(ir, load, "noundef") || (space != SPACE_PRIVATE && space != SPACE_LOCAL &&
                                             space != SPACE_INVOCATION && space != SPACE_GENERIC))
    return;
  LLVMSetVolatile(load, true);
  if (as_alloca(pointer))
    clear_variable(ir, cleared, pointer);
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
  if (is_kind(type_of(value), LLVMTargetExtTypeKind) || legalizer->target->logical_spaces)
    return false;
  if (LLVMIsAArgument(value))
    return is_unchecked_parameter(ir, value);
  return as_call(value) &&
         (!called_function(value) ||
          classify(legalizer->callees, called_function(value))->kind == CALLEE_FUNCTION) &&
         !call_attribute(ir, value, LLVMAttributeReturnIndex, ATTRIBUTE_NO_UNDEF);
}

static Value hidden_copy(Ir *ir, Map *copies, Value value) {
  MapValue *copy = map_place(ir->scratch, copies, KEY(value));
  if (!copy->pointer) {
    build_before(ir, LLVMIsAArgument(value) ? first_instruction(LLVMGetParamParent(value))
                                            : next_in_block(value));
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
    else if (is_constant_value(source))
      LLVMSetOperand(instruction, i, defined_constant(ir, copies, source));
  }
}

// A load through poison is undefined already, so its address needs no care.
void remove_frozen_poison(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  Values pending = {0};
  Map seen = {0}, copies = {0}, cleared = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (instruction_opcode(instruction) == LLVMFreeze)
        PUSH(ir->scratch, &pending, instruction);
  while (pending.count) {
    Value instruction = POP(&pending);
    LLVMOpcode opcode = instruction_opcode(instruction);
    if (opcode == LLVMLoad)
      define_load(ir, &cleared, instruction);
    if (opcode == LLVMLoad || !map_add(ir->scratch, &seen, KEY(instruction)))
      continue;
    push_sources(legalizer, instruction, &pending, &copies);
    make_total(ir, instruction, opcode);
  }
}

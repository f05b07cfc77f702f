// The one walk that every function gets. Afterwards each operation is one that the target has, or
// would have if its types were legal, and `found` tells which types aren't.
#include "legalize/opencl/opencl.h"
#include "mapping/decorations/decorations.h"

static Lowering *const lowerings[] = {
    [LLVMAdd] = lower_integer_arithmetic,
    [LLVMSub] = lower_integer_arithmetic,
    [LLVMMul] = lower_integer_arithmetic,
    [LLVMUDiv] = lower_integer_arithmetic,
    [LLVMSDiv] = lower_integer_arithmetic,
    [LLVMURem] = lower_integer_arithmetic,
    [LLVMSRem] = lower_integer_arithmetic,
    [LLVMShl] = lower_integer_arithmetic,
    [LLVMLShr] = lower_integer_arithmetic,
    [LLVMAShr] = lower_integer_arithmetic,
    [LLVMICmp] = lower_integer_comparison,
    [LLVMSwitch] = lower_switch,
    [LLVMPHI] = note_length,
    [LLVMSelect] = lower_select,
    [LLVMFreeze] = note_freeze,
    [LLVMExtractElement] = lower_lane_index,
    [LLVMInsertElement] = lower_lane_index,
    [LLVMPtrToInt] = lower_pointer_cast,
    [LLVMPtrToAddr] = lower_pointer_cast,
    [LLVMIntToPtr] = lower_pointer_cast,
    [LLVMBitCast] = lower_bitcast,
    [LLVMFNeg] = lower_float_arithmetic,
    [LLVMFAdd] = lower_float_arithmetic,
    [LLVMFSub] = lower_float_arithmetic,
    [LLVMFMul] = lower_float_arithmetic,
    [LLVMFDiv] = lower_float_arithmetic,
    [LLVMFRem] = lower_float_arithmetic,
    [LLVMFCmp] = lower_float_arithmetic,
    [LLVMFPExt] = lower_float_resize,
    [LLVMFPTrunc] = lower_float_resize,
    [LLVMUIToFP] = lower_integer_to_float,
    [LLVMSIToFP] = lower_integer_to_float,
    [LLVMFPToUI] = lower_float_to_integer,
    [LLVMFPToSI] = lower_float_to_integer,
    [LLVMAlloca] = lower_alloca,
    [LLVMLoad] = lower_load,
    [LLVMStore] = lower_store,
    [LLVMGetElementPtr] = lower_address,
    [LLVMAtomicRMW] = lower_atomic_update,
    [LLVMAtomicCmpXchg] = lower_compare_exchange,
    [LLVMCall] = lower_call,
    [LLVMUnreachable] = lower_unreachable,
};

static void walk_between(Legalizer *legalizer, Block block, Value previous, Value end);

unsigned data_operand_count(Value instruction) {
  return as_call(instruction) ? LLVMGetNumArgOperands(instruction) : operand_count(instruction);
}

Value build_like(Ir *ir, Value instruction, Type type, const Value *operands) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  unsigned count = data_operand_count(instruction);
  Value result;
  if (opcode == LLVMCall) {
    Slice name = intrinsic_name(called_function(instruction));
    Type overloads[] = {type, type_of(operands[count - 1])};
    size_t overload_count = slice_is(name, "ldexp") || slice_is(name, "powi") ? 2 : 1;
    result = build_overloaded(ir, arena_copy(ir->scratch, name.start, name.length), overloads,
                              overload_count, operands, count);
  } else if (LLVMIsACastInst(instruction) && !attached_node(ir, instruction, DECORATIONS_KEY)) {
    return build_cast(ir, opcode == LLVMPtrToAddr ? LLVMPtrToInt : opcode, operands[0], type);
  } else {
    result = LLVMInstructionClone(instruction);
    accessor_set_type(result, type);
    for (unsigned i = 0; i < count; i++)
      LLVMSetOperand(result, i, operands[i]);
    LLVMInsertIntoBuilder(ir->builder, result);
  }
  return copy_fast_math(result, instruction);
}

Value scalarize(Legalizer *legalizer, Value instruction) {
  Ir *ir = legalizer->ir;
  Type type = type_of(instruction);
  unsigned count = data_operand_count(instruction);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  Value *operands = NEW_ARRAY(ir->scratch, Value, count);
  for (unsigned lane = 0; lane < lane_count(type); lane++) {
    for (unsigned i = 0; i < count; i++)
      operands[i] = build_lane(ir, operand(instruction, i), lane);
    lanes[lane] = build_like(ir, instruction, lane_type(type), operands);
  }
  return build_vector(ir, type, lanes);
}

// A phi's operand is computed in the predecessor, once however often the phi lists it.
static void lower_phi_operand(Legalizer *legalizer, Value phi, unsigned index) {
  Block from = LLVMGetIncomingBlock(phi, index);
  Value terminator = LLVMGetBasicBlockTerminator(from);
  Value previous = LLVMGetPreviousInstruction(terminator);
  build_before(legalizer->ir, terminator);
  Value value = build_constant(legalizer, operand(phi, index));
  for (unsigned i = index; i < operand_count(phi); i++)
    if (LLVMGetIncomingBlock(phi, i) == from)
      LLVMSetOperand(phi, i, value);
  walk_between(legalizer, from, previous, terminator);
  legalizer->ir->at = phi;
}

// The block of an enqueue builtin is named, not pointed to.
static bool takes_functions(Legalizer *legalizer, Value instruction) {
  Value function = as_call(instruction) ? called_function(instruction) : NULL;
  const Callee *callee = function ? classify(legalizer->callees, function) : NULL;
  return callee && callee->kind != CALLEE_FUNCTION && !callee->intrinsic.length;
}

// Tells whether there are new instructions before this one.
static bool lower_constant_operands(Legalizer *legalizer, Value instruction, LLVMOpcode opcode) {
  bool changed = false;
  unsigned count = operand_count(instruction);
  if (opcode == LLVMCall && called_function(instruction))
    count--;
  for (unsigned i = 0; i < count; i++) {
    Value value = operand(instruction, i);
    if (!is_constant_value(value))
      continue;
    legalizer->found |= illegalities_of(legalizer, type_of(value));
    if (as_constant_int(value) || !needs_lowering(legalizer, value) ||
        (LLVMIsAFunction(strip_pointer_casts(value)) && takes_functions(legalizer, instruction)))
      continue;
    if (opcode == LLVMPHI) {
      lower_phi_operand(legalizer, instruction, i);
    } else {
      build_before(legalizer->ir, instruction);
      LLVMSetOperand(instruction, i, build_constant(legalizer, value));
      changed = true;
    }
  }
  return changed;
}

static bool uses_itself(Value instruction) {
  for (unsigned i = 0; i < operand_count(instruction); i++)
    if (operand(instruction, i) == instruction)
      return true;
  return false;
}

// Other decorations are hints, which a lowering may lose.
static void check_decorated_conversion(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  Type to = type_of(cast), from = operand_type(cast, 0);
  unsigned illegalities = illegalities_of(legalizer, to);
  illegalities |= illegalities_of(legalizer, from);
  // SPIR-V converts no booleans.
  bool is_lowered = illegalities & ILLEGAL_INTEGER || is_boolean(ir, to) || is_boolean(ir, from);
  if (is_lowered && (lists_decoration(ir, cast, SpvDecorationFPRoundingMode) ||
                     lists_decoration(ir, cast, SpvDecorationSaturatedConversion)))
    ir_refuse(ir, "a conversion with a rounding or saturation in " DECORATIONS_KEY
                  " needs types that the target can convert");
}

static Lowering *lowering_of(Legalizer *legalizer, Value instruction, LLVMOpcode opcode) {
  if ((opcode == LLVMCall || opcode == LLVMCallBr) && is_empty_assembly(legalizer, instruction))
    return lower_empty_assembly;
  if (opcode == LLVMCallBr)
    ir_refuse(legalizer->ir, "a device can't run inline assembly that jumps");
  bool is_on_memory = opcode >= LLVMAlloca && opcode <= LLVMGetElementPtr; // as most are
  if (!is_on_memory && computes_on_wide_float(legalizer, instruction, opcode))
    return lower_wide_float;
  return opcode < COUNT_OF(lowerings) ? lowerings[opcode] : NULL;
}

// Tells whether anything changed.
static bool visit(Legalizer *legalizer, Value instruction) {
  legalizer->ir->at = instruction;
  LLVMOpcode opcode = instruction_opcode(instruction);
  if (opcode == LLVMInvoke || opcode == LLVMIndirectBr || opcode == LLVMVAArg)
    ir_refuse(legalizer->ir, "a device has no exceptions, computed jumps or variable arguments");
  legalizer->found |= illegalities_of(legalizer, type_of(instruction));
  if (opcode >= LLVMTrunc && opcode <= LLVMFPExt && LLVMHasMetadata(instruction) &&
      !legalizer->target->emulates_opencl)
    check_decorated_conversion(legalizer, instruction);
  if (lower_constant_operands(legalizer, instruction, opcode))
    return true;
  if (legalizer->has_cache_controls && move_cache_controls(legalizer, instruction))
    return true;
  Lowering *lower = lowering_of(legalizer, instruction, opcode);
  Value replacement =
      legalizer->target->emulates_opencl ? emulate_instruction(legalizer, instruction) : NULL;
  if (!replacement && lower)
    replacement = lower(legalizer, instruction);
  // Unreachable code may use its own result, and then simplifies to itself for ever.
  if (replacement == instruction && uses_itself(instruction))
    replacement = LLVMGetPoison(type_of(instruction));
  if (replacement && replacement != instruction) {
    warn_of_lost_decorations(legalizer->ir, instruction, replacement);
    replace_instruction(legalizer->ir, instruction, replacement);
  }
  return replacement != NULL;
}

// What a lowering builds lies right after `previous`, and so is visited next.
static void walk_between(Legalizer *legalizer, Block block, Value previous, Value end) {
  for (;;) {
    Value next = previous ? next_in_block(previous) : LLVMGetFirstInstruction(block);
    if (next == end)
      return;
    if (!visit(legalizer, next))
      previous = next;
  }
}

void lower_operations(Legalizer *legalizer, Value function) {
  legalizer->has_cache_controls = metadata_kind(legalizer->ir, CACHE_CONTROLS_KEY) != NO_KIND;
  FOR_EACH_BLOCK (block, function)
    walk_between(legalizer, block, NULL, NULL);
  legalizer->ir->at = NULL;
}

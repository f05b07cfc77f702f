// Allocas. Afterwards each has a legal type, and a count only if its memory must be new each time.
#include "legalize/legalizer.h"
#include "llvm/flow.h"

// Whether a callee may keep a pointer. If that depends on its body, `pending` gets the parameter.
static bool call_may_keep(Legalizer *legalizer, Value call, unsigned index, Values *pending) {
  Ir *ir = legalizer->ir;
  Value function = called_function(call);
  LLVMAttributeRef captures = call_attribute(ir, call, index + 1, ATTRIBUTE_CAPTURES);
  if ((captures && !LLVMGetEnumAttributeValue(captures)) ||
      call_attribute(ir, call, index + 1, ATTRIBUTE_NO_CAPTURE) ||
      call_attribute(ir, call, index + 1, ATTRIBUTE_BY_VALUE))
    return false;
  if (function && classify(legalizer->callees, function)->kind != CALLEE_FUNCTION) {
    if (is_pointer(LLVMTypeOf(call)))
      PUSH(ir->scratch, pending, call);
    return false;
  }
  if (!function || index >= LLVMCountParams(function))
    return true;
  if (legalizer->input->is_streamed) {
    legalizer->input->wants_whole = true;
    ir_refuse(ir, "the whole module is needed");
  }
  if (LLVMIsDeclaration(function))
    function = coerced_function(legalizer, function);
  PUSH(ir->scratch, pending, LLVMGetParam(function, index));
  return LLVMIsDeclaration(function);
}

// Whether the address may still be around when the alloca runs again.
static bool may_outlive_iteration(Legalizer *legalizer, Value alloca) {
  Arena *scratch = legalizer->ir->scratch;
  Values pending = {0};
  Map seen = {0};
  PUSH(scratch, &pending, alloca);
  while (pending.count) {
    Value pointer = POP(&pending);
    if (!map_add(scratch, &seen, KEY(pointer)))
      continue;
    FOR_EACH_USE (use, pointer) {
      Value user = LLVMGetUser(use);
      LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
      if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast ||
          opcode == LLVMSelect || opcode == LLVMFreeze) {
        PUSH(scratch, &pending, user);
      } else if (opcode == LLVMCall) {
        for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
          if (operand(user, i) == pointer && call_may_keep(legalizer, user, i, &pending))
            return true;
      } else if (opcode != LLVMLoad && opcode != LLVMICmp &&
                 (opcode != LLVMStore || operand(user, 0) == pointer)) {
        return true;
      }
    }
  }
  return false;
}

static bool calls_intrinsic(Value instruction, const char *name) {
  Value function = LLVMIsACallInst(instruction) ? called_function(instruction) : NULL;
  return function && LLVMGetIntrinsicID(function) && slice_is(intrinsic_name(function), name);
}

// Whether the alloca can run again before a stackrestore has given its memory back. Restoring a
// state that was saved after the alloca doesn't do that.
static bool may_repeat(Ir *ir, Value alloca) {
  Values pending = {0};
  Map seen = {0};
  PUSH(ir->scratch, &pending, LLVMGetNextInstruction(alloca));
  while (pending.count) {
    Value next = POP(&pending);
    if (next == alloca)
      return true;
    if (!map_add(ir->scratch, &seen, KEY(next)) ||
        (calls_intrinsic(next, "stackrestore") &&
         !(calls_intrinsic(operand(next, 0), "stacksave") &&
           map_get(&seen, KEY(operand(next, 0))).number)))
      continue;
    if (!LLVMIsATerminatorInst(next))
      PUSH(ir->scratch, &pending, LLVMGetNextInstruction(next));
    for (unsigned i = 0; LLVMIsATerminatorInst(next) && i < LLVMGetNumSuccessors(next); i++)
      PUSH(ir->scratch, &pending, LLVMGetFirstInstruction(LLVMGetSuccessor(next, i)));
  }
  return false;
}

// A SPIR-V function has one copy of each variable, where LLVM makes a new one each time round.
static bool needs_fresh_memory(Legalizer *legalizer, Value alloca) {
  Block block = LLVMGetInstructionParent(alloca);
  Value function = LLVMGetBasicBlockParent(block);
  if (block == LLVMGetEntryBasicBlock(function))
    return false;
  if (!legalizer->knows_cycles)
    legalizer->cycles = blocks_on_cycles(legalizer->ir, function);
  legalizer->knows_cycles = true;
  return map_get(&legalizer->cycles, KEY(block)).number &&
         may_outlive_iteration(legalizer, alloca) && may_repeat(legalizer->ir, alloca);
}

Value lower_alloca(Legalizer *legalizer, Value alloca) {
  Ir *ir = legalizer->ir;
  if (legalizer->has_logical_pointers)
    return NULL;
  if (address_space(alloca) != SPACE_PRIVATE)
    ir_refuse(ir, "a device's stack is in address space 0");
  limit_alignment(alloca);
  Type type = LLVMGetAllocatedType(alloca);
  Value count = operand(alloca, 0), legal_count = count;
  uint64_t known = 0;
  bool is_known = constant_number(count, &known);
  // As the other translators do, a count is kept where arrays of variable length are asked for.
  bool keeps_count = known > 1 && known <= INT32_MAX && legalizer->target->has_opencl_builtins &&
                     target_prefers(legalizer->target, EXTENSION_INTEL_variable_length_array);
  if (is_known && !keeps_count) {
    type = known == 1 ? type : LLVMArrayType2(type, known);
    legal_count = LLVMTypeOf(count) == ir->i32 && known == 1 ? count : constant_i32(ir, 1);
  }
  accessor_set_allocated_type(alloca, storage_type(legalizer, type));
  if (LLVMIsAConstantInt(legal_count) ? keeps_count || needs_fresh_memory(legalizer, alloca)
                                      : !has_arithmetic(legalizer, LLVMTypeOf(count))) {
    build_before(ir, alloca);
    legal_count = LLVMBuildFreeze(ir->builder, build_resize(ir, legal_count, ir->i32, false), "");
  }
  if (legal_count == count)
    return NULL;
  LLVMSetOperand(alloca, 0, legal_count);
  return alloca;
}

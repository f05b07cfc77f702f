// Allocas. Afterwards each has a legal type, and a count only if its memory must be new each time.
#include "legalize/legalizer.h"
#include "llvm/flow.h"
#include "llvm/nesting.h"

// What a function does with a pointer.
typedef struct {
  bool keeps;       // somewhere that outlasts the function, for all that can be seen in it
  Values passed_to; // parameters of other functions
} PointerUses;

static void note_argument(Legalizer *legalizer, Value call, unsigned index, PointerUses *uses,
                          Values *derived) {
  Ir *ir = legalizer->ir;
  Value function = called_function(call);
  LLVMAttributeRef captures = call_attribute(ir, call, index + 1, ATTRIBUTE_CAPTURES);
  if ((captures && !LLVMGetEnumAttributeValue(captures)) ||
      call_attribute(ir, call, index + 1, ATTRIBUTE_NO_CAPTURE) ||
      call_attribute(ir, call, index + 1, ATTRIBUTE_BY_VALUE))
    return;
  if (function && classify(legalizer->callees, function)->kind != CALLEE_FUNCTION) {
    if (is_pointer(type_of(call)))
      PUSH(ir->scratch, derived, call);
  } else if (function && index < LLVMCountParams(function)) {
    PUSH(ir->arena, &uses->passed_to, LLVMGetParam(function, index));
  } else {
    uses->keeps = true;
  }
}

static PointerUses uses_of(Legalizer *legalizer, Value root) {
  Arena *scratch = legalizer->ir->scratch;
  PointerUses uses = {0};
  Values derived = {0};
  Map seen = {0};
  PUSH(scratch, &derived, root);
  while (derived.count && !uses.keeps) {
    Value pointer = POP(&derived);
    if (!map_add(scratch, &seen, KEY(pointer)))
      continue;
    FOR_EACH_USE (use, pointer) {
      Value user = LLVMGetUser(use);
      LLVMOpcode opcode = instruction_opcode(user);
      if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast ||
          opcode == LLVMSelect || opcode == LLVMFreeze)
        PUSH(scratch, &derived, user);
      else if (opcode != LLVMCall)
        uses.keeps |= opcode != LLVMLoad && opcode != LLVMICmp &&
                      (opcode != LLVMStore || operand(user, 0) == pointer);
      for (unsigned i = 0; opcode == LLVMCall && i < LLVMGetNumArgOperands(user); i++)
        if (operand(user, i) == pointer)
          note_argument(legalizer, user, i, &uses, &derived);
    }
  }
  return uses;
}

// The function's body may have gone since this was first asked, or have yet to be loaded.
static const PointerUses *parameter_uses(Legalizer *legalizer, Value function, unsigned index) {
  Ir *ir = legalizer->ir;
  Value parameter = LLVMGetParam(function, index);
  PointerUses *uses = map_get(&legalizer->escapes, KEY(parameter)).pointer;
  if (uses)
    return uses;
  Value holder = LLVMIsDeclaration(function) ? coerced_function(legalizer, function) : function;
  if (!LLVMIsDeclaration(holder) && !LLVMGetFirstBasicBlock(holder))
    input_load(legalizer->input, holder);
  uses = NEW(ir->arena, PointerUses);
  *uses = LLVMIsDeclaration(holder) ? (PointerUses){.keeps = true}
                                    : uses_of(legalizer, LLVMGetParam(holder, index));
  map_put(ir->arena, &legalizer->escapes, KEY(parameter), uses);
  return uses;
}

// Only these spaces can point to the stack.
void summarize_parameters(Legalizer *legalizer, Value function) {
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Value parameter = LLVMGetParam(function, i);
    if (is_pointer(type_of(parameter)) &&
        (address_space(parameter) == SPACE_PRIVATE || address_space(parameter) == SPACE_GENERIC))
      parameter_uses(legalizer, function, i);
  }
}

static unsigned parameter_index(Value parameter) {
  unsigned index = 0;
  while ((parameter = LLVMGetPreviousParam(parameter)))
    index++;
  return index;
}

// Whether the address may still be around when the alloca runs again.
static bool may_outlive_iteration(Legalizer *legalizer, Value alloca) {
  Arena *scratch = legalizer->ir->scratch;
  PointerUses own = uses_of(legalizer, alloca);
  VECTOR(const PointerUses *) pending = {0};
  Map seen = {0};
  PUSH(scratch, &pending, &own);
  while (pending.count) {
    const PointerUses *uses = POP(&pending);
    if (uses->keeps)
      return true;
    FOR_EACH (parameter, &uses->passed_to)
      if (map_add(scratch, &seen, KEY(*parameter)))
        PUSH(
            scratch, &pending,
            parameter_uses(legalizer, LLVMGetParamParent(*parameter), parameter_index(*parameter)));
  }
  return false;
}

// Whether the alloca can run again before a stackrestore has given its memory back. Restoring a
// state that was saved after the alloca doesn't do that.
static bool may_repeat(Ir *ir, Value alloca) {
  Values pending = {0};
  Map seen = {0};
  PUSH(ir->scratch, &pending, next_in_block(alloca));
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
      PUSH(ir->scratch, &pending, next_in_block(next));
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
    legalizer->cycles = blocks_near_cycles(legalizer->ir, function);
  legalizer->knows_cycles = true;
  return map_get(&legalizer->cycles, KEY(block)).number &&
         may_outlive_iteration(legalizer, alloca) && may_repeat(legalizer->ir, alloca);
}

bool may_need_fresh_memory(Legalizer *legalizer, Value alloca) {
  if (LLVMGetInstructionParent(alloca) == LLVMGetEntryBasicBlock(function_around(alloca)))
    return false;
  PointerUses uses = uses_of(legalizer, alloca);
  return (uses.keeps || uses.passed_to.count) && may_repeat(legalizer->ir, alloca);
}

static Values variable_allocas(Ir *ir, Value function) {
  Values allocas = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (alloca, block)
      if (as_alloca(alloca) && !as_constant_int(operand(alloca, 0)))
        PUSH(ir->scratch, &allocas, alloca);
  return allocas;
}

// Unoptimized code keeps a count in a variable, where no analysis would see it.
void bound_allocas(Program *program) {
  enum { MOST_BYTES = 1 << 16 };
  Ir *ir = program->ir;
  if (target_prefers(program->target, EXTENSION_INTEL_variable_length_array) ||
      !variable_allocas(ir, ir->function).count)
    return;
  check_nesting(ir, ir->function);
  accessor_promote_variables(ir->function);
  Values allocas = variable_allocas(ir, ir->function);
  FOR_EACH (alloca, &allocas) {
    Value count = operand(ir->at = *alloca, 0);
    illegalities_of(program->legalizer, LLVMGetAllocatedType(*alloca));
    uint64_t most = accessor_upper_bound(count, *alloca);
    if (most <= MOST_BYTES / MAX(allocated_size(ir, LLVMGetAllocatedType(*alloca)), 1))
      LLVMSetOperand(*alloca, 0, constant_i32(ir, most));
  }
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
  bool keeps_count = known > 1 && known <= INT32_MAX && target_writes_spirv(legalizer->target) &&
                     target_prefers(legalizer->target, EXTENSION_INTEL_variable_length_array);
  if (is_known && !keeps_count) {
    type = known == 1 ? type : LLVMArrayType2(type, known);
    legal_count = type_of(count) == ir->i32 && known == 1 ? count : constant_i32(ir, 1);
  }
  accessor_set_allocated_type(alloca, storage_type(legalizer, type));
  if (as_constant_int(legal_count) ? keeps_count || needs_fresh_memory(legalizer, alloca)
                                   : !has_arithmetic(legalizer, type_of(count))) {
    build_before(ir, alloca);
    legal_count = LLVMBuildFreeze(ir->builder, build_resize(ir, legal_count, ir->i32, false), "");
  }
  if (legal_count == count)
    return NULL;
  LLVMSetOperand(alloca, 0, legal_count);
  return alloca;
}

#include "llvm/inline.h"

#include "llvm/build.h"
#include "llvm/references.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_INLINED_INSTRUCTIONS = 1 << 23 };

static Value inlined_callee(const Inliner *inliner, Value instruction) {
  Value function = as_call(instruction) ? called_function(instruction) : NULL;
  if (!function || LLVMIsDeclaration(function))
    return NULL;
  return !inliner->callees || map_get(inliner->callees, KEY(function)).number ? function : NULL;
}

static Value next_instruction(Value instruction) {
  Value next = next_in_block(instruction);
  Block block = next ? NULL : LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
  return block ? LLVMGetFirstInstruction(block) : next;
}

void check_inlined_size(Ir *ir, uint64_t instructions) {
  if (instructions > MOST_INLINED_INSTRUCTIONS)
    ir_refuse(ir, "with its calls inlined the function has more than the limit of %d instructions",
              MOST_INLINED_INSTRUCTIONS);
}

typedef struct {
  Value at;
  uint64_t size;
} Visit;

// Goes through the call tree once, with a mark in `sizes` for the functions that it is within.
void check_call_tree(Inliner *inliner, Value root) {
  Ir *ir = inliner->ir;
  Map *sizes = &inliner->sizes;
  const uint64_t in_progress = UINT64_MAX;
  VECTOR(Visit) stack = {0};
  map_put_number(ir->scratch, sizes, KEY(root), in_progress);
  PUSH(ir->scratch, &stack, (Visit){first_instruction(root)});
  while (stack.count) {
    Visit *top = &LAST(&stack);
    ir->at = top->at;
    ir->function = function_around(top->at);
    Value callee = inlined_callee(inliner, top->at);
    uint64_t size = callee ? map_get(sizes, KEY(callee)).number : 1;
    if (size == in_progress)
      ir_refuse(ir, "%s", inliner->if_cyclic);
    if (!size) {
      map_put_number(ir->scratch, sizes, KEY(callee), in_progress);
      PUSH(ir->scratch, &stack, (Visit){first_instruction(callee)});
      continue;
    }
    top->size += size;
    check_inlined_size(ir, top->size);
    top->at = next_instruction(top->at);
    if (!top->at)
      map_put_number(ir->scratch, sizes, KEY(ir->function), POP(&stack).size);
  }
}

// LLVM inlines a function that has convergence tokens only at a call that names one.
static Value with_token(Ir *ir, Value call) {
  Value first = first_code(called_function(call));
  if (LLVMGetNumOperandBundles(call) || !is_kind(type_of(first), LLVMTokenTypeKind))
    return call;
  build_before(ir, call);
  Value token = build_overloaded(ir, "experimental.convergence.anchor", NULL, 0, NULL, 0);
  Value twin = accessor_with_token(call, token);
  LLVMInsertIntoBuilder(ir->builder, twin);
  replace_instruction(ir, call, twin);
  return twin;
}

static Value previous_instruction(Value instruction) {
  Value previous = LLVMGetPreviousInstruction(instruction);
  Block block = previous ? NULL : LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(instruction));
  return block ? LLVMGetLastInstruction(block) : previous;
}

// LLVM folds a bitcast of a constant vector wrongly unless one length divides the other.
static bool is_uneven_bitcast(Value instruction) {
  if (instruction_opcode(instruction) != LLVMBitCast)
    return false;
  unsigned from = lane_count(operand_type(instruction, 0)), to = lane_count(type_of(instruction));
  return from % to && to % from;
}

// Through an integer, since inlining folds whatever a constant argument reaches.
static void split_uneven_bitcasts(Ir *ir, Value function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (is_uneven_bitcast(instruction)) {
        Type type = type_of(instruction);
        Type bits = integer_type(ir, lane_count(type) * lane_bits(ir, type));
        build_before(ir, instruction);
        LLVMSetOperand(instruction, 0, build_bitcast(ir, operand(instruction, 0), bits));
      }
}

// Last first, since inlining moves all that follows a call in its block. The callee's code takes
// the call's place, and is looked through next.
void inline_calls(const Inliner *inliner, Value function) {
  Ir *ir = inliner->ir;
  ir->function = function;
  Value done = LLVMGetLastInstruction(LLVMGetLastBasicBlock(function));
  for (Value at; (at = previous_instruction(done));) {
    if (!inlined_callee(inliner, at)) {
      done = at;
      continue;
    }
    at = ir->at = with_token(ir, at);
    split_uneven_bitcasts(ir, called_function(at));
    LLVMSetTailCallKind(at, LLVMTailCallKindNone); // or LLVM may delete the return that follows
    const char *failure = accessor_inline(at);
    if (failure)
      ir_refuse(ir, "the call has to be inlined, and can't be: %s", failure);
    ir->at = NULL;
  }
}

static bool has_variables(Value function) {
  FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function))
    if (as_alloca(instruction))
      return true;
  return false;
}

// SROA walks all the blocks below each variable's stores. This way takes time for the blocks where
// the variable lives, and for the length of those that use it, so it suits many short blocks. It
// would lose debug information.
static void promote_one_by_one(Ir *ir, Value function) {
  enum { MANY_BLOCKS = 512, SHORT_BLOCK = 256 };
  if (LLVMCountBasicBlocks(function) < MANY_BLOCKS || LLVMGetSubprogram(function))
    return;
  Map long_blocks = {0};
  Values variables = {0};
  FOR_EACH_BLOCK (block, function) {
    size_t length = 0;
    FOR_EACH_INSTRUCTION (instruction, block) {
      if (as_alloca(instruction) && block == LLVMGetEntryBasicBlock(function))
        PUSH(ir->scratch, &variables, instruction);
      if (++length == SHORT_BLOCK)
        map_add(ir->scratch, &long_blocks, KEY(block));
    }
  }
  FOR_EACH (variable, &variables) {
    Values accesses = users_of(ir->scratch, *variable);
    size_t in_long_blocks = 0;
    bool suits = accesses.count && accessor_is_promotable(*variable) &&
                 !is_aggregate(LLVMGetAllocatedType(*variable));
    FOR_EACH (access, &accesses) {
      suits &= LLVMIsALoadInst(*access) || LLVMIsAStoreInst(*access);
      in_long_blocks += map_get(&long_blocks, KEY(LLVMGetInstructionParent(*access))).number != 0;
    }
    if (suits && in_long_blocks < 2)
      accessor_promote_accesses(accesses.items, accesses.count);
  }
}

void promote_and_simplify(Ir *ir, Value function) {
  accessor_remove_unreachable_blocks(function);
  promote_one_by_one(ir, function);
  if (has_variables(function))
    accessor_promote_variables(function);
  FOR_EACH_BLOCK (block, function) {
    for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
      next = next_in_block(at);
      bool is_plain = LLVMIsACastInst(at) || LLVMIsAICmpInst(at) || LLVMIsAExtractValueInst(at) ||
                      (LLVMIsABinaryOperator(at) && is_integer(type_of(at)));
      Value simpler = is_plain && !is_uneven_bitcast(at) ? accessor_simplify(at, ir->layout) : NULL;
      if (simpler)
        replace_instruction(ir, at, simpler);
    }
  }
}

// A pipeline of LLVM's passes that suits a GPU. A call costs much there and an array in memory
// more, so it inlines eagerly and unrolls short loops. It leaves out what makes paths diverge, such
// as threading jumps and unswitching loops, and it makes no vectors, tables or library calls.
#include "optimize/optimize.h"

#include "llvm/nesting.h"
#include "llvm/references.h"

#define ON_FUNCTION LLVMAttributeFunctionIndex

// What a function has to have for a pass to run. Each includes those before it.
typedef enum { ANYTHING, FREE_FLOW, BOUNDED_UNROLLING, LOADING_LOOP } Need;

typedef struct {
  LlvmPass pass;
  unsigned lowest, highest; // of the levels at which it runs
  Need need;
} Scheduled;

static const Scheduled on_source[] = {
    {PASS_SROA, 1, 3},
    {PASS_EARLY_CSE, 1, 3},
    {PASS_SIMPLIFY_CFG, 1, 3, FREE_FLOW},
    {PASS_INSTCOMBINE, 1, 3},
    {PASS_EARLY_CSE, 2, 3}, // across the conditions that have just been merged
    {PASS_LOOP_ROTATE, 2, 3, FREE_FLOW},
    {PASS_LICM, 2, 3, FREE_FLOW},
    {PASS_SIMPLIFY_CFG, 2, 3, FREE_FLOW},
    {PASS_UNROLL, 2, 2, BOUNDED_UNROLLING},
    {PASS_UNROLL_LONG, 3, 3, BOUNDED_UNROLLING},
    {PASS_SROA, 2, 3}, // of arrays whose indexes are now constants
    {PASS_GVN, 2, 3, FREE_FLOW},
    {PASS_DSE, 2, 3},
};

// Only now is it known which loads are of memory, and not of variables.
static const Scheduled on_simplified[] = {
    {PASS_UNROLL_PARTLY, 2, 3, LOADING_LOOP},
    {PASS_INSTCOMBINE, 2, 3},
    {PASS_ADCE, 1, 3, FREE_FLOW},
    {PASS_SIMPLIFY_CFG, 1, 3, FREE_FLOW},
};

// InstCombine would put together again what has just been taken apart.
static const Scheduled on_lowered[] = {
    {PASS_EARLY_CSE, 1, 3},
    {PASS_LICM, 2, 3, FREE_FLOW},
    {PASS_ADCE, 1, 3, FREE_FLOW},
};

// LLVM's passes may move a convergence token's use out of its loop, which is invalid.
static bool has_tokens(Value function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (is_kind(type_of(instruction), LLVMTokenTypeKind))
        return true;
  return false;
}

// Unrolling lets a loop's loads overlap. A loop that only computes is best left to the driver.
static bool loads_in_a_loop(Value function) {
  bool found = false;
  Loops *loops = accessor_find_loops(function);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      found |= LLVMIsALoadInst(instruction) && accessor_loop_header(loops, block);
  accessor_dispose_loops(loops);
  return found;
}

static Need need_met(const Ir *ir, Value function) {
  if (has_tokens(function))
    return ANYTHING;
  if (asks_for_vast_unrolling(ir, function))
    return FREE_FLOW;
  return loads_in_a_loop(function) ? LOADING_LOOP : BOUNDED_UNROLLING;
}

static void run_steps(Program *program, Value function, const Scheduled *steps, size_t count) {
  unsigned level = program->options->optimization_level;
  Need met = need_met(program->ir, function);
  VECTOR(LlvmPass) passes = {0};
  for (const Scheduled *step = steps; step < steps + count; step++)
    if (step->lowest <= level && level <= step->highest && step->need <= met)
      PUSH(program->ir->scratch, &passes, step->pass);
  accessor_run_passes(function, passes.items, passes.count);
}

// ---- Inlining ----------------------------------------------------------------------------------

// In instructions. A callee that is given one of the caller's variables may be larger, since the
// variable can then go to registers.
static const size_t largest_callees[] = {[1] = 16, [2] = 128, [3] = 512};
enum { VARIABLE_FACTOR = 16, LARGEST_CALLER = 1 << 15 };

typedef struct {
  Program *program;
  Ir *ir;
  Value accuracy; // of divisions, or NULL
  Map sizes;      // of the functions that are done, and can be inlined
} Optimizer;

static bool can_be_inlined(const Ir *ir, Value function) {
  LLVMLinkage linkage = LLVMGetLinkage(function);
  if (is_kernel(function) || linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage ||
      function_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_NO_INLINE) ||
      LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) || has_tokens(function))
    return false;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (defined_callee(instruction) == function ||
          instruction_opcode(instruction) == LLVMIndirectBr ||
          (as_alloca(instruction) && (block != LLVMGetEntryBasicBlock(function) ||
                                      !is_constant_value(operand(instruction, 0)))))
        return false;
  return true;
}

static bool passes_variable(Value call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    Value argument = operand(call, i);
    while (LLVMIsAGetElementPtrInst(argument) || LLVMIsAAddrSpaceCastInst(argument))
      argument = operand(argument, 0);
    if (as_alloca(argument))
      return true;
  }
  return false;
}

static bool is_worth_inlining(const Optimizer *optimizer, Value call, size_t size) {
  Value callee = called_function(call);
  size_t largest = largest_callees[optimizer->program->options->optimization_level];
  bool is_last_use = has_local_linkage(callee) && !LLVMGetNextUse(LLVMGetFirstUse(callee));
  return size <= largest * (passes_variable(call) ? VARIABLE_FACTOR : 1) || is_last_use ||
         function_attribute(optimizer->ir, callee, ON_FUNCTION, ATTRIBUTE_ALWAYS_INLINE);
}

// The last call comes first, since inlining moves all that follows a call in its block.
static void inline_callees(Optimizer *optimizer, Value function) {
  Ir *ir = optimizer->ir;
  Values instructions = instructions_of(ir->scratch, function);
  for (size_t total = instructions.count; instructions.count;) {
    Value call = POP(&instructions), callee = defined_callee(call);
    size_t size = callee ? map_get(&optimizer->sizes, KEY(callee)).number : 0;
    if (size && total + size <= LARGEST_CALLER &&
        LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee) &&
        !call_attribute(ir, call, ON_FUNCTION, ATTRIBUTE_NO_INLINE) &&
        is_worth_inlining(optimizer, call, size) && !accessor_inline(call))
      total += size;
  }
}

// Callers come last in `functions`, and so go first.
static void delete_unused(Program *program, Values functions) {
  while (functions.count) {
    Value function = POP(&functions);
    accessor_drop_dead_users(function);
    if (has_local_linkage(function) && !is_kernel(function) && !LLVMGetFirstUse(function))
      delete_function(program->callees, function);
  }
}

// ---- The passes --------------------------------------------------------------------------------

static void optimize_function(Optimizer *optimizer, Value function) {
  Ir *ir = optimizer->ir;
  arena_reset(ir->scratch);
  check_nesting(ir, ir->function = function);
  describe_calls(optimizer->program, function);
  if (!may_optimize(ir, function))
    return;
  accessor_remove_unreachable_blocks(function);
  accessor_promote_variables(function);
  inline_callees(optimizer, function);
  run_steps(optimizer->program, function, on_source, COUNT_OF(on_source));
  run_steps(optimizer->program, function, on_simplified, COUNT_OF(on_simplified));
  if (optimizer->accuracy)
    restore_accuracy(ir, function, optimizer->accuracy);
  if (can_be_inlined(ir, function))
    map_put_number(ir->arena, &optimizer->sizes, KEY(function),
                   instructions_of(ir->scratch, function).count);
}

void optimize_source(Program *program) {
  Ir *ir = program->ir;
  if (has_directed_rounding(ir)) {
    ir_warn(ir, "the module isn't optimized, since LLVM would ignore its rounding mode");
    return;
  }
  if (program->goal == GOAL_SPIRV) // which has only one
    unify_conventions(ir);
  forget_front_end_level(ir);
  describe_declarations(program);
  Cycles cycles = call_cycles(ir); // in which no callee comes first
  FOR_EACH (cycle, &cycles)
    FOR_EACH (function, cycle)
      add_attribute(ir, *function, ON_FUNCTION, ATTRIBUTE_CONVERGENT, 0);
  Optimizer optimizer = {program, ir, common_accuracy(ir)};
  Values functions = callees_first(ir, NULL, &(Map){0}), called = {0};
  FOR_EACH (function, &functions)
    if (LLVMGetFirstUse(*function)) // others may be named in metadata, as constructors are
      PUSH(ir->arena, &called, *function);
  FOR_EACH (function, &functions)
    optimize_function(&optimizer, *function);
  ir->function = NULL;
  delete_unused(program, called);
}

void optimize_lowered(Program *program) {
  Ir *ir = program->ir;
  if (has_directed_rounding(ir))
    return;
  describe_declarations(program);
  FOR_EACH_FUNCTION (function, ir->module) {
    arena_reset(ir->scratch);
    if (!LLVMIsDeclaration(function) && may_optimize(ir, function))
      run_steps(program, function, on_lowered, COUNT_OF(on_lowered));
  }
}

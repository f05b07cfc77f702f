#include "legalize/legalizer.h"
#include "llvm/nesting.h"

static void dispose_layout(void *layout) {
  LLVMDisposeTargetData(layout);
}

static Legalizer *new_legalizer(Input *input, Callees *callees) {
  Ir *ir = callees->ir;
  Legalizer *legalizer = NEW(ir->arena, Legalizer);
  *legalizer = (Legalizer){.ir = ir, .target = callees->target, .callees = callees, .input = input};
  legalizer->device_layout = LLVMCreateTargetData(standard_layout(callees->target->pointer_bits));
  job_defer(ir->job, dispose_layout, legalizer->device_layout);
  return legalizer;
}

// The helpers that exist by now are among them.
static void queue_functions(Legalizer *legalizer) {
  Ir *ir = legalizer->ir;
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function))
      PUSH(ir->arena, &legalizer->pending, function);
  legalizer->next_helper = legalizer->helpers.count;
}

Legalizer *legalize_start(Input *input, Callees *callees) {
  Legalizer *legalizer = new_legalizer(input, callees);
  replace_aliases(legalizer->ir);
  choose_function_addresses(legalizer);
  legalize_entry_points(legalizer);
  if (writes_spirv(legalizer))
    initialize_local_memory(legalizer);
  propagate_traps(legalizer);
  legalize_globals(legalizer);
  legalize_passed_memory(legalizer);
  queue_functions(legalizer);
  return legalizer;
}

Legalizer *legalize_again(Input *input, Callees *callees) {
  Legalizer *legalizer = new_legalizer(input, callees);
  legalizer->has_logical_pointers = true;
  queue_functions(legalizer);
  return legalizer;
}

// Dispatchers come last, when every function whose address is taken is known.
static Value take_next(Legalizer *legalizer) {
  if (legalizer->next_pending < legalizer->pending.count)
    return legalizer->pending.items[legalizer->next_pending++];
  if (legalizer->next_helper < legalizer->helpers.count)
    return legalizer->helpers.items[legalizer->next_helper++].function;
  if (legalizer->next_dispatcher == legalizer->dispatchers.count)
    return NULL;
  Value dispatcher = legalizer->dispatchers.items[legalizer->next_dispatcher++];
  define_dispatcher(legalizer, dispatcher);
  return dispatcher;
}

bool legalize_has_more(const Legalizer *legalizer) {
  return legalizer->next_pending < legalizer->pending.count;
}

Value legalize_next_function(Legalizer *legalizer) {
  Ir *ir = legalizer->ir;
  ir->function = ir->at = NULL;
  arena_reset(ir->scratch);
  Value original = take_next(legalizer);
  if (!original)
    return NULL;
  input_load(legalizer->input, original);
  ir->function = original;
  if (LLVMHasPrologueData(original) || LLVMHasPrefixData(original))
    ir_refuse(ir, "SPIR-V has no place for a function's prefix or prologue data");
  if (legalizer->target->promotes_variables && !legalizer->has_logical_pointers) {
    check_nesting(ir, original);
    accessor_promote_variables(original);
  }
  Value function = ir->function = coerced_function(legalizer, original);
  legalizer->found = function != original ? ILLEGAL_VALUE : 0;
  legalizer->checked_constants = (Map){0};
  legalizer->knows_cycles = legalizer->has_freeze = legalizer->has_long_branch = false;

  lower_operations(legalizer, original);
  if (map_get(&legalizer->meeting_kernels, KEY(original)).number) {
    merge_barriers(legalizer, original);
    lower_operations(legalizer, original);
  }
  if (legalizer->has_long_branch && writes_spirv(legalizer)) {
    split_long_branches(ir, original);
    lower_operations(legalizer, original);
  }
  if (legalizer->found & ILLEGAL_VALUE) {
    coerce_types(legalizer, original);
    split_vectors(legalizer, function);
    split_integers(legalizer, function);
    remove_dead_code(legalizer, function);
  }
  if (legalizer->has_freeze)
    remove_frozen_poison(legalizer, function);
  arena_reset(ir->scratch);
  return function;
}

void legalize_finish(Legalizer *legalizer) {
  FOR_EACH (function, &legalizer->replaced) {
    LLVMReplaceAllUsesWith(*function, coerced_function(legalizer, *function));
    LLVMDeleteFunction(*function);
  }
  for (Value function = LLVMGetFirstFunction(legalizer->ir->module), next; function;
       function = next) {
    next = LLVMGetNextFunction(function);
    if (LLVMGetIntrinsicID(function) && !LLVMGetFirstUse(function))
      LLVMDeleteFunction(function);
  }
}

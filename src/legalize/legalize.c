#include "legalize/legalizer.h"
#include "llvm/nesting.h"
#include "llvm/signature.h"

static void dispose_layout(void *layout) {
  LLVMDisposeTargetData(layout);
}

static Legalizer *new_legalizer(Program *program) {
  Ir *ir = program->ir;
  Legalizer *legalizer = NEW(ir->arena, Legalizer);
  *legalizer =
      (Legalizer){ir, program->target, program->options, program->callees, .input = program->input};
  legalizer->device_layout = LLVMCreateTargetData(standard_layout(program->target->pointer_bits));
  job_defer(ir->job, dispose_layout, legalizer->device_layout);
  legalizer->is_flat = program->is_flat;
  return program->legalizer = legalizer;
}

void start_legalizer(Program *program) {
  new_legalizer(program);
}

void forbid_stray_integers(Program *program) {
  Target *target = program->target;
  target->lacking_integers = ~program->integer_widths & (8 | 16);
  target->widest_integer = program->integer_widths & 64 ? 64 : 32;
  new_legalizer(program)->has_logical_pointers = true;
}

void promote_to_registers(Program *program) {
  Value function = program->ir->function;
  if (map_get(&program->legalizer->first_callers, KEY(function)).pointer)
    return; // a dispatcher, which has no code yet
  check_nesting(program->ir, function);
  accessor_promote_variables(function);
}

void legalize_function(Program *program) {
  Legalizer *legalizer = program->legalizer;
  Ir *ir = program->ir;
  Value original = ir->function;
  if (map_get(&legalizer->first_callers, KEY(original)).pointer)
    define_dispatcher(legalizer, original);
  if (LLVMHasPrologueData(original) || LLVMHasPrefixData(original))
    ir_refuse(ir, "SPIR-V has no place for a function's prefix or prologue data");
  if (input_drops_bodies(legalizer->input))
    summarize_parameters(legalizer, original);
  Value function = ir->function = coerced_function(legalizer, original);
  legalizer->found = function != original ? ILLEGAL_VALUE : 0;
  legalizer->checked_constants = legalizer->constant_extents = (Map){0};
  legalizer->knows_cycles = legalizer->has_freeze = legalizer->has_long_branch = false;

  legalizer->keeps_collectives = map_get(&legalizer->meeting_kernels, KEY(original)).number;
  lower_operations(legalizer, original);
  if (legalizer->keeps_collectives) {
    legalizer->keeps_collectives = false;
    merge_barriers(legalizer, original);
    lower_operations(legalizer, original);
  }
  if (legalizer->has_long_branch && target_writes_spirv(legalizer->target)) {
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
}

void remove_replaced_functions(Program *program) {
  Legalizer *legalizer = program->legalizer;
  FOR_EACH (function, &legalizer->replaced) {
    LLVMReplaceAllUsesWith(*function, coerced_function(legalizer, *function));
    delete_function(legalizer->callees, *function);
  }
  for (Value function = LLVMGetFirstFunction(legalizer->ir->module), next; function;
       function = next) {
    next = LLVMGetNextFunction(function);
    if (is_leftover(function) || (LLVMGetIntrinsicID(function) && !LLVMGetFirstUse(function)))
      delete_function(legalizer->callees, function);
  }
}

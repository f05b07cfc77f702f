// Calls of every kind, and the ends of functions that don't return.
#include "builtins/to_spirv.h"
#include "legalize/legalizer.h"

// Convergence tokens and the like constrain LLVM's optimizer, which is done with the module.
static Value without_bundles(Ir *ir, Value call) {
  Value plain = accessor_without_bundles(call);
  LLVMInsertIntoBuilder(ir->builder, plain);
  return plain;
}

Value build_opencl_operation(Legalizer *legalizer, Operation operation, const Value *arguments,
                             size_t count) {
  Ir *ir = legalizer->ir;
  if (!legalizer->target->has_opencl_builtins)
    return NULL;
  Type type = LLVMTypeOf(arguments[0]);
  SourceType *types = NEW_ARRAY(ir->scratch, SourceType, count);
  for (size_t i = 0; i < count; i++)
    types[i] = source_type_of(ir, LLVMTypeOf(arguments[i]), false);
  const char *name =
      mangle(ir->scratch, operation_name(ir, operation, type, NULL), types, count, "");
  Value existing = LLVMGetNamedFunction(ir->module, name);
  if (existing && classify(legalizer->callees, existing)->kind != CALLEE_OPERATION)
    return NULL;
  return build_external_call(ir, name, type, arguments, count);
}

static Value lower_plain_call(Legalizer *legalizer, Value call, Value function) {
  Type type = LLVMGlobalGetValueType(function);
  if (LLVMGetCalledFunctionType(call) != type)
    ir_refuse(legalizer->ir, "the call's type differs from the function's, which is '%s'",
              ir_type_text(legalizer->ir, type));
  if (LLVMIsFunctionVarArg(type) && LLVMGetNumArgOperands(call) > LLVMCountParams(function))
    ir_refuse(legalizer->ir, "SPIR-V has no calls with variable arguments, printf aside");
  if (map_get(&legalizer->retyped, KEY(function)).number)
    retype_memory_attributes(legalizer, call);
  return NULL;
}

Value lower_call(Legalizer *legalizer, Value call) {
  Ir *ir = legalizer->ir;
  Value function = called_function(call);
  const Callee *callee = function ? classify(legalizer->callees, function) : NULL;
  bool has_bundles = LLVMGetNumOperandBundles(call) > 0;
  if (callee && callee->kind == CALLEE_FUNCTION && !has_bundles)
    return lower_plain_call(legalizer, call, function);
  if (callee && legalizer->target->is_shader &&
      (is_convergence_mark(callee->intrinsic) ||
       slice_starts_with(callee->intrinsic, "spv.resource.")))
    return NULL;
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    ir_refuse(ir, "a device can't run inline assembly");
  build_before(ir, call);
  if (has_bundles)
    return without_bundles(ir, call);
  if (!callee)
    return lower_indirect_call(legalizer, call);
  if (callee->intrinsic.length)
    return lower_intrinsic(legalizer, call, callee);
  if (!legalizer->target->has_opencl_builtins)
    return NULL;
  if (callee->kind == CALLEE_OPENCL)
    return rewrite_opencl_call(ir, legalizer->target, &legalizer->helpers, call, callee);
  return lower_float_atomic_builtin(legalizer, call, callee);
}

static Value build_any_return(Ir *ir, Value before) {
  Type result = LLVMGetReturnType(LLVMGlobalGetValueType(function_around(before)));
  build_before(ir, before);
  return LLVMBuildRet(ir->builder, result == ir->void_type ? NULL : LLVMGetUndef(result));
}

void return_before(Legalizer *legalizer, Value instruction) {
  Block block = LLVMGetInstructionParent(instruction);
  accessor_split_block(instruction);
  Value branch = LLVMGetBasicBlockTerminator(block);
  build_any_return(legalizer->ir, branch);
  LLVMInstructionEraseFromParent(branch);
}

// SPIR-V can't stop a work-item, so a function that traps returns instead. Its callers must then
// do the same, rather than run into OpUnreachable.
Value lower_unreachable(Legalizer *legalizer, Value instruction) {
  Value previous = LLVMGetPreviousInstruction(instruction);
  return previous && LLVMIsACallInst(previous) ? build_any_return(legalizer->ir, instruction)
                                               : NULL;
}

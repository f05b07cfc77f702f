// Calls of every kind.
#include "legalize/legalizer.h"
#include "mapping/builtins/handles.h"
#include "mapping/builtins/to_spirv.h"

// Convergence tokens and the like constrain LLVM's optimizer, which is done with the module.
static Value without_bundles(Ir *ir, Value call) {
  Value plain = accessor_without_bundles(call);
  LLVMInsertIntoBuilder(ir->builder, plain);
  return plain;
}

Value build_builtin(Legalizer *legalizer, Operation operation, Type type, const Value *arguments,
                    size_t count) {
  Ir *ir = legalizer->ir;
  if (!legalizer->target->has_opencl_builtins)
    return NULL;
  SourceType *types = NEW_ARRAY(ir->scratch, SourceType, count);
  for (size_t i = 0; i < count; i++) {
    Type given = LLVMTypeOf(arguments[i]);
    bool points = is_pointer(lane_type(given));
    types[i] = source_type_of(ir, points ? shaped_like(given, ir->i8) : given, false);
    types[i].is_pointer = points;
    types[i].space = points ? address_space(arguments[i]) : 0;
  }
  const char *name =
      mangle(ir->scratch, operation_name(ir, operation, type, NULL), types, count, "");
  Value existing = LLVMGetNamedFunction(ir->module, name);
  if (existing && classify(legalizer->callees, existing)->kind != CALLEE_OPERATION)
    return NULL;
  return build_external_call(ir, name, type, arguments, count);
}

Value build_opencl_operation(Legalizer *legalizer, Operation operation, const Value *arguments,
                             size_t count) {
  return build_builtin(legalizer, operation, LLVMTypeOf(arguments[0]), arguments, count);
}

// A call of another type than its function's is like one through a pointer.
static Value through_pointer(Ir *ir, Value call) {
  build_before(ir, call);
  LLVMSetOperand(call, operand_count(call) - 1,
                 LLVMBuildFreeze(ir->builder, LLVMGetCalledValue(call), ""));
  return call;
}

static _Noreturn void refuse_call_type(Ir *ir, Value function) {
  ir_refuse(ir, "the call's type differs from the function's, which is '%s'",
            ir_type_text(ir, LLVMGlobalGetValueType(function)));
}

static Value lower_plain_call(Legalizer *legalizer, Value call, Value function) {
  Type type = LLVMGlobalGetValueType(function);
  if (LLVMGetCalledFunctionType(call) != type && legalizer->has_function_pointers)
    return through_pointer(legalizer->ir, call);
  if (LLVMGetCalledFunctionType(call) != type)
    refuse_call_type(legalizer->ir, function);
  if (LLVMIsFunctionVarArg(type) && LLVMGetNumArgOperands(call) > LLVMCountParams(function))
    ir_refuse(legalizer->ir, "SPIR-V has no calls with variable arguments, printf aside");
  if (map_get(&legalizer->retyped, KEY(function)).number)
    retype_memory_attributes(legalizer, call);
  return NULL;
}

// A builtin's recipe is chosen for the declaration. Old producers' calls differ from that in types,
// but not in whether an argument is a float or a vector.
static bool suits_declaration(Value call, Value function) {
  if (LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(function))
    return true;
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Type given = i < LLVMGetNumArgOperands(call) ? operand_type(call, i) : NULL;
    Type declared = LLVMTypeOf(LLVMGetParam(function, i));
    if (!given || is_vector(given) != is_vector(declared) ||
        (is_pointer(declared) && !is_pointer(given) && !is_handle(given)) ||
        is_float(lane_type(given)) != is_float(lane_type(declared)))
      return false;
  }
  return true;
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
  bool is_assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
  if (is_assembly && !target_allows(legalizer->target, EXTENSION_INTEL_inline_assembly))
    ir_refuse(ir,
              "a device can't run inline assembly without --spirv-ext=+SPV_INTEL_inline_assembly");
  build_before(ir, call);
  if (has_bundles)
    return without_bundles(ir, call);
  if (!callee)
    return is_assembly || legalizer->has_function_pointers ? NULL
                                                           : lower_indirect_call(legalizer, call);
  if (callee->intrinsic.length)
    return lower_intrinsic(legalizer, call, callee);
  if (legalizer->target->is_shader && callee->row &&
      operation_set(callee->operation) != OPERATION_VARIABLE)
    ir_refuse(ir, "a shader can't call this builtin of OpenCL");
  Value lowered = callee->kind == CALLEE_OPERATION && writes_spirv(legalizer)
                      ? lower_operation_call(legalizer, call, callee)
                      : NULL;
  if (lowered || !legalizer->target->has_opencl_builtins)
    return lowered;
  if (callee->operation == OP(AbortKHR) && !LLVMIsAReturnInst(LLVMGetNextInstruction(call)))
    return_before(legalizer, LLVMGetNextInstruction(call)); // the instruction ends its block
  if (callee->kind != CALLEE_OPENCL)
    return lower_float_atomic_builtin(legalizer, call, callee);
  if (!suits_declaration(call, function))
    refuse_call_type(ir, function);
  return rewrite_opencl_call(ir, legalizer->target, &legalizer->helpers, call, callee);
}

// Calls of every kind.
#include "legalize/opencl/opencl.h"
#include "mapping/builtins/images.h"
#include "mapping/builtins/to_spirv.h"
#include "llvm/signature.h"

// Convergence tokens and the like constrain LLVM's optimizer, which is done with the module.
static Value without_bundles(Ir *ir, Value call) {
  Value plain = accessor_without_bundles(call);
  LLVMInsertIntoBuilder(ir->builder, plain);
  return plain;
}

// A driver may link OpenCL.std from this very module, where the operation would call itself.
static bool module_defines(Legalizer *legalizer, Operation operation) {
  const char *name = operation_name(legalizer->ir, operation, NULL, NULL);
  MapValue *known = map_place(legalizer->ir->arena, &legalizer->defined_operations, operation);
  if (!known->number) {
    known->number = 1;
    FOR_EACH_FUNCTION (function, legalizer->ir->module)
      if (slice_contains(name_of(function), name) &&
          classify(legalizer->callees, function)->kind == CALLEE_FUNCTION)
        known->number = 2;
  }
  return known->number == 2;
}

Value build_opencl_operation(Legalizer *legalizer, Operation operation, const Value *arguments,
                             size_t count) {
  if (!legalizer->target->emulates_opencl &&
      (legalizer->target->math != MATH_OPENCL || module_defines(legalizer, operation)))
    return NULL;
  return build_alike(legalizer->callees, operation, arguments, count);
}

// A call of another type than its function's is like one through a pointer.
static Value through_pointer(Ir *ir, Value call) {
  build_before(ir, call);
  LLVMSetOperand(call, operand_count(call) - 1,
                 LLVMBuildFreeze(ir->builder, LLVMGetCalledValue(call), ""));
  return call;
}

void refuse_call_type(Ir *ir, Value function) {
  ir_refuse(ir, "the call's type differs from the function's, which is '%s'",
            ir_type_text(ir, LLVMGlobalGetValueType(function)));
}

static Value lower_unfitting_call(Legalizer *legalizer, Value call) {
  if (target_prefers(legalizer->target, EXTENSION_INTEL_function_pointers))
    return through_pointer(legalizer->ir, call);
  Value adapted = adapted_call(legalizer->ir, call);
  if (!adapted && !legalizer->has_function_pointers)
    refuse_call_type(legalizer->ir, called_function(call));
  return adapted ? adapted : through_pointer(legalizer->ir, call);
}

static Value lower_plain_call(Legalizer *legalizer, Value call, Value function) {
  Type type = LLVMGlobalGetValueType(function);
  if (LLVMGetCalledFunctionType(call) != type)
    return lower_unfitting_call(legalizer, call);
  if (LLVMIsFunctionVarArg(type) && LLVMGetNumArgOperands(call) > LLVMCountParams(function))
    ir_refuse(legalizer->ir, "an import that takes variable arguments must have a parameter too");
  if (map_get(&legalizer->retyped, KEY(function)).number)
    retype_memory_attributes(legalizer, call);
  return NULL;
}

// A builtin's recipe is chosen for the declaration. Old producers' calls differ from that in
// handles, widths, address spaces and further integers, but not in the kind of any other argument.
static bool suits_declaration(Value call, Value function, const Callee *callee) {
  Type type = LLVMGlobalGetValueType(function);
  if (LLVMGetCalledFunctionType(call) == type)
    return true;
  unsigned count = LLVMCountParams(function), given_count = LLVMGetNumArgOperands(call);
  if (given_count < count)
    return false;
  for (unsigned i = count; i < given_count && !LLVMIsFunctionVarArg(type); i++)
    if (!is_integer(operand_type(call, i)))
      return false;
  for (unsigned i = 0; i < count; i++) {
    Type given = operand_type(call, i), declared = type_of(LLVMGetParam(function, i));
    if (!callee->handles[i] && (is_vector(given) != is_vector(declared) ||
                                !is_kind(lane_type(given), type_kind(lane_type(declared)))))
      return false;
  }
  return true;
}

static bool is_for_later_pass(const Target *target, Slice intrinsic) {
  return (target->needs_structure && is_convergence_mark(intrinsic)) ||
         (target->has_descriptors && slice_starts_with(intrinsic, "spv.resource."));
}

static bool has_opencl(const Target *target) {
  return target->math == MATH_OPENCL || target->emulates_opencl;
}

static void check_builtin(Legalizer *legalizer, const Callee *callee) {
  if (callee->row && legalizer->target->math == MATH_GLSL && !has_opencl(legalizer->target) &&
      operation_set(callee->operation) != OPERATION_VARIABLE)
    ir_refuse(legalizer->ir, "a shader can't call this builtin of OpenCL");
}

static Value lower_for_vulkan(Legalizer *legalizer, Value call, const Callee *callee) {
  Operation operation = callee->operation;
  if (is_image_instruction(operation) || operation == OP(ImageTexelPointer))
    return legalizer->has_logical_pointers ? NULL
                                           : lower_image_operation(legalizer, call, operation);
  return (legalizer->target->emulates_opencl ? emulate_operation : emulate_atomic)(legalizer, call,
                                                                                   callee);
}

static Value lower_instruction_call(Legalizer *legalizer, Value call, const Callee *callee) {
  check_builtin(legalizer, callee);
  Value lowered =
      legalizer->target->has_descriptors ? lower_for_vulkan(legalizer, call, callee) : NULL;
  lowered = lowered ? lowered : lower_operation_call(legalizer, call, callee);
  if (lowered)
    return lowered;
  if (ends_invocation(callee->operation) && !LLVMIsAReturnInst(next_in_block(call)))
    return_before(legalizer, next_in_block(call));
  return lower_float_atomic_builtin(legalizer, call, callee);
}

static Value lower_opencl_call(Legalizer *legalizer, Value call, const Callee *callee) {
  check_builtin(legalizer, callee);
  if (!has_opencl(legalizer->target))
    return NULL;
  if (!suits_declaration(call, called_function(call), callee))
    refuse_call_type(legalizer->ir, called_function(call));
  return rewrite_opencl_call(legalizer->callees, &legalizer->helpers, call, callee);
}

Value lower_call(Legalizer *legalizer, Value call) {
  Ir *ir = legalizer->ir;
  Value function = called_function(call);
  const Callee *callee = function ? classify(legalizer->callees, function) : NULL;
  bool has_bundles = LLVMGetNumOperandBundles(call) > 0;
  if (callee && callee->kind == CALLEE_FUNCTION && !has_bundles)
    return lower_plain_call(legalizer, call, function);
  if (callee && is_for_later_pass(legalizer->target, callee->intrinsic))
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
  if (callee->kind == CALLEE_OPERATION)
    return target_writes_spirv(legalizer->target) ? lower_instruction_call(legalizer, call, callee)
                                                  : NULL;
  return callee->kind == CALLEE_OPENCL ? lower_opencl_call(legalizer, call, callee) : NULL;
}

#include "mapping/builtins/operations.h"

typedef struct Declaration {
  Operation operation;
  Value function;
  struct Declaration *next; // of the same type
} Declaration;

// The operand is the execution scope, except in the two instructions named.
static bool has_execution_scope(Operation operation) {
  if (operation_set(operation) != OPERATION_CORE || operation == OP(MemoryBarrier) ||
      operation == OP(ReadClockKHR))
    return false;
  const SpirvEntry *entry = operation_entry(operation);
  size_t first = (size_t)spirv_has_result_type(entry) + spirv_has_result(entry);
  return first < entry->operands.count && entry->operands.items[first].kind == KIND_IdScope;
}

// There is a declaration for each operation and type. LLVM numbers the names that repeat.
static Value declaration_of(Callees *callees, Operation operation, Type type) {
  Ir *ir = callees->ir;
  MapValue *first = map_place(ir->arena, &callees->declarations, KEY(type));
  for (const Declaration *known = first->pointer; known; known = known->next)
    if (known->operation == operation)
      return known->function;
  Value function = LLVMAddFunction(ir->module, operation_name(ir, operation, NULL, NULL), type);
  if (has_execution_scope(operation))
    add_attribute(ir, function, LLVMAttributeFunctionIndex, ATTRIBUTE_CONVERGENT, 0);
  Declaration *added = NEW(ir->arena, Declaration);
  *added = (Declaration){operation, function, first->pointer};
  first->pointer = added;
  return function;
}

Value build_operation(Callees *callees, Operation operation, Type result, const Value *arguments,
                      size_t count) {
  Type type = type_of_call(callees->ir, result, arguments, count);
  return build_call(callees->ir, declaration_of(callees, operation, type), arguments, count);
}

// OpenCL 1.2 has only the one order, and Vulkan only the other.
Value build_barrier(Callees *callees, SpvScope memory_scope, uint32_t memories) {
  const Ir *ir = callees->ir;
  uint32_t order = callees->target->is_shader ? SpvMemorySemanticsAcquireReleaseMask
                                              : SpvMemorySemanticsSequentiallyConsistentMask;
  return build_operation(callees, OP(ControlBarrier), ir->void_type,
                         VALUES(constant_i32(ir, SpvScopeWorkgroup), constant_i32(ir, memory_scope),
                                constant_i32(ir, order | memories)));
}

Value build_local_barrier(Callees *callees) {
  return build_barrier(callees, SpvScopeWorkgroup, SpvMemorySemanticsWorkgroupMemoryMask);
}

bool is_work_group_call(Callees *callees, Value instruction) {
  Value function = LLVMIsACallInst(instruction) ? called_function(instruction) : NULL;
  const Callee *callee = function ? classify(callees, function) : NULL;
  if (!callee || callee->kind == CALLEE_FUNCTION)
    return false;
  if (callee->intrinsic.length)
    return slice_is(callee->intrinsic, "spv.group.memory.barrier.with.group.sync");
  if (!has_execution_scope(callee->operation))
    return false;
  uint64_t scope = SpvScopeSubgroup;
  if (callee->kind == CALLEE_OPENCL)
    scope = callee->row->steps[0].value;
  else if (LLVMGetNumArgOperands(instruction))
    constant_number(operand(instruction, 0), &scope);
  return scope == SpvScopeWorkgroup;
}

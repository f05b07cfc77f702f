#include "mapping/builtins/operations.h"

#include "mapping/builtins/images.h"

typedef struct Declaration {
  Callee callee;
  Value function;
  struct Declaration *next; // of the same type
} Declaration;

// The operand is the execution scope, except in the two instructions named.
bool has_execution_scope(Operation operation) {
  if (operation_set(operation) != OPERATION_CORE || operation == OP(MemoryBarrier) ||
      operation == OP(ReadClockKHR))
    return false;
  const SpirvEntry *entry = operation_entry(operation);
  size_t first = (size_t)spirv_has_result_type(entry) + spirv_has_result(entry);
  return first < entry->operands.count && entry->operands.items[first].kind == KIND_IdScope;
}

static bool is_same(const Callee *left, const Callee *right) {
  if (left->operation != right->operation || left->parts.saturates != right->parts.saturates ||
      left->parts.is_rounded != right->parts.is_rounded ||
      (left->parts.is_rounded && left->parts.rounding != right->parts.rounding))
    return false;
  for (size_t i = 0; i < MAX(left->parameter_count, right->parameter_count); i++)
    if (callee_pointee(left, i) != callee_pointee(right, i))
      return false;
  return true;
}

// A declaration is classified as it is made, so its name is only for people to read. LLVM numbers
// the names that repeat.
static Value declaration_of(Callees *callees, const Callee *wanted, Type type) {
  Ir *ir = callees->ir;
  MapValue *first = map_place(ir->arena, &callees->declarations, KEY(type));
  for (const Declaration *known = first->pointer; known; known = known->next)
    if (is_same(&known->callee, wanted))
      return known->function;
  const char *name = operation_name(ir, wanted->operation, NULL, &wanted->parts);
  Declaration *added = NEW(ir->arena, Declaration);
  *added = (Declaration){*wanted, LLVMAddFunction(ir->module, name, type), first->pointer};
  first->pointer = added;
  added->callee.kind = CALLEE_OPERATION;
  added->callee.pointees = NEW_ARRAY(ir->arena, Type, wanted->parameter_count);
  added->callee.handles = NEW_ARRAY(ir->arena, Type, wanted->parameter_count);
  for (size_t i = 0; i < wanted->parameter_count; i++)
    added->callee.pointees[i] = wanted->pointees[i];
  map_put(ir->arena, &callees->known, KEY(added->function), &added->callee);
  if (has_execution_scope(wanted->operation) || takes_derivatives(wanted->operation))
    add_attribute(ir, added->function, LLVMAttributeFunctionIndex, ATTRIBUTE_CONVERGENT, 0);
  return added->function;
}

Value build_described(Callees *callees, const Callee *callee, Type result, const Value *arguments,
                      size_t count) {
  Type type = type_of_call(callees->ir, result, arguments, count);
  return build_call_as(callees->ir, type, declaration_of(callees, callee, type), arguments, count);
}

Value build_operation(Callees *callees, Operation operation, Type result, const Value *arguments,
                      size_t count) {
  return build_described(callees, &(Callee){.operation = operation}, result, arguments, count);
}

// OpenCL 1.2 has only the one order, and Vulkan only the other.
Value build_barrier(Callees *callees, SpvScope memory_scope, uint32_t memories) {
  const Ir *ir = callees->ir;
  uint32_t order = callees->target->memory_model == SpvMemoryModelGLSL450
                       ? SpvMemorySemanticsAcquireReleaseMask
                       : SpvMemorySemanticsSequentiallyConsistentMask;
  return build_operation(callees, OP(ControlBarrier), ir->void_type,
                         VALUES(constant_i32(ir, SpvScopeWorkgroup), constant_i32(ir, memory_scope),
                                constant_i32(ir, order | memories)));
}

Value build_local_barrier(Callees *callees) {
  return build_barrier(callees, SpvScopeWorkgroup, SpvMemorySemanticsWorkgroupMemoryMask);
}

bool is_work_group_call(Callees *callees, Value instruction) {
  const Callee *callee = classify_call(callees, instruction);
  if (callee->intrinsic.length || !has_execution_scope(callee->operation))
    return false;
  if (callee->kind == CALLEE_OPENCL)
    return callee->row->steps[0].value == SpvScopeWorkgroup;
  return constant_or(operand(instruction, 0), SpvScopeSubgroup) == SpvScopeWorkgroup;
}

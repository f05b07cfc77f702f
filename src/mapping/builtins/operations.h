// SPIR-V operations as calls, which is how they wait in the IR for the emitter.
#pragma once

#include "mapping/builtins/callee.h"
#include "llvm/build.h"

Value build_operation(Callees *callees, Operation operation, Type result, const Value *arguments,
                      size_t count);

// One with the rounding, saturation and pointees that `callee` has.
Value build_described(Callees *callees, const Callee *callee, Type result, const Value *arguments,
                      size_t count);

// One whose result has the type of its first argument.
static inline Value build_alike(Callees *callees, Operation operation, const Value *arguments,
                                size_t count) {
  return build_operation(callees, operation, type_of(arguments[0]), arguments, count);
}

// A barrier for the work-group, with the strongest order. `memories` has the storage classes' bits.
Value build_barrier(Callees *callees, SpvScope memory_scope, uint32_t memories);

// One that orders local memory alone.
Value build_local_barrier(Callees *callees);

// Whether all work-items of a work-group have to make this call together.
bool is_work_group_call(Callees *callees, Value instruction);
bool has_execution_scope(Operation operation);

// Whether the result depends on nothing but the operands and the work-item, if none is a pointer.
static inline bool is_pure_on_numbers(Operation operation) {
  return operation_set(operation) != OPERATION_CORE || is_conversion(operation) ||
         operation == OP(Dot);
}

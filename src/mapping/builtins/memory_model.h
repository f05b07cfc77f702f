// Scopes, orders and fence flags: OpenCL C's and LLVM's against SPIR-V's. The builders fold
// constants, and otherwise map the value at run time.
#pragma once

#include "spirv/grammar.h"
#include "llvm/build.h"

enum {
  ORDER_BITS = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
               SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
  VULKAN_MEMORIES = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
                    SpvMemorySemanticsImageMemoryMask,
};

typedef enum { TO_SPIRV, TO_OPENCL } Direction;

Value build_scope(Ir *ir, Direction direction, Value scope);
Value build_fence_bits(Ir *ir, Direction direction, Value bits); // flags, or semantics' memories

// `memory` says which storage classes are ordered, unless the order is relaxed.
Value build_order_semantics(Ir *ir, Value opencl_order, uint32_t memory);
Value build_opencl_order(Ir *ir, Value semantics);

// The storage bits of the memory that a pointer into this address space may reach.
uint32_t memory_of_space(unsigned space);

// Of an atomic instruction or a fence.
SpvScope scope_of_atomic(Value atomic);
uint32_t semantics_of_ordering(LLVMAtomicOrdering ordering);

// Vulkan has neither sequential consistency nor a scope beyond the device, and other memories.
uint32_t glsl_semantics(SpvOp opcode, LLVMAtomicOrdering ordering);

// SPIR-V wants a compare-exchange to order at least as much on success as on failure.
LLVMAtomicOrdering success_ordering(Value exchange);

// The reverse: LLVM's name of a scope, and an ordering at least as strong as the semantics.
const char *sync_scope_name(SpvScope scope);
LLVMAtomicOrdering ordering_of_semantics(uint32_t semantics);

// The instruction for an atomicrmw operation, or SpvOpNop. Subtracting floats adds the negation.
SpvOp atomic_opcode(LLVMAtomicRMWBinOp operation);

// Reads the builtin table forwards: a call of an OpenCL C builtin becomes plain IR around calls of
// "__spirv_" functions, each of which is one SPIR-V operation.
#pragma once

#include "mapping/builtins/operations.h"
#include "llvm/helper.h"

// Builds the replacement at the builder's position, and returns the call's value if it has one.
Value rewrite_opencl_call(Callees *callees, Helpers *helpers, Value call, const Callee *callee);

// ---- For the irregular families ----------------------------------------------------------------

typedef struct {
  Ir *ir;
  Callees *callees;
  Helpers *helpers;
  const Callee *callee;
  Value call;
  Type result;
  Values arguments;
  Values operands; // of the next operation
  Types pointees;  // of those operands; NULL where there is none or it doesn't matter
} Rewrite;

void add_operand(Rewrite *rewrite, Value value);
void add_pointer_operand(Rewrite *rewrite, Value pointer, Type pointee);
void add_constant_operand(Rewrite *rewrite, uint32_t value);

// Calls the operation on the operands added so far, and starts a new list.
Value finish_operation(Rewrite *rewrite, Operation operation, Type result);

Value rewrite_image_read(Rewrite *rewrite);
Value rewrite_image_write(Rewrite *rewrite);
Value rewrite_image_size(Rewrite *rewrite);
Value rewrite_sampler(Rewrite *rewrite);
Value rewrite_ndrange(Rewrite *rewrite);
Value rewrite_enqueue(Rewrite *rewrite);
Value rewrite_block_query(Rewrite *rewrite);

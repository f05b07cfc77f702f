// Parameters' attributes, fast-math flags and comparisons, as LLVM and SPIR-V name them.
#pragma once

#include "spirv/grammar.h"
#include "llvm/ir.h"

typedef struct {
  Attribute attribute;
  SpvFunctionParameterAttribute meaning;
  bool has_type;
} ParameterAttribute;

// The first few change how an argument is passed, which a call through a pointer must state.
enum { PASSING_COUNT = 4, PARAMETER_ATTRIBUTE_COUNT = 9 };
extern const ParameterAttribute parameter_attributes[PARAMETER_ATTRIBUTE_COUNT];

#define FOR_EACH_PASSING(row)                                                                      \
  for (const ParameterAttribute *(row) = parameter_attributes;                                     \
       (row) < parameter_attributes + PASSING_COUNT; (row)++)

uint32_t fast_math_to_spirv(LLVMFastMathFlags flags);
LLVMFastMathFlags fast_math_from_spirv(uint32_t mode);

// The predicate is of integers or of floats, and isn't always true or always false.
SpvOp predicate_to_spirv(unsigned predicate);
unsigned predicate_from_spirv(SpvOp opcode);

// SPIR-V operations as calls, which is how they wait in the IR for the emitter.
#pragma once

#include "shader/shader.h"

Value build_operation(Shader *shader, Operation operation, Type result, const Value *arguments,
                      size_t count);

// One whose result has the type of its first argument.
static inline Value build_alike(Shader *shader, Operation operation, const Value *arguments,
                                size_t count) {
  return build_operation(shader, operation, LLVMTypeOf(arguments[0]), arguments, count);
}

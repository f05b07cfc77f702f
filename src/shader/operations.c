#include "shader/operations.h"

// There is a declaration for each operation and type. LLVM numbers the names that repeat.
Value build_operation(Shader *shader, Operation operation, Type result, const Value *arguments,
                      size_t count) {
  enum { OPERATION_SHIFT = 45 }; // above an address without its three low zeros
  Ir *ir = shader->ir;
  Type *parameters = NEW_ARRAY(ir->scratch, Type, count);
  for (size_t i = 0; i < count; i++)
    parameters[i] = LLVMTypeOf(arguments[i]);
  Type type = LLVMFunctionType(result, parameters, (unsigned)count, false);
  MapValue *known = map_place(ir->arena, &shader->declarations,
                              (uintptr_t)type >> 3 | (uint64_t)operation << OPERATION_SHIFT);
  if (!known->pointer) {
    const char *name = operation_name(ir, operation, NULL, NULL);
    known->pointer = LLVMAddFunction(ir->module, name, type);
    if (operation == OP(ControlBarrier) || slice_starts_with(slice_of(name), "__spirv_Group"))
      add_attribute(ir, known->pointer, LLVMAttributeFunctionIndex, ATTRIBUTE_CONVERGENT, 0);
  }
  return build_call(ir, known->pointer, arguments, count);
}

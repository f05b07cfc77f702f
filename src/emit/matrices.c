// Cooperative matrices.
#include "emit/instructions.h"
#include "emit/pointees.h"
#include "mapping/builtins/handles.h"

void require_matrix_of(Emitter *emitter, const Encoding *component) {
  if (!component || (component->encoding == PLAIN_ENCODING && component->bits >= 8))
    return;
  require_capability(emitter->requirements,
                     component->opcode == SpvOpTypeInt ? SpvCapabilityInt4CooperativeMatrixINTEL
                     : component->bits == 16           ? SpvCapabilityBFloat16CooperativeMatrixKHR
                     : component->bits == 8 ? SpvCapabilityFloat8CooperativeMatrixEXT
                                            : SpvCapabilityFloat4E2M1CooperativeMatrixINTEL);
}

// The matrix that a type is or starts with, or NULL.
static Type leading_matrix(Type type) {
  while (type && is_aggregate(type) && member_count(type))
    type = member_type(type, 0);
  bool is_matrix = type && handle_opcode(type) == SpvOpTypeCooperativeMatrixKHR;
  return is_matrix && handle_component(type) ? type : NULL;
}

static Type addressed_type(Value pointer) {
  if (opcode_of(pointer) == LLVMGetElementPtr)
    return indexed_type(pointer);
  return as_alloca(pointer) ? LLVMGetAllocatedType(pointer) : NULL;
}

// An access chain is a call only where getelementptr can't go, which is into a matrix.
Operand emit_matrix_element(Emitter *emitter, Value call, const Callee *callee) {
  bool has_form = LLVMGetNumArgOperands(call) == 2 && is_pointer(type_of(call)) &&
                  is_pointer(operand_type(call, 0)) && is_integer(operand_type(call, 1)) &&
                  operand_type(call, 1) != emitter->ir->i1;
  Type matrix = has_form ? leading_matrix(callee_pointee(callee, 0)) : NULL;
  if (has_form && !matrix)
    matrix = leading_matrix(addressed_type(strip_pointer_casts(operand(call, 0))));
  if (!matrix)
    ir_refuse(emitter->ir, "the call needs an index, and a pointer that its name or its origin "
                           "shows to lead to a cooperative matrix");
  Operand base = pointer_to(emitter, operand(call, 0), type_id(emitter, matrix));
  Id index = id_of(emitter, operand(call, 1));
  Id element = type_id(emitter, LLVMGetTargetExtTypeTypeParam(matrix, 0));
  return emit_value(emitter, callee->operation,
                    pointer_type_id(emitter, storage_of(emitter, base.type), element),
                    WORDS(base.id, index));
}

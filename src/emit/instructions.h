// Instructions. Those that are also constant expressions take either.
#pragma once

#include "emit/emitter.h"

Operand emit_instruction(Emitter *emitter, Value instruction, LLVMOpcode opcode);

Operand emit_alloca(Emitter *emitter, Value alloca);
Operand emit_load(Emitter *emitter, Value load);
Operand emit_store(Emitter *emitter, Value store);
Operand emit_address(Emitter *emitter, Value address);
Operand emit_space_cast(Emitter *emitter, Value cast);
Operand emit_atomic_update(Emitter *emitter, Value atomic);
Operand emit_compare_exchange(Emitter *emitter, Value atomic);
Operand emit_fence(Emitter *emitter, Value fence);
Operand emit_copy(Emitter *emitter, Value call);
Operand emit_lifetime(Emitter *emitter, Value call, SpvOp opcode);
Operand emit_temporary(Emitter *emitter, Id type);
void require_atomic_width(Emitter *emitter, SpvOp opcode, Type type);

Id instruction_set(Emitter *emitter, uint32_t operation_set);
Operand emit_call(Emitter *emitter, Value call);
Operand emit_operation(Emitter *emitter, Value call, const Callee *callee);

// The type of an instruction's result, inferred if it is a pointer.
Id result_type_id(Emitter *emitter, Value value);

Operand emit_function_address(Emitter *emitter, Value function);

Operand emit_resized(Emitter *emitter, Operand number, Type type);                 // as unsigned
Operand emit_truth_as(Emitter *emitter, Id condition, Type type, int64_t if_true); // or else 0

Id encoded_type_id(Emitter *emitter, const Encoding *encoding);
Operand emit_recoding(Emitter *emitter, Value call, Recoding recoding);

void require_matrix_of(Emitter *emitter, const Encoding *component); // which may be NULL
Operand emit_matrix_element(Emitter *emitter, Value call, const Callee *callee);

Operand emit_specialization(Emitter *emitter, Value call);
Operand emit_specialized_composite(Emitter *emitter, Value call);
Id size_constant(Emitter *emitter, uint32_t number); // of 32 bits, and 1 by default
Operand group_size_constant(Emitter *emitter);       // that is the built-in variable
bool is_specialization(Emitter *emitter, Value value);

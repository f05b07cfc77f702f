// Memory and images in logical address spaces, and the reflection of kernels that have them.
#pragma once

#include "emit/emitter.h"

const Storage *storage_at(const Emitter *emitter, Value variable);
Operand define_logical_variable(Emitter *emitter, Value global);
Operand emit_access_chain(Emitter *emitter, Value address);
Operand emit_device_pointer(Emitter *emitter, Value call);

// Marks what was reached through a descriptor that may differ between invocations.
bool varies_by_invocation(const Emitter *emitter, Value pointer);
void mark_if_non_uniform(Emitter *emitter, Value pointer, Id id);

Id descriptor_image_type(Emitter *emitter, Type image);
Operand emit_image_operation(Emitter *emitter, Value call, SpvOp opcode);

// NULL unless the call is the load or the store of one.
const StageVariable *accessed_stage_variable(const Emitter *emitter, Value call, SpvOp opcode);
Operand emit_stage_access(Emitter *emitter, Value call, const StageVariable *variable);

// `start` is where the entry point's modes begin in their section.
void emit_stage_modes(Emitter *emitter, size_t start, Id id);

void emit_reflection(Emitter *emitter);

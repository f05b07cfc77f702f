// Memory and images in logical address spaces, and the reflection of kernels that have them.
#pragma once

#include "emit/emitter.h"

const Storage *storage_at(const Emitter *emitter, Value variable);
Operand define_logical_variable(Emitter *emitter, Value global);
Operand emit_access_chain(Emitter *emitter, Value address);
Operand emit_device_pointer(Emitter *emitter, Value call);

// Marks what was reached through a descriptor that may differ between invocations.
void mark_if_non_uniform(Emitter *emitter, Value pointer, Id id);

Id descriptor_image_type(Emitter *emitter, Type image);
Operand emit_image_operation(Emitter *emitter, Value call, SpvOp opcode);

void emit_reflection(Emitter *emitter);

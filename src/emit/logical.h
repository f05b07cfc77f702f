// Memory and images in logical address spaces.
#pragma once

#include "emit/emitter.h"

Id descriptor_image_type(Emitter *emitter, Type image);
Operand define_logical_variable(Emitter *emitter, Value global);
Operand emit_access_chain(Emitter *emitter, Value address);
Operand emit_texel_pointer(Emitter *emitter, Value call);
Operand emit_texel_access(Emitter *emitter, Value call, SpvOp opcode);

void make_resources_coherent(Emitter *emitter);

// Marks what was reached through a descriptor that may differ between invocations.
void mark_if_non_uniform(Emitter *emitter, Value pointer, Id id);

// What metadata and attributes say about functions and variables, beyond their code.
#pragma once

#include "emit/emitter.h"
#include "mapping/decorations/decorations.h"

// ---- properties.c ------------------------------------------------------------------------------

// Call these while the function has its body: its metadata goes with that.
void emit_function_properties(Emitter *emitter, Value function, Id id);
void emit_parameter_properties(Emitter *emitter, Value function, unsigned index, Id id);
void emit_execution_modes(Emitter *emitter, Value kernel, Id id);

void emit_variable_properties(Emitter *emitter);

// ---- fast_math.c -------------------------------------------------------------------------------

void start_fast_math(Emitter *emitter);
void emit_fast_math(Emitter *emitter, Value instruction, Id id);
void keep_association(Emitter *emitter, Value instruction, Id id);

// For any instruction but the four of arithmetic, once SPV_KHR_float_controls2 is in use.
void emit_other_fast_math(Emitter *emitter, Value instruction, Id id);

// False if the kernel is to go without this default.
bool note_fast_math_default(Emitter *emitter, Type type);
void emit_contraction(Emitter *emitter, const Symbol *kernel, Id id, bool needs_exact_products);

// ---- auxiliary.c -------------------------------------------------------------------------------

Id emit_string(Emitter *emitter, Map *known, Slice text); // keyed by LLVM's string of that text
Id emit_unique_string(Emitter *emitter, Map *known, LLVMMetadataRef unique, Slice text);
bool has_auxiliary_data(const Ir *ir, Value variable);
void emit_auxiliary_data(Emitter *emitter, Value global, Id id);
void finish_auxiliary_data(Emitter *emitter);
void emit_argument_strings(Emitter *emitter);

// ---- modes.c -----------------------------------------------------------------------------------

// `start` is where the entry point's modes begin. Leaves out a repetition, and rejects a
// contradiction.
void add_execution_mode(Emitter *emitter, size_t start, SpvOp opcode, const uint32_t *operands,
                        size_t count);

uint32_t default_fast_math_flags(Ir *ir, uint64_t flags);

// What metadata says about functions, variables, instructions and loops.
#pragma once

#include "emit/emitter.h"

typedef struct Decorator {
  unsigned decorations_kind, precision_kind, alias_kinds[2];
  size_t known_kinds; // how many the context had when `decorations_kind` was looked up
  bool has_aliasing, has_max_error; // whether the target does
  Map written;                      // the place of each decoration in its section, plus one
  size_t indexed;                   // how much of the section `written` covers
  Map alias_declarations;
} Decorator;

// ---- decorations.c. Each call comes after the other decorations of its id. ---------------------

Decorator *start_decorator(Emitter *emitter);
void start_decorating_function(Emitter *emitter);
void decorate_global(Emitter *emitter, Value global, Id id); // a variable or a function
void decorate_parameters(Emitter *emitter, Value function, Id first);
void decorate_instruction(Emitter *emitter, Value instruction, Id id);
void emit_global_annotations(Emitter *emitter);

// Such a variable is kept even if nothing uses it, since the host may.
bool has_decorations(const Emitter *emitter, Value global);

// Writes a decoration with its operands. If the target can't carry it, a hint is left out.
void decorate_if_allowed(Emitter *emitter, SpvOp opcode, const uint32_t *operands, size_t count);

// ---- aliasing.c --------------------------------------------------------------------------------

enum { MOST_ALIAS_OPERANDS = 2 };

// Extends the memory operands that start at `mask`; returns how many words it has put at `end`.
size_t add_alias_operands(Emitter *emitter, Value access, uint32_t *mask, uint32_t *end);
void decorate_aliasing(Emitter *emitter, Value instruction, Id id);

// ---- loop_hints.c ------------------------------------------------------------------------------

// The mask and its parameters, for a node that may be NULL.
Words loop_control(Emitter *emitter, Value hints);
void emit_loop_merge(Emitter *emitter, Id merge, Id continue_target, Words control);

// False if the target lacks the extension.
bool emit_unstructured_loop_control(Emitter *emitter, Words control);

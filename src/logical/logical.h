// The passes for address spaces whose pointers are not numbers.
#pragma once

#include "program/program.h"

// Such pointers can't be passed around. Afterwards nothing calls a definition, and no function has
// local linkage.
void inline_functions(Program *program);

// Afterwards each load, store and atomic goes through one getelementptr from a variable to a number
// or vector of just its type, and there are no other pointers and no handles but loaded images.
void make_pointers_logical(Program *program);

// Afterwards no index into push constants varies, and descriptors whose index may are marked so.
void handle_varying_indexes(Program *program);

// Whether the instruction makes other invocations' writes to buffers or images visible, or its own.
bool orders_buffers(Program *program, Value instruction);

// The two halves of inline_functions, for a front end that has work to do between them.
void inline_into_external(Ir *ir);
void delete_local_functions(Program *program);

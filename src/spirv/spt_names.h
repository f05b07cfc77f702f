// Which operands .spt gives by name, and how it spells them.
#pragma once

#include "spirv/grammar.h"
#include "support/map.h"

// Takes the words of a whole OpExtInstImport. `imports` gets the set's names, by its id.
void spt_note_import(Arena *arena, Map *imports, const uint32_t *words, size_t count);

// The names for the operand of some kind at `words[index]`, given the instruction's words before
// it. NULL if it has none.
const SpirvTable *spt_names(const Map *imports, const uint32_t *words, size_t index,
                            SpirvKind kind);

// Whether the translator expects such an operand as a name. Ferry reads names for the others too.
bool spt_writes_name(SpvOp opcode, SpirvKind kind);

// Each returns NULL if there is no such entry.
const char *spt_spelling(const SpirvTable *table, uint32_t value);
const SpirvEntry *spt_find_name(const SpirvTable *table, Slice name);

// The decoration of SPV_INTEL_global_variable_decorations that has this one's name, or else itself.
uint32_t spt_draft_of(uint32_t decoration);

// The version, capabilities and extensions that a module needs, gathered from the grammar as its
// instructions are written. What the target doesn't allow fails the job, naming the option for it.
#pragma once

#include "spirv/target.h"
#include "support/vector.h"

typedef struct {
  Job *job;
  const Target *target;
  uint32_t version;
  Words capabilities;
  // The first version in which the module can do without each extension; 0 if it isn't used.
  uint32_t extension_needed_before[EXTENSION_COUNT];
  uint32_t noted_bits[KIND_COUNT];     // of masks
  uint8_t opcodes[SPIRV_OPCODE_BOUND]; // OpcodeState
} Requirements;

typedef enum { OPCODE_UNSEEN, OPCODE_NOTED, OPCODE_HAS_ENUMERATIONS } OpcodeState;

void require_instruction_slowly(Requirements *requirements, SpvOp opcode, const uint32_t *operands,
                                size_t count);

// Most instructions need nothing new, and loads and stores are told from the rest by their mask.
static inline void require_instruction(Requirements *requirements, SpvOp opcode,
                                       const uint32_t *operands, size_t count) {
  OpcodeState state = requirements->opcodes[opcode];
  size_t mask_at = opcode == SpvOpLoad ? 3 : opcode == SpvOpStore ? 2 : count;
  if (state != OPCODE_NOTED && (state == OPCODE_UNSEEN || mask_at >= count ||
                                operands[mask_at] & ~requirements->noted_bits[KIND_MemoryAccess]))
    require_instruction_slowly(requirements, opcode, operands, count);
}

void require_capability(Requirements *requirements, SpvCapability capability);
void require_extension(Requirements *requirements, SpirvExtension extension, const char *feature);
void require_version(Requirements *requirements, uint32_t version, const char *feature);

bool requirements_declare(const Requirements *requirements, SpvCapability capability);

// Whether the target can carry an instruction or enumerant, for hints that are otherwise dropped.
bool requirements_allow(const Requirements *requirements, const SpirvEntry *entry);
bool requirements_allow_enumerant(const Requirements *requirements, SpirvKind kind, uint32_t value);

// The version, capabilities and extensions that a module needs, gathered from the grammar as its
// instructions are written. What the target doesn't allow fails the job, naming the option for it.
#pragma once

#include "spirv/target.h"
#include "support/map.h"
#include "support/vector.h"

enum { REMEMBERED_CHOICES = 64 };

typedef struct {
  Job *job;
  const Target *target;
  uint32_t version;
  Words capabilities;
  // The first version in which the module can do without each extension; 0 if it isn't used.
  uint32_t extension_needed_before[EXTENSION_COUNT];
  uint8_t opcodes[SPIRV_OPCODE_BOUND];  // OpcodeState
  uint64_t choices[REMEMBERED_CHOICES]; // opcodes, each with an enumerant that needs nothing new
} Requirements;

// From OPCODE_CHOOSES_AT on, the state tells the place of the instruction's only enumerant.
typedef enum { OPCODE_UNSEEN, OPCODE_NOTED, OPCODE_IRREGULAR, OPCODE_CHOOSES_AT } OpcodeState;

void require_instruction_slowly(Requirements *requirements, SpvOp opcode, const uint32_t *operands,
                                size_t count);

static inline uint64_t *remembered_choice(Requirements *requirements, SpvOp opcode, uint32_t word) {
  return &requirements->choices[(opcode * 5 + word) % REMEMBERED_CHOICES];
}

// Most instructions need nothing new, which their opcode and one enumerant are enough to tell.
static inline void require_instruction(Requirements *requirements, SpvOp opcode,
                                       const uint32_t *operands, size_t count) {
  size_t state = requirements->opcodes[opcode], at = state - OPCODE_CHOOSES_AT;
  if (state == OPCODE_NOTED)
    return;
  if (state < OPCODE_CHOOSES_AT ||
      (at < count &&
       *remembered_choice(requirements, opcode, operands[at]) != PAIR_KEY(opcode, operands[at])))
    require_instruction_slowly(requirements, opcode, operands, count);
}

void require_capability(Requirements *requirements, SpvCapability capability);
void require_extension(Requirements *requirements, SpirvExtension extension, const char *feature);
void require_version(Requirements *requirements, uint32_t version, const char *feature);

bool requirements_declare(const Requirements *requirements, SpvCapability capability);

// Whether the target can carry an instruction or enumerant, for hints that are otherwise dropped.
bool requirements_allow(const Requirements *requirements, const SpirvEntry *entry);
bool requirements_allow_enumerant(const Requirements *requirements, SpirvKind kind, uint32_t value);

// Blocks, phis and branches.
#pragma once

#include "emit/emitter.h"

typedef struct {
  Value value;
  Id type, id; // the phi's type, and the value as that type
} PhiInput;

typedef struct {
  Id label;
  Id last_phi;                 // that has taken an input from this block
  VECTOR(PhiInput *) outgoing; // pointers to convert before the terminator
  Value loop_hints;            // of the loop that this block heads
  Block latch;
  bool is_merge;
} BlockInfo;

// Where the operand of a phi goes once its value is known.
typedef struct PhiPatch {
  size_t at;
  Value value;
  const PhiInput *pointer;
} PhiPatch;

void plan_blocks(Emitter *emitter, Blocks blocks);
void finish_blocks(Emitter *emitter);
Operand emit_phi(Emitter *emitter, Value phi);
Operand emit_terminator(Emitter *emitter, Value terminator);

static inline BlockInfo *block_info(const Emitter *emitter, Block block) {
  return map_get(&emitter->body.values, KEY(block)).pointer;
}

// Conversions to and from floats of 8 bits and fewer, which LLVM holds as integers. Each is a call
// of __builtin_spirv_[Clamp]{Convert,StochasticRound}<from>To<to><vendor>.
#pragma once

#include "spirv/grammar.h"
#include "support/arena.h"

typedef struct {
  const char *name;
  unsigned bits;
  SpvOp opcode;      // that declares the type
  uint32_t encoding; // or PLAIN_ENCODING
} Encoding;

enum { PLAIN_ENCODING = SpvFPEncodingMax };

typedef struct {
  const Encoding *from, *to;
  bool clamps;
  bool is_stochastic; // takes a seed too, and maybe a place for the next seed
} Recoding;

// `from` is NULL if the unmangled name is of no such conversion.
Recoding recoding_named(Slice name);
const char *recoding_name(Arena *arena, Recoding recoding);

// NULL if no conversion takes the type.
const Encoding *find_encoding(SpvOp opcode, unsigned bits, uint32_t encoding);

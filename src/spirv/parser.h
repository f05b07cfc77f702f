// Reads a module from untrusted bytes. Once it is open, every instruction lies within the words and
// has the operands that the grammar gives it: known enumerants, ended strings, ids within the
// bound.
#pragma once

#include "spirv/grammar.h"
#include "support/vector.h"

typedef struct {
  const SpirvEntry *entry;
  SpvOp opcode;
  uint32_t offset;          // in words from the start of the module
  uint32_t type, result;    // 0 where the instruction has none
  const uint32_t *operands; // after those two
  uint32_t count;
} Instruction;

enum { COMMON_OPCODES = 512 };

typedef struct {
  Job *job;
  const uint32_t *words; // in the host's byte order
  uint32_t count;
  uint32_t version, generator, bound;
  Instruction at; // where work is going on, for locating errors; the offset is 0 for nowhere
  const SpirvEntry *entries[COMMON_OPCODES];
} Parser;

#define parser_reject(parser, ...) job_fail((parser)->job, FAULT_INVALID, __VA_ARGS__)

bool has_spirv_magic(Slice bytes);
void parser_open(Parser *parser, Job *job, Slice bytes);

// Takes the offset of an instruction of an open module.
Instruction parser_decode(Parser *parser, uint32_t offset);

static inline uint32_t instruction_end(const Parser *parser, const Instruction *instruction) {
  return instruction->offset + (parser->words[instruction->offset] >> SpvWordCountShift);
}

// Moves on to the next instruction, or from zeros to the first. False at the end of the module.
static inline bool parser_next(Parser *parser, Instruction *at) {
  uint32_t offset = at->offset ? instruction_end(parser, at) : SPIRV_HEADER_WORDS;
  if (offset < parser->count)
    *at = parser_decode(parser, offset);
  return offset < parser->count;
}

// The key for an id in a map. It depends on an address, so that no input can choose ids that
// collide.
static inline uint64_t id_key(const Parser *parser, uint32_t id) {
  const uint64_t odd = 0xD6E8FEB86659FD93U;
  uint64_t key = ((uintptr_t)parser + id) * odd;
  return (key ^ key >> 29) * odd;
}

// The string that starts at an operand, whose index moves past it.
Slice instruction_string(Parser *parser, const Instruction *instruction, uint32_t *index);

// Steps through the operands of an instruction, result type and result included.
typedef struct {
  Parser *parser;
  const Instruction *instruction;
  SpirvCursor cursor;
  const uint32_t *next, *end;
} OperandReader;

typedef struct {
  SpirvKind kind;
  const uint32_t *words;
  uint32_t count;
} OperandWords;

void start_operands(OperandReader *reader, Parser *parser, const Instruction *instruction);

// The same, but passes over the ids that an instruction starts with, which are most of a module,
// and tells how many they are.
uint32_t start_after_ids(OperandReader *reader, Parser *parser, const Instruction *instruction);

// False at the end. What the grammar can't size by itself comes as the rest of the instruction:
// the value of a constant, a switch's cases, and the operands of an instruction within another.
bool next_operand(OperandReader *reader, OperandWords *operand);

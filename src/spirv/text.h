// SPIR-V input in any of its three forms, told apart by content.
#pragma once

#include "spirv/parser.h"

typedef enum { FORM_BINARY, FORM_SPT, FORM_ASSEMBLY } SpirvForm;

typedef struct {
  uint32_t offset; // in words
  uint32_t line;
} InstructionLine;

typedef struct {
  Job *job;
  Slice text;                    // without a byte order mark, and with plain newlines
  unsigned line, column;         // of an error
  VECTOR(InstructionLine) lines; // of .spt, for errors that are found in the words
} TextInput;

// FORM_BINARY stands for all that is not SPIR-V as text.
SpirvForm spirv_form_of(Slice bytes);

void text_input_open(TextInput *input, Job *job, Slice bytes);

_Noreturn void text_input_reject(TextInput *input, size_t index, const char *message);

// Sets the line and column to those of the instruction at an offset, if they are known.
void text_input_locate(TextInput *input, uint32_t offset);

static inline bool is_text_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

// SPIR-V as text: telling its three forms apart by content, and converting between them.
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

// The translator's text format, .spt: the header's five words, then an instruction to a line as its
// word count, its name and its operands. Those are numbers, quoted strings, and for a few kinds
// names.
// Reading checks the text's syntax; whether the words fit the grammar is for the parser to say.
Words spt_read(TextInput *input);
Slice spt_write(Parser *parser);

// The translator doesn't convert .spt word for word: it lays the module out afresh, and files that
// people wrote for it rely on that. This gives the same layout, and never changes the meaning.
Words lay_out_as_translator(Parser *parser);

// What a module asks of its consumer, in the lines that llvm-spirv prints for it.
Slice spirv_report(Parser *parser);

// Assembly and validation, through SPIRV-Tools. Its library is loaded only when one of these is
// called, so that it costs nothing otherwise.
// `library` is the path of SPIRV-Tools' shared library, or empty for the usual places.
Words spirv_tools_assemble(const char *library, TextInput *input);
Slice spirv_tools_disassemble(const char *library, Parser *parser);
void spirv_tools_validate(const char *library, Parser *parser);

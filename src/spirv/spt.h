// The translator's text format, .spt: the header's five words, then an instruction to a line as its
// word count, its name and its operands. Those are numbers, quoted strings, and for a few kinds
// names.
#pragma once

#include "spirv/parser.h"
#include "spirv/text.h"

// Checks the text's syntax; whether the words fit the grammar is for the parser to say.
Words spt_read(TextInput *input);

Slice spt_write(Parser *parser);

// Assembly and validation, through SPIRV-Tools. Its library is loaded only when one of these is
// called, so that it costs nothing otherwise.
#pragma once

#include "spirv/parser.h"
#include "spirv/text.h"

// `library` is the path of SPIRV-Tools' shared library, or empty for the usual places.
Words spirv_tools_assemble(const char *library, TextInput *input);
Slice spirv_tools_disassemble(const char *library, Parser *parser);
void spirv_tools_validate(const char *library, Parser *parser);

// The translator doesn't convert .spt word for word: it lays the module out afresh, and files that
// people wrote for it rely on that. This gives the same layout, and never changes the meaning.
#pragma once

#include "spirv/parser.h"

Words lay_out_as_translator(Parser *parser);

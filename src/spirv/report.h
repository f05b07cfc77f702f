// What a module asks of its consumer, in the lines that llvm-spirv prints for it.
#pragma once

#include "spirv/parser.h"

Slice spirv_report(Parser *parser);

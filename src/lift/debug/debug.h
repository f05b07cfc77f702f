// Where the lifter hands over to debug information, which never fails a module: what is malformed
// is dropped.
#pragma once

#include "lift/lifter.h"

// Takes OpLine, OpNoLine and the instructions of any set that has no meaning for the code.
Handler lift_debug_instruction;

// For a lifter that has met any, once the bodies are built and verified.
void attach_debug_information(Lifter *lifter);

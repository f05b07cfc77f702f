// What passes promise about the code that they leave, for a debug build to check.
#pragma once

#include "program/program.h"

typedef bool Postcondition(Program *program, Value instruction);

Postcondition calls_no_definition, has_legal_integers, is_access_chain, is_structured;

// Fails unless it holds for each instruction of the function, or of the module if that is NULL.
void check_postcondition(Program *program, const char *pass, Postcondition *holds, Value function);

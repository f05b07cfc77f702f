// OpenCL's operations on a target that lacks them. Each function is a lowering of a call whose
// callee is a CALLEE_OPERATION, and returns NULL for an operation that is not its own or may stay.
#pragma once

#include "legalize/legalizer.h"

typedef Value Emulation(Legalizer *legalizer, Value call, const Callee *callee);

Emulation emulate_operation; // by one of those below

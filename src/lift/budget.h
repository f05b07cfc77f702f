// Keeps time and memory in proportion to the input.
#pragma once

#include "lift/lifter.h"

// LLVM writes a constant out anew at each use.
enum { PARTS_PER_WORK = 64 };

void start_budget(Lifter *lifter);
void spend(Lifter *lifter, uint64_t work);
void pay_for_value(Lifter *lifter, Definition *definition);
void pay_for_copy(Lifter *lifter, Value instruction);
void pay_for_attributes(Lifter *lifter, uint64_t changed, uint64_t parameters);

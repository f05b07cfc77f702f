// Which functions a pointer may lead to, in a module that is loaded whole. In scratch memory.
#pragma once

#include "legalize/legalizer.h"

typedef struct PointsTo PointsTo;

// `boundary` has the symbols that other modules define or use.
PointsTo *analyze_pointers(Legalizer *legalizer, Values boundary);

// Pointers of different classes never hold the same address, unless it has leaked.
const void *class_of_pointer(PointsTo *analysis, Value pointer);

// Whether the address may go where the analysis can't follow, and come back in any pointer.
bool has_leaked(PointsTo *analysis, Value pointer);

// Whether the address may be another module's, or be known to one.
bool is_foreign(PointsTo *analysis, Value pointer);

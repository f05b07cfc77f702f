// What typed pointers point to.
#pragma once

#include "emit/emitter.h"

void infer_pointees(Emitter *emitter, Value function, Blocks blocks);

// The type to give a pointer whose pointee is free to choose. A function stands for its result.
Id inferred_type(Emitter *emitter, Value pointer, unsigned space);

// What a parameter's attributes, metadata or mangled name say that it points to, or NULL.
Type declared_pointee(Emitter *emitter, Value function, unsigned index);

// The type that a getelementptr ends at.
Type indexed_type(Value address);

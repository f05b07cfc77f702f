// Resources and variables: what they are declared as, and the variables that come to stand for
// them.
#pragma once

#include "logical/layout.h"
#include "logical/logical.h"

// The resource of a call that makes a handle from a binding. `owner` is the buffer of a counter.
Storage *resource_of(Program *program, Value call, const Storage *owner);

// Of an alloca or a global.
Storage *new_variable_storage(Program *program, Value variable);

// For a storage that has been made elsewhere, from the type of its `original`.
void find_storage_shape(Program *program, Storage *storage);

// What a variable or buffer holds, as it was declared; an image's texel.
Type content_type(const Storage *storage);

// Gives the implicit bindings their numbers, and notes which resources share one.
void settle_bindings(Program *program);

// Another variable at the same binding: a storage buffer as an array of `cell`, or an image as this
// type.
Storage *view_of(Ir *ir, Storage *buffer, Type cell);
Storage *image_view_of(Ir *ir, Storage *image, Type type);

// A word of the current kernel's push constants.
Value build_pushed_word(Program *program, uint32_t offset);

// The getelementptr from a variable through these indexes, or the variable if there are none.
Value build_access_chain(Ir *ir, Value variable, Values indexes);

// Settles the shape, which depends on all accesses, and makes the variable.
Value variable_of(Program *program, Storage *storage);

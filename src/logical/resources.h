// Resources and variables: what they are declared as, and the variables that come to stand for
// them.
#pragma once

#include "shader/shader.h"

// Notes the resource behind each constant buffer of !hlsl.cbs, and removes the store of its handle.
void bind_constant_buffers(Shader *shader);

// The resource of a call that makes a handle from a binding. `owner` is the buffer of a counter.
Storage *resource_of(Shader *shader, Value call, const Storage *owner);

// Of an alloca or a global.
Storage *new_variable_storage(Shader *shader, Value variable);

// What a variable or buffer holds, as it was declared; an image's texel.
Type content_type(const Storage *storage);

// The image's type as Vulkan has it, with a scalar of 32 or 64 bits for its texels.
Type sampled_image_type(const Ir *ir, const Storage *image);

// Gives the implicit bindings their numbers, and notes which resources share one.
void settle_bindings(Shader *shader);

// A storage buffer as an array of `number`, which is another variable at the same binding.
Storage *view_of(Ir *ir, Storage *buffer, Type number);

// The getelementptr from a variable through these indexes, or the variable if there are none.
Value build_access_chain(Ir *ir, Value variable, Values indexes);

// Settles the shape, which depends on all accesses, and makes the variable.
Value variable_of(Shader *shader, Storage *storage);

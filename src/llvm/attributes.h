// The attributes of functions and variables alike, which the C API has for functions only.
#pragma once

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

// NULL past the last.
LLVMAttributeRef accessor_attribute_at(LLVMValueRef global, unsigned index);
LLVMAttributeRef accessor_string_attribute(LLVMValueRef global, const char *name); // or NULL

// As textual IR spells it; for LLVMDisposeMessage.
char *accessor_attribute_text(LLVMAttributeRef attribute);

// Adds one of LLVM's own if that has the name and takes no argument, and otherwise a string.
void accessor_add_attribute(LLVMValueRef global, const char *name, const char *value);

const char *accessor_metadata_kind_name(LLVMContextRef context, unsigned kind, size_t *length);

#ifdef __cplusplus
}
#endif

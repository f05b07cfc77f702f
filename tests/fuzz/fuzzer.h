// What the targets share.
#pragma once

#include <ferry.h>
#include <stdbool.h>

// libFuzzer's interface, whose own header is for C++ only.
// NOLINTBEGIN(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
// NOLINTEND(readability-identifier-naming)

// Aborts unless the condition holds.
void require(bool condition, const char *promise);

// Requires that LLVM verifies the module, writes it and reads it again.
void check_module(LLVMModuleRef module);

// Options with about a quarter of the flags, which are "name" or "name=value" and end with NULL.
// The input picks them, so that a finding can be repeated from it alone.
FerryOptions *some_options(const char *const *flags, const uint8_t *bytes, size_t size);

// Requires that the result has either output or an error of one line.
bool has_succeeded(const FerryResult *result);

bool have_same_bytes(const FerryResult *first, const FerryResult *second);

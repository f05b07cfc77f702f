#include "fuzzer.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void require(bool condition, const char *promise) {
  if (condition)
    return;
  (void)fprintf(stderr, "broken promise: %s\n", promise);
  abort();
}

void check_module(LLVMModuleRef module) {
  require(!LLVMVerifyModule(module, LLVMPrintMessageAction, NULL), "the module is valid");
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
  LLVMModuleRef copy = NULL;
  require(!LLVMParseBitcodeInContext2(LLVMGetModuleContext(module), bitcode, &copy),
          "the bitcode can be read");
  LLVMDisposeModule(copy);
  LLVMDisposeMemoryBuffer(bitcode);
}

FerryOptions *some_options(const char *const *flags, const uint8_t *bytes, size_t size) {
  uint64_t hash = 0;
  for (size_t i = 0; i < size; i++)
    hash = (hash + bytes[i]) * 0x9E3779B97F4A7C15U;
  FerryOptions *options = ferry_options_create();
  for (; *flags; flags++, hash <<= 2) {
    char name[64];
    size_t length = strcspn(*flags, "=");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, *flags);
    if (hash >> 62 == 0)
      require(!ferry_options_set(options, name, (*flags)[length] ? *flags + length + 1 : NULL),
              "the option is known");
  }
  return options;
}

bool has_succeeded(const FerryResult *result) {
  const FerryError *error = ferry_result_error(result);
  size_t size;
  require(!error != !ferry_result_bytes(result, &size), "there is either an error or output");
  require(!error || (*error->text && !strchr(error->text, '\n')), "an error is one line");
  return !error;
}

bool have_same_bytes(const FerryResult *first, const FerryResult *second) {
  size_t size, other_size;
  const void *bytes = ferry_result_bytes(first, &size);
  const void *other = ferry_result_bytes(second, &other_size);
  return bytes && other && size == other_size && memcmp(bytes, other, size) == 0;
}

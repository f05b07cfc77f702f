#include "common.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  _Exit(EXIT_FAILURE);
}

LLVMMemoryBufferRef read_file(const char *path) {
  LLVMMemoryBufferRef buffer;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
    fail(message);
  return buffer;
}

LLVMModuleRef read_bitcode(LLVMContextRef context, LLVMMemoryBufferRef bitcode) {
  LLVMModuleRef module;
  if (LLVMParseBitcodeInContext2(context, bitcode, &module))
    fail("the input is not bitcode");
  return module;
}

void verify(LLVMModuleRef module) {
  if (LLVMVerifyModule(module, LLVMPrintMessageAction, NULL))
    fail("the module does not verify");
}

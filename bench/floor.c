// bench_floor IN.bc: only starts, reads and verifies. No translator built on LLVM can do less.
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  LLVMMemoryBufferRef buffer;
  LLVMModuleRef module;
  char *message;
  if (argc != 2 || LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &buffer, &message) ||
      LLVMParseBitcodeInContext2(LLVMContextCreate(), buffer, &module))
    return EXIT_FAILURE;
  return LLVMVerifyModule(module, LLVMPrintMessageAction, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

// What the benchmark's programs share. Nothing here calls Ferry, and every failure ends the
// process.
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <llvm-c/Types.h>

_Noreturn void fail(const char *message);
LLVMMemoryBufferRef read_file(const char *path);
LLVMModuleRef read_bitcode(LLVMContextRef context, LLVMMemoryBufferRef bitcode);
void verify(LLVMModuleRef module);

#endif

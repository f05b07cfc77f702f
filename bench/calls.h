// The calls that can be timed within a process: the library's, and LLVM's own as their floors.
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include "ferry.h"

// Makes the call of that name once, and returns the CPU seconds that it took.
double time_call(const char *name, LLVMMemoryBufferRef input, const FerryOptions *options);

#endif

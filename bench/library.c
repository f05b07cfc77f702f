// bench_library IN.bc RUNS: times the library's calls beside LLVM's reading of the same bitcode.
// Prints a line for each: its name, and its best CPU time in seconds.
#include "ferry.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { READ, FROM_MODULE, FROM_BYTES, STEP_COUNT };

static const char *const step_names[STEP_COUNT] = {
    [READ] = "LLVMParseBitcode",
    [FROM_MODULE] = "ferry_module_to_spirv",
    [FROM_BYTES] = "ferry_ir_to_spirv",
};

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "bench_library: %s\n", message);
  exit(EXIT_FAILURE);
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

static void keep_best(double *best, double start) {
  double spent = cpu_seconds() - start;
  if (spent < *best)
    *best = spent;
}

static void consume(FerryResult *result) {
  const FerryError *error = ferry_result_error(result);
  if (error)
    fail(error->text);
  ferry_result_destroy(result);
}

static void time_steps(LLVMMemoryBufferRef bitcode, double best[STEP_COUNT]) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  double start = cpu_seconds();
  if (LLVMParseBitcodeInContext2(context, bitcode, &module))
    fail("the input is not bitcode");
  keep_best(&best[READ], start);

  start = cpu_seconds();
  consume(ferry_module_to_spirv(module, NULL));
  keep_best(&best[FROM_MODULE], start);
  LLVMContextDispose(context);

  start = cpu_seconds();
  consume(ferry_ir_to_spirv(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), NULL));
  keep_best(&best[FROM_BYTES], start);
}

int main(int argc, char **argv) {
  if (argc != 3)
    fail("usage: bench_library IN.bc RUNS");
  LLVMMemoryBufferRef bitcode;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &bitcode, &message))
    fail(message);

  double best[STEP_COUNT] = {INFINITY, INFINITY, INFINITY};
  for (long runs = strtol(argv[2], NULL, 10); runs > 0; runs--)
    time_steps(bitcode, best);
  for (int step = 0; step < STEP_COUNT; step++)
    printf("%s %.9f\n", step_names[step], best[step]);
  LLVMDisposeMemoryBuffer(bitcode);
  return EXIT_SUCCESS;
}

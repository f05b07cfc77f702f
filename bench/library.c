// bench_library RUNS [--NAME[=VALUE]]... CALL FILE [CALL FILE]...: makes each call of calls.c on
// its file, in turns. Prints a line for each: its name, and its best CPU time in seconds.
#include "calls.h"
#include "common.h"

#include <llvm-c/Core.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CALLS = 8 };

typedef struct {
  const char *name;
  LLVMMemoryBufferRef input;
  double best;
} Timing;

static char **read_switches(char **arguments, FerryOptions *options) {
  for (; *arguments && strncmp(*arguments, "--", 2) == 0; arguments++) {
    char *value = strchr(*arguments, '=');
    if (value)
      *value++ = '\0';
    const char *refusal = ferry_options_set(options, *arguments + 2, value);
    if (refusal)
      fail(refusal);
  }
  return arguments;
}

static size_t read_calls(char **arguments, Timing timings[MOST_CALLS]) {
  size_t count = 0;
  for (; *arguments; arguments += 2) {
    if (!arguments[1] || count == MOST_CALLS)
      fail("a call lacks its file, or there are too many");
    timings[count++] = (Timing){arguments[0], read_file(arguments[1]), INFINITY};
  }
  return count;
}

int main(int argc, char **argv) {
  if (argc < 4)
    fail("usage: bench_library RUNS [--NAME[=VALUE]]... CALL FILE [CALL FILE]...");
  FerryOptions *options = ferry_options_create();
  if (!options)
    fail("out of memory");
  Timing timings[MOST_CALLS];
  size_t count = read_calls(read_switches(argv + 2, options), timings);

  for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--)
    for (Timing *each = timings; each < timings + count; each++)
      each->best = fmin(each->best, time_call(each->name, each->input, options));
  for (Timing *each = timings; each < timings + count; each++) {
    printf("%s %.9f\n", each->name, each->best);
    LLVMDisposeMemoryBuffer(each->input);
  }
  ferry_options_destroy(options);
  return EXIT_SUCCESS;
}

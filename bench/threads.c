// bench_threads THREADS COUNT CALL FILE...: makes a call of calls.c COUNT times, on each file in
// turn, shared among the threads. Does it all twice, and prints a line for each pass: its seconds
// by the wall clock, and the peak memory so far in KiB. What the second pass adds has leaked.
#include "calls.h"
#include "clock.h"
#include "common.h"

#include <llvm-c/Core.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PASSES = 2, MOST_THREADS = 64 };

typedef struct {
  const char *call;
  LLVMMemoryBufferRef *inputs;
  size_t input_count, count;
  atomic_size_t next;
} Queue;

static void *drain(void *shared) {
  Queue *queue = shared;
  for (size_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
    time_call(queue->call, queue->inputs[index % queue->input_count], NULL);
  return NULL;
}

static double time_pass(Queue *queue, size_t thread_count) {
  pthread_t threads[MOST_THREADS];
  queue->next = 0;
  double start = seconds_on(CLOCK_MONOTONIC);
  for (size_t i = 0; i < thread_count; i++)
    if (pthread_create(&threads[i], NULL, drain, queue))
      fail("a thread can't start");
  for (size_t i = 0; i < thread_count; i++)
    pthread_join(threads[i], NULL);
  return seconds_on(CLOCK_MONOTONIC) - start;
}

// Not from getrusage, whose figure starts at the peak of the process that started this one.
static long peak_kibibytes(void) {
  static const char label[] = "VmHWM:";
  FILE *status = fopen("/proc/self/status", "r");
  if (!status)
    fail("the process's status can't be read");
  long peak = 0;
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, label, strlen(label)) == 0)
      peak = strtol(line + strlen(label), NULL, 10);
  fclose(status);
  return peak;
}

int main(int argc, char **argv) {
  size_t thread_count = argc > 4 ? strtoul(argv[1], NULL, 10) : 0;
  if (thread_count == 0 || thread_count > MOST_THREADS)
    fail("usage: bench_threads THREADS COUNT CALL FILE...");
  Queue queue = {.count = strtoul(argv[2], NULL, 10), .call = argv[3], .input_count = argc - 4};
  queue.inputs = (LLVMMemoryBufferRef *)calloc(queue.input_count, sizeof *queue.inputs);
  if (!queue.inputs)
    fail("out of memory");
  for (size_t i = 0; i < queue.input_count; i++)
    queue.inputs[i] = read_file(argv[4 + i]);

  for (int pass = 0; pass < PASSES; pass++) {
    double seconds = time_pass(&queue, thread_count);
    printf("%.6f %ld\n", seconds, peak_kibibytes());
  }
  for (size_t i = 0; i < queue.input_count; i++)
    LLVMDisposeMemoryBuffer(queue.inputs[i]);
  free((void *)queue.inputs);
  return EXIT_SUCCESS;
}

#include "support/job.h"

#include "support/arena.h"

#include <stdlib.h>

typedef struct Cleanup {
  struct Cleanup *next;
  void (*release)(void *);
  void *resource;
} Cleanup;

void job_init(Job *job) {
  *job = (Job){.arena.job = job, .scratch.job = job};
}

void job_release(Job *job) {
  while (job->cleanups) {
    Cleanup *cleanup = job->cleanups;
    job->cleanups = cleanup->next;
    cleanup->release(cleanup->resource);
    free(cleanup);
  }
  arena_destroy(&job->scratch);
}

void job_destroy(Job *job) {
  job_release(job);
  arena_destroy(&job->arena);
}

bool job_run(Job *job, void (*work)(void *), void *argument) {
  if (setjmp(job->unwind))
    return false;
  work(argument);
  return true;
}

void job_defer(Job *job, void (*release)(void *), void *resource) {
  Cleanup *cleanup = malloc(sizeof *cleanup);
  if (!cleanup) {
    release(resource);
    job_out_of_memory(job);
  }
  *cleanup = (Cleanup){job->cleanups, release, resource};
  job->cleanups = cleanup;
}

void job_fail(Job *job, Fault fault, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job->message = arena_format_list(&job->arena, format, arguments);
  va_end(arguments);
  job->fault = fault;
  longjmp(job->unwind, 1);
}

void job_out_of_memory(Job *job) {
  job->fault = FAULT_MEMORY;
  longjmp(job->unwind, 1);
}

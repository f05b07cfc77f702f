#include "support/job.h"

#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static const char *copy_string(Job *job, const char *text) {
  return text ? arena_copy(&job->arena, text, strlen(text)) : NULL;
}

void job_warn(Job *job, const char *function, const char *format, ...) {
  if (job->warning_count == MOST_WARNINGS)
    return;
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  for (size_t i = 0; i < job->warning_count; i++)
    if (strcmp(job->warnings[i].message, message) == 0)
      return;
  Warning warning = {"more is lost, and further warnings are left out"};
  if (job->warning_count + 1 < MOST_WARNINGS)
    warning = (Warning){copy_string(job, message), copy_string(job, function)};
  job->warnings[job->warning_count++] = warning;
}

void job_out_of_memory(Job *job) {
  job->fault = FAULT_MEMORY;
  longjmp(job->unwind, 1);
}

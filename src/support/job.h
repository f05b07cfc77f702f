// One translation's memory and failure handling. An error anywhere jumps back to job_run, and
// job_destroy then releases everything at once, so no other code checks for errors or frees memory.
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct Job Job;

typedef struct {
  Job *job;
  struct ArenaBlock *blocks;
  char *next, *end; // what is left of the block that small allocations come from
} Arena;

typedef enum { FAULT_NONE, FAULT_INVALID, FAULT_UNSUPPORTED, FAULT_MEMORY } Fault;

typedef struct {
  const char *message;
  const char *function; // where it was first given, or NULL
} Warning;

enum { MOST_WARNINGS = 32 };

struct Job {
  Arena arena;   // lasts as long as the job
  Arena scratch; // emptied after each function
  struct Cleanup *cleanups;
  jmp_buf unwind;
  Fault fault;
  const char *message;
  Warning warnings[MOST_WARNINGS];
  size_t warning_count;
};

void job_init(Job *job);
void job_destroy(Job *job);

// Runs `work`, and tells whether it ended without a fault.
bool job_run(Job *job, void (*work)(void *), void *argument);

// Has `release(resource)` be called by job_release or job_destroy, latest first. If this fails, it
// is called at once.
void job_defer(Job *job, void (*release)(void *), void *resource);
void job_release(Job *job);

_Noreturn void job_fail(Job *job, Fault fault, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void job_out_of_memory(Job *job);

// Tells of a hint or of debug information that is lost. A message is kept once, however often it
// is given. `function` may be NULL.
void job_warn(Job *job, const char *function, const char *format, ...) PRINTF_LIKE(3);

// Many inputs in one call. Each gets a process of its own, forked once start-up is done, so that
// not even a crash in LLVM's reader stops the others.
#include "cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int compare_outputs(const void *left, const void *right) {
  return strcmp(((const Task *)left)->output, ((const Task *)right)->output);
}

static void check_outputs_differ(const Request *request) {
  Task *sorted = malloc(request->task_count * sizeof *sorted);
  if (!sorted)
    fail("out of memory");
  memcpy(sorted, request->tasks, request->task_count * sizeof *sorted);
  qsort(sorted, request->task_count, sizeof *sorted, compare_outputs);
  for (size_t i = 1; i < request->task_count; i++)
    if (compare_outputs(&sorted[i - 1], &sorted[i]) == 0)
      fail("both '%s' and '%s' would be written to '%s'", sorted[i - 1].inputs[0],
           sorted[i].inputs[0], sorted[i].output);
  free(sorted);
}

static bool next_has_succeeded(void) {
  int status;
  return wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

bool run_batch(const Request *request, void (*work)(const Request *, Task)) {
  check_outputs_differ(request);
  bool all_succeeded = true;
  size_t running = 0;
  pid_t parent = getpid();
  for (size_t i = 0; i < request->task_count; i++) {
    if (running == request->most_at_once)
      all_succeeded &= next_has_succeeded();
    else
      running++;
    pid_t child = fork();
    if (child < 0)
      fail("can't start a process: %s", strerror(errno));
    if (!child) {
      end_with_parent(parent);
      work(request, request->tasks[i]);
      _Exit(EXIT_SUCCESS);
    }
  }
  while (running--)
    all_succeeded &= next_has_succeeded();
  return all_succeeded;
}

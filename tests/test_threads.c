// Every kind of translation at once, with shared options and input. ThreadSanitizer is the sterner
// judge; without it the threads must still get the bytes that one thread alone does.
#include "support/workloads.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { THREAD_COUNT = 4, ROUNDS = 3 };

typedef struct {
  pthread_t thread;
  const Workloads *workloads;
  size_t first;
  const char *fault; // the name of a workload that went wrong
} Worker;

static void *work(void *argument) {
  Worker *worker = argument;
  size_t count = worker->workloads->count;
  for (size_t i = 0; i < ROUNDS * count; i++) {
    const Workload *workload = &worker->workloads->items[(worker->first + i) % count];
    FerryResult *result = run_workload(workload);
    if (!is_as_expected(workload, result))
      worker->fault = workload->name;
    ferry_result_destroy(result);
  }
  return NULL;
}

// Two threads start at each place, so that a workload meets both itself and others.
static void translations_run_side_by_side(void **state) {
  Worker workers[THREAD_COUNT];
  for (size_t i = 0; i < THREAD_COUNT; i++) {
    workers[i] = (Worker){.workloads = *state, .first = i / 2 * 7};
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (size_t i = 0; i < THREAD_COUNT; i++)
    pthread_join(workers[i].thread, NULL);
  for (size_t i = 0; i < THREAD_COUNT; i++)
    if (workers[i].fault)
      fail_msg("%s: the result differs", workers[i].fault);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(translations_run_side_by_side)};
  return cmocka_run_group_tests(tests, create_workloads, destroy_workloads) ? EXIT_FAILURE
                                                                            : EXIT_SUCCESS;
}

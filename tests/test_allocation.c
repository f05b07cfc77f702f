// Fails each of Ferry's own allocations in turn. The linker's --wrap sends them here, and leaves
// those of the shared LLVM alone. Under AddressSanitizer every allocation from an arena is one, and
// what Ferry has left behind in LLVM counts as a leak too.
#include "support/workloads.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_BLOCKS = 1 << 16 };

// Volatile, since a compiler takes it that malloc and free touch no variable of the program's.
static volatile struct {
  void *live[MOST_BLOCKS];
  long blocks;  // in `live`
  long granted; // before one fails; negative if none will
  bool stays_exhausted, has_failed;
} heap = {.granted = -1};

static bool is_granted(void) {
  bool fails = heap.granted == 0;
  heap.has_failed |= fails;
  if (heap.granted > 0 || (fails && !heap.stays_exhausted))
    heap.granted--;
  return !fails;
}

static void *remember(void *block) {
  if (heap.blocks == MOST_BLOCKS)
    abort();
  return heap.live[heap.blocks++] = block;
}

// LLVM's inline functions also free what the shared LLVM has allocated.
static void *forget(void *block) {
  for (long i = heap.blocks - 1; i >= 0; i--) {
    if (heap.live[i] == block) {
      heap.live[i] = heap.live[--heap.blocks];
      break;
    }
  }
  return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-*,misc-use-internal-linkage,readability-*)
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_malloc(size_t size) {
  return is_granted() ? remember(__real_malloc(size)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
  return is_granted() ? remember(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
  return is_granted() ? remember(__real_realloc(forget(block), size)) : NULL;
}

void __wrap_free(void *block) {
  __real_free(forget(block));
}
// NOLINTEND(bugprone-reserved-identifier,cert-*,misc-use-internal-linkage,readability-*)

// Memory that comes back and memory that doesn't take turns.
static void fail_after(long granted) {
  heap.granted = granted;
  heap.stays_exhausted = granted % 2;
  heap.has_failed = false;
}

// Tells whether the workload needed more than that.
static bool runs_out(const Workload *workload, long granted) {
  long blocks = heap.blocks;
  fail_after(granted);
  FerryResult *result = run_workload(workload);
  heap.granted = -1;
  const FerryError *error = ferry_result_error(result);
  size_t size;
  bool is_right = heap.has_failed ? error && error->kind == FERRY_OUT_OF_MEMORY &&
                                        !ferry_result_bytes(result, &size)
                                  : is_as_expected(workload, result);
  ferry_result_destroy(result);
  if (!is_right || heap.blocks != blocks)
    fail_msg("%s, at allocation %ld: %s", workload->name, granted,
             is_right ? "a leak" : "the wrong result");
  return heap.has_failed;
}

static void each_translation_reports_it(void **state) {
  const Workloads *workloads = *state;
  for (size_t i = 0; i < workloads->count; i++) {
    long granted = 0;
    while (runs_out(&workloads->items[i], granted))
      granted++;
    assert_true(granted > 1);
  }
}

static const char *set_options(FerryOptions *options) {
  const char *complaint = ferry_options_set(options, "spec-const", "1:i8:1 2:f32:2.5");
  return complaint ? complaint : ferry_options_set_spec_constant(options, 3, "a", 1);
}

static void options_report_it(void **state) {
  (void)state;
  enum { ALLOCATIONS = 4 };
  for (long granted = 0; granted <= ALLOCATIONS; granted++) {
    long blocks = heap.blocks;
    fail_after(granted);
    FerryOptions *options = ferry_options_create();
    const char *complaint = options ? set_options(options) : "out of memory";
    heap.granted = -1;
    assert_string_equal(complaint ? complaint : "", granted < ALLOCATIONS ? "out of memory" : "");
    ferry_options_destroy(options);
    assert_int_equal(heap.blocks, blocks);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_translation_reports_it),
                                     cmocka_unit_test(options_report_it)};
  return cmocka_run_group_tests(tests, create_workloads, destroy_workloads) ? EXIT_FAILURE
                                                                            : EXIT_SUCCESS;
}

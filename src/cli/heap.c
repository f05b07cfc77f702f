// Up to a quarter of the time goes to page faults and TLB misses, unless the heap has huge pages.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include "cli.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  HUGE_PAGE = 2 << 20,
  LARGEST_QUICK_BLOCK = 20 * sizeof(size_t), // all that glibc allows; most instructions are smaller
  LEAST_INPUT = 32 << 10,
  MOST_RESERVED = 1 << 30,
  BYTES_PER_INPUT_BYTE = 512
};

static void *volatile skipped; // what lies before the first huge page stays taken, and untouched

// Has malloc reuse instructions' memory without merging it, and grow the heap in long steps. Unless
// the input is small it grows once, by address space that costs nothing until it is used.
void prepare_heap(size_t input_size) {
  (void)mallopt(M_MXFAST, LARGEST_QUICK_BLOCK);
  (void)mallopt(M_TOP_PAD, HUGE_PAGE);
  if (input_size < LEAST_INPUT)
    return;
  size_t size = input_size < MOST_RESERVED / BYTES_PER_INPUT_BYTE
                    ? input_size * BYTES_PER_INPUT_BYTE
                    : MOST_RESERVED;
  (void)mallopt(M_TRIM_THRESHOLD, INT32_MAX);
  (void)mallopt(M_MMAP_MAX, 0);
  char *room = malloc(size);
  if (!room)
    return;
  size_t gap = HUGE_PAGE - (uintptr_t)room % HUGE_PAGE;
  (void)madvise(room + gap, size - HUGE_PAGE, MADV_HUGEPAGE);
  skipped = realloc(room, gap);
}

// All of Ferry that needs Linux or glibc. A build with FERRY_LINUX off takes posix.c instead.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for O_TMPFILE and madvise
#include "cli.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

// Not by SIGKILL, which would not wait for a temporary file to go, nor by a signal that callers are
// apt to have ignored.
void end_with_parent(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
  if (getppid() != parent)
    _Exit(EXIT_FAILURE);
}

const char *own_program(const char *name) {
  (void)name;
  return "/proc/self/exe";
}

int open_unnamed(const char *folder) {
  return open(folder, O_WRONLY | O_TMPFILE, 0666);
}

bool link_unnamed(int unnamed, const char *path) {
  char source[32];
  (void)snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
  return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

#ifdef __GLIBC__
// Up to a quarter of the time goes to page faults and TLB misses, unless the heap has huge pages.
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
#else
void prepare_heap(size_t input_size) {
  (void)input_size;
}
#endif

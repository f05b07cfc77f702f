// The addresses that Ferry makes up for a kernel's logical memory, so that a pointer can be a
// number. Each kind of memory has a range, and a pointer is the same number in every address space.
#pragma once

#include "spirv/target.h"

typedef enum {
  RANGE_PRIVATE,
  RANGE_LOCAL,
  RANGE_CONSTANTS,
  RANGE_VARIABLES,
  RANGE_BUFFERS, // to the end
  RANGE_COUNT
} Range;

// Of 64 bits they lie where no processor's own addresses do: their upper bits are neither all the
// same, nor a tag above such bits.
static inline uint64_t range_start(const Target *target, Range range) {
  static const uint32_t starts[RANGE_COUNT] = {1 << 16, 1 << 26, 2 << 26, 3 << 26, 1 << 29};
  return (target->pointer_bits == 64 ? UINT64_C(0x7F70) << 48 : 0) + starts[range];
}

// Of any but the last.
static inline uint64_t range_size(const Target *target, Range range) {
  return range_start(target, range + 1) - range_start(target, range);
}

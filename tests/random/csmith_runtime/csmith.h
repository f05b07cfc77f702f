// Stands in for Csmith's runtime header, which needs a C library. A program becomes the function
// `checksum`; on the host, `main` prints it.
#pragma once

#include <float.h>
#include <limits.h>
#include <stdint.h>

#define STATIC static
#define UNDEFINED(value) (value)
#define FUNC_NAME(name) (safe_##name)
#define LOG_INDEX
#define LOG_EXEC
float fabsf(float), ldexpf(float, int);
double fabs(double), ldexp(double, int);
#include <safe_math.h>

static uint64_t crc32_context;

static int csmith_main(void);

uint64_t checksum(void) {
  csmith_main();
  return crc32_context;
}

#ifndef __SPIR__
int printf(const char *format, ...);

int main(void) {
  printf("%llu\n", (unsigned long long)checksum());
}
#endif

// The multiplier is odd, so a change in any one value changes the sum.
#define transparent_crc(value, name, print)                                                        \
  (crc32_context = (crc32_context ^ crc32_context >> 29 ^ (uint64_t)(value)) * 0x9e3779b97f4a7c15)
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(sum, print)
#define printf(...) 0
#define main csmith_main

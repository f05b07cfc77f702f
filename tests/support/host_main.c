// Runs a kernel that was compiled for this processor: `PROGRAM OUTPUT_SIZE <input >output`.
#include <stdio.h>
#include <stdlib.h>

void test(unsigned char *out, unsigned char *in);

enum { CAPACITY = 1 << 20 };

// OpenCL aligns buffers for its largest type, long16.
static _Alignas(128) unsigned char input[CAPACITY], output[CAPACITY];

int main(int argc, char **argv) {
  size_t size = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  if (size == 0 || size > CAPACITY || fread(input, 1, CAPACITY, stdin) == CAPACITY)
    return EXIT_FAILURE;
  test(output, input);
  return fwrite(output, 1, size, stdout) == size ? EXIT_SUCCESS : EXIT_FAILURE;
}

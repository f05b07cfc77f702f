// The limit of 2 GiB on SPIR-V and its text, tried on pages of zeros that are never touched.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for MAP_ANONYMOUS
#include "ferry.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

static void expect_error(const void *bytes, size_t size, const char *part) {
  FerryResult *result = ferry_spirv_to_ir(bytes, size, NULL);
  const FerryError *error = ferry_result_error(result);
  if (!error || !strstr(error->text, part))
    fail_msg("%s", error ? error->text : "no error");
  ferry_result_destroy(result);
}

// Just below the limit, reading gets as far as the zeros.
static void check(const void *header, size_t header_size, const char *complaint_of_zeros) {
  const size_t limit = (size_t)1 << 31;
  void *bytes =
      mmap(NULL, limit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_ptr_not_equal(bytes, MAP_FAILED);
  memcpy(bytes, header, header_size);
  expect_error(bytes, limit - sizeof(uint32_t), complaint_of_zeros);
  expect_error(bytes, limit, "limit of 2 GiB");
  munmap(bytes, limit);
}

static void binary(void **state) {
  (void)state;
  const uint32_t header[] = {0x07230203, 0x10000, 0, 1, 0};
  check(header, sizeof header, "length of 0");
}

static void text(void **state) {
  (void)state;
  const char header[] = "119734787 65536 0 1 0\n";
  check(header, sizeof header, "zero byte");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(binary), cmocka_unit_test(text)};
  return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

// A target for the way from LLVM IR to SPIR-V. Changes to bytes would test LLVM's parser and little
// else, so libFuzzer only runs it, on the modules that generate.py makes. Their first line gives
// the options, as in "; flags: --spirv-ext=+all --spirv-mem2reg".
#include "fuzzer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FerryOptions *stated_options(const char *text, size_t size) {
  static const char prefix[] = "; flags:";
  FerryOptions *options = ferry_options_create();
  const char *end = memchr(text, '\n', size);
  char *line = strndup(text, end ? (size_t)(end - text) : size), *rest;
  require(strncmp(line, prefix, strlen(prefix)) == 0, "the first line gives the flags");
  for (char *flag = strtok_r(line + strlen(prefix), " ", &rest); flag;
       flag = strtok_r(NULL, " ", &rest)) {
    char *value = strchr(flag, '=');
    if (value)
      *value++ = '\0';
    require(!ferry_options_set(options, flag + strspn(flag, "-"), value), "the option is known");
  }
  free(line);
  return options;
}

// The validator has faults of its own, so generate.py judges its complaint.
static void validate(const void *bytes, size_t size) {
  FerryOptions *options = ferry_options_create();
  require(!ferry_options_set(options, "validate", NULL) &&
              !ferry_options_set(options, "spirv-tools-library", SPIRV_TOOLS_LIBRARY),
          "the options are known");
  FerryResult *result = ferry_convert_spirv(bytes, size, options);
  if (!has_succeeded(result))
    (void)fprintf(stderr, "invalid: %s\n", ferry_result_error(result)->message);
  ferry_result_destroy(result);
  ferry_options_destroy(options);
}

static void check_output(const FerryResult *result) {
  size_t size;
  const void *bytes = ferry_result_bytes(result, &size);
  FerryResult *report = ferry_report_spirv(bytes, size, NULL);
  if (!has_succeeded(report))
    (void)fprintf(stderr, "%s\n", ferry_result_error(report)->message);
  require(has_succeeded(report), "the SPIR-V follows the grammar");
  ferry_result_destroy(report);
  ferry_result_destroy(ferry_spirv_to_ir(bytes, size, NULL));
  validate(bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  FerryOptions *options = stated_options((const char *)bytes, size);
  FerryResult *result = ferry_ir_to_spirv(bytes, size, options);
  if (has_succeeded(result)) {
    FerryResult *again = ferry_ir_to_spirv(bytes, size, options);
    require(have_same_bytes(result, again), "the same input gives the same bytes");
    ferry_result_destroy(again);
    check_output(result);
    (void)fputs("translated\n", stderr);
  }
  ferry_result_destroy(result);
  ferry_options_destroy(options);
  return 0;
}

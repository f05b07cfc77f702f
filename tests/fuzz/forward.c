// A target for the way from LLVM IR to SPIR-V. Changes to bytes would test LLVM's parser and little
// else, so libFuzzer only runs it, on the modules that generate.py makes. Their first line gives
// the options, as in "; flags: --spirv-ext=+all --spirv-mem2reg". A line such as "; input: bitcode"
// starts one of several inputs, and says which form it is to be given.
#include "fuzzer.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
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

// ---- Inputs ------------------------------------------------------------------------------------

enum { MOST_INPUTS = 8 };

typedef struct {
  FerryInput items[MOST_INPUTS]; // whose bytes are allocated
  size_t count;
} Inputs;

static void write_as_spirv(FILE *file, const char *text, size_t size) {
  FerryResult *result = ferry_ir_to_spirv(text, size, NULL);
  const void *bytes = ferry_result_bytes(result, &size);
  if (bytes)
    (void)fwrite(bytes, 1, size, file);
  ferry_result_destroy(result);
}

static void write_as_bitcode(FILE *file, const char *text, size_t size, bool is_archived) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  char *error = NULL;
  if (!LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, size, ""),
                            &module, &error) &&
      !LLVMVerifyModule(module, LLVMReturnStatusAction, NULL)) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    if (is_archived)
      (void)fprintf(file, "!<arch>\n%-48s%-10zu`\n", "member/", LLVMGetBufferSize(bitcode));
    (void)fwrite(LLVMGetBufferStart(bitcode), 1, LLVMGetBufferSize(bitcode), file);
    LLVMDisposeMemoryBuffer(bitcode);
  }
  LLVMDisposeMessage(error);
  LLVMContextDispose(context);
}

// What can't take that form stays text.
static FerryInput in_form(char form, const char *text, size_t size) {
  char *bytes;
  FerryInput input = {"input"};
  FILE *file = open_memstream(&bytes, &input.size);
  if (form == 's')
    write_as_spirv(file, text, size);
  if (form == 'b' || form == 'a')
    write_as_bitcode(file, text, size, form == 'a');
  if (!ftell(file))
    (void)fwrite(text, 1, size, file);
  (void)fclose(file);
  input.bytes = bytes;
  return input;
}

static Inputs stated_inputs(const char *bytes, size_t size) {
  static const char mark[] = "\n; input: ";
  Inputs inputs = {0};
  char *text = strndup(bytes, size), *start = strstr(text, mark);
  if (!start)
    inputs.items[inputs.count++] = in_form('t', bytes, size);
  for (char *end; start && inputs.count < MOST_INPUTS; start = end) {
    end = strstr(start + 1, mark);
    inputs.items[inputs.count++] =
        in_form(start[strlen(mark)], start, end ? (size_t)(end - start) : strlen(start));
  }
  free(text);
  return inputs;
}

// ---- Checks ------------------------------------------------------------------------------------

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
  Inputs inputs = stated_inputs((const char *)bytes, size);
  FerryResult *result = ferry_link_to_spirv(inputs.items, inputs.count, options);
  if (has_succeeded(result)) {
    FerryResult *again = ferry_link_to_spirv(inputs.items, inputs.count, options);
    require(have_same_bytes(result, again), "the same input gives the same bytes");
    ferry_result_destroy(again);
    check_output(result);
    (void)fputs("translated\n", stderr);
  }
  ferry_result_destroy(result);
  ferry_options_destroy(options);
  while (inputs.count)
    free((void *)inputs.items[--inputs.count].bytes);
  return 0;
}

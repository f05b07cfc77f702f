// A libFuzzer target for .spt text: its reader, the layout that follows it, and its writer.
#include "fuzzer.h"
#include "spirv/text.h"

static FerryResult *convert(const FerryResult *from, const FerryOptions *options) {
  size_t size;
  const void *bytes = ferry_result_bytes(from, &size);
  FerryResult *result = ferry_convert_spirv(bytes, size, options);
  require(has_succeeded(result), "what Ferry has written, it can read");
  return result;
}

static void write_and_read_again(const FerryResult *binary) {
  FerryOptions *options = ferry_options_create();
  require(!ferry_options_set(options, "spirv-text", NULL), "the option is known");
  FerryResult *text = convert(binary, options);
  ferry_result_destroy(convert(text, NULL));
  ferry_result_destroy(text);
  ferry_options_destroy(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (spirv_form_of((Slice){(const char *)bytes, size}) != FORM_SPT)
    return -1; // assembly is the work of SPIRV-Tools, and binary has a target of its own
  FerryResult *binary = ferry_convert_spirv(bytes, size, NULL);
  if (has_succeeded(binary)) {
    write_and_read_again(binary);
    ferry_result_destroy(ferry_report_spirv(bytes, size, NULL));
    ferry_result_destroy(ferry_list_spec_constants(bytes, size));
  }
  ferry_result_destroy(binary);
  return 0;
}

// A target for the way from LLVM IR to SPIR-V. Changes to bytes would test LLVM's parser and little
// else, so libFuzzer only runs it, on the modules that generate.py makes.
#include "fuzzer.h"

#include <stddef.h>

static const char *const flags[] = {"spirv-ext=+all",
                                    "spirv-ext=+all,+SPV_KHR_untyped_pointers",
                                    "spirv-max-version=1.4",
                                    "spirv-debug-info-version=nonsemantic-shader-200",
                                    "spirv-debug-info-version=nonsemantic-shader-100",
                                    "spirv-allow-extra-diexpressions",
                                    "spirv-mem2reg",
                                    "spirv-preserve-auxdata",
                                    "preserve-ocl-kernel-arg-type-metadata-through-string",
                                    "max-integer-width=32",
                                    "max-vector-length=4",
                                    "spirv-allow-unknown-intrinsics",
                                    NULL};

static void read_back(const FerryResult *result) {
  size_t size;
  const void *bytes = ferry_result_bytes(result, &size);
  FerryResult *report = ferry_report_spirv(bytes, size, NULL);
  require(has_succeeded(report), "the SPIR-V follows the grammar");
  ferry_result_destroy(report);
  ferry_result_destroy(ferry_spirv_to_ir(bytes, size, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  FerryOptions *options = some_options(flags, bytes, size);
  FerryResult *result = ferry_ir_to_spirv(bytes, size, options);
  if (has_succeeded(result)) {
    FerryResult *again = ferry_ir_to_spirv(bytes, size, options);
    require(have_same_bytes(result, again), "the same input gives the same bytes");
    ferry_result_destroy(again);
    read_back(result);
  }
  ferry_result_destroy(result);
  ferry_options_destroy(options);
  return 0;
}

// A libFuzzer target for the way from SPIR-V to LLVM IR. Beyond what the sanitizers see, it checks
// what ferry.h promises: an error or a module, and a module that LLVM verifies, writes and reads.
#include "fuzzer.h"

#include <llvm-c/Core.h>

static void abort_on_error(LLVMDiagnosticInfoRef diagnostic, void *unused) {
  (void)unused;
  require(false, LLVMGetDiagInfoDescription(diagnostic));
}

// Gives each constant that can be specialized a value that comes from the input.
static void specialize(FerryOptions *options, const uint8_t *bytes, size_t size) {
  FerryResult *result = ferry_list_spec_constants(bytes, size);
  size_t count;
  const FerrySpecConstant *constants = ferry_result_spec_constants(result, &count);
  for (size_t i = 0; i < count; i += 2)
    if (constants[i].size <= size)
      ferry_options_set_spec_constant(options, constants[i].id, bytes + size - constants[i].size,
                                      constants[i].size);
  ferry_result_destroy(result);
}

// Tells whether the input was accepted.
static bool translate(const uint8_t *bytes, size_t size, const FerryOptions *options) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, abort_on_error, NULL);
  LLVMModuleRef module;
  FerryResult *result = ferry_spirv_to_module(bytes, size, options, context, &module);
  const FerryError *error = ferry_result_error(result);
  require(!error != !module, "there is either an error or a module");
  require(!error || (*error->text && error->word_offset <= size / sizeof(uint32_t)),
          "an error has a text, and a place within the input");
  ferry_result_destroy(result);
  if (module) {
    check_module(module);
    LLVMDisposeModule(module);
  }
  LLVMContextDispose(context);
  return module != NULL;
}

// The dialects differ little in what they refuse, so a refusal ends the work on an input. Its
// length picks the one that goes first.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  enum { DIALECTS = 3 };
  static const char *const dialects[DIALECTS] = {"CL1.2", "CL2.0", "SPV-IR"};
  static const char *const flags[] = {"spirv-preserve-auxdata",
                                      "spirv-builtin-format=global",
                                      "spirv-gen-kernel-arg-name-md",
                                      "keep-spec-constants",
                                      "spirv-emit-function-ptr-addr-space",
                                      NULL};
  FerryOptions *options = some_options(flags, bytes, size);
  for (size_t i = 0; i < DIALECTS; i++) {
    require(!ferry_options_set(options, "spirv-target-env", dialects[(size / 4 + i) % DIALECTS]),
            "the dialect is known");
    if (i == DIALECTS - 1)
      specialize(options, bytes, size);
    if (!translate(bytes, size, options))
      break;
  }
  ferry_options_destroy(options);
  return 0;
}

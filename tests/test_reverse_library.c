// The library's calls that read SPIR-V.
#include "ferry.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <setjmp.h>
#include <spirv/unified1/spirv.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OP(name, ...)                                                                              \
  (sizeof((uint32_t[]){0, __VA_ARGS__}) / sizeof(uint32_t)) << SpvWordCountShift | SpvOp##name,    \
      __VA_ARGS__

enum { INTEGER = 1, POINTER, CONSTANT, VARIABLE, BOUND, SPEC_ID = 12, DEFAULT_VALUE = 5 };

// An exported variable, "v", that a specialization constant initializes.
// clang-format off
static const uint32_t words[] = {
    SpvMagicNumber, 0x10000, 0, BOUND, 0,
    OP(Capability, SpvCapabilityKernel),
    OP(MemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL),
    OP(Decorate, CONSTANT, SpvDecorationSpecId, SPEC_ID),
    OP(Decorate, VARIABLE, SpvDecorationLinkageAttributes, 'v', SpvLinkageTypeExport),
    OP(TypeInt, INTEGER, 16, 0),
    OP(TypePointer, POINTER, SpvStorageClassCrossWorkgroup, INTEGER),
    OP(SpecConstant, INTEGER, CONSTANT, DEFAULT_VALUE),
    OP(Variable, POINTER, VARIABLE, SpvStorageClassCrossWorkgroup, CONSTANT),
};
// clang-format on

enum { COUNT = sizeof words / sizeof *words, VARIABLE_WORDS = 5 };

// The module outlives the result, and belongs to the caller's context.
static uint64_t initial_value(const void *bytes, const FerryOptions *options) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  FerryResult *result = ferry_spirv_to_module(bytes, sizeof words, options, context, &module);
  assert_null(ferry_result_error(result));
  ferry_result_destroy(result);
  assert_ptr_equal(LLVMGetModuleContext(module), context);
  assert_false(LLVMVerifyModule(module, LLVMReturnStatusAction, NULL));
  uint64_t value = LLVMConstIntGetZExtValue(LLVMGetInitializer(LLVMGetNamedGlobal(module, "v")));
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
  return value;
}

static void input_needs_no_alignment(void **state) {
  (void)state;
  _Alignas(uint32_t) char shifted[1 + sizeof words];
  memcpy(shifted + 1, words, sizeof words);
  assert_int_equal(initial_value(shifted + 1, NULL), DEFAULT_VALUE);
}

static void constants_are_listed_and_specialized(void **state) {
  (void)state;
  FerryResult *result = ferry_list_spec_constants(words, sizeof words);
  size_t count;
  const FerrySpecConstant *constants = ferry_result_spec_constants(result, &count);
  assert_int_equal(count, 1);
  assert_memory_equal(constants, (&(FerrySpecConstant){SPEC_ID, 2, 16, false}), sizeof *constants);
  ferry_result_destroy(result);

  FerryOptions *options = ferry_options_create();
  const uint16_t value = 60000;
  assert_null(ferry_options_set_spec_constant(options, SPEC_ID, &value, sizeof value));
  assert_int_equal(initial_value(words, options), value);
  ferry_options_destroy(options);
}

static void output_is_bitcode_or_text(void **state) {
  (void)state;
  static const char *const starts[] = {"BC\xC0\xDE", "target "};
  FerryOptions *options = ferry_options_create();
  for (int as_text = 0; as_text < 2; as_text++) {
    assert_null(ferry_options_set(options, "S", as_text ? "true" : "false"));
    FerryResult *result = ferry_spirv_to_ir(words, sizeof words, options);
    size_t size;
    assert_null(ferry_result_words(result, &size));
    assert_memory_equal(ferry_result_bytes(result, &size), starts[as_text],
                        strlen(starts[as_text]));
    ferry_result_destroy(result);
  }
  ferry_options_destroy(options);
}

static void error_is_located_and_leaves_no_module(void **state) {
  (void)state;
  uint32_t damaged[COUNT];
  memcpy(damaged, words, sizeof words);
  damaged[COUNT - 1] = INTEGER;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  FerryResult *result = ferry_spirv_to_module(damaged, sizeof damaged, NULL, context, &module);
  LLVMContextDispose(context);
  const FerryError *found = ferry_result_error(result);
  FerryError error = found ? *found : (FerryError){.instruction = ""};
  assert_null(module);
  assert_int_equal(error.kind, FERRY_INVALID_INPUT);
  assert_int_equal(error.word_offset, COUNT - VARIABLE_WORDS);
  assert_string_equal(error.instruction, "OpVariable");
  ferry_result_destroy(result);
}

static void drivers_call_refuses_text(void **state) {
  (void)state;
  static const char text[] = "OpCapability Kernel\nOpMemoryModel Physical64 OpenCL\n";
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  FerryResult *result = ferry_spirv_to_module(text, strlen(text), NULL, context, &module);
  assert_non_null(ferry_result_error(result));
  assert_null(module);
  ferry_result_destroy(result);
  LLVMContextDispose(context);
}

static void input_that_ends_within_a_word_is_an_error(void **state) {
  (void)state;
  for (size_t whole = 0; whole < COUNT; whole++) {
    FerryResult *result = ferry_spirv_to_ir(words, whole * sizeof *words + 1, NULL);
    assert_non_null(ferry_result_error(result));
    ferry_result_destroy(result);
  }
  FerryResult *result = ferry_spirv_to_ir(NULL, 0, NULL);
  assert_non_null(ferry_result_error(result));
  ferry_result_destroy(result);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(input_needs_no_alignment),
      cmocka_unit_test(constants_are_listed_and_specialized),
      cmocka_unit_test(output_is_bitcode_or_text),
      cmocka_unit_test(error_is_located_and_leaves_no_module),
      cmocka_unit_test(drivers_call_refuses_text),
      cmocka_unit_test(input_that_ends_within_a_word_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

// The public interface, as a program that links the shared library sees it.
#include "ferry.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SPIRV_MAGIC = 0x07230203, THREAD_COUNT = 4, RUNS_PER_THREAD = 50 };

#define TRIPLE "target triple = \"spir64-unknown-unknown\"\n"

static const char kernel[] = TRIPLE "declare spir_func i64 @_Z13get_global_idj(i32)\n"
                                    "define spir_kernel void @test(ptr addrspace(1) %out) {\n"
                                    "  %id = call spir_func i64 @_Z13get_global_idj(i32 0)\n"
                                    "  %square = mul nsw i64 %id, %id\n"
                                    "  store i64 %square, ptr addrspace(1) %out\n"
                                    "  ret void\n"
                                    "}\n";

static const char unsupported[] =
    TRIPLE "define spir_kernel void @pause() !dbg !3 {\n"
           "  call void asm sideeffect \"hlt\", \"\"(), !dbg !4\n"
           "  ret void\n"
           "}\n"
           "!llvm.module.flags = !{!0}\n"
           "!llvm.dbg.cu = !{!1}\n"
           "!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
           "!1 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2)\n"
           "!2 = !DIFile(filename: \"pause.cl\", directory: \"\")\n"
           "!3 = distinct !DISubprogram(file: !2, unit: !1, spFlags: DISPFlagDefinition)\n"
           "!4 = !DILocation(line: 12, column: 5, scope: !3)\n";

static const char shader[] =
    "target triple = \"spirv1.6-unknown-vulkan1.3-compute\"\n"
    "@shared = internal addrspace(3) global i32 5\n"
    "define internal void @count() {\n"
    "  %old = atomicrmw add ptr addrspace(3) @shared, i32 1 monotonic\n"
    "  ret void\n"
    "}\n"
    "define void @main() \"hlsl.shader\"=\"compute\" \"hlsl.numthreads\"=\"1,1,1\" {\n"
    "  call void @count()\n"
    "  ret void\n"
    "}\n";

static const char hinted[] = TRIPLE "define spir_kernel void @small() !max_work_group_size !0 {\n"
                                    "  ret void\n"
                                    "}\n"
                                    "!0 = !{i32 4, i32 1, i32 1}\n";

static FerryResult *translate(const char *text, const FerryOptions *options) {
  return ferry_ir_to_spirv(text, strlen(text), options);
}

static bool same_output(const FerryResult *first, const FerryResult *second) {
  size_t first_size, second_size;
  const void *first_bytes = ferry_result_bytes(first, &first_size);
  const void *second_bytes = ferry_result_bytes(second, &second_size);
  return first_bytes && second_bytes && first_size == second_size &&
         memcmp(first_bytes, second_bytes, first_size) == 0;
}

static void assert_same_and_destroy(FerryResult *first, FerryResult *second) {
  assert_true(same_output(first, second));
  ferry_result_destroy(first);
  ferry_result_destroy(second);
}

static void assert_contains(const char *text, const char *part) {
  if (!text || !strstr(text, part))
    fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

// Returns the error, having checked that nothing else came with it.
static FerryError expect_error(const FerryResult *result, FerryErrorKind kind) {
  size_t count = 1, size = 1;
  assert_null(ferry_result_words(result, &count));
  assert_null(ferry_result_bytes(result, &size));
  assert_int_equal(count + size, 0);
  const FerryError *found = ferry_result_error(result);
  FerryError error = found ? *found : (FerryError){0};
  assert_int_equal(error.kind, kind);
  return error;
}

static LLVMModuleRef build_module(LLVMContextRef context) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("built", context);
  LLVMSetTarget(module, "spirv64-unknown-unknown");
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 1);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMValueRef function = LLVMAddFunction(module, "test", type);
  LLVMSetFunctionCallConv(function, LLVMSPIRKERNELCallConv);

  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMBuildStore(builder, LLVMConstInt(LLVMInt32TypeInContext(context), 42, false),
                 LLVMGetParam(function, 0));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  return module;
}

static void words_and_bytes_are_one_module(void **state) {
  (void)state;
  size_t count, size;
  FerryResult *result = translate(kernel, NULL);
  assert_null(ferry_result_error(result));
  const uint32_t *words = ferry_result_words(result, &count);
  const void *bytes = ferry_result_bytes(result, &size);
  assert_int_equal(words[0], SPIRV_MAGIC);
  assert_int_equal(size, count * sizeof *words);
  assert_memory_equal(words, bytes, size);
  ferry_result_destroy(result);
}

static void text_needs_no_terminator(void **state) {
  (void)state;
  char followed_by_junk[sizeof kernel];
  memcpy(followed_by_junk, kernel, sizeof kernel);
  followed_by_junk[sizeof kernel - 1] = '?';
  assert_same_and_destroy(ferry_ir_to_spirv(followed_by_junk, sizeof kernel - 1, NULL),
                          translate(kernel, NULL));
}

static void module_translates_as_its_bitcode_does(void **state) {
  (void)state;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = build_module(context);
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
  FerryResult *from_bitcode =
      ferry_ir_to_spirv(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), NULL);
  FerryResult *from_module = ferry_module_to_spirv(module, NULL);
  // The results outlive their inputs.
  LLVMDisposeMemoryBuffer(bitcode);
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
  assert_same_and_destroy(from_module, from_bitcode);
}

static LLVMMemoryBufferRef assemble(LLVMContextRef context, const char *text) {
  LLVMModuleRef module;
  LLVMMemoryBufferRef source = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
  assert_false(LLVMParseIRInContext(context, source, &module, NULL));
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
  LLVMDisposeModule(module);
  return bitcode;
}

static void lazily_loaded_module_translates_as_its_bitcode_does(void **state) {
  (void)state;
  const char *const texts[] = {kernel, shader};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef bitcode = assemble(context, texts[i]);
    FerryResult *expected =
        ferry_ir_to_spirv(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), NULL);
    LLVMModuleRef lazy; // which takes the bitcode over
    assert_false(LLVMGetBitcodeModuleInContext2(context, bitcode, &lazy));
    assert_same_and_destroy(ferry_module_to_spirv(lazy, NULL), expected);
    LLVMContextDispose(context);
  }
}

static void lost_hint_is_a_warning(void **state) {
  (void)state;
  FerryResult *result = translate(hinted, NULL);
  assert_null(ferry_result_error(result));
  const FerryWarning *found = ferry_result_warning(result, 0);
  FerryWarning warning = found ? *found : (FerryWarning){0};
  assert_contains(warning.message, "SPV_INTEL_kernel_attributes");
  assert_contains(warning.function, "small");
  assert_contains(warning.text, warning.message);
  assert_null(ferry_result_warning(result, 1));
  ferry_result_destroy(result);
}

static void log_outlasts_an_error(void **state) {
  (void)state;
  FerryOptions *options = ferry_options_create();
  assert_null(ferry_options_set(options, "print-after", "triple"));
  FerryResult *result = translate(unsupported, options);
  assert_non_null(ferry_result_error(result));
  assert_contains(ferry_result_log(result), "@pause");
  assert_string_equal(ferry_result_log(NULL), "");
  ferry_result_destroy(result);
  ferry_options_destroy(options);
}

static void other_results_have_no_warning(void **state) {
  (void)state;
  FerryResult *results[] = {translate(kernel, NULL), translate(unsupported, NULL), NULL};
  for (size_t i = 0; i < sizeof results / sizeof(FerryResult *); i++) {
    assert_null(ferry_result_warning(results[i], 0));
    ferry_result_destroy(results[i]);
  }
}

// Bitcode lists every kind of metadata that its context knows, so the host's output would change.
static void hosts_context_learns_no_kinds_of_metadata(void **state) {
  (void)state;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  LLVMSetTarget(module, "spir64-unknown-unknown");
  unsigned before = LLVMGetMDKindIDInContext(context, "before", strlen("before"));
  FerryResult *result = ferry_module_to_spirv(module, NULL);
  assert_null(ferry_result_error(result));
  assert_int_equal(LLVMGetMDKindIDInContext(context, "after", strlen("after")), before + 1);
  ferry_result_destroy(result);
  LLVMContextDispose(context);
}

static void syntax_error_has_its_place(void **state) {
  (void)state;
  FerryResult *result = translate(TRIPLE "\n  nonsense", NULL);
  FerryError error = expect_error(result, FERRY_INVALID_INPUT);
  assert_int_equal(error.line, 3);
  assert_int_equal(error.column, 3);
  assert_contains(error.text, error.message);
  ferry_result_destroy(result);
}

static void damaged_bitcode_is_an_error(void **state) {
  (void)state;
  FerryResult *result = translate("BC\xc0\xde....", NULL);
  assert_contains(expect_error(result, FERRY_INVALID_INPUT).message, "bitcode");
  ferry_result_destroy(result);
}

static void unsupported_instruction_is_located(void **state) {
  (void)state;
  FerryResult *result = translate(unsupported, NULL);
  FerryError error = expect_error(result, FERRY_UNSUPPORTED);
  assert_contains(error.function, "pause");
  assert_contains(error.instruction, "asm");
  assert_contains(error.file, "pause.cl");
  assert_int_equal(error.line, 12);
  assert_int_equal(error.column, 5);
  assert_contains(error.text, "pause.cl:12:5");
  ferry_result_destroy(result);
}

static void null_result_means_out_of_memory(void **state) {
  (void)state;
  assert_contains(expect_error(NULL, FERRY_OUT_OF_MEMORY).text, "memory");
  ferry_result_destroy(NULL);
}

static void null_options_are_the_defaults(void **state) {
  (void)state;
  FerryOptions *options = ferry_options_create();
  assert_same_and_destroy(translate(kernel, options), translate(kernel, NULL));
  ferry_options_destroy(options);
}

static void options_change_only_on_success(void **state) {
  (void)state;
  FerryOptions *options = ferry_options_create();
  assert_null(ferry_options_set(options, "spirv-max-version", "1.3"));
  FerryResult *before = translate(kernel, options);

  assert_contains(ferry_options_set(options, "frobnicate", "1"), "frobnicate");
  assert_contains(ferry_options_set(options, "spirv-max-version", "7"), "7");
  assert_non_null(ferry_options_set(options, "spirv-max-version", NULL));
  assert_contains(ferry_options_set(options, "spirv-ext", "+all,+SPV_bogus"), "SPV_bogus");
  FerryResult *after_failures = translate(kernel, options);

  // An extension now carries the kernel's `nsw`.
  assert_null(ferry_options_set(options, "spirv-ext", "+all"));
  FerryResult *after_success = translate(kernel, options);
  assert_null(ferry_result_error(after_success));
  assert_false(same_output(before, after_success));

  assert_same_and_destroy(before, after_failures);
  ferry_result_destroy(after_success);
  ferry_options_destroy(options);
}

static void options_describe_themselves(void **state) {
  (void)state;
  bool found = false;
  const FerryOptionInfo *info;
  for (size_t i = 0; (info = ferry_option_info(i)); i++) {
    assert_true(strlen(info->help) > 0);
    found |= strcmp(info->name, "spirv-ext") == 0 && info->value;
  }
  assert_true(found);
}

static void version_names_llvm(void **state) {
  (void)state;
  assert_contains(ferry_version(), "(LLVM ");
}

typedef struct {
  pthread_t thread;
  const FerryOptions *options;
  const FerryResult *expected;
  int right_answers;
} Worker;

// Errors are mixed in, since unwinding from one must not disturb another thread.
static void *work(void *argument) {
  Worker *worker = argument;
  for (int run = 0; run < RUNS_PER_THREAD; run++) {
    FerryResult *bad = translate(unsupported, worker->options);
    FerryResult *good = translate(kernel, worker->options);
    worker->right_answers += ferry_result_error(bad) && same_output(good, worker->expected);
    ferry_result_destroy(bad);
    ferry_result_destroy(good);
  }
  return NULL;
}

static void threads_get_the_same_bytes(void **state) {
  (void)state;
  FerryOptions *options = ferry_options_create();
  FerryResult *expected = translate(kernel, options);
  Worker workers[THREAD_COUNT];
  for (int i = 0; i < THREAD_COUNT; i++) {
    workers[i] = (Worker){.options = options, .expected = expected};
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  int right_answers = 0;
  for (int i = 0; i < THREAD_COUNT; i++) {
    pthread_join(workers[i].thread, NULL);
    right_answers += workers[i].right_answers;
  }
  assert_int_equal(right_answers, THREAD_COUNT * RUNS_PER_THREAD);
  ferry_result_destroy(expected);
  ferry_options_destroy(options);
}

static void inputs_are_linked_and_named(void **state) {
  (void)state;
  static const char helper[] = TRIPLE "define spir_func void @helper() { ret void }";
  FerryInput inputs[] = {{"kernel.ll", kernel, strlen(kernel)},
                         {"helper.ll", helper, strlen(helper)},
                         {"again.ll", helper, strlen(helper)}};
  FerryOptions *options = ferry_options_create();
  assert_null(ferry_options_set(options, "S", NULL));
  FerryResult *result = ferry_legalize_linked(inputs, 2, options);
  size_t size;
  const char *bytes = ferry_result_bytes(result, &size);
  assert_non_null(bytes);
  assert_same_and_destroy(ferry_ir_to_spirv(bytes, size, NULL),
                          ferry_link_to_spirv(inputs, 2, NULL));
  ferry_result_destroy(result);

  result = ferry_link_to_spirv(inputs, 3, NULL);
  FerryError error = expect_error(result, FERRY_INVALID_INPUT);
  assert_string_equal(error.input, "again.ll");
  assert_contains(error.message, "'helper' is defined in both helper.ll and again.ll");
  ferry_result_destroy(result);

  assert_null(ferry_options_set(options, "whole-program", NULL));
  assert_same_and_destroy(ferry_link_to_spirv(inputs, 2, options), translate(kernel, options));
  ferry_options_destroy(options);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(words_and_bytes_are_one_module),
      cmocka_unit_test(text_needs_no_terminator),
      cmocka_unit_test(module_translates_as_its_bitcode_does),
      cmocka_unit_test(lazily_loaded_module_translates_as_its_bitcode_does),
      cmocka_unit_test(inputs_are_linked_and_named),
      cmocka_unit_test(lost_hint_is_a_warning),
      cmocka_unit_test(log_outlasts_an_error),
      cmocka_unit_test(other_results_have_no_warning),
      cmocka_unit_test(hosts_context_learns_no_kinds_of_metadata),
      cmocka_unit_test(syntax_error_has_its_place),
      cmocka_unit_test(damaged_bitcode_is_an_error),
      cmocka_unit_test(unsupported_instruction_is_located),
      cmocka_unit_test(null_result_means_out_of_memory),
      cmocka_unit_test(null_options_are_the_defaults),
      cmocka_unit_test(options_change_only_on_success),
      cmocka_unit_test(options_describe_themselves),
      cmocka_unit_test(version_names_llvm),
      cmocka_unit_test(threads_get_the_same_bytes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

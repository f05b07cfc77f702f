// What a driver does with Ferry: lists a module's specialization constants, gives some of them
// values, and loads it as LLVM IR, which this prints where a driver would compile it.
//
//   specialize MODULE.spv [ID=INTEGER]...
#include <ferry.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "specialize: %s\n", message);
  exit(EXIT_FAILURE);
}

static FerryResult *checked(FerryResult *result) {
  if (ferry_result_error(result))
    fail(ferry_result_error(result)->text);
  return result;
}

static void list_constants(const void *spirv, size_t size) {
  FerryResult *result = checked(ferry_list_spec_constants(spirv, size));
  size_t count;
  const FerrySpecConstant *constants = ferry_result_spec_constants(result, &count);
  for (size_t i = 0; i < count; i++)
    printf("; constant %" PRIu32 " has %" PRIu32 " bytes\n", constants[i].id, constants[i].size);
  ferry_result_destroy(result);
}

// A value is bytes, as for clSetProgramSpecializationConstant. Loading checks its id and size.
static void set_constant(FerryOptions *options, const char *assignment) {
  char *end;
  uint32_t id = (uint32_t)strtoul(assignment, &end, 10);
  if (*end != '=')
    fail("a constant is given as ID=INTEGER");
  int32_t value = (int32_t)strtol(end + 1, NULL, 10);
  const char *complaint = ferry_options_set_spec_constant(options, id, &value, sizeof value);
  if (complaint)
    fail(complaint);
}

static void load_and_print(const void *spirv, size_t size, const FerryOptions *options) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  ferry_result_destroy(checked(ferry_spirv_to_module(spirv, size, options, context, &module)));
  char *text = LLVMPrintModuleToString(module);
  fputs(text, stdout);
  LLVMDisposeMessage(text);
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
}

int main(int argc, char **argv) {
  if (argc < 2)
    fail("usage: specialize MODULE.spv [ID=INTEGER]...");
  LLVMMemoryBufferRef file;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &file, &message))
    fail(message);
  FerryOptions *options = ferry_options_create();
  if (!options)
    fail("out of memory");
  for (int i = 2; i < argc; i++)
    set_constant(options, argv[i]);

  list_constants(LLVMGetBufferStart(file), LLVMGetBufferSize(file));
  load_and_print(LLVMGetBufferStart(file), LLVMGetBufferSize(file), options);
  ferry_options_destroy(options);
  LLVMDisposeMemoryBuffer(file);
  return EXIT_SUCCESS;
}

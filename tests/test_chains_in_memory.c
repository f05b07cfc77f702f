// Long chains in a module that a program has built, where no parser or verifier has been first.
// Each gets a result or a refusal, on a stack that has no room for a frame for each link.
//
// FERRY_CHAIN_LINKS=1000000 makes them longer.
#include "ferry.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3, SMALL_STACK = 1 << 20, USUAL_LINKS = SMALL_STACK / 16 };

typedef struct {
  size_t links;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder; // in the kernel
  LLVMTypeRef word;
  LLVMValueRef out;
  unsigned space; // of variables
} Chain;

static LLVMValueRef add_variable(const Chain *chain, LLVMTypeRef type) {
  return LLVMAddGlobalInAddressSpace(chain->module, type, "variable", chain->space);
}

static void store(const Chain *chain, LLVMValueRef value) {
  LLVMBuildStore(chain->builder, value, chain->out);
}

// Of arrays, since LLVM goes through all the types within each struct that it makes.
static LLVMTypeRef deep_type(const Chain *chain) {
  LLVMTypeRef type = chain->word;
  for (size_t i = 0; i < chain->links; i++)
    type = LLVMArrayType2(type, 1);
  return type;
}

static LLVMValueRef deep_expression(const Chain *chain) {
  LLVMValueRef address = LLVMConstPtrToInt(add_variable(chain, chain->word), chain->word);
  LLVMValueRef value = address;
  for (size_t i = 0; i < chain->links; i++)
    value = LLVMConstSub(address, value);
  return value;
}

static void type_of_a_variable(const Chain *chain) {
  add_variable(chain, deep_type(chain));
}

static void type_of_a_parameter(const Chain *chain) {
  LLVMTypeRef type = deep_type(chain), signature = LLVMFunctionType(chain->word, &type, 1, false);
  LLVMValueRef argument = LLVMGetUndef(type);
  LLVMBuildCall2(chain->builder, signature, LLVMAddFunction(chain->module, "import", signature),
                 &argument, 1, "");
}

static void type_of_an_address(const Chain *chain) {
  LLVMValueRef index = LLVMConstInt(chain->word, 1, false);
  store(chain, LLVMBuildGEP2(chain->builder, deep_type(chain), chain->out, &index, 1, ""));
}

static void type_of_a_value(const Chain *chain) {
  LLVMBuildFreeze(chain->builder, LLVMGetUndef(deep_type(chain)), "");
}

static void type_on_the_stack(const Chain *chain) {
  LLVMValueRef variable = LLVMBuildAlloca(chain->builder, deep_type(chain), "");
  store(chain, LLVMBuildLoad2(chain->builder, chain->word, variable, ""));
}

static void expression_as_an_operand(const Chain *chain) {
  store(chain, deep_expression(chain));
}

static void expression_as_an_initializer(const Chain *chain) {
  LLVMSetInitializer(add_variable(chain, chain->word), deep_expression(chain));
}

static void aggregate_as_an_initializer(const Chain *chain) {
  LLVMValueRef value = LLVMConstInt(chain->word, 1, false);
  for (size_t i = 0; i < chain->links; i++)
    value = LLVMConstArray2(LLVMTypeOf(value), &value, 1);
  LLVMSetInitializer(add_variable(chain, LLVMTypeOf(value)), value);
}

static void aliases(const Chain *chain) {
  LLVMValueRef value = add_variable(chain, chain->word);
  LLVMSetInitializer(value, LLVMConstNull(chain->word));
  for (size_t i = 0; i < chain->links; i++) {
    value = LLVMAddAlias2(chain->module, chain->word, chain->space, value, "");
    LLVMSetLinkage(value, LLVMInternalLinkage);
  }
  store(chain, value);
}

static void calls(const Chain *chain) {
  LLVMTypeRef signature = LLVMFunctionType(LLVMVoidTypeInContext(chain->context), NULL, 0, false);
  for (size_t i = 0; i < chain->links; i++) {
    LLVMValueRef callee = LLVMAddFunction(chain->module, "", signature);
    LLVMSetLinkage(callee, LLVMInternalLinkage);
    LLVMBuildCall2(chain->builder, signature, callee, NULL, 0, "");
    LLVMBuildRetVoid(chain->builder);
    LLVMPositionBuilderAtEnd(chain->builder,
                             LLVMAppendBasicBlockInContext(chain->context, callee, ""));
  }
}

static void metadata(const Chain *chain) {
  static const char *const kinds[] = {"alias.scope", "unknown"};
  LLVMValueRef load = LLVMBuildLoad2(chain->builder, chain->word, chain->out, "");
  LLVMMetadataRef node = LLVMMDNodeInContext2(chain->context, NULL, 0);
  for (size_t i = 0; i < chain->links; i++)
    node = LLVMMDNodeInContext2(chain->context, &node, 1);
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    LLVMSetMetadata(load,
                    LLVMGetMDKindIDInContext(chain->context, kinds[i], (unsigned)strlen(kinds[i])),
                    LLVMMetadataAsValue(chain->context, node));
}

// The error would quote an operand that has 2^100 parts when it is written out.
static void doubling_beside_an_error(const Chain *chain) {
  LLVMValueRef value = LLVMConstPtrToInt(add_variable(chain, chain->word), chain->word);
  for (int i = 0; i < 100; i++)
    value = LLVMConstAdd(value, value);
  LLVMValueRef address = LLVMConstIntToPtr(value, LLVMTypeOf(chain->out));
  LLVMBuildLoad2(chain->builder, LLVMPPCFP128TypeInContext(chain->context), address, "");
}

// Types, scopes and inlined locations, each as a chain.
static void debug_information(const Chain *chain) {
  LLVMDIBuilderRef builder = LLVMCreateDIBuilder(chain->module);
  LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, "a", 1, "", 0);
  LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageOpenCL, file, "", 0, false, "", 0,
                                 0, "", 0, LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
  LLVMMetadataRef type = LLVMDIBuilderCreateBasicType(builder, "b", 1, 8, 2, LLVMDIFlagZero);
  for (size_t i = 0; i < chain->links; i++)
    type = LLVMDIBuilderCreateTypedef(builder, type, "c", 1, file, 1, file, 0);
  type = LLVMDIBuilderCreateSubroutineType(builder, file, &type, 1, LLVMDIFlagZero);
  LLVMMetadataRef function = LLVMDIBuilderCreateFunction(
      builder, file, "d", 1, "", 0, file, 1, type, false, true, 1, LLVMDIFlagZero, false);
  LLVMSetSubprogram(LLVMGetFirstFunction(chain->module), function);
  LLVMMetadataRef scope = function, location = NULL;
  for (size_t i = 0; i < chain->links; i++) {
    scope = LLVMDIBuilderCreateLexicalBlock(builder, scope, file, 1, 1);
    location = LLVMDIBuilderCreateDebugLocation(chain->context, 1, 1, function, location);
  }
  LLVMSetCurrentDebugLocation2(
      chain->builder, LLVMDIBuilderCreateDebugLocation(chain->context, 1, 1, scope, location));
  store(chain, LLVMConstNull(chain->word));
  LLVMDIBuilderFinalize(builder);
  LLVMDisposeDIBuilder(builder);
}

typedef struct {
  void (*build)(const Chain *);
  const char *refusal; // NULL if there is a result
} Case;

static LLVMValueRef add_entry_point(Chain *chain, LLVMTypeRef *parameters, unsigned count) {
  LLVMTypeRef nothing = LLVMVoidTypeInContext(chain->context);
  LLVMValueRef function =
      LLVMAddFunction(chain->module, "test", LLVMFunctionType(nothing, parameters, count, false));
  LLVMPositionBuilderAtEnd(chain->builder,
                           LLVMAppendBasicBlockInContext(chain->context, function, ""));
  return function;
}

static void start_kernel(Chain *chain) {
  LLVMSetTarget(chain->module, "spir64");
  chain->space = GLOBAL_SPACE;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(chain->context, GLOBAL_SPACE);
  LLVMValueRef kernel = add_entry_point(chain, &pointer, 1);
  LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
  chain->out = LLVMGetParam(kernel, 0);
}

static void start_shader(Chain *chain) {
  LLVMSetTarget(chain->module, "spirv-unknown-vulkan1.3-compute");
  chain->space = SHARED_SPACE;
  LLVMValueRef shader = add_entry_point(chain, NULL, 0);
  LLVMAddTargetDependentFunctionAttr(shader, "hlsl.shader", "compute");
  LLVMAddTargetDependentFunctionAttr(shader, "hlsl.numthreads", "1,1,1");
  chain->out = add_variable(chain, chain->word);
  LLVMSetInitializer(chain->out, LLVMGetUndef(chain->word));
}

static LLVMModuleRef build_module(LLVMContextRef context, void (*start)(Chain *),
                                  const Case *test) {
  const char *links = getenv("FERRY_CHAIN_LINKS");
  Chain chain = {links ? strtoul(links, NULL, 10) : USUAL_LINKS, context,
                 LLVMModuleCreateWithNameInContext("", context),
                 LLVMCreateBuilderInContext(context), LLVMInt64TypeInContext(context)};
  start(&chain);
  test->build(&chain);
  LLVMBuildRetVoid(chain.builder);
  LLVMDisposeBuilder(chain.builder);
  return chain.module;
}

static void *translate(void *module) {
  return ferry_module_to_spirv(module, NULL);
}

static void *dispose(void *context) {
  LLVMContextDispose(context);
  return NULL;
}

static void *run_on_stack(size_t size, void *(*work)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  void *result;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  assert_int_equal(pthread_create(&thread, &attributes, work, argument), 0);
  pthread_join(thread, &result);
  pthread_attr_destroy(&attributes);
  return result;
}

static FerryResult *translate_chain(void (*start)(Chain *), const Case *test) {
  enum { STACK_FOR_LLVM = 1 << 30 }; // which takes constants apart by recursion
  LLVMContextRef context = LLVMContextCreate();
  FerryResult *result = run_on_stack(SMALL_STACK, translate, build_module(context, start, test));
  run_on_stack(STACK_FOR_LLVM, dispose, context);
  return result;
}

// A shader drops what it doesn't use, and refuses more, so it only has to get to an end.
static void check(void **state) {
  const Case *test = *state;
  FerryResult *result = translate_chain(start_kernel, test);
  const FerryError *error = ferry_result_error(result);
  if (error ? !test->refusal || !strstr(error->text, test->refusal) : test->refusal != NULL)
    fail_msg("%s", error ? error->text : "no error");
  ferry_result_destroy(result);
  ferry_result_destroy(translate_chain(start_shader, test));
}

#define CASE(build, refusal)                                                                       \
  {                                                                                                \
    #build, check, NULL, NULL, &(Case) {                                                           \
      build, refusal                                                                               \
    }                                                                                              \
  }
#define TOO_DEEP "limit of 255 levels"

int main(int count, char **arguments) {
  const struct CMUnitTest tests[] = {
      CASE(type_of_a_variable, TOO_DEEP),
      CASE(type_of_a_parameter, TOO_DEEP),
      CASE(type_of_an_address, TOO_DEEP),
      CASE(type_of_a_value, TOO_DEEP),
      CASE(expression_as_an_operand, TOO_DEEP),
      CASE(expression_as_an_initializer, TOO_DEEP),
      CASE(aggregate_as_an_initializer, TOO_DEEP),
      CASE(aliases, NULL),
      CASE(calls, NULL),
      CASE(metadata, NULL),
      CASE(debug_information, NULL),
      CASE(type_on_the_stack, TOO_DEEP),
      CASE(doubling_beside_an_error, "fp128"),
  };
  if (count > 1)
    cmocka_set_test_filter(arguments[1]);
  return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

#include "calls.h"

#include "clock.h"
#include "common.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <string.h>

typedef struct {
  LLVMMemoryBufferRef input;
  const FerryOptions *options;
  LLVMContextRef context;
  LLVMModuleRef module;
} Work;

static void consume(FerryResult *result) {
  const FerryError *error = ferry_result_error(result);
  if (error)
    fail(error->text);
  ferry_result_destroy(result);
}

static void create_context(Work *work) {
  work->context = LLVMContextCreate();
}

static void dispose_context(Work *work) {
  LLVMContextDispose(work->context);
}

static void read_module(Work *work) {
  work->module = read_bitcode(work->context, work->input);
}

static void verify_module(Work *work) {
  verify(work->module);
}

static void write_module(Work *work) {
  LLVMDisposeMemoryBuffer(LLVMWriteBitcodeToMemoryBuffer(work->module));
}

static void module_to_spirv(Work *work) {
  consume(ferry_module_to_spirv(work->module, work->options));
}

static void spirv_to_module(Work *work) {
  consume(ferry_spirv_to_module(LLVMGetBufferStart(work->input), LLVMGetBufferSize(work->input),
                                work->options, work->context, &work->module));
}

static void translate_bytes(Work *work,
                            FerryResult *translate(const void *, size_t, const FerryOptions *)) {
  consume(
      translate(LLVMGetBufferStart(work->input), LLVMGetBufferSize(work->input), work->options));
}

static void ir_to_spirv(Work *work) {
  translate_bytes(work, ferry_ir_to_spirv);
}

static void link_to_spirv(Work *work) {
  const FerryInput modules = {NULL, LLVMGetBufferStart(work->input),
                              LLVMGetBufferSize(work->input)};
  consume(ferry_link_to_spirv(&modules, 1, work->options));
}

static void spirv_to_ir(Work *work) {
  translate_bytes(work, ferry_spirv_to_ir);
}

static void convert_spirv(Work *work) {
  translate_bytes(work, ferry_convert_spirv);
}

enum { MOST_STEPS = 5 };
typedef void (*Steps[MOST_STEPS])(Work *work);

// A call from bytes to bytes pays for its own context, so the floors of such calls do too.
static const struct {
  const char *name;
  Steps before, timed, after;
} calls[] = {
    {"read", {create_context}, {read_module}, {dispose_context}},
    {"read+verify", {create_context}, {read_module, verify_module}, {dispose_context}},
    {"read+verify+free", {0}, {create_context, read_module, verify_module, dispose_context}},
    {"read+verify+write+free",
     {0},
     {create_context, read_module, verify_module, write_module, dispose_context}},
    {"ferry_module_to_spirv", {create_context, read_module}, {module_to_spirv}, {dispose_context}},
    {"ferry_spirv_to_module", {create_context}, {spirv_to_module}, {dispose_context}},
    {"ferry_ir_to_spirv", {0}, {ir_to_spirv}},
    {"ferry_link_to_spirv", {0}, {link_to_spirv}},
    {"ferry_spirv_to_ir", {0}, {spirv_to_ir}},
    {"ferry_convert_spirv", {0}, {convert_spirv}},
};

static void take(const Steps steps, Work *work) {
  for (size_t i = 0; i < MOST_STEPS && steps[i]; i++)
    steps[i](work);
}

double time_call(const char *name, LLVMMemoryBufferRef input, const FerryOptions *options) {
  size_t row = 0;
  while (strcmp(calls[row].name, name) != 0)
    if (++row == sizeof calls / sizeof *calls)
      fail("there is no such call");

  Work work = {.input = input, .options = options};
  take(calls[row].before, &work);
  double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  take(calls[row].timed, &work);
  double spent = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  take(calls[row].after, &work);
  return spent;
}

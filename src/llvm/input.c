#include "llvm/input.h"

#include "llvm/metadata.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>

#ifdef __SANITIZE_ADDRESS__ // which is to see any use of a dropped body, on the tests' inputs too
enum { SMALL_BITCODE = 1 };
#else
enum { SMALL_BITCODE = 256 << 10 };
#endif

static void dispose_context(void *context) {
  LLVMContextDispose(context);
}

static void dispose_buffer(void *buffer) {
  LLVMDisposeMemoryBuffer(buffer);
}

static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *data) {
  (void)diagnostic, (void)data;
}

LLVMContextRef quiet_context(Job *job) {
  LLVMContextRef context = LLVMContextCreate();
  job_defer(job, dispose_context, context);
  LLVMContextSetDiagnosticHandler(context, ignore_diagnostic, NULL);
  return context;
}

Slice module_bytes(Job *job, LLVMModuleRef module, bool as_text) {
  if (as_text)
    return slice_of(job_own_message(job, LLVMPrintModuleToString(module)));
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
  job_defer(job, dispose_buffer, buffer);
  return (Slice){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

const char *verifier_summary(Job *job, char *report) {
  Slice rest = slice_of(job_own_message(job, report));
  Slice fault = slice_take_until(&rest, '\n'), culprit = slice_take_until(&rest, '\n');
  slice_take(&culprit, "  ");
  return arena_format(&job->arena, "%.*s%s%.*s", SLICE_FORMAT(fault), culprit.length ? " " : "",
                      SLICE_FORMAT(culprit));
}

// Before version 21 clang called a kernel with the kernel's own convention, which LLVM now rejects.
// Tells whether there was such a call.
static bool upgrade_kernel_calls(Value function) {
  bool found = false;
  FOR_EACH_BLOCK (block, function) {
    FOR_EACH_INSTRUCTION (call, block) {
      if (as_call(call) && LLVMGetInstructionCallConv(call) == LLVMSPIRKERNELCallConv) {
        LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
        found = true;
      }
    }
  }
  return found;
}

static char *verify_function(Job *job, Value function) {
  char *report = accessor_verify_function(function);
  if (!report || !upgrade_kernel_calls(function))
    return report;
  job_own_message(job, report);
  return accessor_verify_function(function);
}

static void check_verdict(Input *input, char *report) {
  if (report)
    job_fail(input->job, FAULT_INVALID, "the module fails LLVM's verifier: %s",
             verifier_summary(input->job, report));
}

static void check_reading(Input *input, char *message) {
  if (job_own_message(input->job, message))
    job_fail(input->job, FAULT_INVALID, "the bitcode is damaged or truncated: %s", message);
}

// LLVM's verifier looks flags up before it has checked them, and crashes on one without a name.
static void check_module_flags(Input *input) {
  enum { NAME = 1, OPERANDS = 3 };
  Arena *arena = &input->job->arena;
  Values flags = named_nodes(&(Ir){.module = input->module}, arena, "llvm.module.flags");
  FOR_EACH (flag, &flags) {
    Values operands = node_operands(arena, *flag);
    if (operands.count != OPERANDS || !operands.items[NAME] ||
        !LLVMIsAMDString(operands.items[NAME]))
      job_fail(input->job, FAULT_INVALID, "a module flag is not a behaviour, a name and a value");
  }
}

// LLVM's own tools likewise drop debug information that is broken or of another version.
static void strip_debug_information(Input *input, const char *reason) {
  if (LLVMStripModuleDebugInfo(input->module))
    job_warn(input->job, NULL, "the debug information is dropped, since %s", reason);
}

static void verify_module(Input *input) {
  input->is_verified = true;
  check_module_flags(input);
  if (LLVMGetModuleDebugMetadataVersion(input->module) != LLVMDebugMetadataVersion() &&
      !input->is_streamed)
    strip_debug_information(input, "the module lacks this LLVM's \"Debug Info Version\" flag");
  bool debug_info_is_broken = false;
  if (job_own_message(input->job, accessor_verify_module(input->module, &debug_info_is_broken))) {
    FOR_EACH_FUNCTION (function, input->module)
      upgrade_kernel_calls(function);
    check_verdict(input, accessor_verify_module(input->module, &debug_info_is_broken));
  }
  if (debug_info_is_broken)
    strip_debug_information(input, "it fails LLVM's verifier");
}

// LLVM says only what it expected, which is no help if the character at fault looks harmless.
static const char *hint_for_syntax_error(const Input *input, Slice text) {
  Slice line = {0};
  for (unsigned i = 0; i < input->line && text.length; i++)
    line = slice_take_until(&text, '\n');
  for (size_t i = input->column - 1; i < line.length && line.start[i] != ' '; i++)
    if (line.start[i] == '"' || line.start[i] & 0x80)
      return line.start[i] == '"' ? "" : "; characters outside ASCII may stand only within quotes";
  return "";
}

static void open_text(Input *input, LLVMContextRef context, Slice text) {
  if (!text.length)
    job_fail(input->job, FAULT_INVALID, "the input is empty");
  if (slice_starts_with(text, "\xFF\xFE") || slice_starts_with(text, "\xFE\xFF"))
    job_fail(input->job, FAULT_INVALID, "the input is UTF-16 text; save it as UTF-8");
  if (memchr(text.start, '\0', text.length))
    job_fail(input->job, FAULT_INVALID, "the input is neither LLVM bitcode nor textual LLVM IR");
  slice_take(&text, "\xEF\xBB\xBF");
  input->module = LLVMModuleCreateWithNameInContext("", context);
  const char *terminated = arena_copy(&input->job->scratch, text.start, text.length);
  char *message =
      accessor_parse_text(input->module, terminated, text.length, &input->line, &input->column);
  if (job_own_message(input->job, message))
    job_fail(input->job, FAULT_INVALID, "not valid LLVM IR: %s%s", message,
             hint_for_syntax_error(input, text));
  arena_reset(&input->job->scratch);
}

uint32_t producer_version(Job *job, Slice bitcode) {
  Slice producer =
      slice_of(job_own_message(job, accessor_bitcode_producer(bitcode.start, bitcode.length)));
  uint32_t major = 0;
  if (slice_take(&producer, "LLVM"))
    slice_take_number(&producer, &major);
  return major;
}

static size_t open_bitcode(Input *input, LLVMContextRef context, Slice bitcode, size_t index) {
  enum { FIRST_WITH_TARGET_TYPES = 17 };
  uint32_t producer = producer_version(input->job, bitcode);
  // A newer LLVM's bitcode may also be misread without any error.
  if (producer > LLVM_VERSION_MAJOR)
    job_fail(input->job, FAULT_UNSUPPORTED,
             "the bitcode comes from LLVM %u, which is newer than the LLVM %d in this build",
             producer, LLVM_VERSION_MAJOR);
  size_t count = 0;
  check_reading(input, accessor_open_bitcode(context, bitcode.start, bitcode.length, index, &count,
                                             &input->module));
  input->is_streamed = true;
  input->is_small = bitcode.length < SMALL_BITCODE;
  // Verifying each function apart would go through the shared debug information again for each.
  input->needs_all = producer < FIRST_WITH_TARGET_TYPES ||
                     LLVMGetNamedMetadataNumOperands(input->module, "llvm.dbg.cu");
  return count;
}

bool is_bitcode(Slice bytes) {
  return slice_starts_with(bytes, "BC\xC0\xDE") || slice_starts_with(bytes, "\xDE\xC0\x17\x0B");
}

size_t input_open(Input *input, LLVMContextRef context, Slice bytes, size_t index) {
  if (is_bitcode(bytes))
    return open_bitcode(input, context, bytes, index);
  open_text(input, context, bytes);
  return 1;
}

void input_verify(Input *input) {
  if (input->is_streamed && input->needs_all)
    input_load_all(input);
  else if (!input->is_verified)
    verify_module(input);
}

void input_read_body(Input *input, Value function) {
  input->function = function;
  check_reading(input, accessor_load_function(function));
  input->function = NULL;
}

void input_load_all(Input *input) {
  if (!input->is_streamed)
    return;
  input->is_streamed = false;
  FOR_EACH_FUNCTION (function, input->module)
    input_read_body(input, function);
  verify_module(input);
}

void input_load(Input *input, Value function) {
  input_read_body(input, function);
  input->function = function;
  if (input->is_streamed)
    check_verdict(input, verify_function(input->job, function));
  input->function = NULL;
}

void input_advance(Input *input, Value function) {
  if (LLVMGetFirstBasicBlock(function))
    return;
  if (input->finished && input_drops_bodies(input))
    accessor_drop_body(input->finished);
  input_load(input, function);
}

void input_finish(Input *input) {
  check_reading(input, accessor_finish_loading(input->module));
}

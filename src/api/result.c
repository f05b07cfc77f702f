#include "api/result.h"

#include <stdlib.h>

static const FerryError out_of_memory = {FERRY_OUT_OF_MEMORY, "out of memory", "out of memory"};

const char *ferry_version(void) {
  return FERRY_VERSION;
}

FerryResult *result_create(const FerryOptions *options, const void *bytes, size_t size) {
  FerryResult *result = calloc(1, sizeof *result);
  if (result) {
    job_init(&result->job);
    result->options = options_or_defaults(options);
    result->source = (Slice){bytes, size};
    result->input.job = &result->job;
  }
  return result;
}

// These two tell whether there was room for all the parts.
static bool count_type(Type type, unsigned *room) {
  if (!(*room)--)
    return false;
  unsigned count = is_struct(type) && LLVMIsLiteralStruct(type) ? LLVMCountStructElementTypes(type)
                                                                : is_kind(type, LLVMArrayTypeKind);
  for (unsigned i = 0; i < count; i++)
    if (!count_type(member_type(type, i), room))
      return false;
  return true;
}

static bool count_value(Value value, unsigned *room) {
  bool has_parts = LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value);
  if (!count_type(LLVMTypeOf(value), room))
    return false;
  if (has_parts && LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr &&
      !count_type(LLVMGetGEPSourceElementType(value), room))
    return false;
  for (unsigned i = 0; has_parts && i < operand_count(value); i++)
    if (!count_value(operand(value, i), room))
      return false;
  return true;
}

// LLVM prints types and constants by recursion, and a part as often as it is used. One that is
// deep, or doubles at each level, would take all the stack or all the time there is.
static bool can_be_printed(Value instruction) {
  enum { MOST_PARTS = 500 };
  unsigned room = MOST_PARTS;
  Type type = LLVMIsAGetElementPtrInst(instruction) ? LLVMGetGEPSourceElementType(instruction)
              : LLVMIsAAllocaInst(instruction)      ? LLVMGetAllocatedType(instruction)
                                                    : LLVMTypeOf(instruction);
  bool fits = count_type(type, &room);
  for (unsigned i = 0; fits && i < operand_count(instruction); i++)
    fits = count_value(operand(instruction, i), &(unsigned){MOST_PARTS});
  return fits;
}

// Without its metadata, and short enough for one line.
static const char *describe_value(Job *job, Value value) {
  enum { LONGEST = 200 };
  if (!LLVMIsAInstruction(value))
    return arena_format(&job->arena, "@%.*s", SLICE_FORMAT(name_of(value)));
  if (!can_be_printed(value))
    return NULL;
  const char *text = job_own_message(job, LLVMPrintValueToString(value));
  text += strspn(text, " ");
  const char *metadata = strstr(text, ", !");
  size_t length = MIN(strcspn(text, "\n"), metadata ? (size_t)(metadata - text) : SIZE_MAX);
  return arena_format(&job->arena, "%.*s%s", (int)MIN(length, LONGEST), text,
                      length > LONGEST ? "..." : "");
}

static void locate(FerryResult *result) {
  Job *job = &result->job;
  FerryError *error = &result->error;
  Value at = result->ir.at;
  Value function = result->input.function ? result->input.function : result->ir.function;
  error->line = result->input.line;
  error->column = result->input.column;
  if (function)
    error->function = arena_copy(&job->arena, name_of(function).start, name_of(function).length);
  error->word_offset = result->parser.at.offset;
  if (error->word_offset && result->parser.at.entry)
    error->instruction = arena_format(&job->arena, "Op%s", result->parser.at.entry->name);
  text_input_locate(&result->text, result->parser.at.offset);
  if (result->text.line) {
    error->line = result->text.line;
    error->column = result->text.column;
    error->word_offset = 0;
  }
  if (at)
    error->instruction = describe_value(job, at);
  if (at && LLVMIsAInstruction(at) && LLVMGetDebugLocLine(at)) {
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(at, &length);
    error->file = arena_copy(&job->arena, file, length);
    error->line = LLVMGetDebugLocLine(at);
    error->column = LLVMGetDebugLocColumn(at);
  }
}

// Names come from the input, and must not break the line or reach a terminal as commands.
static const char *printable(Arena *arena, Text text) {
  Text clean = {0};
  FOR_EACH (character, &text) {
    unsigned char code = (unsigned char)*character;
    if (code < ' ' || code == '\x7F')
      text_format(arena, &clean, "\\%02X", code);
    else
      text_append(arena, &clean, character, 1);
  }
  return clean.items;
}

static void describe_fault(void *argument) {
  FerryResult *result = argument;
  Arena *arena = &result->job.arena;
  FerryError *error = &result->error;
  error->kind = result->job.fault == FAULT_INVALID ? FERRY_INVALID_INPUT : FERRY_UNSUPPORTED;
  error->message = result->job.message;
  locate(result);
  Text text = {0};
  if (error->file)
    text_format(arena, &text, "%s:", error->file);
  if (error->line)
    text_format(arena, &text, "%u:%u: ", error->line, error->column);
  if (error->word_offset)
    text_format(arena, &text, "word %zu: ", error->word_offset);
  if (error->function)
    text_format(arena, &text, "in function '%s': ", error->function);
  text_format(arena, &text, "%s", error->message);
  if (error->instruction)
    text_format(arena, &text, ", at '%s'", error->instruction);
  error->text = printable(arena, text);
}

static void describe_warnings(void *argument) {
  FerryResult *result = argument;
  Job *job = &result->job;
  size_t count = result->options.gives_no_warnings ? 0 : job->warning_count;
  result->warnings = count ? NEW_ARRAY(&job->arena, FerryWarning, count) : NULL;
  for (size_t i = 0; i < count; i++) {
    Warning warning = job->warnings[i];
    Text text = {0};
    if (warning.function)
      text_format(&job->arena, &text, "in function '%s': ", warning.function);
    TEXT_ADD(&job->arena, &text, warning.message);
    result->warnings[i] =
        (FerryWarning){printable(&job->arena, text), warning.message, warning.function};
  }
  result->warning_count = count;
}

FerryResult *result_run(FerryResult *result, void (*work)(void *)) {
  if (!result ||
      (job_run(&result->job, work, result) && job_run(&result->job, describe_warnings, result)))
    return result;
  result->output = (Slice){0};
  if (result->job.fault == FAULT_MEMORY || !job_run(&result->job, describe_fault, result))
    result->error = out_of_memory;
  return result;
}

const FerryError *ferry_result_error(const FerryResult *result) {
  return !result ? &out_of_memory : result->error.kind ? &result->error : NULL;
}

const FerryWarning *ferry_result_warning(const FerryResult *result, size_t index) {
  return result && index < result->warning_count ? &result->warnings[index] : NULL;
}

const void *ferry_result_bytes(const FerryResult *result, size_t *size) {
  *size = result ? result->output.length : 0;
  return result ? result->output.start : NULL;
}

const uint32_t *ferry_result_words(const FerryResult *result, size_t *count) {
  const void *words = ferry_result_bytes(result && result->is_spirv ? result : NULL, count);
  *count /= sizeof(uint32_t);
  return words;
}

void ferry_result_destroy(FerryResult *result) {
  if (result)
    job_destroy(&result->job);
  free(result);
}

#include "api/result.h"

#include "llvm/nesting.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

static const FerryError out_of_memory = {FERRY_OUT_OF_MEMORY, "out of memory", "out of memory"};

const char *ferry_version(void) {
  return FERRY_VERSION;
}

// Without its metadata, and short enough for one line.
static const char *describe_value(Ir *ir, Value value) {
  enum { LONGEST = 200 };
  Job *job = ir->job;
  if (!LLVMIsAInstruction(value))
    return arena_format(&job->arena, "@%.*s", SLICE_FORMAT(name_of(value)));
  if (!can_be_printed(ir, value))
    return NULL;
  const char *text = job_own_message(job, LLVMPrintValueToString(value));
  text += strspn(text, " ");
  const char *metadata = strstr(text, ", !");
  size_t length = MIN(strcspn(text, "\n"), metadata ? (size_t)(metadata - text) : SIZE_MAX);
  return arena_format(&job->arena, "%.*s%s", (int)MIN(length, LONGEST), text,
                      length > LONGEST ? "..." : "");
}

static const char *input_at_fault(const Input *input, Value place) {
  return input->is_linked && place ? map_get(&input->origins, name_key(place)).pointer
                                   : input->name;
}

// Not by LLVMGetDebugLocFilename, which takes on trust that a scope's file is a file.
static void locate_in_source(Arena *arena, FerryError *error, Value instruction) {
  DebugNode location = accessor_read_debug_node(LLVMInstructionGetDebugLoc(instruction));
  if (!location.numbers[DI_LINE])
    return;
  DebugNode file = accessor_read_debug_node(location.links[DI_FILE]);
  size_t length = 0;
  const char *name = accessor_debug_string(file.links[DI_NAME], &length);
  error->file = arena_copy(arena, name, length);
  error->line = (unsigned)location.numbers[DI_LINE];
  error->column = (unsigned)location.numbers[DI_COLUMN];
}

static void locate(Translation *translation) {
  Job *job = translation->job;
  FerryError *error = &translation->result->error;
  Value at = translation->ir.at;
  Value function =
      translation->input.function ? translation->input.function : translation->ir.function;
  const char *input = input_at_fault(&translation->input, function ? function : at);
  error->input = input ? arena_copy(&job->arena, input, strlen(input)) : NULL;
  error->line = translation->input.line;
  error->column = translation->input.column;
  if (function)
    error->function = arena_copy(&job->arena, name_of(function).start, name_of(function).length);
  error->word_offset = translation->parser.at.offset;
  if (error->word_offset && translation->parser.at.entry)
    error->instruction = arena_format(&job->arena, "Op%s", translation->parser.at.entry->name);
  text_input_locate(&translation->text, translation->parser.at.offset);
  if (translation->text.line) {
    error->line = translation->text.line;
    error->column = translation->text.column;
    error->word_offset = 0;
  }
  if (at)
    error->instruction = describe_value(&translation->ir, at);
  if (at && LLVMIsAInstruction(at))
    locate_in_source(&job->arena, error, at);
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
  Translation *translation = argument;
  FerryResult *result = translation->result;
  Arena *arena = &result->job.arena;
  FerryError *error = &result->error;
  error->kind = result->job.fault == FAULT_INVALID ? FERRY_INVALID_INPUT : FERRY_UNSUPPORTED;
  error->message = result->job.message;
  locate(translation);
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

static void describe_warnings(Translation *translation) {
  FerryResult *result = translation->result;
  Job *job = &result->job;
  size_t count = translation->options.gives_no_warnings ? 0 : job->warning_count;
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

static void do_work(void *argument) {
  Translation *translation = argument;
  translation->work(translation);
  describe_warnings(translation);
}

FerryResult *run_on_inputs(void (*work)(Translation *), const FerryOptions *options,
                           const FerryInput *inputs, size_t count, LLVMModuleRef module) {
  FerryResult *result = calloc(1, sizeof *result);
  if (!result)
    return NULL;
  Job *job = &result->job;
  job_init(job);
  Translation translation = {
      result,
      job,
      work,
      options_or_defaults(options),
      .inputs = inputs,
      .input_count = count,
      .input = {job, module, .is_verified = module != NULL, .is_borrowed = module != NULL}};
  if (count)
    translation.source = (Slice){inputs->bytes, inputs->size};
  if (!job_run(job, do_work, &translation)) {
    result->output = (Slice){0};
    if (job->fault == FAULT_MEMORY || !job_run(job, describe_fault, &translation))
      result->error = out_of_memory;
  }
  if (module) // the builder refers to its context, which the caller may dispose of first
    job_release(job);
  return result;
}

const FerryError *ferry_result_error(const FerryResult *result) {
  return !result ? &out_of_memory : result->error.kind ? &result->error : NULL;
}

const FerryWarning *ferry_result_warning(const FerryResult *result, size_t index) {
  return result && index < result->warning_count ? &result->warnings[index] : NULL;
}

const FerryReflection *ferry_result_reflection(const FerryResult *result) {
  return ferry_result_error(result) ? NULL : result->reflection;
}

const char *ferry_result_log(const FerryResult *result) {
  return result && result->log.count ? result->log.items : "";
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

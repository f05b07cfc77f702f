#include "spirv/text.h"

#include "tools_places.h"

#include <dlfcn.h>
#include <spirv-tools/libspirv.h>

#define TOOLS_FUNCTIONS(FUNCTION)                                                                  \
  FUNCTION(spvContextCreate)                                                                       \
  FUNCTION(spvContextDestroy)                                                                      \
  FUNCTION(spvTextToBinaryWithOptions)                                                             \
  FUNCTION(spvBinaryDestroy)                                                                       \
  FUNCTION(spvBinaryToText)                                                                        \
  FUNCTION(spvTextDestroy)                                                                         \
  FUNCTION(spvValidatorOptionsCreate)                                                              \
  FUNCTION(spvValidatorOptionsDestroy)                                                             \
  FUNCTION(spvValidatorOptionsSetUniversalLimit)                                                   \
  FUNCTION(spvValidateWithOptions)                                                                 \
  FUNCTION(spvDiagnosticDestroy)

// The library for one call, and all that the call hands out.
typedef struct {
  void *handle;
#define DECLARE(name) __typeof__(name) *(name);
  TOOLS_FUNCTIONS(DECLARE)
#undef DECLARE
  spv_context context;
  spv_binary binary;
  spv_text text;
  spv_diagnostic diagnostic;
} Tools;

// By minor version, the first environment that has it.
static const struct {
  spv_target_env universal, vulkan;
} environments[] = {
    {SPV_ENV_UNIVERSAL_1_0, SPV_ENV_VULKAN_1_0}, {SPV_ENV_UNIVERSAL_1_1, SPV_ENV_VULKAN_1_1},
    {SPV_ENV_UNIVERSAL_1_2, SPV_ENV_VULKAN_1_1}, {SPV_ENV_UNIVERSAL_1_3, SPV_ENV_VULKAN_1_1},
    {SPV_ENV_UNIVERSAL_1_4, SPV_ENV_VULKAN_1_2}, {SPV_ENV_UNIVERSAL_1_5, SPV_ENV_VULKAN_1_2},
    {SPV_ENV_UNIVERSAL_1_6, SPV_ENV_VULKAN_1_3},
};
enum { LATEST_MINOR = COUNT_OF(environments) - 1 };

static void close_tools(void *argument) {
  Tools *tools = argument;
  if (tools->context) {
    tools->spvDiagnosticDestroy(tools->diagnostic);
    tools->spvTextDestroy(tools->text);
    tools->spvBinaryDestroy(tools->binary);
    tools->spvContextDestroy(tools->context);
  }
  dlclose(tools->handle);
}

// Ferry's own copy comes first, as the system's may be too old to judge by. The loader keeps it
// mapped, which makes later calls cheap without any state here.
static void *load_library(Job *job, const char *library) {
  static const char *const places[] = {SPIRV_TOOLS_PLACES};
  const int flags = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;
  void *handle = *library ? dlopen(library, flags) : NULL;
  for (size_t i = 0; !*library && !handle && i < COUNT_OF(places); i++)
    handle = dlopen(places[i], flags);
  if (!handle)
    job_fail(job, FAULT_UNSUPPORTED,
             "assembly and validation need SPIRV-Tools; install it, or name its library with "
             "--spirv-tools-library (%s)",
             dlerror());
  return handle;
}

static void *find_function(Job *job, const Tools *tools, const char *name) {
  void *function = dlsym(tools->handle, name);
  if (!function)
    job_fail(job, FAULT_UNSUPPORTED, "the library that was loaded as SPIRV-Tools has no %s", name);
  return function;
}

static Tools *open_tools(Job *job, const char *library, spv_target_env environment) {
  Tools *tools = NEW(&job->arena, Tools);
  tools->handle = load_library(job, library);
  job_defer(job, close_tools, tools);
#define FIND(name) tools->name = (__typeof__(tools->name))find_function(job, tools, #name);
  TOOLS_FUNCTIONS(FIND)
#undef FIND
  tools->context = tools->spvContextCreate(environment);
  if (!tools->context)
    job_fail(job, FAULT_UNSUPPORTED,
             "the installed SPIRV-Tools is too old for this SPIR-V version");
  return tools;
}

// On one line.
static const char *complaint_of(Job *job, const Tools *tools) {
  Text text = {0};
  for (Slice rest = slice_of(tools->diagnostic ? tools->diagnostic->error : ""); rest.length;) {
    Slice line = slice_take_until(&rest, '\n');
    while (slice_take(&line, " "))
      continue;
    if (line.length)
      text_format(&job->arena, &text, "%s%.*s", text.count ? " " : "", SLICE_FORMAT(line));
  }
  return text.count ? text.items : "SPIRV-Tools gives no reason";
}

// Assembly has no version but that in the comment which the disassembler puts at the top.
static uint32_t stated_minor_version(Slice text) {
  uint32_t minor;
  while (text.length && (*text.start == ';' || is_text_space(*text.start))) {
    Slice line = *text.start == ';' ? slice_take_until(&text, '\n') : (Slice){0};
    if (!line.length)
      text = slice_from(text, 1);
    if (slice_take(&line, "; Version: 1.") && slice_take_number(&line, &minor))
      return MIN(minor, LATEST_MINOR);
  }
  return LATEST_MINOR;
}

Words spirv_tools_assemble(const char *library, TextInput *input) {
  Job *job = input->job;
  Slice text = input->text;
  Tools *tools = open_tools(job, library, environments[stated_minor_version(text)].universal);
  // The assembler may look at the byte after the text.
  const char *terminated = arena_copy(&job->arena, text.start, text.length);
  if (tools->spvTextToBinaryWithOptions(tools->context, terminated, text.length,
                                        SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS,
                                        &tools->binary, &tools->diagnostic) != SPV_SUCCESS)
    text_input_reject(input, tools->diagnostic ? tools->diagnostic->position.index : 0,
                      complaint_of(job, tools));
  Words words = {0};
  words_append(&job->arena, &words, tools->binary->code, tools->binary->wordCount);
  return words;
}

Slice spirv_tools_disassemble(const char *library, Parser *parser) {
  Tools *tools = open_tools(parser->job, library, environments[LATEST_MINOR].universal);
  const uint32_t style =
      SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT;
  if (tools->spvBinaryToText(tools->context, parser->words, parser->count, style, &tools->text,
                             &tools->diagnostic) != SPV_SUCCESS)
    parser_reject(parser, "the module can't be disassembled: %s", complaint_of(parser->job, tools));
  size_t length = tools->text->length;
  return (Slice){arena_copy(&parser->job->arena, tools->text->str, length), length};
}

// A library of shader functions is not for Vulkan until it is linked.
static bool is_for_vulkan(Parser *parser) {
  for (Instruction instruction = {0}; parser_next(parser, &instruction);) {
    if (instruction.opcode == SpvOpCapability && instruction.operands[0] == SpvCapabilityLinkage)
      return false;
    if (instruction.opcode == SpvOpEntryPoint)
      return instruction.operands[0] != SpvExecutionModelKernel;
  }
  return false;
}

void spirv_tools_validate(const char *library, Parser *parser) {
  uint32_t minor = parser->version >> 8 & 0xFF;
  bool is_vulkan = is_for_vulkan(parser);
  Tools *tools = open_tools(parser->job, library,
                            is_vulkan ? environments[minor].vulkan : environments[minor].universal);
  // The universal limit is the least that a consumer takes, and OpenCL's devices take more.
  spv_validator_options options = tools->spvValidatorOptionsCreate();
  if (!is_vulkan)
    tools->spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_function_args,
                                                SPIRV_MOST_OPERAND_WORDS);
  spv_result_t verdict = tools->spvValidateWithOptions(
      tools->context, options, &(spv_const_binary_t){parser->words, parser->count},
      &tools->diagnostic);
  tools->spvValidatorOptionsDestroy(options);
  if (verdict != SPV_SUCCESS)
    parser_reject(parser, "the SPIR-V is not valid%s: %s", is_vulkan ? " for Vulkan" : "",
                  complaint_of(parser->job, tools));
}

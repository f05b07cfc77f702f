// The command line, with llvm-spirv's conventions: one dash or two, and a value after "=" or as the
// next argument.
#include "cli.h"

#include <ctype.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
  const char *name, *help;
  const char *extension; // of the default output; NULL for the standard output
} modes[] = {
    [MODE_TO_SPIRV] = {NULL, NULL, ".spv"},
    [MODE_TO_IR] = {"r", "translate SPIR-V to LLVM IR", ".bc"},
    [MODE_LIST_CONSTANTS] = {"spec-const-info", "list the specialization constants of SPIR-V",
                             NULL},
    [MODE_LEGALIZE] = {"s", "stop at legalized LLVM IR", ".regularized.bc"},
    [MODE_TO_TEXT] = {"to-text", "convert SPIR-V to .spt text, or to assembly if that is chosen",
                      ".spt"},
    [MODE_TO_BINARY] = {"to-binary", "convert SPIR-V to binary", ".spv"},
    [MODE_REPORT] = {"spirv-print-report",
                     "list the version, capabilities and extensions of SPIR-V", NULL},
};
enum { MODE_COUNT = sizeof modes / sizeof *modes };

static void print_help(void) {
  puts("Usage: ferry [OPTION]... [INPUT]...\n"
       "Translates LLVM IR, as bitcode or text, to SPIR-V and back. '-' is a standard stream.\n\n"
       "Options:");
  print_option("o", "FILE", "the output, of all inputs linked; by default a new extension");
  print_option("output-dir", "FOLDER", "where the outputs of any number of inputs go");
  print_option("j", "N", "how many inputs to translate at once");
  print_option("reflection", "FILE", "where to write, as JSON, how Vulkan launches the kernels");
  for (size_t mode = 1; mode < MODE_COUNT; mode++)
    print_option(modes[mode].name, NULL, modes[mode].help);
  const FerryOptionInfo *info;
  for (size_t i = 0; (info = ferry_option_info(i)); i++)
    print_option(info->name, info->value, info->help);
  printf("%-*s%s\n", HELP_COLUMN, "  @FILE", "read further arguments from this file");
  print_option("help", NULL, "show this text");
  print_option("version", NULL, "show the version");
}

static bool takes_value(const char *name) {
  const FerryOptionInfo *info;
  for (size_t i = 0; (info = ferry_option_info(i)); i++)
    if (strcmp(info->name, name) == 0)
      return info->value != NULL;
  return strcmp(name, "o") == 0 || strcmp(name, "output-dir") == 0 || strcmp(name, "j") == 0 ||
         strcmp(name, "reflection") == 0;
}

static bool set_mode(Request *request, const char *name) {
  for (Mode mode = 1; mode < (Mode)MODE_COUNT; mode++) {
    if (strcmp(modes[mode].name, name) != 0)
      continue;
    if (request->mode != MODE_TO_SPIRV && request->mode != mode)
      fail("-%s can't be combined with another kind of translation", name);
    request->mode = mode;
    return true;
  }
  return false;
}

static size_t job_count(const char *text) {
  char *end = NULL;
  long count = text ? strtol(text, &end, 10) : 0;
  if (count < 1 || *end)
    fail("-j needs a number from 1 up");
  return (size_t)count;
}

static const char *path_for(const char *flag, const char *kind, const char *value) {
  if (!value || !*value)
    fail("%s needs a %s", flag, kind);
  return value;
}

static void apply_option(Request *request, const char *name, const char *value) {
  if (strcmp(name, "help") == 0 || strcmp(name, "h") == 0) {
    print_help();
    finish_printing();
  }
  if (strcmp(name, "version") == 0) {
    // Builds that look for llvm-spirv, as PoCL's does, match the second line.
    printf("ferry %s\nLLVM version %s\n", ferry_version(), LLVM_VERSION_STRING);
    finish_printing();
  }
  if (strcmp(name, "o") == 0) {
    request->output = path_for("-o", "file name", value);
  } else if (strcmp(name, "output-dir") == 0) {
    request->output_folder = path_for("--output-dir", "folder", value);
  } else if (strcmp(name, "reflection") == 0) {
    request->reflection = path_for("--reflection", "file name", value);
  } else if (name[0] == 'j' && (!name[1] || isdigit((unsigned char)name[1]))) {
    request->most_at_once = job_count(name[1] ? name + 1 : value);
  } else if (value || !set_mode(request, name)) {
    bool is_level = name[0] == 'O' && name[1] && !value;
    const char *complaint =
        ferry_options_set(request->options, is_level ? "O" : name, is_level ? name + 1 : value);
    if (complaint)
      fail("%s", complaint);
  }
}

static const char *extension_of(const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *dot = strrchr(name, '.');
  return dot && dot != name ? dot : name + strlen(name);
}

// llvm-spirv gives assembly the extension of binary, and llc calls it ".s".
static const char *default_extension(const Request *request, bool has_filetype) {
  FerrySpirvForm form = ferry_options_spirv_form(request->options);
  if (request->mode == MODE_TO_SPIRV && form == FERRY_SPIRV_SPT)
    return ".spt";
  if (request->mode == MODE_TO_SPIRV && form == FERRY_SPIRV_ASSEMBLY && has_filetype)
    return ".s";
  return modes[request->mode].extension;
}

static const char *default_output(const char *input, const char *folder, const char *extension,
                                  bool is_text) {
  if (strcmp(input, "-") == 0 || !extension)
    return "-";
  const char *slash = folder ? strrchr(input, '/') : NULL, *name = slash ? slash + 1 : input;
  int stem = (int)(extension_of(name) - name);
  size_t size = (folder ? strlen(folder) + 1 : 0) + (size_t)stem + strlen(extension) + 1;
  char *path = malloc(size);
  if (!path)
    fail("out of memory");
  (void)snprintf(path, size, "%s%s%.*s%s", folder ? folder : "", folder ? "/" : "", stem, name,
                 extension);
  if (is_text && strcmp(extension_of(path), ".bc") == 0)
    memcpy(path + size - sizeof "ll", "ll", sizeof "ll");
  if (is_same_file(path, input))
    fail("the default output would replace the input '%s'; name another with -o", path);
  return path;
}

// -to-binary outranks -spirv-text, with which llvm-spirv's users say what the input is.
static void settle_form(const Request *request) {
  FerrySpirvForm form = ferry_options_spirv_form(request->options);
  if (request->mode == MODE_TO_TEXT && form == FERRY_SPIRV_BINARY)
    ferry_options_set(request->options, "spirv-text", NULL);
  if (request->mode == MODE_TO_BINARY)
    ferry_options_set(request->options, "spirv-text", "false");
  if (form == FERRY_SPIRV_ASSEMBLY && request->mode != MODE_TO_SPIRV &&
      request->mode != MODE_TO_TEXT)
    fail("-%s writes no SPIR-V assembly", modes[request->mode].name);
}

static void settle_outputs(Request *request, const char *extension, bool is_text) {
  if (!request->input_count)
    request->inputs[request->input_count++] = "-";
  if (request->output_folder && (request->output || !extension))
    fail("--output-dir can't be combined with -o, or with a listing");
  bool can_link = request->mode == MODE_TO_SPIRV || request->mode == MODE_LEGALIZE;
  if (request->input_count > 1 && !request->output_folder && !(request->output && can_link))
    fail("there is more than one input: '%s' and '%s'; that needs --output-dir%s",
         request->inputs[0], request->inputs[1], can_link ? ", or -o to link them" : "");
  if (request->output)
    request->tasks[request->task_count++] =
        (Task){request->inputs, request->input_count, request->output};
  for (size_t i = 0; !request->output && i < request->input_count; i++)
    request->tasks[request->task_count++] =
        (Task){&request->inputs[i], 1,
               default_output(request->inputs[i], request->output_folder, extension, is_text)};
  if (strcmp(extension_of(request->tasks[0].output), ".ll") == 0)
    ferry_options_set(request->options, "S", NULL);
}

static void check_reflection(const Request *request) {
  const char *output = request->tasks[0].output;
  if (request->mode != MODE_TO_SPIRV || request->task_count > 1)
    fail("--reflection describes one translation to SPIR-V");
  if (strcmp(request->reflection, output) == 0 || is_same_file(request->reflection, output))
    fail("both the module and its reflection would be written to '%s'", output);
}

// clvk leaves a list of specialization constants unquoted. A file of such a name is still an input.
static bool is_specialization(const char *word) {
  size_t digits = strspn(word, "0123456789");
  return digits && word[digits] == ':' && access(word, F_OK);
}

Request read_arguments(int count, char **arguments) {
  Request request = {.inputs = (const char **)calloc((size_t)count + 1, sizeof(char *)),
                     .tasks = calloc((size_t)count + 1, sizeof(Task)),
                     .most_at_once = 1,
                     .options = ferry_options_create()};
  if (!request.options || !request.inputs || !request.tasks)
    fail("out of memory");
  bool options_ended = false, is_text = false, has_filetype = false;
  for (int i = 1; i < count; i++) {
    char *argument = arguments[i];
    if (!options_ended && strcmp(argument, "--") == 0) {
      options_ended = true;
    } else if (!options_ended && argument[0] == '-' && argument[1]) {
      char *name = argument + 1 + (argument[1] == '-'), *value = strchr(name, '=');
      if (value)
        *value++ = '\0';
      else if (takes_value(name) && i + 1 < count)
        value = arguments[++i];
      apply_option(&request, name, value);
      while (strcmp(name, "spec-const") == 0 && i + 1 < count &&
             is_specialization(arguments[i + 1]))
        apply_option(&request, name, arguments[++i]);
      is_text |= strcmp(name, "S") == 0;
      has_filetype |= strcmp(name, "filetype") == 0;
    } else {
      request.inputs[request.input_count++] = argument;
    }
  }
  settle_form(&request);
  settle_outputs(&request, default_extension(&request, has_filetype), is_text);
  if (request.reflection)
    check_reflection(&request);
  return request;
}

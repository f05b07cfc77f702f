#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

const char command_name[] = "ferry";

// Converting first is what applies the options, such as --validate.
static FerryResult *list_constants(const void *bytes, size_t size, const FerryOptions *options) {
  FerryResult *converted = ferry_convert_spirv(bytes, size, options);
  if (ferry_result_error(converted))
    return converted;
  bytes = ferry_result_bytes(converted, &size);
  return ferry_list_spec_constants(bytes, size);
}

// In llvm-spirv's words, which PoCL parses.
static Bytes constant_listing(const FerryResult *result) {
  size_t count;
  const FerrySpecConstant *constants = ferry_result_spec_constants(result, &count);
  char *text;
  Bytes listing;
  FILE *stream = open_memstream(&text, &listing.size);
  if (!stream)
    fail("out of memory");
  (void)fprintf(stream, "Number of scalar specialization constants in the module = %zu\n", count);
  for (size_t i = 0; i < count; i++)
    (void)fprintf(stream, "Spec const id = %u, size in bytes = %u, type = %c%u\n", constants[i].id,
                  constants[i].size, constants[i].is_float ? 'f' : 'i', constants[i].bits);
  if (fclose(stream))
    fail("out of memory");
  listing.start = text;
  return listing;
}

static FerryResult *call_library(const Request *request, const FerryInput *inputs, size_t count) {
  static FerryResult *(*const on_spirv[])(const void *, size_t, const FerryOptions *) = {
      [MODE_TO_IR] = ferry_spirv_to_ir,     [MODE_LIST_CONSTANTS] = list_constants,
      [MODE_TO_TEXT] = ferry_convert_spirv, [MODE_TO_BINARY] = ferry_convert_spirv,
      [MODE_REPORT] = ferry_report_spirv,
  };
  Mode mode = request->mode;
  catch_crashes(inputs, count, !on_spirv[mode]);
  FerryResult *result =
      on_spirv[mode]          ? on_spirv[mode](inputs->bytes, inputs->size, request->options)
      : mode == MODE_LEGALIZE ? ferry_legalize_linked(inputs, count, request->options)
                              : ferry_link_to_spirv(inputs, count, request->options);
  stop_catching_crashes();
  return result;
}

static void write_reflection(const char *path, const FerryResult *result, const char *output) {
  const FerryReflection *reflection = ferry_result_reflection(result);
  if (!reflection)
    fail("--reflection needs kernels, and a --target-env of Vulkan");
  check_writable(output);
  write_file(path, reflection_as_json(reflection));
}

static void translate(const Request *request, Task task) {
  static FerryInput *inputs; // which last as long as the process
  inputs = read_inputs(task.inputs, task.input_count);
  FerryResult *result = call_library(request, inputs, task.input_count);
  Bytes output = report(result, inputs, task.input_count);
  if (request->reflection)
    write_reflection(request->reflection, result, task.output);
  write_file(task.output, request->mode == MODE_LIST_CONSTANTS ? constant_listing(result) : output);
}

int main(int count, char **arguments) {
  prepare_streams();
  stand_trial_if_asked(count, arguments);
  arguments = expand_response_files(&count, arguments);
  Request request = read_arguments(count, arguments);
  if (request.task_count == 1)
    translate(&request, request.tasks[0]);
  else if (!run_batch(&request, translate))
    _Exit(EXIT_FAILURE);
  // Taking the module apart would cost a good part of what building it did.
  _Exit(EXIT_SUCCESS);
}

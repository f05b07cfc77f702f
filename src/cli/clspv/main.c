// ferry-clspv: Ferry in clspv's place, as clvk's compiler. Memory lasts as long as the process.
#include "clspv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char command_name[] = "ferry-clspv";

static void *allocated(void *memory) {
  if (!memory)
    fail("out of memory");
  return memory;
}

void append(Words *words, const char *word) {
  words->items = (const char **)allocated(
      realloc((void *)words->items, (words->count + 2) * sizeof *words->items));
  words->items[words->count++] = word;
  words->items[words->count] = NULL;
}

char *joined(const char *first, const char *second) {
  size_t size = strlen(first) + strlen(second) + 1;
  char *text = allocated(malloc(size));
  (void)snprintf(text, size, "%s%s", first, second);
  return text;
}

static bool is_source(const Compilation *compilation, const char *path) {
  const char *extension = strrchr(path, '.');
  if (compilation->language != LANGUAGE_BY_EXTENSION)
    return compilation->language == LANGUAGE_OPENCL;
  return !extension || (strcmp(extension, ".bc") != 0 && strcmp(extension, ".ll") != 0);
}

static FerryInput *inputs_as_ir(const Compilation *compilation) {
  Words paths = compilation->inputs;
  FerryInput *inputs = allocated(calloc(paths.count, sizeof *inputs));
  size_t total = 0;
  for (size_t i = 0; i < paths.count; i++) {
    const char *path = paths.items[i];
    inputs[i] = as_input(path, is_source(compilation, path) ? source_to_ir(compilation, path)
                                                            : read_file(path));
    total += inputs[i].size;
  }
  prepare_heap(total);
  return inputs;
}

int main(int count, char **arguments) {
  prepare_streams();
  stand_trial_if_asked(count, arguments);
  Compilation compilation = read_flags(count, arguments);
  const FerryInput *inputs = inputs_as_ir(&compilation);
  size_t input_count = compilation.inputs.count;
  bool is_final = compilation.format == FORMAT_SPIRV;

  catch_crashes(inputs, input_count, true);
  FerryResult *result =
      is_final ? ferry_link_to_spirv(inputs, input_count, compilation.options) : NULL;
  Bytes ir = is_final ? (Bytes){0} : link_to_ir(inputs, input_count, compilation.format);
  stop_catching_crashes();
  write_file(compilation.output, is_final ? report(result, inputs, input_count) : ir);
  _Exit(EXIT_SUCCESS);
}

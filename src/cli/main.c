#include "cli.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputs("ferry: error: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  va_end(arguments);
  _Exit(EXIT_FAILURE);
}

int main(int count, char **arguments) {
  static FerryResult *(*const translations[])(const void *, size_t, const FerryOptions *) = {
      [MODE_TO_SPIRV] = ferry_ir_to_spirv,
      [MODE_LEGALIZE] = ferry_legalize_ir,
  };
  (void)signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is an error like a full disk
  Request request = read_arguments(count, arguments);
  Bytes input = read_file(request.input), output;
  FerryResult *result = translations[request.mode](input.start, input.size, request.options);
  const FerryError *error = ferry_result_error(result);
  if (error)
    fail("%s:%s%s", strcmp(request.input, "-") == 0 ? "<stdin>" : request.input,
         error->line && !error->file ? "" : " ", error->text);
  output.start = ferry_result_bytes(result, &output.size);
  write_file(request.output, output);
  // Taking the module apart would cost a good part of what building it did.
  _Exit(EXIT_SUCCESS);
}

// What the commands say: errors, warnings and help.
#include "cli.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void prepare_streams(void) {
  static char line[BUFSIZ]; // so that processes side by side don't mix their messages
  (void)setvbuf(stderr, line, _IOLBF, sizeof line);
  (void)signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is an error like a full disk
}

void fail(const char *format, ...) {
  stop_catching_crashes(); // which may have silenced the stream
  va_list arguments;
  va_start(arguments, format);
  (void)fprintf(stderr, "%s: error: ", command_name);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  va_end(arguments);
  _Exit(EXIT_FAILURE);
}

Bytes report(const FerryResult *result, const FerryInput *inputs, size_t count) {
  const char *name = count > 1 ? "the linked program" : inputs->name;
  (void)fputs(ferry_result_log(result), stderr);
  const FerryError *error = ferry_result_error(result);
  if (error)
    fail("%s:%s%s", error->input ? error->input : name, error->line && !error->file ? "" : " ",
         error->text);
  const FerryWarning *warning;
  for (size_t i = 0; (warning = ferry_result_warning(result, i)); i++)
    (void)fprintf(stderr, "%s: warning: %s: %s\n", command_name, name, warning->text);
  Bytes output;
  output.start = ferry_result_bytes(result, &output.size);
  return output;
}

void print_option(const char *name, const char *value, const char *help) {
  int width = printf("  %s%s%s%s", name[1] ? "--" : "-", name,
                     !value    ? ""
                     : name[1] ? "="
                               : " ",
                     value ? value : "");
  if (width + 2 > HELP_COLUMN) // two spaces end an option, for the tools that read this
    width = putchar('\n') == EOF;
  printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

void finish_printing(void) {
  if (fflush(stdout))
    fail("can't write to the standard output");
  exit(EXIT_SUCCESS);
}

// What the files of the commands share. They use the library through ferry.h alone.
#pragma once

#include "ferry.h"

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
  MODE_TO_SPIRV,
  MODE_TO_IR,
  MODE_LEGALIZE,
  MODE_LIST_CONSTANTS,
  MODE_TO_TEXT,
  MODE_TO_BINARY,
  MODE_REPORT
} Mode;

typedef struct {
  const char *const *inputs; // that are linked; "-" is a standard stream, as the output may be
  size_t input_count;
  const char *output;
} Task;

typedef struct {
  Mode mode;
  const char *output, *output_folder, *reflection; // as given, or NULL
  const char **inputs;
  size_t input_count;
  Task *tasks;
  size_t task_count, most_at_once;
  FerryOptions *options;
} Request;

typedef struct {
  const void *start;
  size_t size;
} Bytes;

// Each command defines its own.
extern const char command_name[];

void prepare_streams(void);

// Prints one line and exits.
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Prints the log and the warnings, and returns the output or fails with the error.
Bytes report(const FerryResult *result, const FerryInput *inputs, size_t count);

enum { HELP_COLUMN = 28 };
void print_option(const char *name, const char *value, const char *help);
_Noreturn void finish_printing(void);

// The arguments, with each "@FILE" replaced by those in the file.
char **expand_response_files(int *count, char **given);

// Exits after --help or --version.
Request read_arguments(int count, char **arguments);

// Before main reads its arguments. Returns unless crashes.c has started this process, to read with
// LLVM alone.
void stand_trial_if_asked(int count, char **arguments);

// From the first call on, a crash gets one line that says whose fault it is. Between the calls, so
// does input that LLVM never finishes reading.
void catch_crashes(const FerryInput *given, size_t count, bool is_for_llvm);
void stop_catching_crashes(void);

FerryInput as_input(const char *path, Bytes content);
bool is_same_file(const char *first, const char *second);

// These fail with a message. What is read has room for one more byte. An existing file is replaced
// only by a complete new one.
Bytes read_all(int file, const char *path);
Bytes read_file(const char *path);
FerryInput *read_inputs(const char *const *paths, size_t count);
void write_file(const char *path, Bytes content);

// Fails where write_file surely would, so that of two outputs neither is written.
void check_writable(const char *path);

Bytes reflection_as_json(const FerryReflection *reflection);

// Closes the file. Safe in a signal handler.
bool write_all(int file, Bytes content);

// Tells whether every task has succeeded. `work` fails by exiting.
bool run_batch(const Request *request, void (*work)(const Request *, Task));

// ---- Beyond POSIX: linux.c has these, and posix.c does without ----------------------------------

void prepare_heap(size_t input_size);

// The first call of a child process: however its parent ends, it ends too.
void end_with_parent(pid_t parent);

// What starts this program anew, given the name that it was started by.
const char *own_program(const char *name);

// A file that vanishes with the process unless it is given a name, or -1.
int open_unnamed(const char *folder);
bool link_unnamed(int unnamed, const char *path);

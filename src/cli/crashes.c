// LLVM's reader and verifier trust their input, which can make them crash, fill all memory or never
// end. A library can't recover from that, but a command can end as it does after any other error.
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
enum { KEEPS_REPORTS = true };
#else
enum { KEEPS_REPORTS = false };
#endif

static const char *input_name;
static Bytes input_bytes;
static int error_stream = STDERR_FILENO;

static bool is_bitcode(Bytes input) {
  return input.size >= 4 && (memcmp(input.start, "BC\xC0\xDE", 4) == 0 ||
                             memcmp(input.start, "\xDE\xC0\x17\x0B", 4) == 0);
}

// In one write, so that processes side by side don't mix their messages.
static void say(const char *first, const char *second) {
  static char line[1 << 13];
  const char *parts[] = {"ferry: error: ", input_name, ": ", first, second};
  size_t length = 0;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    for (const char *next = parts[i]; *next && *next != '\n' && length < sizeof line - 1; next++)
      line[length++] = *next;
  line[length++] = '\n';
  (void)!write(error_stream, line, length);
}

static _Noreturn void give_up(const char *first, const char *second) {
  say(first, second);
  _Exit(EXIT_FAILURE);
}

static _Noreturn void blame_input(Verdict verdict) {
  static const char *const reasons[VERDICT_END] = {
      [VERDICT_INVALID] = "is damaged: LLVM rejects it",
      [VERDICT_FATAL_ERROR] = "is damaged: LLVM gives up on it",
      [VERDICT_CRASH] = "is damaged: LLVM crashes while reading or verifying it",
      [VERDICT_OUT_OF_STACK] = "nests too deeply: LLVM runs out of stack reading or verifying it",
      [VERDICT_ABORT] = "is damaged, or too large for memory: LLVM aborts while reading it",
      [VERDICT_OUT_OF_TIME] = "is damaged, or nests too deeply: LLVM takes too long to read it"};
  give_up(is_bitcode(input_bytes) ? "the bitcode " : "the IR ", reasons[verdict]);
}

// Damage that makes LLVM read stray memory may crash one process and spare the next, so bitcode
// keeps the benefit of the doubt. Any other crash stays a signal, which is no refusal to a script.
static void on_crash(Verdict symptom, int number) {
  alarm(0);
  Verdict verdict = hold_trial(input_bytes);
  bool is_doubtful = is_bitcode(input_bytes);
  if (verdict != VERDICT_FINE && (verdict != VERDICT_INVALID || is_doubtful))
    blame_input(verdict);
  if (symptom == VERDICT_OUT_OF_STACK)
    give_up("out of stack: ", "the input nests too deeply");
  if (symptom == VERDICT_ABORT && !KEEPS_REPORTS)
    give_up("aborted: ", "most likely, memory has run out");
  say("internal error: Ferry has crashed; please report this",
      is_doubtful ? ", unless the bitcode is damaged in a way that LLVM doesn't notice" : "");
  if (!is_doubtful || KEEPS_REPORTS) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
  _Exit(EXIT_FAILURE);
}

static void on_fatal_error(const char *reason) {
  if (hold_trial(input_bytes) == VERDICT_FATAL_ERROR)
    give_up(is_bitcode(input_bytes) ? "the bitcode is damaged: " : "not valid LLVM IR: ", reason);
  give_up("internal error: please report that LLVM has given up: ", reason);
}

// A translation that is slow for any other reason goes on.
static void on_long_wait(int number) {
  (void)number;
  int saved = errno;
  Verdict verdict = hold_trial(input_bytes);
  if (verdict == VERDICT_OUT_OF_TIME || verdict == VERDICT_ABORT)
    blame_input(verdict);
  errno = saved;
}

// LLVM and the C++ runtime print last words of their own before they abort.
static void silence_last_words(void) {
  int saved = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);
  if (saved >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0)
    error_stream = saved;
  if (nowhere >= 0)
    close(nowhere);
}

void catch_crashes(const char *name, Bytes input) {
  enum { BYTES_PER_SECOND = 256 << 10 }; // far fewer than a translation gets through
  input_name = name;
  input_bytes = input;
  on_fatal_signals(on_crash);
  LLVMInstallFatalErrorHandler(on_fatal_error);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_long_wait, .sa_flags = SA_RESTART}, NULL);
  alarm((unsigned)(1 + input.size / BYTES_PER_SECOND));
  if (is_bitcode(input) && !KEEPS_REPORTS)
    silence_last_words();
}

void stop_catching_crashes(void) {
  alarm(0);
  if (error_stream != STDERR_FILENO)
    dup2(error_stream, STDERR_FILENO);
}

// LLVM's reader trusts its input, and damaged bitcode can make it crash or abort. A library can't
// recover from that, but a command can still end as it does after any other error.
#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier,cert-*): for sigaltstack
#include "cli.h"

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

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
enum { SIGNAL_COUNT = sizeof fatal_signals / sizeof *fatal_signals };

static const char *input_name;
static int error_stream = STDERR_FILENO;

static void say(const char *text) {
  if (write(error_stream, text, strcspn(text, "\n")) < 0)
    _Exit(EXIT_FAILURE);
}

static _Noreturn void give_up(const char *reason) {
  say("ferry: error: ");
  say(input_name);
  say(": the bitcode is damaged (");
  say(reason);
  say("); if llvm-dis can read it, this is a bug in Ferry");
  (void)!write(error_stream, "\n", 1);
  _Exit(EXIT_FAILURE);
}

static void on_signal(int number) {
  give_up(number == SIGABRT ? "reading it aborted" : "reading it crashed");
}

// LLVM and the C++ runtime print last words of their own before they abort.
static void silence_last_words(void) {
  int saved = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);
  if (saved >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0)
    error_stream = saved;
  if (nowhere >= 0)
    close(nowhere);
}

static bool is_bitcode(Bytes input) {
  return input.size >= 4 && (memcmp(input.start, "BC\xC0\xDE", 4) == 0 ||
                             memcmp(input.start, "\xDE\xC0\x17\x0B", 4) == 0);
}

void catch_crashes(const char *name, Bytes input) {
  static char stack[1 << 16]; // for when the crash is that the usual one ran out
  if (!is_bitcode(input))
    return;
  input_name = name;
  LLVMInstallFatalErrorHandler(give_up);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
  for (size_t i = 0; i < SIGNAL_COUNT; i++)
    sigaction(fatal_signals[i], &action, NULL);
  if (!KEEPS_REPORTS)
    silence_last_words();
}

void stop_catching_crashes(void) {
  for (size_t i = 0; input_name && i < SIGNAL_COUNT; i++)
    (void)signal(fatal_signals[i], SIG_DFL);
  dup2(error_stream, STDERR_FILENO);
}

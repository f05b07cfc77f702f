#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for _Fork and sigaltstack
#include "trial.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_FLAG "--read-with-llvm-alone"

// ---- Signals -----------------------------------------------------------------------------------

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
enum { SIGNAL_COUNT = sizeof fatal_signals / sizeof *fatal_signals };

static void (*fatal_handler)(Verdict, int);
static uintptr_t stack_start;

static bool is_past_the_stack(const void *address) {
  enum { LARGEST_FRAME = 1 << 20 };
  struct rlimit limit;
  return getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         stack_start - (uintptr_t)address < limit.rlim_cur + LARGEST_FRAME;
}

static void classify_signal(int number, siginfo_t *details, void *unused) {
  (void)unused;
  if (number == SIGSEGV && is_past_the_stack(details->si_addr))
    fatal_handler(VERDICT_OUT_OF_STACK, number);
  else if (number == SIGXCPU)
    fatal_handler(VERDICT_OUT_OF_TIME, number);
  else
    fatal_handler(number == SIGABRT ? VERDICT_ABORT : VERDICT_CRASH, number);
}

static void catch_signal(int number) {
  struct sigaction action = {.sa_sigaction = classify_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
  sigaction(number, &action, NULL);
}

void on_fatal_signals(void (*handler)(Verdict verdict, int number)) {
  static char stack[1 << 16];
  fatal_handler = handler;
  stack_start = (uintptr_t)__builtin_frame_address(0);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  for (size_t i = 0; i < SIGNAL_COUNT; i++)
    catch_signal(fatal_signals[i]);
}

// Not by SIGKILL, which would not wait for a temporary file to go, nor by a signal that callers are
// apt to have ignored.
void end_with_parent(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
  if (getppid() != parent)
    _Exit(EXIT_FAILURE);
}

// ---- The process on trial ----------------------------------------------------------------------

static void lower_limit(int resource, rlim_t most) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0 && most < limit.rlim_cur)
    setrlimit(resource, &(struct rlimit){most, limit.rlim_max});
}

// Ten times and more what LLVM takes for a real module.
static void limit_in_proportion(size_t size) {
  enum { SECONDS = 2, BYTES_PER_SECOND = 100 << 10, MEMORY = 512 << 20, MEMORY_PER_BYTE = 512 };
  catch_signal(SIGXCPU);
  lower_limit(RLIMIT_CPU, SECONDS + size / BYTES_PER_SECOND);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  lower_limit(RLIMIT_AS, MEMORY + (rlim_t)size * MEMORY_PER_BYTE);
#endif
}

static void exit_with_verdict(Verdict verdict, int number) {
  (void)number;
  _Exit((int)verdict);
}

static void exit_on_fatal_error(const char *reason) {
  (void)reason;
  _Exit(VERDICT_FATAL_ERROR);
}

static Verdict read_and_verify(Bytes input) {
  static const char mark[] = "\xEF\xBB\xBF";
  size_t skipped =
      input.size >= strlen(mark) && !memcmp(input.start, mark, strlen(mark)) ? strlen(mark) : 0;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      (const char *)input.start + skipped, input.size - skipped, "");
  LLVMModuleRef module;
  char *report;
  return LLVMParseIRInContext(LLVMContextCreate(), buffer, &module, &report) ||
                 LLVMVerifyModule(module, LLVMReturnStatusAction, &report)
             ? VERDICT_INVALID
             : VERDICT_FINE;
}

void stand_trial_if_asked(int count, char **arguments) {
  if (count != 2 || strcmp(arguments[1], TRIAL_FLAG) != 0)
    return;
  Bytes input = read_file("-");
  on_fatal_signals(exit_with_verdict);
  LLVMInstallFatalErrorHandler(exit_on_fatal_error);
  limit_in_proportion(input.size);
  _Exit((int)read_and_verify(input));
}

// ---- The process that waits --------------------------------------------------------------------

// Nothing that the trial prints is wanted.
static _Noreturn void become_trial(pid_t parent, int input) {
  end_with_parent(parent);
  dup2(input, STDIN_FILENO);
  close(STDERR_FILENO);
  execl("/proc/self/exe", "ferry", TRIAL_FLAG, (char *)NULL);
  _Exit(VERDICT_FINE);
}

// Through a socket, which unlike a pipe can do without SIGPIPE.
static void send_all(int socket, Bytes content) {
  for (size_t done = 0; done < content.size;) {
    ssize_t sent =
        send(socket, (const char *)content.start + done, content.size - done, MSG_NOSIGNAL);
    if (sent < 0)
      return;
    done += (size_t)sent;
  }
}

Verdict hold_trial(Bytes input) {
  int ends[2], status;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
    return VERDICT_FINE;
  pid_t parent = getpid(), child = _Fork();
  if (!child)
    become_trial(parent, ends[0]);
  close(ends[0]);
  send_all(ends[1], input);
  close(ends[1]);
  if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
    return VERDICT_FINE;
  int code = WEXITSTATUS(status);
  return code >= VERDICT_INVALID && code < VERDICT_END ? (Verdict)code : VERDICT_FINE;
}

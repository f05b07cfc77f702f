// LLVM's reader and verifier trust their input, which can make them crash, fill all memory or never
// end. A library can't recover from that, but a command can end as it does after any other error.
// The library reads bitcode between its own steps, so whose fault it was takes a trial to tell: a
// fresh process in which LLVM alone reads and verifies the input.
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_FLAG "--read-with-llvm-alone"
// An abort is what LLVM and the C++ runtime do when memory runs out.
#define LLVM_ABORTS "is damaged, or too large for memory: LLVM aborts while reading it"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true }; // its reports must be seen, and its shadow memory fits under no limit
#else
enum { IS_SANITIZED = false };
#endif

extern char **environ;

static const char *program;
static const FerryInput *inputs, *suspect;
static size_t input_count;
static bool is_llvm_ir, has_bitcode;
static uintptr_t stack_start;
static int error_stream = STDERR_FILENO;

static bool starts_with(const char *prefix) {
  return suspect->size >= strlen(prefix) && memcmp(suspect->bytes, prefix, strlen(prefix)) == 0;
}

static bool is_bitcode(void) {
  return starts_with("BC\xC0\xDE") || starts_with("\xDE\xC0\x17\x0B");
}

static bool is_archive(void) {
  return starts_with("!<arch>");
}

// ---- The trial ---------------------------------------------------------------------------------

static void lower_limit(int resource, rlim_t most) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0 && most < limit.rlim_cur)
    setrlimit(resource, &(struct rlimit){most, limit.rlim_max});
}

void stand_trial_if_asked(int count, char **arguments) {
  // Ten times and more what LLVM takes for a real module.
  enum { SECONDS = 2, BYTES_PER_SECOND = 100 << 10, MEMORY = 512 << 20, MEMORY_PER_BYTE = 512 };
  program = own_program(arguments[0]);
  if (count != 2 || strcmp(arguments[1], TRIAL_FLAG) != 0)
    return;
  end_with_parent(getppid());
  close(STDERR_FILENO);
  Bytes input = read_file("-");
  suspect = &(FerryInput){NULL, input.start, input.size};
  (void)signal(SIGXCPU, SIG_DFL);
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, SECONDS + input.size / BYTES_PER_SECOND);
  if (!IS_SANITIZED)
    lower_limit(RLIMIT_AS, MEMORY + (rlim_t)input.size * MEMORY_PER_BYTE);
  size_t mark = starts_with("\xEF\xBB\xBF") ? 3 : 0; // of byte order, which the library skips too
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      (const char *)input.start + mark, input.size - mark, "");
  LLVMModuleRef module;
  char *report;
  _Exit(LLVMParseIRInContext(LLVMContextCreate(), buffer, &module, &report) ||
        LLVMVerifyModule(module, LLVMReturnStatusAction, &report));
}

// Returns the trial's wait status: 0 if LLVM gets through, or if there can be no trial. This runs
// in signal handlers and must not allocate, so the pipe replaces our own standard input, now used
// up.
static int try_suspect(void) {
  int ends[2], status = 0;
  pid_t trial;
  close(STDIN_FILENO);
  if (pipe(ends) || fcntl(ends[1], F_SETFD, FD_CLOEXEC) ||
      posix_spawnp(&trial, program, NULL, NULL, (char *[]){"ferry", TRIAL_FLAG, NULL}, environ))
    return 0;
  close(ends[0]);
  void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
  write_all(ends[1], (Bytes){suspect->bytes, suspect->size});
  (void)signal(SIGPIPE, on_broken_pipe);
  waitpid(trial, &status, 0);
  return status;
}

// Leaves as the suspect the first input that LLVM should be able to read, and can't.
static int hold_trial(void) {
  for (suspect = inputs; suspect < inputs + input_count; suspect++) {
    bool is_spirv = starts_with("\x03\x02\x23\x07") || starts_with("\x07\x23\x02\x03");
    int status = is_spirv || is_archive() ? 0 : try_suspect();
    if (status)
      return status;
  }
  suspect = inputs;
  return 0;
}

// ---- The line of error -------------------------------------------------------------------------

// In one write, so that processes side by side don't mix their messages.
static void say(const char *first, const char *second) {
  static char line[1 << 13];
  const char *parts[] = {command_name, ": error: ", suspect->name, ": ", first, second};
  size_t length = 0;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    for (const char *next = parts[i]; *next && *next != '\n' && length < sizeof line - 1; next++)
      line[length++] = *next;
  line[length++] = '\n';
  write_all(error_stream, (Bytes){line, length});
}

static _Noreturn void give_up(const char *first, const char *second) {
  say(first, second);
  _Exit(EXIT_FAILURE);
}

static _Noreturn void blame_input(const char *reason) {
  give_up(is_bitcode() ? "the bitcode " : "the IR ", reason);
}

static bool is_past_the_stack(const void *address) {
  enum { LARGEST_FRAME = 1 << 20 };
  struct rlimit limit;
  return getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         stack_start - (uintptr_t)address < limit.rlim_cur + LARGEST_FRAME;
}

// Damage that makes LLVM read stray memory may crash one process and spare the next, so bitcode
// keeps the benefit of the doubt. Any other crash stays a signal, which is no refusal to a script.
static void on_crash(int number, siginfo_t *details, void *unused) {
  (void)unused;
  alarm(0);
  bool is_overflow = number == SIGSEGV && is_past_the_stack(details->si_addr);
  bool is_abort = number == SIGABRT && !IS_SANITIZED;
  if (is_llvm_ir && hold_trial())
    blame_input(is_overflow ? "nests too deeply: LLVM runs out of stack reading or verifying it"
                : is_abort  ? LLVM_ABORTS
                            : "is damaged: LLVM crashes while reading or verifying it");
  if (is_overflow)
    give_up("out of stack: ", "the input nests too deeply");
  if (is_abort)
    give_up("aborted: ", "most likely, memory has run out");
  say("internal error: Ferry has crashed; please report this",
      has_bitcode ? ", unless the bitcode is damaged in a way that LLVM doesn't notice" : "");
  if (!has_bitcode || IS_SANITIZED)
    (void)raise(number);
  _Exit(EXIT_FAILURE);
}

static void on_fatal_error(const char *reason) {
  alarm(0);
  if (is_llvm_ir && hold_trial())
    give_up(is_bitcode() ? "the bitcode is damaged: " : "not valid LLVM IR: ", reason);
  give_up("internal error: please report that LLVM has given up: ", reason);
}

// A translation that is slow for any other reason goes on.
static void on_long_wait(int number) {
  (void)number;
  int saved = errno, status = hold_trial();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
    blame_input("is damaged, or nests too deeply: LLVM takes too long to read it");
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT)
    blame_input(LLVM_ABORTS);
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

void catch_crashes(const FerryInput *given, size_t count, bool is_for_llvm) {
  enum { BYTES_PER_SECOND = 256 << 10 }; // far fewer than a translation gets through
  static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
  static char stack[1 << 16];
  size_t total = 0;
  for (suspect = given; suspect < given + count; suspect++) {
    has_bitcode |= is_bitcode() || is_archive();
    total += suspect->size;
  }
  suspect = inputs = given;
  input_count = count;
  is_llvm_ir = is_for_llvm;
  stack_start = (uintptr_t)__builtin_frame_address(0);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_crash,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    sigaction(signals[i], &action, NULL);
  LLVMInstallFatalErrorHandler(on_fatal_error);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_long_wait, .sa_flags = SA_RESTART}, NULL);
  if (is_llvm_ir)
    alarm((unsigned)(1 + total / BYTES_PER_SECOND));
  if (has_bitcode && !IS_SANITIZED)
    silence_last_words();
}

void stop_catching_crashes(void) {
  alarm(0);
  if (error_stream != STDERR_FILENO)
    dup2(error_stream, STDERR_FILENO);
}

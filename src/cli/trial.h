// Whether an input is too much for LLVM alone. The library reads bitcode between its own steps, so
// after a crash or a long wait only a fresh process that does nothing but read can tell.
#pragma once

#include "cli.h"

#include <sys/types.h>

// The trial's exit status.
typedef enum {
  VERDICT_FINE, // also if there could be no trial
  VERDICT_INVALID = 10,
  VERDICT_FATAL_ERROR,
  VERDICT_CRASH,
  VERDICT_OUT_OF_STACK,
  VERDICT_ABORT, // which is what LLVM and the C++ runtime do when memory runs out
  VERDICT_OUT_OF_TIME,
  VERDICT_END
} Verdict;

// Starts the command anew, for a trial, and waits for it. Safe in a signal handler.
Verdict hold_trial(Bytes input);

// The first call of main. Returns unless hold_trial has started this process.
void stand_trial_if_asked(int count, char **arguments);

// The first call of a forked process: however its parent ends, it ends too.
void end_with_parent(pid_t parent);

// Has `handler` be called, on a stack of its own, with what went wrong and the signal that said so.
void on_fatal_signals(void (*handler)(Verdict verdict, int number));

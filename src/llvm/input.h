// LLVM IR from bytes, verified. Bitcode is loaded one function at a time where it can be, so that
// memory holds one body rather than all of them.
#pragma once

#include "llvm/ir.h"

typedef struct {
  Job *job;
  LLVMModuleRef module;
  const char *name;      // of the file, or NULL
  bool is_streamed;      // bodies are loaded and verified on demand, and dropped after use
  bool needs_all;        // bodies for its verification
  bool is_verified;      // but for the bodies that have yet to be loaded
  bool is_small;         // so that dropping bodies would cost more time than their memory is worth
  bool is_borrowed;      // the module is the caller's, and not the job's
  Value finished;        // the latest function whose body nothing needs any more
  unsigned line, column; // of a syntax error
  Value function;        // that failed to load or verify
  bool is_linked, has_plain_part; // the second, if a part isn't in OpenCL's dialect
  const char *file_names;         // a list for people, or NULL
  Map origins;                    // of a linked module: the file of each definition's name_key
} Input;

bool is_bitcode(Slice bytes);

// The major version of the LLVM that wrote the bitcode, or 0 if it doesn't say.
uint32_t producer_version(Job *job, Slice bitcode);

// Opens one module of a file, which the context then owns, and tells how many there are.
size_t input_open(Input *input, LLVMContextRef context, Slice bytes, size_t index);

// Comes before all that trusts the module, unless the caller has made it.
void input_verify(Input *input);

// Makes a body available without verifying it. The caller ends streaming before input_verify.
void input_read_body(Input *input, Value function);

// Loads and verifies every body, and ends streaming.
void input_load_all(Input *input);

// Loads whatever is left, and lets LLVM complete its upgrade of old bitcode. That is for a module
// that will be written out, or that the caller may have loaded lazily.
void input_finish(Input *input);

// Makes a body available.
void input_load(Input *input, Value function);

// Likewise, and if it has to be read lets the finished function's go.
void input_advance(Input *input, Value function);

static inline bool input_drops_bodies(const Input *input) {
  return input->is_streamed && !input->is_small;
}

// A context that the job owns, with its modules, in which LLVM prints nothing.
LLVMContextRef quiet_context(Job *job);

// The module as bitcode or text, owned by the job.
Slice module_bytes(Job *job, LLVMModuleRef module, bool as_text);

// A report from LLVM's verifier, on one line.
const char *verifier_summary(Job *job, char *report);

#pragma once

#include "api/options.h"
#include "spirv/text.h"
#include "llvm/input.h"

// What the caller gets. It keeps its job until the caller is done with the output, which lets a
// command skip the teardown altogether.
struct FerryResult {
  Job job;
  Slice output;
  bool is_spirv; // the output
  FerrySpecConstant *spec_constants;
  size_t spec_constant_count;
  const FerryReflection *reflection;
  FerryError error;
  FerryWarning *warnings;
  size_t warning_count;
  Text log;
};

// One call of the library while it lasts. An error is located by where its readers stand.
typedef struct Translation Translation;
struct Translation {
  FerryResult *result;
  Job *job;
  void (*work)(Translation *);
  FerryOptions options;
  Slice source; // the file that is being read
  const FerryInput *inputs;
  size_t input_count;
  Input input;
  TextInput text;
  Parser parser;
  Ir ir;
};

// Runs `work`, and turns a fault into the result's error. `module` is the caller's own, or NULL.
// Returns NULL if there is no memory for a result.
FerryResult *run_on_inputs(void (*work)(Translation *), const FerryOptions *options,
                           const FerryInput *inputs, size_t count, LLVMModuleRef module);

static inline FerryResult *run_translation(void (*work)(Translation *), const FerryOptions *options,
                                           Slice source, LLVMModuleRef module) {
  return run_on_inputs(work, options, &(FerryInput){NULL, source.start, source.length}, 1, module);
}

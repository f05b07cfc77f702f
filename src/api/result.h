#pragma once

#include "api/options.h"
#include "lift/lift.h"
#include "spirv/text.h"
#include "llvm/input.h"

// A translation from start to end. It keeps its job until the caller is done with the output, which
// lets a command skip the teardown altogether.
struct FerryResult {
  Job job;
  FerryOptions options;
  Input input;
  TextInput text;
  Parser parser;
  Ir ir;
  Slice source, output;
  bool is_spirv; // the output
  FerrySpecConstant *spec_constants;
  size_t spec_constant_count;
  FerryError error;
  FerryWarning *warnings;
  size_t warning_count;
};

// `bytes` is the input, if that is no module. Returns NULL if memory ran out.
FerryResult *result_create(const FerryOptions *options, const void *bytes, size_t size);

// Runs `work(result)`, and turns a fault into the result's error. A NULL result stays NULL.
FerryResult *result_run(FerryResult *result, void (*work)(void *));

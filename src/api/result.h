#pragma once

#include "api/options.h"
#include "llvm/input.h"

// A translation from start to end. It keeps its job until the caller is done with the output, which
// lets a command skip the teardown altogether.
struct FerryResult {
  Job job;
  FerryOptions options;
  Input input;
  Ir ir;
  Slice source, output;
  bool is_spirv; // the output
  FerryError error;
};

FerryResult *result_create(const FerryOptions *options);

// Runs `work(result)`, and turns a fault into the result's error. A NULL result stays NULL.
FerryResult *result_run(FerryResult *result, void (*work)(void *));

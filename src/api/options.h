#pragma once

#include "ferry.h"
#include "spirv/target.h"

struct FerryOptions {
  Target target; // without what the module's triple adds
  bool writes_text;
  char complaint[256];
};

// NULL gives the defaults.
FerryOptions options_or_defaults(const FerryOptions *options);

#pragma once

#include "ferry.h"
#include "lift/lift.h"
#include "program/options.h"
#include "spirv/target.h"

struct FerryOptions {
  Target target; // the limits; the triple adds the rest
  Options forward;
  bool writes_text;
  bool gives_no_warnings;
  bool describes_regions;
  bool has_code_space;
  FerrySpirvForm spirv_form;
  bool validates;
  bool limits_input;        // to the target's version and extensions
  char tools_library[1024]; // empty for the usual places
  Dialect dialect;
  bool has_builtin_globals, names_all_arguments, keeps_specializations;
  char atomic_qualifier[64];
  Specialization *specializations; // on the heap
  size_t specialization_count;
  char complaint[512];
};

// NULL gives the defaults.
FerryOptions options_or_defaults(const FerryOptions *options);

// A libFuzzer target for the names of functions: they are demangled, and mangled again.
#include "fuzzer.h"
#include "mapping/builtins/mangling.h"

typedef struct {
  Job job;
  Slice symbol;
} Attempt;

static bool is_within(Slice part, Slice whole) {
  return !part.length ||
         (part.start >= whole.start && part.start + part.length <= whole.start + whole.length);
}

static void demangle_and_mangle(void *argument) {
  Attempt *attempt = argument;
  Arena *arena = &attempt->job.arena;
  Demangled function = demangle(arena, attempt->symbol);
  require(is_within(function.name, attempt->symbol), "the name is part of the symbol");
  FOR_EACH (parameter, &function.parameters) {
    require(parameter->base <= BASE_NAMED && is_within(parameter->name, attempt->symbol),
            "a parameter's type is a known one, or is named in the symbol");
    Slice name = slice_of(type_name(arena, *parameter));
    take_type_name(&name, &(SourceType){0});
  }
  mangle(arena, "f", function.parameters.items, function.parameters.count, "U7_Atomic");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Attempt attempt = {.symbol = {(const char *)bytes, size}};
  job_init(&attempt.job);
  require(job_run(&attempt.job, demangle_and_mangle, &attempt), "no name is an error");
  job_destroy(&attempt.job);
  return 0;
}

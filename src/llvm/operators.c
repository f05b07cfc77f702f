#include "llvm/operators.h"

#include "support/vector.h"

#define NO_THROW "RKSt9nothrow_t"
#define ALIGNED "St11align_val_t"

PlainerOperator plainer_operator(Arena *arena, Slice name) {
  bool is_array = slice_starts_with(name, "_Zna") || slice_starts_with(name, "_ZdaPv");
  bool allocates = slice_take(&name, "_Znw") || slice_take(&name, "_Zna");
  if (!allocates && !slice_take(&name, "_ZdlPv") && !slice_take(&name, "_ZdaPv"))
    return (PlainerOperator){0};
  const char *size = slice_take(&name, "m") ? "m" : slice_take(&name, "j") ? "j" : "";
  const char *aligned = slice_take(&name, ALIGNED) ? ALIGNED : "";
  bool is_variant = slice_take(&name, NO_THROW) || (!allocates && *size);
  if (name.length || (!is_variant && !is_array))
    return (PlainerOperator){0};
  is_array &= is_variant;
  if (allocates)
    return (PlainerOperator){JOIN(arena, is_array ? "_Zna" : "_Znw", size, aligned)};
  return (PlainerOperator){JOIN(arena, is_array ? "_ZdaPv" : "_ZdlPv", aligned), *size};
}

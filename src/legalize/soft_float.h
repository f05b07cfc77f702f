// Floating-point arithmetic on integers: exact, subnormals included, and in any rounding mode.
#pragma once

#include "llvm/helper.h"

typedef enum {
  ROUND_TO_ODD,
  ROUND_TOWARD_ZERO,
  ROUND_UPWARD,
  ROUND_DOWNWARD,
  ROUND_TIES_AWAY,
  ROUND_TO_NEAREST,
} Rounding;

typedef enum { SOFT_FMA, SOFT_DIVIDE, SOFT_REMAINDER, SOFT_ROOT, SOFT_LDEXP } SoftOperation;

// On scalars or vectors of at most 64 bits a lane. Any mode but ROUND_TO_ODD will do.
Value build_soft_float(Ir *ir, Helpers *helpers, SoftOperation operation, Rounding rounding,
                       const Value *arguments);

// On the bits, so that NaNs and subnormals stay as they are. The first gives integers.
Value build_magnitude(Ir *ir, Value value);
Value build_copy_sign(Ir *ir, Value magnitude, Value source);

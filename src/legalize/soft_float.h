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

typedef enum {
  SOFT_FMA,
  SOFT_ADD,
  SOFT_MULTIPLY,
  SOFT_DIVIDE,
  SOFT_REMAINDER,
  SOFT_ROOT,
  SOFT_LDEXP,
} SoftOperation;

// On scalars or vectors of at most 64 bits a lane. Any mode but ROUND_TO_ODD will do.
Value build_soft_float(Ir *ir, Helpers *helpers, SoftOperation operation, Rounding rounding,
                       const Value *arguments);

// Of two scalars: IEEE's remainder, and the quotient's sign and low 7 bits.
Value build_soft_remquo(Ir *ir, Helpers *helpers, Value x, Value y);

Value build_soft_from_integer(Ir *ir, Helpers *helpers, Value value, bool is_signed, Type type,
                              Rounding rounding);

// These take a float's bits, and the first gives bits too, so that the target needn't have the
// type.
Value build_soft_resize(Ir *ir, Helpers *helpers, Value bits, Type from, Type to,
                        Rounding rounding);
Value build_half_to_float(Ir *ir, Value bits);

// On the bits, so that NaNs and subnormals stay as they are. The first two give integers.
Value build_magnitude(Ir *ir, Value value);
Value build_ordinal(Ir *ir, Value value); // signed integers in the same order, with one zero
Value build_copy_sign(Ir *ir, Value magnitude, Value source);

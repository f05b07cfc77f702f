// OpenCL's operations on numbers as plainer IR, GLSL.std.450 and libclc. They are expanded as
// intrinsics are: at the call's own types, and the walk visits what they build.
#pragma once

#include "legalize/intrinsics/expansion.h"
#include "legalize/opencl/opencl.h"

#define PI 3.14159265358979323846

typedef struct {
  Operation operation;
  Expansion *expand; // NULL ends a table
  unsigned variant;
  const char *intrinsic; // the Use's name
} ArithmeticRow;

extern const ArithmeticRow integer_rows[], float_rows[], math_rows[], conversion_rows[],
    lane_rows[];

static inline const Callee *callee_of(const Use *use) {
  return classify_call(use->legalizer->callees, use->call);
}

// arithmetic.c
Expansion expand_as_intrinsic; // on all the arguments
Expansion expand_as_float;     // the same operation, in place of one on narrower floats
Value build_truth(const Use *use, Value condition); // as the call's type has it

// math.c
Lowering emulate_division, emulate_remainder, emulate_contraction;
bool has_fused_instruction(const Legalizer *legalizer);

// Within 2.5 and 2 ulps.
Value build_close_quotient(Ir *ir, Value dividend, Value divisor);
Value build_close_root(Ir *ir, Value value);

// shortcuts.c. On floats, and the second on one. Its operation is log or log2.
Value build_exact_quotient(Legalizer *legalizer, Value dividend, Value divisor);
Value build_logarithm(Legalizer *legalizer, Operation operation, Value value);

// conversions.c
Lowering emulate_cast;
Value build_saturation(Ir *ir, Value value, bool is_signed, Type type, bool gives_signed);

// libclc.c. The arguments and the result are scalars. A function that stores a `second` result
// gives a pair.
Value call_libclc(Legalizer *legalizer, const char *name, Type second, const Value *arguments,
                  size_t count);

// corrections.c. The same, within OpenCL's bounds.
Value call_corrected(Legalizer *legalizer, Operation operation, Type second, const Value *arguments,
                     size_t count);

// libclc.c. Barely over half an ulp from x y + z, and exact for a product's error, unless that
// underflows.
Value build_close_fma(Legalizer *legalizer, Value x, Value y, Value z);

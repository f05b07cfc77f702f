// Expansions of intrinsics into plainer IR. They work at the call's own types, whatever those are,
// and may use other intrinsics: the walk visits what they build.
#pragma once

#include "legalize/legalizer.h"

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  Value call;
  Type type;  // of the result
  Slice name; // without "llvm.", and without the part that a row ending in "*" matched
  const Value *arguments;
  unsigned count;
  unsigned variant; // from the row
  bool is_direct;   // the target has the intrinsic as one operation, for legal types
} Use;

// Returns NULL to leave a direct intrinsic as it is.
typedef Value Expansion(const Use *use);

enum {
  SIGNED = 1,
  SATURATING = 2,
  GREATEST = 4, // of a minimum or maximum
  LEADING = 8,  // of zeros
  RIGHTWARD = 16,
  KEEPS_NAN = 32,
  OPCODE_SHIFT = 8,
};
#define OPCODE(name) (LLVM##name << OPCODE_SHIFT)

static inline LLVMOpcode variant_opcode(const Use *use) {
  return use->variant >> OPCODE_SHIFT;
}

static inline bool is_native(const Use *use) {
  return use->is_direct && has_arithmetic(use->legalizer, use->type);
}

// forms.c. The form is empty where the verifier has checked everything.
const char *intrinsic_form(Slice name);
void check_form(Ir *ir, Value call, const char *form);

// integers.c
Expansion expand_abs, expand_extreme, expand_three_way, expand_with_overflow, expand_saturating;
Expansion expand_saturating_shift, expand_fixed_point, expand_funnel_shift, expand_reversal;
Expansion expand_population, expand_zero_count, expand_carryless_product;

// floats.c
Expansion expand_float_extreme, expand_sign_operation, expand_class_test, expand_canonicalize;
Expansion expand_frexp, expand_integer_exponent, expand_modf, expand_sine_and_cosine;
Expansion expand_rounding_to_integer, expand_saturating_conversion, expand_half_conversion;
Expansion expand_rounded_truncation, expand_fused, expand_multiply_add;
bool keeps_multiply_add(const Legalizer *legalizer, Type type); // as one operation
Rounding rounding_named(Value metadata);
Value build_rounded_integer(const Use *use, const char *rounding); // by the intrinsic of that name
Value build_rounded_conversion(Ir *ir, LLVMOpcode opcode, Value value, Type type, Value mode);

// vectors.c
Expansion expand_reduction, expand_reverse, expand_splice, expand_subvector_extraction;
Expansion expand_subvector_insertion, expand_interleave, expand_deinterleave, expand_steps;
Expansion expand_active_lanes, expand_first_true_lane, expand_last_active_lane, expand_compress;
Expansion expand_match, expand_partial_reduction, expand_transpose, expand_matrix_product;
Value build_steps(Ir *ir, Type type);

// The step of a reduction such as "add" or "fmin", on scalars or vectors.
Value build_reduction_step(Ir *ir, Slice name, Value left, Value right);

// memory.c, masked.c
Expansion expand_copy, expand_move, expand_fill, expand_pattern_fill;
Expansion expand_pointer_mask, expand_relative_load;
Expansion expand_masked_load, expand_masked_store, expand_histogram, expand_matrix_access;
enum { CONSECUTIVE, SCATTERED, PACKED }; // where the lanes of a masked access are

// decorated.c
Expansion expand_constrained, expand_predicated;
LLVMOpcode opcode_named(Slice name); // as textual IR has it, or 0
Value build_masked_load(const Use *use, unsigned layout, Value place, unsigned alignment,
                        Value mask, Value otherwise);
Value build_masked_store(const Use *use, unsigned layout, Value value, Value place,
                         unsigned alignment, Value mask);

// ../annotations.c
Expansion expand_annotation;

// SPIR-V to LLVM IR. The input is untrusted: whatever LLVM would assume is checked before it is
// asked, and each function is verified once it is built.
#pragma once

#include "mapping/builtins/from_spirv.h"
#include "spirv/parser.h"
#include "llvm/spaces.h"

// A value for a specialization constant: its bits, or a number to round to the constant's type.
typedef struct {
  uint32_t id, size;
  uint64_t bits;
  bool is_offer; // it has no size, and the module need not have the id
  bool is_real;
  double real;
} Specialization;

typedef struct {
  Dialect dialect;
  const char *atomic_qualifier;
  const Specialization *specializations; // of those with one id, the last applies
  size_t specialization_count;
  bool has_code_space;
  bool keeps_specializations; // that aren't given a value
  bool has_builtin_globals;   // in DIALECT_SPIRV
  bool names_all_arguments, keeps_auxiliary_data;
  SpaceMap spaces; // from SPIR's numbers to those that the IR is to have
} LiftOptions;

// Fills the empty module of `ir`.
void lift_module(Ir *ir, Parser *parser, const LiftOptions *options);

typedef struct {
  uint32_t id, bits;
  bool is_float;
} SpecConstant;

typedef VECTOR(SpecConstant) SpecConstants;

SpecConstants list_spec_constants(Parser *parser);

// What a call to each function means. A function is classified once, from its declaration.
#pragma once

#include "mapping/builtins/encodings.h"
#include "mapping/builtins/notation.h"
#include "spirv/target.h"

typedef enum {
  CALLEE_FUNCTION,  // defined in the module, or imported
  CALLEE_OPERATION, // one SPIR-V operation, whose operands are the arguments
  CALLEE_OPENCL,    // a builtin that needs the steps of its row
  CALLEE_INTRINSIC, // an intrinsic that is no operation
} CalleeKind;

typedef struct {
  CalleeKind kind;
  Operation operation;
  const Builtin *row;       // of an OpenCL builtin
  NameParts parts;          // the rounding and saturation apply to CALLEE_OPERATION too
  Recoding recoding;        // if the operation is a conversion of narrow floats
  Slice intrinsic;          // its name, or empty
  uint8_t used_arguments;   // of an intrinsic, a bit for each
  bool has_unsigned_texels; // by its name, which the call's image operands may not repeat
  size_t parameter_count;   // that the next two describe
  Type *pointees;           // according to the mangled name or the row; NULL where unknown
  Type *handles;            // likewise, the handle that each parameter stands for
} Callee;

typedef struct {
  Ir *ir;
  const Target *target;
  Map known;
  Map declarations; // of the operations that have been built, by type
} Callees;

// A function that the module defines is never a builtin, so classify it before dropping its body.
const Callee *classify(Callees *callees, Value function);

// What an instruction calls directly. Anything else gets a CALLEE_FUNCTION without an operation.
const Callee *classify_call(Callees *callees, Value instruction);

// LLVM may give its address to another function, which must not inherit what is known of it.
void delete_function(Callees *callees, Value function);

static inline Type callee_pointee(const Callee *callee, size_t index) {
  return index < callee->parameter_count ? callee->pointees[index] : NULL;
}

// The built-in variable of a name such as "__spirv_BuiltInWorkgroupId", or NULL.
const SpirvEntry *builtin_variable_named(Slice name);

// The type that the environment prescribes for it, or NULL if Ferry knows of none.
Type builtin_variable_type(const Callees *callees, SpvBuiltIn builtin);

// The unmangled name of the function that stands for an operation, such as
// "__spirv_ConvertFToU_Ruint2_sat". `result` is mentioned where the operands don't determine it.
const char *operation_name(const Ir *ir, Operation operation, Type result, const NameParts *parts);

// Whether an intrinsic is one of those that tell a shader's structurizer which invocations
// converge.
static inline bool is_convergence_mark(Slice intrinsic) {
  return slice_is(intrinsic, "sideeffect") ||
         slice_starts_with(intrinsic, "experimental.convergence.");
}

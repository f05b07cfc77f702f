// Reads the builtin table backwards: a SPIR-V operation becomes a call that a runtime's library
// defines, with plain IR around it. The operands come from untrusted input, and may have any types.
#pragma once

#include "mapping/builtins/callee.h"
#include "llvm/build.h"
#include "llvm/spaces.h"

// A call of read_imagei or write_imagei has this attribute if the instruction didn't say that its
// texels are signed, which leaves that to the image's format.
#define EITHER_SIGN_ATTRIBUTE "spirv-texels-of-either-sign"

typedef enum { DIALECT_CL12, DIALECT_CL20, DIALECT_SPIRV } Dialect;

// A value, with what its LLVM type no longer tells.
typedef struct {
  Value value;
  Type handle;   // the target type of a handle, even where the value is a pointer
  Type pointee;  // a number or handle, or else NULL
  Value sampler; // of a sampled image, whose value is then the image
} Argument;

typedef struct {
  Operation operation;
  Type result;
  NameParts parts; // the rounding and saturation of a conversion
  Argument *operands;
  size_t count;
} Invoked;

typedef struct {
  Ir *ir;
  Dialect dialect;
  const char *atomic_qualifier;
  Map first_rows;         // one more than the index of each operation's first row
  uint16_t *next_row;     // likewise, of the next with the same operation
  const SpaceMap *spaces; // that the module is going to have
} Namer;

// A builtin's symbol. Its parameters' address spaces are those that they are going to be.
const char *builtin_symbol(const Namer *namer, const char *name, const SourceType *parameters,
                           size_t count, const char *atomic_qualifier);

void namer_init(Namer *namer, Ir *ir, Dialect dialect, const char *atomic_qualifier);

// The call of an OpenCL C builtin, or NULL if none fits or the dialect is SPIR-V's own.
Value build_opencl_call(Namer *namer, const Invoked *invoked);

// The call of the "__spirv_" function, which any operation has.
Value build_spirv_call(Namer *namer, const Invoked *invoked);

Values values_of(const Ir *ir, const Invoked *invoked); // its operands'

// ---- For the irregular families ----------------------------------------------------------------

typedef struct {
  Value values[MOST_SLOTS];
  SourceType types[MOST_SLOTS];
  size_t count;
} CallArguments;

SourceType source_type_of_argument(const Ir *ir, Argument argument, bool is_signed);
void add_argument(Ir *ir, CallArguments *arguments, Argument argument, bool is_signed);

Value build_spill(Ir *ir, Value value); // a new stack slot that holds the value

typedef enum { EFFECTS_ANY, EFFECTS_NONE } Effects;

Effects effects_of(const Invoked *invoked);
Value call_symbol(Ir *ir, const char *symbol, Type result, const Value *values, size_t count,
                  Effects effects);

// A name that starts with "__" isn't mangled.
Value build_named_call(Namer *namer, const char *name, Type result, const CallArguments *arguments,
                       Effects effects);

// Cuts or pads the lanes of a number with zeros, and resizes them. NULL if the kinds differ.
Value build_reshaped(Ir *ir, Value value, Type type, bool is_signed);

bool lacks_group_overload(const Ir *ir, const Invoked *invoked);
Value call_group_in_pieces(Namer *namer, const Invoked *invoked);
Value call_image_builtin(Namer *namer, const Invoked *invoked);
Value call_enqueue_builtin(Namer *namer, const Invoked *invoked);

// Itanium name mangling, both ways, for the types that OpenCL C builtins take.
#pragma once

#include "llvm/ir.h"

typedef enum {
  BASE_UNKNOWN, // also a pointer, as a pointee
  BASE_VOID,
  BASE_BOOL,
  BASE_CHAR,
  BASE_UCHAR,
  BASE_SHORT,
  BASE_USHORT,
  BASE_INT,
  BASE_UINT,
  BASE_LONG,
  BASE_ULONG,
  BASE_HALF,
  BASE_FLOAT,
  BASE_DOUBLE,
  BASE_BFLOAT,
  BASE_NAMED, // a handle, enumeration or class
} Base;

enum { QUALIFIER_CONST = 1, QUALIFIER_VOLATILE = 2, QUALIFIER_ATOMIC = 4 };

// A type as source code has it. For a pointer, the other fields describe the pointee.
typedef struct {
  Base base;
  unsigned lanes; // 0 for a scalar
  Slice name;     // of BASE_NAMED
  bool is_pointer;
  unsigned qualifiers;
  unsigned space;
} SourceType;

typedef VECTOR(SourceType) SourceTypes;

typedef struct {
  Slice name;
  bool is_mangled;
  SourceTypes parameters; // as many as could be understood
  SourceType result;      // which only a template's name has
} Demangled;

// A symbol that isn't a mangled function outside any namespace is its own name.
Demangled demangle(Arena *arena, Slice symbol);

// `atomic_qualifier` is the spelling of _Atomic; clang's is "U7_Atomic".
const char *mangle(Arena *arena, const char *name, const SourceType *parameters, size_t count,
                   const char *atomic_qualifier);

bool is_signed_base(Base base);
bool is_unsigned_base(Base base);
bool is_float_base(Base base);

// OpenCL C's spelling of a scalar or vector, such as "uchar4".
bool take_type_name(Slice *text, SourceType *type);
const char *type_name(Arena *arena, SourceType type);

// The LLVM type of a scalar, vector or handle, ignoring `is_pointer`; NULL for anything else.
Type llvm_type_of(const Ir *ir, SourceType type);
SourceType source_type_of(const Ir *ir, Type type, bool is_signed);

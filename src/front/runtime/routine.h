// The routines of C's library and of compiler-rt, which get a body if the program has none for
// them.
#pragma once

#include "front/front.h"
#include "llvm/build.h"

// The builder is in the function's empty entry block.
typedef struct {
  Program *program;
  Ir *ir;
  Value function;
  const Value *arguments;
  size_t count;
  Type result;
  Slice name; // as its row has it
  unsigned variant;
} Routine;

// Returns the result, if the routine has one.
typedef Value RoutineBody(const Routine *routine);

// A signature has a letter for the result and for each parameter, or is "*" for any: v void, i any
// integer, p a pointer, f a float, h a float or its 16 bits, = the type of the first parameter that
// is no pointer, 2 any type of twice its size.
typedef struct {
  const char *names; // between spaces
  const char *signature;
  RoutineBody *body;
  unsigned variant;
} RoutineRow;

// Each ends with a row of zeros. The names of math also have forms that end in f and l.
extern const RoutineRow string_routines[], math_routines[], arithmetic_routines[],
    complex_routines[];

static inline Value as_result(const Routine *routine, Value integer, bool is_signed) {
  return build_resize(routine->ir, integer, routine->result, is_signed);
}

// The types that each operation takes and gives, by the "Instructions" of the specifications of
// SPIR-V, OpenCL.std, GLSL.std.450 and the extensions. The grammar knows only how many there are.
#pragma once

#include "mapping/builtins/table.h"

// A pattern has a word for the result and then for each operand; the last word repeats. A leading
// '!' says that check_special_operands has more rules.
//   -  void     .  anything else     =  the result's type     ^  the previous operand's type
//   f i b       float, integer, boolean;  F  any float, bfloat too
//   n s         number, number or boolean;  N  any number
//   w g e       i32, 32-bit float, the result's lane type
//   z           an integer that becomes a size_t
//   j k         an integer as wide, or half as wide, as the result's lanes
// These have as many lanes as the result, unless a second character follows:
//   1 to 4      so many;  +  a vector;  <  at most 4;  x  3 or 4;  ?  any number;  0  a matrix
//   %Name       a handle of OpTypeName, with a pipe's access after it
//   *           a pointer, with a letter for its storage and one for its pointee
// Storage is A any, R readable, W writable, G generic or C global. The pointee becomes
//   = e w       as above                  h y E D  half, bytes, events, device events
//   a digit     that operand's type       l        the first operand's lane type
//   _           what its name says        t        the same, but never untyped
//   ^           the same as the last one  .        anything
const char *pattern_of(Operation operation); // or NULL

Slice operand_word(const char *pattern, size_t index);

typedef struct {
  char kind, detail, pointee; // the letters of a word
} OperandForm;

OperandForm form_of(Slice word);

// What a word says that its operand points to, or NULL if the operation's types don't tell.
Type implied_pointee(const Ir *ir, OperandForm form, Type result, Values operands);

// ---- checks.c ----------------------------------------------------------------------------------

static inline bool is_extension(Operation operation) {
  enum { FIRST_EXTENSION_OPCODE = 4096 };
  return operation_set(operation) == OPERATION_CORE && operation >= FIRST_EXTENSION_OPCODE;
}

// Whether the result is a boolean, which a call may give as an integer.
bool gives_truth(Operation operation);

// Rejects the types that the operation's pattern, which it must have, doesn't allow.
void check_pattern(Ir *ir, Operation operation, Type result, Values operands);

// Likewise for a call that is to be lowered, which must also have enough arguments.
void check_operation_types(Ir *ir, Value call, Operation operation);

_Noreturn void reject_operand_type(Ir *ir, Operation operation, size_t index, Type type);
_Noreturn void reject_result_type(Ir *ir, Operation operation, Type type);

// Reads the names and signatures of the builtin table, whose notation table.h explains.
#pragma once

#include "mapping/builtins/table.h"

// What the marks in a name stand for.
typedef struct {
  SourceType type; // the result of a conversion; `lanes` serves every name
  bool saturates, is_rounded;
  SpvFPRoundingMode rounding;
  SpvGroupOperation group_operation;
  unsigned element_bits; // of a block transfer
} NameParts;

bool name_matches(const char *pattern, Slice name, NameParts *parts);
const char *name_from_parts(Arena *arena, const char *pattern, const NameParts *parts);
bool row_is_mangled(const Builtin *row);

// "_rte" and the like, by mode. The function takes one if the text starts with it.
extern const char *const rounding_suffixes[SpvFPRoundingModeRTN + 1];
bool take_rounding_suffix(Slice *text, NameParts *parts);

typedef struct {
  char letter;
  bool is_pointer, is_generic, is_optional;
  unsigned qualifiers;
} Slot;

enum { MOST_SLOTS = 10 };

typedef struct {
  Slot result, parameters[MOST_SLOTS];
  size_t count;
  bool is_variadic;
} Signature;

Signature read_signature(const Builtin *row);

// The handle type that a letter stands for; NULL for an image, and for other letters.
Type letter_handle_type(const Ir *ir, char letter);
bool is_handle_letter(char letter);

// Whether a letter for a number allows this one. Any other letter allows everything.
bool letter_allows(char letter, SourceType type);

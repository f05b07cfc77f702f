// The frame of the three steps that replace each value of some types by parts of other types. The
// parts depend on the type alone, so any producer fits any consumer.
#pragma once

#include "legalize/legalizer.h"

typedef struct Splitter Splitter;

typedef struct {
  bool (*splits)(Legalizer *legalizer, Type type);

  // Between a whole value and its parts. These fold constants, and otherwise serve where a value
  // has to stay whole: at a builtin, or as an address on a target with narrow integers.
  Values (*split)(Legalizer *legalizer, Value whole);
  Value (*join)(Legalizer *legalizer, Type type, Values parts);

  // Builds the parts of the result, or the one value that replaces it if its type isn't split.
  // Returns false to keep the instruction as it is. Phis are seen to already.
  bool (*rewrite)(Splitter *splitter, Value instruction, Values *result);
} SplitRules;

struct Splitter {
  Legalizer *legalizer;
  Ir *ir;
  const SplitRules *rules;
  Map parts;
  Values replaced, phis;
};

Splitter start_splitting(Legalizer *legalizer, const SplitRules *rules);
void split_function(Splitter *splitter, Value function);

// A value whose type isn't split is its own one part.
Values parts_of(Splitter *splitter, Value value);
void set_parts(Splitter *splitter, Value value, Values parts);

// Whether the value, which may be NULL, has been split and is about to go.
bool has_only_parts(const Splitter *splitter, Value value);
void follow_debug_values(Splitter *splitter, Value function);

// Whether the result or an operand has a type that is split.
bool involves_split_type(Splitter *splitter, Value instruction);

Values new_parts(Ir *ir, size_t count);
Values one_part(Ir *ir, Value value);

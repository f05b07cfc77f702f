// What the files that read debug information share. While the code is lifted, the instructions are
// only gathered. They become LLVM's nodes at the end, when whatever they name is defined.
#pragma once

#include "lift/debug/debug.h"
#include "mapping/debug/tables.h"

typedef struct {
  const uint32_t *items;
  size_t count;
} Ids;

typedef struct Note {
  const struct Note *next;
  DebugField field;
  uint64_t number;
  Ids links;
} Note;

// An instruction that describes something.
typedef struct Description {
  uint32_t id;
  unsigned opcode;
  DebugSet set;
  Ids operands;
  const Note *notes;
  bool is_started, is_note, is_attached;

  DebugKind kind; // this and all below are settled when it is built
  DebugRef node;  // NULL if it is malformed
  DebugRef file;
  uint64_t size; // in bits; of a subrange, its count
  bool is_unsigned, is_definition;
  struct Description *unit;
  struct Description *function; // the definition that it lies in, or is
  DebugRefs retained, globals, imports, macros, enums;
} Description;

// An instruction's operands and notes, by what they stand for.
typedef struct {
  uint64_t variant; // the operand in the place of DI_TAG, which only a note gives
  uint64_t numbers[DI_FIRST_STRING];
  Ids links[DI_FIELD_COUNT];
} Decoded;

// A change of line or scope, or a record, at some place in a block.
typedef struct {
  Block block;
  Value after; // NULL at the start
  uint32_t scope, inlined_at, file, line, column;
  const Description *record;
} Event;

typedef struct DebugReader {
  Lifter *lifter;
  Ir *ir;
  Map descriptions;   // by id
  Map strings, files; // the nodes for each OpString
  Map subprograms;    // the Description of each function
  Map arguments;      // the variable for each of a function's argument numbers
  VECTOR(Description *) all, definitions;
  VECTOR(Event) events;
  Event position;
  Description *first_unit;
  DebugRef producer;
  DebugRefs units;
  uint64_t dwarf_version;
  bool is_optimized; // as any function is
  bool has_literal_arguments;
  unsigned depth;
} DebugReader;

static inline void warn_of_dropped(const DebugReader *reader, const char *what) {
  ir_warn(reader->ir, "the debug information loses %s", what);
}

// ---- decode.c ----------------------------------------------------------------------------------

Description *description_of(const DebugReader *reader, uint32_t id);
Decoded decode(DebugReader *reader, const Description *description);
uint64_t decode_number(DebugReader *reader, DebugSet set, uint32_t word);

// Each returns NULL if the id is no such thing.
Value integer_constant(DebugReader *reader, uint32_t id);
DebugRef string_node(DebugReader *reader, uint32_t id);
DebugRef file_node(DebugReader *reader, uint32_t id);      // of an OpString or a DebugSource
DebugRef make_text(const DebugReader *reader, Slice text); // NULL if it is empty
DebugRef unknown_file(const DebugReader *reader);

static inline uint32_t first_id(Ids ids) {
  return ids.count ? ids.items[0] : 0;
}

// Lets each description know what others say about it.
void gather_notes(DebugReader *reader);

// ---- nodes.c, types.c --------------------------------------------------------------------------

#define KINDS(kind) (1U << NODE_##kind)
enum {
  TYPE_KINDS = KINDS(BASIC_TYPE) | KINDS(DERIVED_TYPE) | KINDS(COMPOSITE_TYPE) | KINDS(SIGNATURE) |
               KINDS(STRING_TYPE),
  LOCAL_SCOPE_KINDS = KINDS(SUBPROGRAM) | KINDS(BLOCK),
  SCOPE_KINDS =
      LOCAL_SCOPE_KINDS | KINDS(UNIT) | KINDS(NAMESPACE) | KINDS(MODULE) | KINDS(COMPOSITE_TYPE),
};

// A node in the making.
typedef struct {
  DebugReader *reader;
  Description *self;
  Decoded decoded;
  DebugNode node;
} Sketch;

// Builds the id's node if need be. NULL unless it is well formed and of one of these kinds.
Description *built(DebugReader *reader, uint32_t id, unsigned kinds);
DebugRef built_node(DebugReader *reader, uint32_t id, unsigned kinds);
void complete_node(DebugReader *reader, Description *self);

DebugRef make_list(const DebugReader *reader, DebugRefs nodes); // NULL if it is empty
DebugRef built_signature(DebugReader *reader, Ids link);
DebugRef bound_node(DebugReader *reader, Ids link);

// Each tells whether the sketch makes a valid node.
bool sketch_derived_type(Sketch *sketch);
bool sketch_composite_type(Sketch *sketch);
bool sketch_signature(Sketch *sketch);
DebugRef unknown_type(const DebugReader *reader);

// ---- expressions.c, code.c ---------------------------------------------------------------------

DebugRef build_expression(DebugReader *reader, const Description *expression);

// Whether the expression is about all of a variable or, as LLVM demands, a proper part of it.
bool fits_variable(DebugRef expression, uint64_t variable_size);

void attach_to_code(DebugReader *reader);

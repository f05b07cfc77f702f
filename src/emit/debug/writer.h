// What the files that write debug information share. Functions only reserve ids for the nodes that
// they mention; the nodes are written at the end of the module, each after those that it needs.
#pragma once

#include "emit/debug/debug.h"
#include "mapping/debug/tables.h"
#include "llvm/flow.h"

// A node's place in the module.
typedef struct {
  DebugRef node;
  const DebugForm *form; // NULL if the set has nothing for it
  Id id;
  Id as_type;     // what a valid module may name where it means this type; 0 until it is written
  Id basic;       // the basic type that this one is, typedefs aside
  Id declaration; // of a composite type, for what has to come before it
  Id owner;       // the composite type that lists this member
  Id symbol;      // of a function or a global variable
  DebugRef unit;  // the first that led to it
  uint8_t visits;
  bool is_written;
} DebugEntry;

typedef VECTOR(DebugEntry *) DebugEntries;

typedef struct {
  Id id;
  Value constant;
} LateConstant;

// The lines and scope in force in the current block.
typedef struct {
  Block block;
  DebugRef location, file;
  uint32_t line, column;
  Id scope, inlined_at;
} DebugPosition;

struct DebugWriter {
  Emitter *emitter;
  Ir *ir;
  DebugSet set;
  Id set_id, void_id;
  Id older_set_id; // of the 100 set, in a module that has the 200 set too
  DebugRefs units;
  DebugRef unit; // that is being worked on
  Map entries;   // of nodes
  Map strings;   // the id of each string's and each file's OpString
  Map sources;   // the id of each file's DebugSource
  Id none, empty_string, note_names[DI_FIELD_COUNT]; // 0 until they are needed
  Map constants;                                     // the id of each of `late_constants`
  DebugEntries requested, templates, kernels;
  VECTOR(LateConstant) late_constants;
  Words notes;           // for each, its operand count and its operands
  Dominators dominators; // of the current function, once they are needed
  DebugPosition position;
};

// ---- words.c -----------------------------------------------------------------------------------

#define LOST_LOCATIONS "locations of variables that SPIR-V can't express"
void warn_of_debug_loss(DebugWriter *writer, const char *what);

void write_debug(DebugWriter *writer, Words *to, Id id, unsigned opcode, const uint32_t *operands,
                 size_t count);
void define_debug(DebugWriter *writer, Id id, unsigned opcode, const uint32_t *operands,
                  size_t count);
void define_in_100_set(DebugWriter *writer, Id id, unsigned opcode, const uint32_t *operands,
                       size_t count);
Id intern_debug(DebugWriter *writer, unsigned opcode, const uint32_t *operands, size_t count);
Id debug_none(DebugWriter *writer);
Id debug_string(DebugWriter *writer, DebugRef string);
Id debug_text_id(DebugWriter *writer, Slice text);
Id debug_path(DebugWriter *writer, DebugRef file);
Id debug_source(DebugWriter *writer, DebugRef file);

// A literal or a constant, whichever the set has for small numbers.
uint32_t debug_number(DebugWriter *writer, uint64_t number);

// 0 if the value needs 64 bits and the module has no such integers.
Id debug_integer(DebugWriter *writer, uint64_t value, bool is_signed);

void note_number(DebugWriter *writer, Id subject, DebugField field, uint64_t number);
void note_links(DebugWriter *writer, Id subject, DebugField field, const Id *links, size_t count);
void write_notes(DebugWriter *writer);

// ---- expressions.c -----------------------------------------------------------------------------

// 0 if the set can't say it. With `is_indirect`, it ends by reading from the address.
Id debug_expression(DebugWriter *writer, DebugRef expression, bool is_indirect);

// The part of the variable that the expression is about, and nothing else.
Id debug_fragment(DebugWriter *writer, DebugRef expression);

// ---- order.c, nodes.c, lists.c -----------------------------------------------------------------

// Has the node written sooner or later. Its id is 0 if it won't be.
DebugEntry *request_node(DebugWriter *writer, DebugRef node);
void request_all(DebugWriter *writer, DebugRef list);
void write_requested(DebugWriter *writer);

DebugNode read_node(DebugRef node);
void fill_node(DebugRef node, DebugNode *fields); // the same without a copy
void write_node(DebugWriter *writer, DebugEntry *entry);

// What a valid module may name for a type, and what is meant.
Id valid_type(DebugWriter *writer, DebugRef type);
Id exact_id(DebugWriter *writer, DebugRef node);

bool is_member(const DebugEntry *entry);
uint64_t constant_count(DebugRef subrange);    // 0 if it is unknown
bool has_plain_dimensions(DebugRef subranges); // constant or unknown counts, and nothing else
void add_list(DebugWriter *writer, const DebugEntry *entry, DebugRef list, Words *operands);
void note_list(DebugWriter *writer, Id subject, DebugField field, DebugRef list);
void write_template(DebugWriter *writer, const DebugEntry *entry);

// ---- code.c ------------------------------------------------------------------------------------

void write_late_constants(DebugWriter *writer);

// Builds a module as words: one buffer for each section, joined at the end.
#pragma once

#include "spirv/requirements.h"

typedef uint32_t Id; // 0 is no id

// In the order of "Logical Layout of a Module", after the capabilities and extensions.
typedef enum {
  SECTION_IMPORTS,
  SECTION_MEMORY_MODEL,
  SECTION_ENTRY_POINTS,
  SECTION_EXECUTION_MODES,
  SECTION_SOURCE,
  SECTION_NAMES,
  SECTION_ALIASING,
  SECTION_DECORATIONS,
  SECTION_GLOBALS, // types, constants and variables
  SECTION_DECLARATIONS,
  SECTION_DEFINITIONS,
  SECTION_COUNT
} Section;

typedef struct {
  Arena *arena;
  Requirements requirements;
  Words sections[SECTION_COUNT];
  Id bound;
  Map interned; // from a hash of an instruction to its place in SECTION_GLOBALS
  Words operands;
} Builder;

// The pointer and count of a list of words.
#define WORDS(...)                                                                                 \
  (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define NO_WORDS NULL, 0

void builder_init(Builder *builder, Job *job, const Target *target);

static inline Id builder_new_id(Builder *builder) {
  return builder->bound++;
}

// Append an instruction to a section, or to a buffer that will go into one, and note what it needs.
void builder_write(Builder *builder, Words *to, SpvOp opcode, const uint32_t *operands,
                   size_t count);
void builder_write_result(Builder *builder, Words *to, SpvOp opcode, Id type, Id result,
                          const uint32_t *operands, size_t count);
void builder_add(Builder *builder, Section section, SpvOp opcode, const uint32_t *operands,
                 size_t count);

// Adds an instruction whose operands are words, a string and more words.
void builder_add_with_string(Builder *builder, Section section, SpvOp opcode,
                             const uint32_t *before, size_t before_count, Slice string,
                             const uint32_t *after, size_t after_count);

// The id of a type (`type` is 0) or constant, which is defined the first time it is asked for.
Id builder_intern(Builder *builder, SpvOp opcode, Id type, const uint32_t *operands, size_t count);

// Defines a type, constant or variable that is distinct from any other.
Id builder_define(Builder *builder, SpvOp opcode, Id type, const uint32_t *operands, size_t count);

// To import a non-semantic instruction set is to allow its extension.
Id builder_import(Builder *builder, const char *name);

void builder_name(Builder *builder, Id target, Slice name);

// `decoration` holds the decoration followed by its literals.
void builder_decorate(Builder *builder, Id target, const uint32_t *decoration, size_t count);

void spirv_append_string(Arena *arena, Words *words, Slice string);

Words builder_finish(Builder *builder);

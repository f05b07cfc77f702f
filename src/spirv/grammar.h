// SPIR-V's instructions, operands and enumerants, and what each needs. The tables are generated
// by tools/generate_grammar.py from Khronos' grammar and extra.grammar.json, whose entries also get
// the constants that spirv.h would have for them.
#pragma once

#include "grammar_tables.h"
#include "support/slice.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

// A version as the module header spells it.
#define SPIRV_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8)
#define SPIRV_VERSION_FORMAT(version) (unsigned)((version) >> 16), (unsigned)((version) >> 8 & 255)
#define SPIRV_LATEST_VERSION SPIRV_VERSION(1, 6)
#define SPIRV_NO_VERSION UINT32_MAX

enum { SPIRV_HEADER_WORDS = 5, SPIRV_MOST_OPERAND_WORDS = 65534 };

// The specification's universal limits: all that a consumer has to accept.
enum {
  SPIRV_MOST_MEMBERS = 16383,
  SPIRV_MOST_CASES = 16383,
  SPIRV_MOST_PARAMETERS = 255,
  SPIRV_MOST_LOCAL_VARIABLES = 524287,
  SPIRV_MOST_IDS = 4194303,
};

typedef enum { SPIRV_ONE, SPIRV_OPTIONAL, SPIRV_ANY_NUMBER } SpirvQuantifier;
typedef enum { SPIRV_ID, SPIRV_LITERAL, SPIRV_PAIR, SPIRV_CHOICE, SPIRV_MASK } SpirvCategory;

typedef struct {
  uint8_t kind;       // SpirvKind
  uint8_t quantifier; // SpirvQuantifier
} SpirvOperand;

typedef struct {
  const SpirvOperand *items;
  size_t count;
} SpirvOperands;

typedef struct {
  const uint16_t *items;
  size_t count;
} SpirvNumbers;

// An instruction, named without its "Op", or an enumerant.
typedef struct {
  const char *name;
  uint32_t value;
  uint32_t version;     // the first that has it without an extension, or SPIRV_NO_VERSION
  uint32_t leading_ids; // how many of the first operands are ids that must be there
  SpirvOperands operands;
  SpirvNumbers capabilities; // any one enables it; for a capability, those that it implies
  SpirvNumbers extensions;   // any one provides it before `version`
} SpirvEntry;

typedef struct {
  const SpirvEntry *items; // sorted by value; aliases follow the main name
  size_t count;
  SpirvNumbers by_name; // the items' places, in the order of their names
} SpirvTable;

typedef struct {
  const char *name;
  SpirvCategory category;
  SpirvTable enumerants;
  SpirvOperands pair;
} SpirvKindInfo;

extern const SpirvTable spirv_instructions, spirv_opencl_instructions, spirv_glsl_instructions;
extern const SpirvTable spirv_debug_names; // of all debug instruction sets, without operands
extern const SpirvKindInfo spirv_kinds[KIND_COUNT];
extern const char *const spirv_extension_names[EXTENSION_COUNT];

// Each returns NULL if there is no such entry.
const SpirvEntry *spirv_find(const SpirvTable *table, uint32_t value);
const SpirvEntry *spirv_find_name(const SpirvTable *table, Slice name);
const SpirvEntry *spirv_find_prefixed(const SpirvTable *table, const char *prefix, Slice rest);
const SpirvEntry *spirv_enumerant(SpirvKind kind, uint32_t value);

// EXTENSION_COUNT if there is no such extension.
SpirvExtension spirv_find_extension(Slice name);

static inline bool spirv_has_result_type(const SpirvEntry *instruction) {
  return instruction->operands.count && instruction->operands.items[0].kind == KIND_IdResultType;
}

static inline bool spirv_has_result(const SpirvEntry *instruction) {
  return spirv_has_result_type(instruction) ||
         (instruction->operands.count && instruction->operands.items[0].kind == KIND_IdResult);
}

static inline bool spirv_is_enumeration(SpirvKind kind) {
  return spirv_kinds[kind].category >= SPIRV_CHOICE;
}

// Steps through the kinds of one instruction's operands, which depend on the enumerants among them.
typedef struct {
  SpirvOperands expected[34]; // a stack: the instruction's own, and those of each bit of a mask
  unsigned depth;
} SpirvCursor;

void spirv_cursor_start(SpirvCursor *cursor, SpirvOperands operands);

// The kind of the next operand, never a pair. KIND_COUNT if no other may follow.
SpirvKind spirv_cursor_next(SpirvCursor *cursor);

// Reports the value of the enumeration just stepped over. False if the grammar doesn't have it.
bool spirv_cursor_choose(SpirvCursor *cursor, SpirvKind kind, uint32_t value);

// Whether the instruction is complete without another operand.
bool spirv_cursor_may_end(const SpirvCursor *cursor);

// The instruction that carries more operands of this one, or SpvOpNop.
static inline SpvOp spirv_continuation(SpvOp opcode) {
  return opcode == SpvOpTypeStruct              ? SpvOpTypeStructContinuedINTEL
         : opcode == SpvOpConstantComposite     ? SpvOpConstantCompositeContinuedINTEL
         : opcode == SpvOpSpecConstantComposite ? SpvOpSpecConstantCompositeContinuedINTEL
                                                : SpvOpNop;
}

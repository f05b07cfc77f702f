// How LLVM's debug information and SPIR-V's correspond, for both directions.
#pragma once

#include "program/options.h"
#include "spirv/grammar.h"
#include "llvm/ir.h"

#include <llvm-c/DebugInfo.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

typedef VECTOR(DebugRef) DebugRefs;

// The sets give the instructions that they share the same numbers.
#define DEBUG(name) NonSemanticShaderDebugInfo100Debug##name
#define DEBUG_ENUMERANT(name) NonSemanticShaderDebugInfo100##name

// What NonSemantic.Shader.DebugInfo.200 adds, for which Khronos has no grammar.
enum { DEBUG_MODULE = 200, DEBUG_SUBRANGE, DEBUG_DYNAMIC_ARRAY, DEBUG_STRING_TYPE };

enum {
  IN_OPENCL = 1 << DEBUG_SET_OPENCL,
  IN_100 = 1 << DEBUG_SET_SHADER_100,
  IN_200 = 1 << DEBUG_SET_SHADER_200,
  IN_SHADER = IN_100 | IN_200,
};

// DWARF 5, 7.5.3 and 7.23, and GNU's extensions.
enum {
  TAG_DEFINE = 0x01,
  TAG_UNDEFINE = 0x02,
  TAG_ARRAY = 0x01,
  TAG_CLASS = 0x02,
  TAG_ENUMERATION = 0x04,
  TAG_IMPORTED_DECLARATION = 0x08,
  TAG_LABEL = 0x0A,
  TAG_BLOCK = 0x0B,
  TAG_MEMBER = 0x0D,
  TAG_POINTER = 0x0F,
  TAG_REFERENCE = 0x10,
  TAG_UNIT = 0x11,
  TAG_STRING = 0x12,
  TAG_STRUCTURE = 0x13,
  TAG_SIGNATURE = 0x15,
  TAG_TYPEDEF = 0x16,
  TAG_UNION = 0x17,
  TAG_INHERITANCE = 0x1C,
  TAG_MODULE = 0x1E,
  TAG_MEMBER_POINTER = 0x1F,
  TAG_SUBRANGE = 0x21,
  TAG_BASIC = 0x24,
  TAG_CONST = 0x26,
  TAG_FILE = 0x29,
  TAG_SUBPROGRAM = 0x2E,
  TAG_TYPE_PARAMETER = 0x2F,
  TAG_VALUE_PARAMETER = 0x30,
  TAG_VARIABLE = 0x34,
  TAG_VOLATILE = 0x35,
  TAG_RESTRICT = 0x37,
  TAG_NAMESPACE = 0x39,
  TAG_IMPORTED_MODULE = 0x3A,
  TAG_UNSPECIFIED = 0x3B,
  TAG_RVALUE_REFERENCE = 0x42,
  TAG_TEMPLATE_ALIAS = 0x43,
  TAG_ATOMIC = 0x47,
  TAG_TEMPLATE_PARAMETER = 0x4106,
  TAG_PARAMETER_PACK = 0x4107,
};

// DWARF 5, 7.7.1, and LLVM's extensions.
enum {
  DWARF_DEREF = 0x06,
  DWARF_CONSTU = 0x10,
  DWARF_CONSTS = 0x11,
  DWARF_STACK_VALUE = 0x9F,
  DWARF_FRAGMENT = 0x1000,
  DWARF_ARGUMENT = 0x1005,
};

extern const char *const debug_set_names[DEBUG_SET_NONE];
DebugSet debug_set_named(Slice name); // DEBUG_SET_NONE for any other

// ---- Instructions ------------------------------------------------------------------------------

// A kind of node and the instruction for it.
typedef struct {
  DebugKind kind;
  uint16_t tag;
  uint16_t opcode;
  uint8_t variant; // the operand in the place of DI_TAG
  uint8_t sets;    // 0 for all
} DebugForm;

// The first form that fits, or NULL. An `opcode` or `tag` of 0 stands for any.
const DebugForm *debug_form_of_node(DebugSet set, DebugKind kind, uint64_t tag, unsigned opcode);
const DebugForm *debug_form_of_instruction(unsigned opcode, uint64_t variant, uint64_t tag);

enum { MOST_DEBUG_FIELDS = 12 };

// The fields that an instruction's operands stand for, up to DI_END. A list takes all the rest.
typedef struct {
  uint8_t fields[MOST_DEBUG_FIELDS];
} DebugLayout;

DebugLayout debug_layout(DebugSet set, unsigned opcode);

// Whether a number is a constant in OpenCL.DebugInfo.100 too, rather than a literal.
static inline bool is_always_constant(DebugField field) {
  return field == DI_SIZE || field == DI_OFFSET;
}

// A note gives the true value of a field for which an instruction has a valid approximation, or no
// operand. It is a DebugTypeTemplateParameterPack that nothing refers to: the name is the field's,
// the line is a number's value, and the parameters are the instruction and then a link's targets.
enum { NOTE_NAME, NOTE_SOURCE, NOTE_NUMBER, NOTE_UNUSED, NOTE_SUBJECT, NOTE_LINKS };
extern const char *const debug_note_names[DI_FIELD_COUNT]; // NULL for a field that has no note
DebugField debug_noted_field(Slice name);                  // DI_END if the name is no note's

// The flags that change a type's meaning and that SPIR-V lacks.
enum { NOTED_FLAGS = LLVMDIFlagVector | LLVMDIFlagBitField };

// OpModuleProcessed or OpString names the producer thus, where the unit has no operand for it.
#define PRODUCER_PREFIX "Debug info producer: "

// ---- Numbers -----------------------------------------------------------------------------------

// Of flags, encodings, languages and address spaces; any other field's value is the same in both.
uint32_t debug_number_to_spirv(DebugField field, uint64_t value);
uint64_t debug_number_from_spirv(DebugField field, uint32_t value);

typedef struct {
  uint32_t spirv, dwarf;
  unsigned operand_count;
} DebugOperation;

typedef enum { BY_SPIRV, BY_DWARF } Numbering;

// Tells whether there is such an operation. Those after Fragment are the "extra" ones.
bool find_debug_operation(uint64_t code, Numbering numbering, DebugOperation *operation);

static inline Slice debug_text(DebugRef string) {
  Slice text;
  text.start = accessor_debug_string(string, &text.length);
  return text;
}

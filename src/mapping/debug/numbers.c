// Flags, encodings, languages, address spaces and operations, as DWARF and SPIR-V number them.
#include "mapping/debug/tables.h"
#include "mapping/spaces.h"

typedef struct {
  uint64_t llvm;
  uint32_t spirv;
} Pair;

// Public is private and protected together in both.
static const Pair flags[] = {
    {LLVMDIFlagPrivate, DEBUG_ENUMERANT(FlagIsPrivate)},
    {LLVMDIFlagProtected, DEBUG_ENUMERANT(FlagIsProtected)},
    {LLVMDIFlagFwdDecl, DEBUG_ENUMERANT(FlagFwdDecl)},
    {LLVMDIFlagArtificial, DEBUG_ENUMERANT(FlagArtificial)},
    {LLVMDIFlagExplicit, DEBUG_ENUMERANT(FlagExplicit)},
    {LLVMDIFlagPrototyped, DEBUG_ENUMERANT(FlagPrototyped)},
    {LLVMDIFlagObjectPointer, DEBUG_ENUMERANT(FlagObjectPointer)},
    {LLVMDIFlagStaticMember, DEBUG_ENUMERANT(FlagStaticMember)},
    {LLVMDIFlagLValueReference, DEBUG_ENUMERANT(FlagLValueReference)},
    {LLVMDIFlagRValueReference, DEBUG_ENUMERANT(FlagRValueReference)},
    {LLVMDIFlagEnumClass, DEBUG_ENUMERANT(FlagIsEnumClass)},
    {LLVMDIFlagTypePassByValue, DEBUG_ENUMERANT(FlagTypePassByValue)},
    {LLVMDIFlagTypePassByReference, DEBUG_ENUMERANT(FlagTypePassByReference)},
    {DI_IS_LOCAL, DEBUG_ENUMERANT(FlagIsLocal)},
    {DI_IS_DEFINITION, DEBUG_ENUMERANT(FlagIsDefinition)},
    {DI_IS_OPTIMIZED, DEBUG_ENUMERANT(FlagIsOptimized)},
};

// In these two the first row that fits is taken, and the very first if none does.
// DWARF 5, 7.8.
static const Pair encodings[] = {
    {0x00, DEBUG_ENUMERANT(Unspecified)}, {0x01, DEBUG_ENUMERANT(Address)},
    {0x02, DEBUG_ENUMERANT(Boolean)},     {0x04, DEBUG_ENUMERANT(Float)},
    {0x05, DEBUG_ENUMERANT(Signed)},      {0x06, DEBUG_ENUMERANT(SignedChar)},
    {0x07, DEBUG_ENUMERANT(Unsigned)},    {0x08, DEBUG_ENUMERANT(UnsignedChar)},
    {0x10, DEBUG_ENUMERANT(Unsigned)}, // UTF
};

// DWARF 5, 7.12, and the registry of later languages.
static const Pair languages[] = {
    {0x0C, SpvSourceLanguageUnknown},        // C99
    {0x15, SpvSourceLanguageOpenCL_C},       // OpenCL
    {0x21, SpvSourceLanguageCPP_for_OpenCL}, // C++14
    {0x04, SpvSourceLanguageCPP_for_OpenCL}, // C++
    {0x1A, SpvSourceLanguageCPP_for_OpenCL}, // C++11
    {0x2A, SpvSourceLanguageCPP_for_OpenCL}, // C++17
    {0x2B, SpvSourceLanguageCPP_for_OpenCL}, // C++20
    {0x38, SpvSourceLanguageCPP_for_OpenCL}, //
    {0x21, SpvSourceLanguageOpenCL_CPP},     //
    {0x21, SpvSourceLanguageSYCL},           //
    {0x36, SpvSourceLanguageHLSL},           //
    {0x21, 217},                             // as llvm-spirv numbers C++14 in the 200 set
};

static uint64_t side_of(Pair pair, bool is_llvm) {
  return is_llvm ? pair.llvm : pair.spirv;
}

static uint64_t first_match(const Pair *pairs, size_t count, uint64_t value, bool is_llvm) {
  for (size_t i = 0; i < count; i++)
    if (side_of(pairs[i], is_llvm) == value)
      return side_of(pairs[i], !is_llvm);
  return side_of(pairs[0], !is_llvm);
}

static uint64_t convert_number(DebugField field, uint64_t value, bool is_llvm) {
  if (field == DI_ENCODING)
    return first_match(encodings, COUNT_OF(encodings), value, is_llvm);
  if (field == DI_LANGUAGE)
    return first_match(languages, COUNT_OF(languages), value, is_llvm);
  uint64_t bits = 0;
  for (size_t i = 0; field == DI_FLAGS && i < COUNT_OF(flags); i++)
    bits |= value & side_of(flags[i], is_llvm) ? side_of(flags[i], !is_llvm) : 0;
  return field == DI_FLAGS ? bits : value;
}

// A node has one more than a pointer's address space, or 0 if it names none.
uint32_t debug_number_to_spirv(DebugField field, uint64_t value) {
  if (field == DI_SPACE)
    return class_of_space(value && value - 1 <= SPACE_GENERIC ? (unsigned)value - 1
                                                              : SPACE_PRIVATE);
  return (uint32_t)convert_number(field, value, true);
}

uint64_t debug_number_from_spirv(DebugField field, uint32_t value) {
  if (field == DI_SPACE) // llvm-spirv writes -1 for a pointer that has none
    return space_of_class(value) <= SPACE_GENERIC ? 1 + space_of_class(value) : 0;
  return convert_number(field, value, false);
}

// Runs that both number alike, of the operations that LLVM accepts in an expression.
static const struct {
  DebugOperation first;
  unsigned length;
} operations[] = {
    {{DEBUG_ENUMERANT(Deref), DWARF_DEREF}, 1},
    {{DEBUG_ENUMERANT(Plus), 0x22}, 1},
    {{DEBUG_ENUMERANT(Minus), 0x1C}, 1},
    {{DEBUG_ENUMERANT(PlusUconst), 0x23, 1}, 1},
    {{DEBUG_ENUMERANT(Swap), 0x16}, 1},
    {{DEBUG_ENUMERANT(Xderef), 0x18}, 1},
    {{DEBUG_ENUMERANT(StackValue), DWARF_STACK_VALUE}, 1},
    {{DEBUG_ENUMERANT(Constu), DWARF_CONSTU, 1}, 1},
    {{DEBUG_ENUMERANT(Fragment), DWARF_FRAGMENT, 2}, 1},
    {{10, 0x1001, 2}, 1},       // convert
    {{20, DWARF_CONSTS, 1}, 1}, //
    {{21, 0x12}, 3},            // dup, drop, over
    {{25, 0x17}, 1},            // rot
    {{26, 0x19}, 3},            // abs, and, div
    {{29, 0x1D}, 5},            // mod, mul, neg, not, or
    {{34, 0x24}, 4},            // shl, shr, shra, xor
    {{39, 0x29}, 6},            // eq, ge, gt, le, lt, ne
    {{46, 0x30}, 32},           // lit0 to lit31
    {{146, 0x94, 1}, 2},        // deref_size, xderef_size
    {{149, 0x97}, 1},           // push_object_address
};

bool find_debug_operation(uint64_t code, Numbering numbering, DebugOperation *operation) {
  for (size_t i = 0; i < COUNT_OF(operations); i++) {
    DebugOperation first = operations[i].first;
    uint64_t step = code - (numbering == BY_DWARF ? first.dwarf : first.spirv);
    if (step < operations[i].length) {
      *operation = (DebugOperation){first.spirv + step, first.dwarf + step, first.operand_count};
      return true;
    }
  }
  return false;
}

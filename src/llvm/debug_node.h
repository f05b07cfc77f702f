// Any node of LLVM's debug information as one plain record, which the accessors read and make.
// Since fields have numbers, one table can say for both directions where each goes in SPIR-V.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

typedef LLVMMetadataRef DebugRef;

typedef enum {
  NODE_OTHER,
  NODE_FILE,
  NODE_UNIT,
  NODE_BASIC_TYPE,
  NODE_DERIVED_TYPE,
  NODE_COMPOSITE_TYPE,
  NODE_SIGNATURE,
  NODE_STRING_TYPE,
  NODE_SUBRANGE,
  NODE_ENUMERATOR,
  NODE_TYPE_PARAMETER,
  NODE_VALUE_PARAMETER,
  NODE_SUBPROGRAM,
  NODE_BLOCK,
  NODE_BLOCK_FILE,
  NODE_NAMESPACE,
  NODE_MODULE,
  NODE_GLOBAL, // a variable together with its expression
  NODE_LOCAL,
  NODE_IMPORT,
  NODE_MACRO,
  NODE_MACRO_FILE,
  NODE_LOCATION,
  NODE_EXPRESSION,
} DebugKind;

typedef enum {
  DI_END, // of a list of fields

  // Numbers
  DI_TAG,
  DI_LINE,
  DI_COLUMN,
  DI_SCOPE_LINE,
  DI_ARGUMENT,
  DI_SIZE, // like the next two, in bits
  DI_OFFSET,
  DI_ALIGNMENT,
  DI_FLAGS, // LLVMDIFlags and those below
  DI_ENCODING,
  DI_LANGUAGE,
  DI_SPACE, // one more than a pointer's address space; 0 if it has none
  DI_SPLIT_ID,
  DI_LINES_ONLY,
  // These exist only in SPIR-V.
  DI_VERSION,
  DI_DWARF_VERSION,
  DI_LANES,
  DI_UNBOUNDED, // a bit for each dimension
  DI_SYMBOL,    // the id of a function or a variable
  DI_IS_INLINE,

  // Strings
  DI_NAME,
  DI_LINKAGE_NAME,
  DI_DIRECTORY,
  DI_PRODUCER,
  DI_SPLIT_NAME,
  DI_TEXT, // of a macro, or a module's macros
  DI_INCLUDE_PATH,
  DI_API_NOTES,

  // Nodes
  DI_FILE,
  DI_SCOPE,
  DI_TYPE,
  DI_VALUE, // a constant
  DI_UNIT,
  DI_DECLARATION,
  DI_INLINED_AT,
  DI_ENTITY, // what is imported, or the class that a pointer to a member is for
  DI_LOCATION,
  DI_COUNT,
  DI_LOWER_BOUND,
  DI_UPPER_BOUND,
  DI_STRIDE,
  DI_ASSOCIATED,
  DI_ALLOCATED,
  DI_RANK,

  // Lists
  DI_ELEMENTS,
  DI_PARAMETERS,
  DI_RETAINED,
  DI_ENUMS,
  DI_GLOBALS,
  DI_IMPORTS,

  DI_FIELD_COUNT,
  DI_FIRST_STRING = DI_NAME,
  DI_FIRST_NODE = DI_FILE,
  DI_FIRST_LIST = DI_ELEMENTS,
} DebugField;

#define DI_IS_LOCAL (UINT64_C(1) << 32)
#define DI_IS_DEFINITION (UINT64_C(1) << 33)
#define DI_IS_OPTIMIZED (UINT64_C(1) << 34)
#define DI_IS_UNSIGNED (UINT64_C(1) << 35)

// What a node lacks is zero.
typedef struct {
  DebugKind kind;
  uint64_t numbers[DI_FIRST_STRING];
  DebugRef links[DI_FIELD_COUNT];
} DebugNode;

// What a variable holds, or where it lives, from some instruction on.
typedef struct {
  LLVMValueRef value; // NULL unless there is exactly one
  DebugRef variable, expression, location;
  bool is_address;
} DebugRecord;

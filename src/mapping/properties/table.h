// What LLVM IR says about a function, parameter or variable in named metadata and string
// attributes, and SPIR-V in execution modes and decorations. Both directions read these tables.
#pragma once

#include "spirv/grammar.h"
#include "llvm/ir.h"

typedef enum {
  ON_KERNEL = 1, // an execution mode; the others are decorations
  ON_FUNCTION = 2,
  ON_RESULT = 4,
  ON_PARAMETER = 8,
  ON_VARIABLE = 16,
} Holder;

typedef enum {
  // Metadata
  FORM_NUMBERS,  // the operands; `other` names a node that holds the last of them
  FORM_SIZES,    // likewise, and those that are missing are 1
  FORM_POSITIVE, // likewise, and says nothing if the first is 0
  FORM_OPPOSITE, // one operand, negated; only read from LLVM IR
  FORM_BY_ID,    // the operands as constants; only read from SPIR-V
  FORM_WORDS,    // `word`, followed by `other` if the operand is 1
  // String attributes
  FORM_ATTRIBUTE, // its value is the operand if there is one, and otherwise `word`
  FORM_QUALIFIER, // likewise, but the decoration means this only on a vector-compute variable
} PropertyForm;

enum { MOST_PROPERTY_OPERANDS = 3, PROPERTY_COUNT = 33 };

typedef struct {
  const char *name;
  unsigned holders; // Holder
  uint32_t value;   // SpvExecutionMode or SpvDecoration
  PropertyForm form;
  unsigned count; // of operands in SPIR-V
  const char *word, *other;
} Property;

extern const Property properties[PROPERTY_COUNT];

// The row that SPIR-V's mode or decoration comes back as, or NULL.
const Property *find_property(unsigned holders, uint32_t value);

// "VCFloatControl" is a number whose fields each choose among rows. A kernel has the execution
// mode and any other function the decoration, once for each width.
typedef struct {
  uint32_t mask, bits;
  uint32_t width; // 0 for all
  SpvExecutionMode mode;
  SpvDecoration decoration;
  uint32_t operand; // of the decoration, after the width
} FloatControl;

enum { FLOAT_CONTROL_COUNT = 12 };

#define FLOAT_CONTROL_ATTRIBUTE "VCFloatControl"

extern const FloatControl float_controls[FLOAT_CONTROL_COUNT];

uint32_t attribute_number(LLVMAttributeRef attribute); // the value of a string attribute

const FloatControl *float_control_of_mode(uint32_t mode); // the first, or NULL

// Whether leaving the execution mode out could give other numbers.
bool changes_results(uint32_t mode);
bool is_float_control(uint32_t decoration);

// A row that a function's metadata states.
typedef struct {
  const Property *row;
  uint32_t operands[MOST_PROPERTY_OPERANDS];
} StatedProperty;

typedef VECTOR(StatedProperty) StatedProperties;

StatedProperties stated_properties(const Ir *ir, Arena *arena, Value function, Holder holder);

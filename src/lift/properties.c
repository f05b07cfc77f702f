// Execution modes, and the decorations of properties/table.h.
#include "lift/properties.h"
#include "lift/budget.h"
#include "llvm/metadata.h"

// `index` is LLVM's, and means nothing for a variable.
static void add_string_attribute(Lifter *lifter, Value global, unsigned index, const char *name,
                                 const char *value) {
  if (!LLVMIsAFunction(global)) {
    spend(lifter, 1);
    accessor_add_attribute(global, name, value);
    return;
  }
  pay_for_attributes(lifter, 1, LLVMCountParams(global));
  LLVMAddAttributeAtIndex(global, index,
                          LLVMCreateStringAttribute(lifter->ir->context, name,
                                                    (unsigned)strlen(name), value,
                                                    (unsigned)strlen(value)));
}

static void attach_metadata(const Ir *ir, Value function, const Property *row,
                            const uint32_t *operands) {
  Value values[MOST_PROPERTY_OPERANDS] = {constant_i32(ir, 1)};
  size_t count = row->form == FORM_POSITIVE ? 1 : row->count;
  for (size_t i = 0; i < row->count; i++)
    values[i] = constant_i32(ir, operands[i]);
  if (row->form == FORM_WORDS) {
    values[0] = make_string(ir, slice_of(row->word));
    values[1] = make_string(ir, slice_of(row->other));
    count = operands[0] ? 2 : 1;
  } else if (row->other) {
    count--;
  }
  attach_node(ir, function, row->name, make_node(ir, values, count));
  if (row->form == FORM_NUMBERS && row->other && operands[count])
    attach_node(ir, function, row->other, make_node(ir, values + count, 1));
}

static void apply(Lifter *lifter, Value global, unsigned index, const Property *row,
                  const uint32_t *given, size_t count) {
  uint32_t operands[MOST_PROPERTY_OPERANDS] = {0};
  memcpy(operands, given, MIN(count, row->count) * sizeof *given);
  if (row->form < FORM_ATTRIBUTE)
    attach_metadata(lifter->ir, global, row, operands);
  else if (row->count)
    add_string_attribute(lifter, global, index, row->name,
                         number_text(lifter->ir->scratch, operands[0]));
  else
    add_string_attribute(lifter, global, index, row->name, row->word ? row->word : "");
}

static void add_float_control(Lifter *lifter, Value function, const FloatControl *row) {
  LLVMAttributeRef known = accessor_string_attribute(function, FLOAT_CONTROL_ATTRIBUTE);
  uint32_t bits = (known ? attribute_number(known) & ~row->mask : 0) | row->bits;
  add_string_attribute(lifter, function, LLVMAttributeFunctionIndex, FLOAT_CONTROL_ATTRIBUTE,
                       number_text(lifter->ir->scratch, bits));
}

static void lift_float_control(Lifter *lifter, Value function, const uint32_t *words) {
  enum { DECORATION, WIDTH, OPERAND };
  for (const FloatControl *row = float_controls; row < float_controls + FLOAT_CONTROL_COUNT; row++)
    if (row->decoration == words[DECORATION] && row->operand == words[OPERAND] &&
        (!row->width || row->width == words[WIDTH]))
      add_float_control(lifter, function, row);
}

void lift_properties(Lifter *lifter, Holder holder, Value global, unsigned index, uint32_t id) {
  for (const Annotation *at = decorations_of(lifter, id); at; at = at->next) {
    const Property *row = find_property(holder, at->words[0]);
    if (row && (row->form != FORM_QUALIFIER ||
                find_decoration(lifter, id, SpvDecorationVectorComputeVariableINTEL)))
      apply(lifter, global, index, row, at->words + 1, at->count - 1);
    else if (holder == ON_FUNCTION)
      lift_float_control(lifter, global, at->words);
  }
}

void lift_function_properties(Lifter *lifter, Value function, uint32_t id) {
  lift_properties(lifter, ON_FUNCTION, function, LLVMAttributeFunctionIndex, id);
  lift_properties(lifter, ON_RESULT, function, LLVMAttributeReturnIndex, id);
}

// ---- Execution modes ---------------------------------------------------------------------------

enum { FUNCTION, MODE, OPERANDS };

// The low half numbers char, short, int, long, half, float and double from 0.
static Value vector_type_hint(Lifter *lifter, uint32_t hint) {
  static const Base bases[] = {BASE_CHAR, BASE_SHORT, BASE_INT,   BASE_LONG,
                               BASE_HALF, BASE_FLOAT, BASE_DOUBLE};
  const Ir *ir = lifter->ir;
  uint32_t kind = hint & 0xFFFF, lanes = hint >> 16;
  expect(lifter, kind < COUNT_OF(bases) && lanes <= 16, "the vector type hint names no type");
  Type type = llvm_type_of(ir, (SourceType){bases[kind], lanes});
  return make_node(ir, VALUES(LLVMGetUndef(type), constant_i32(ir, is_integer(lane_type(type)))));
}

static uint32_t mode_number(Lifter *lifter, uint32_t index) {
  uint32_t word = word_at(lifter, index);
  return lifter->at->opcode == SpvOpExecutionModeId ? (uint32_t)number_of(lifter, word) : word;
}

// The two forms of SPV_INTEL_maximum_registers are the translator's.
static Value listed_operand(Lifter *lifter, uint32_t index) {
  const Ir *ir = lifter->ir;
  uint32_t mode = word_at(lifter, MODE), word = word_at(lifter, index);
  if (lifter->at->opcode == SpvOpExecutionModeId &&
      definition_of(lifter, word)->kind == DEFINED_TYPE)
    return LLVMGetPoison(sized(lifter, type_info_of(lifter, word))->llvm);
  if (mode == SpvExecutionModeNamedMaximumRegistersINTEL)
    return make_string(ir,
                       slice_of(spirv_enumerant(KIND_NamedMaximumNumberOfRegisters, word)->name));
  Value number = constant_i32(ir, mode_number(lifter, index));
  return mode == SpvExecutionModeMaximumRegistersIdINTEL ? make_node(ir, &number, 1) : number;
}

static void list_mode(Lifter *lifter, Value kernel) {
  const Ir *ir = lifter->ir;
  uint32_t count = lifter->at->count;
  Value *operands = NEW_ARRAY(ir->scratch, Value, count);
  operands[FUNCTION] = kernel;
  operands[MODE] = constant_i32(ir, word_at(lifter, MODE));
  for (uint32_t i = OPERANDS; i < count; i++)
    operands[i] = listed_operand(lifter, i);
  LLVMAddNamedMetadataOperand(ir->module, "spirv.ExecutionMode", make_node(ir, operands, count));
}

// A vector-compute kernel has its float controls both ways, since the attribute is less exact.
void lift_execution_mode(Lifter *lifter, Value kernel) {
  uint32_t mode = word_at(lifter, MODE);
  const Property *property = find_property(ON_KERNEL, mode);
  if (property) {
    uint32_t operands[MOST_PROPERTY_OPERANDS] = {0};
    for (uint32_t i = 0; i < property->count; i++)
      operands[i] = mode_number(lifter, OPERANDS + i);
    apply(lifter, kernel, LLVMAttributeFunctionIndex, property, operands, property->count);
    return;
  }
  if (mode == SpvExecutionModeVecTypeHint) {
    attach_node(lifter->ir, kernel, "vec_type_hint",
                vector_type_hint(lifter, word_at(lifter, OPERANDS)));
    return;
  }
  if (mode == SpvExecutionModeNamedSubgroupSizeINTEL && !word_at(lifter, OPERANDS)) {
    attach_metadata(lifter->ir, kernel, find_property(ON_KERNEL, SpvExecutionModeSubgroupSize),
                    (uint32_t[MOST_PROPERTY_OPERANDS]){UINT32_MAX});
    return;
  }
  list_mode(lifter, kernel);
  if (lifter->options->dialect != DIALECT_SPIRV && changes_results(mode))
    ir_warn(lifter->ir, "the mode %s holds only for a consumer that reads spirv.ExecutionMode",
            spirv_enumerant(KIND_ExecutionMode, mode)->name);
  for (const FloatControl *row = float_controls; row < float_controls + FLOAT_CONTROL_COUNT; row++)
    if (row->mode == mode && (!row->width || row->width == word_at(lifter, OPERANDS)) &&
        find_decoration(lifter, word_at(lifter, FUNCTION), SpvDecorationVectorComputeFunctionINTEL))
      add_float_control(lifter, kernel, row);
}

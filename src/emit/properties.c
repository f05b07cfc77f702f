// Execution modes, and the decorations of properties/table.h. A hint that needs an extension that
// the target doesn't allow is left out.
#include "emit/properties.h"

#include "emit/logical.h"

enum { FIRST_EXTENSION_VALUE = 4096 };

// A function, parameter or variable, or a kernel as the holder of execution modes.
typedef struct {
  Emitter *emitter;
  Holder holder;
  Value global;
  unsigned index; // of the attributes, as LLVM counts
  Id id;
  SpirvKind kind;
  const Words *section;
  size_t start; // of what has been written about it, in its section
} Subject;

static Subject subject_of(Emitter *emitter, Holder holder, Value global, unsigned index, Id id) {
  SpirvKind kind = holder == ON_KERNEL ? KIND_ExecutionMode : KIND_Decoration;
  const Words *section =
      &emitter->builder
           .sections[holder == ON_KERNEL ? SECTION_EXECUTION_MODES : SECTION_DECORATIONS];
  return (Subject){emitter, holder, global, index, id, kind, section, section->count};
}

static bool is_written(const Subject *subject, uint32_t value) {
  const Words *words = subject->section;
  for (size_t at = subject->start; at < words->count; at += words->items[at] >> SpvWordCountShift)
    if (words->items[at + 2] == value)
      return true;
  return false;
}

// What core SPIR-V has is never left out: too low a version is an error.
static bool is_available(const Subject *subject, uint32_t value) {
  return value < FIRST_EXTENSION_VALUE ||
         requirements_allow_enumerant(subject->emitter->requirements, subject->kind, value);
}

// A target that lacks the mode or decoration refuses it.
static void write_required(const Subject *subject, uint32_t value, const uint32_t *literals,
                           size_t count) {
  uint32_t operands[MOST_PROPERTY_OPERANDS + 2] = {subject->id, value};
  memcpy(operands + 2, literals, count * sizeof *literals);
  if (subject->holder == ON_KERNEL)
    add_execution_mode(subject->emitter, subject->start, SpvOpExecutionMode, operands, count + 2);
  else
    builder_decorate(&subject->emitter->builder, subject->id, operands + 1, count + 1);
}

static bool is_size_hint(uint32_t mode) {
  return mode == SpvExecutionModeLocalSizeHint || mode == SpvExecutionModeLocalSizeHintId;
}

// SPIR-V forbids a hint beside the size itself, which says more anyway.
static bool has_required_size(const Subject *kernel) {
  return is_written(kernel, SpvExecutionModeLocalSize) ||
         is_written(kernel, SpvExecutionModeLocalSizeId);
}

static void check_size(const Subject *kernel, uint32_t mode, const uint32_t *sizes, size_t count) {
  if (kernel->holder != ON_KERNEL || mode != SpvExecutionModeLocalSize)
    return;
  for (size_t i = 0; i < count; i++)
    if (!sizes[i])
      ir_refuse(kernel->emitter->ir, "no work-group has a size of 0");
}

static void write_property(const Subject *subject, const Property *row, const uint32_t *operands) {
  bool may_be_listed = subject->holder & (ON_FUNCTION | ON_VARIABLE);
  if (subject->holder == ON_KERNEL && is_size_hint(row->value) && has_required_size(subject))
    return;
  check_size(subject, row->value, operands, row->count);
  if (is_written(subject, row->value) ||
      (may_be_listed && lists_decoration(subject->emitter->ir, subject->global, row->value)))
    return;
  if (is_available(subject, row->value))
    write_required(subject, row->value, operands, row->count);
  else
    warn_of_dropped(subject->emitter, subject->kind, row->value);
}

// ---- Metadata ----------------------------------------------------------------------------------

static void write_stated(const Subject *subject, const StatedProperty *stated) {
  const Property *row = stated->row;
  const uint32_t *operands = stated->operands;
  // A size of -1 stands for the first of the named sizes, which is the device's primary one.
  if (row->value == SpvExecutionModeSubgroupSize && operands[0] == UINT32_MAX &&
      is_available(subject, SpvExecutionModeNamedSubgroupSizeINTEL)) {
    if (!is_written(subject, SpvExecutionModeNamedSubgroupSizeINTEL))
      write_required(subject, SpvExecutionModeNamedSubgroupSizeINTEL, WORDS(0));
    return;
  }
  write_property(subject, row, operands);
}

// ---- Attributes --------------------------------------------------------------------------------

// False if the subject lacks the attribute.
static bool read_attribute(const Subject *subject, const char *name, uint32_t *number) {
  LLVMAttributeRef attribute = subject->holder == ON_VARIABLE
                                   ? accessor_string_attribute(subject->global, name)
                                   : LLVMGetStringAttributeAtIndex(subject->global, subject->index,
                                                                   name, (unsigned)strlen(name));
  if (!attribute)
    return false;
  *number = attribute_number(attribute);
  return true;
}

// A kernel can't do without the memory and the barriers that its modes ask for.
static void write_attributes(const Subject *subject) {
  bool has_any = subject->holder == ON_VARIABLE
                     ? accessor_attribute_at(subject->global, 0) != NULL
                     : accessor_has_string_attributes(subject->global, subject->index);
  if (!subject->emitter->target->takes_annotations || !has_any)
    return;
  uint32_t operands[MOST_PROPERTY_OPERANDS] = {0};
  for (const Property *row = properties; row < properties + PROPERTY_COUNT; row++) {
    if (row->form < FORM_ATTRIBUTE || !(row->holders & subject->holder) ||
        !read_attribute(subject, row->name, operands))
      continue;
    if (subject->holder == ON_KERNEL && operands[0] && !is_available(subject, row->value))
      write_required(subject, row->value, operands, row->count);
    write_property(subject, row, operands);
  }
}

static bool lists_float_controls(const Subject *subject) {
  for (const FloatControl *row = float_controls; row < float_controls + FLOAT_CONTROL_COUNT; row++)
    if (subject->holder == ON_KERNEL
            ? is_written(subject, row->mode)
            : lists_decoration(subject->emitter->ir, subject->global, row->decoration))
      return true;
  return false;
}

// Listed modes and decorations are the more exact, since they may differ from width to width.
static void write_float_controls(const Subject *subject) {
  uint32_t bits;
  if (!read_attribute(subject, FLOAT_CONTROL_ATTRIBUTE, &bits) || lists_float_controls(subject))
    return;
  if (!target_allows(subject->emitter->target, EXTENSION_INTEL_vector_compute))
    ir_refuse(subject->emitter->ir,
              FLOAT_CONTROL_ATTRIBUTE " needs --spirv-ext=+SPV_INTEL_vector_compute");
  bool is_mode = subject->holder == ON_KERNEL;
  for (uint32_t width = 16; width <= 64; width *= 2) {
    for (const FloatControl *row = float_controls; row < float_controls + FLOAT_CONTROL_COUNT;
         row++) {
      uint32_t value = is_mode ? (uint32_t)row->mode : (uint32_t)row->decoration;
      if ((bits & row->mask) == row->bits && (!row->width || row->width == width) &&
          (changes_results(row->mode) || is_available(subject, value)))
        write_required(subject, value, (const uint32_t[]){width, row->operand}, is_mode ? 1 : 2);
    }
  }
}

// ---- Execution modes that aren't rows ----------------------------------------------------------

// A value of a type stands for the type, a node for the number in it, and a string for the
// enumerant of that name. Missing sizes are 1.
static uint32_t mode_operand(Emitter *emitter, SpirvKind kind, Values values, size_t index) {
  Ir *ir = emitter->ir;
  Value value = index < values.count ? values.items[index] : NULL;
  if (value && LLVMIsAMDString(value)) {
    Slice name = node_string(values, index);
    const SpirvEntry *entry = spirv_find_name(&spirv_kinds[kind].enumerants, name);
    if (!entry)
      ir_refuse(ir, "'%.*s' is not a SPIR-V %s", SLICE_FORMAT(name), spirv_kinds[kind].name);
    return entry->value;
  }
  if (value && kind == KIND_IdRef && LLVMIsAConstant(value) && is_float(lane_type(type_of(value))))
    return type_id(emitter, lane_type(type_of(value)));
  uint32_t number =
      (uint32_t)node_number(values, index, node_number(node_operands(ir->scratch, value), 0, 1));
  return spirv_kinds[kind].category == SPIRV_ID ? integer_id(emitter, number) : number;
}

// OpenCL behaves so anyway.
static bool is_usual_mode(uint32_t mode) {
  return mode == SpvExecutionModeRoundingModeRTE ||
         mode == SpvExecutionModeFloatingPointModeIEEEINTEL ||
         mode == SpvExecutionModeSignedZeroInfNanPreserve;
}

static void write_mode(const Subject *kernel, uint32_t mode, Values values) {
  Emitter *emitter = kernel->emitter;
  const SpirvEntry *entry = spirv_enumerant(KIND_ExecutionMode, mode);
  if (!entry)
    ir_refuse(emitter->ir, "%u is not a SPIR-V execution mode", mode);
  if (!is_available(kernel, mode) && !changes_results(mode)) {
    // Without its flags, FPFastMathDefault still says what isn't allowed.
    emitter->body.symbol->is_exact |= mode == SpvExecutionModeFPFastMathDefault;
    if (!is_usual_mode(mode))
      warn_of_dropped(emitter, KIND_ExecutionMode, mode);
    return;
  }
  Value type = values.count ? values.items[0] : NULL;
  if (mode == SpvExecutionModeFPFastMathDefault &&
      !note_fast_math_default(emitter, type ? lane_type(type_of(type)) : NULL))
    return;
  Words *operands = scratch_words(emitter, entry->operands.count + 2);
  add_word(operands, kernel->id);
  add_word(operands, mode);
  SpvOp opcode = SpvOpExecutionMode;
  for (size_t i = 0; i < entry->operands.count; i++) {
    SpirvKind kind = entry->operands.items[i].kind;
    if (spirv_kinds[kind].category == SPIRV_ID)
      opcode = SpvOpExecutionModeId;
    add_word(operands, mode == SpvExecutionModeFPFastMathDefault && i
                           ? integer_id(emitter, default_fast_math_flags(emitter->ir,
                                                                         node_number(values, i, 0)))
                           : mode_operand(emitter, kind, values, i));
  }
  check_size(kernel, mode, operands->items + 2, operands->count - 2);
  add_execution_mode(emitter, kernel->start, opcode, operands->items, operands->count);
}

static bool states_size(const EntryPoint *entry) {
  FOR_EACH (stated, &entry->properties)
    if (stated->row->value == SpvExecutionModeLocalSize)
      return true;
  return false;
}

static bool suits_shader(const EntryPoint *entry, uint32_t mode) {
  return mode >= FIRST_EXTENSION_VALUE ||
         (entry->stage == SpvExecutionModelFragment &&
          (mode == SpvExecutionModeEarlyFragmentTests ||
           (mode >= SpvExecutionModeDepthReplacing && mode <= SpvExecutionModeDepthUnchanged)));
}

// Two modes come last, when it is known whether others have taken their place.
static void write_listed_modes(const Subject *kernel) {
  Emitter *emitter = kernel->emitter;
  Body *body = &emitter->body;
  VECTOR(ListedMode) last = {0};
  FOR_EACH (listed, &body->entry->listed_modes) {
    if (!emitter->target->takes_annotations && !suits_shader(body->entry, listed->mode))
      ir_refuse(emitter->ir, "a shader takes from metadata only the execution modes of extensions, "
                             "and a pixel shader those about its depth");
    if (listed->mode == SpvExecutionModeContractionOff)
      body->symbol->is_exact = true;
    else if (listed->mode == SpvExecutionModeSignedZeroInfNanPreserve || is_size_hint(listed->mode))
      PUSH(emitter->ir->scratch, &last, *listed);
    else
      write_mode(kernel, listed->mode, listed->operands);
  }
  FOR_EACH (listed, &last) {
    if (!is_size_hint(listed->mode) && body->symbol->defaulted_types)
      body->symbol->is_exact = true;
    else if (!is_size_hint(listed->mode) ||
             !(has_required_size(kernel) || states_size(body->entry)))
      write_mode(kernel, listed->mode, listed->operands);
  }
}

static unsigned preserved_widths(const Subject *kernel) {
  const Words *words = kernel->section;
  unsigned widths = 0;
  for (size_t at = kernel->start; at < words->count; at += words->items[at] >> SpvWordCountShift)
    if (words->items[at + 2] == SpvExecutionModeSignedZeroInfNanPreserve)
      widths |= words->items[at + 3];
  return widths;
}

// Without the mode Vulkan may take all floats for finite, and all zeros for the same.
static void write_preservation(const Subject *kernel) {
  Body *body = &kernel->emitter->body;
  unsigned preserved = body->entry->preserved_widths & ~preserved_widths(kernel);
  if (body->symbol->defaulted_types) {
    body->symbol->is_exact |= preserved != 0;
    return;
  }
  for (uint32_t width = 16; width <= 64; width *= 2)
    if (preserved & width)
      write_required(kernel, SpvExecutionModeSignedZeroInfNanPreserve, WORDS(width));
}

// A number, a name or a node for a constant. Without SPV_INTEL_maximum_registers the number is
// 0 for automatic, 1 for few registers or 2 for many, which Intel's driver reads from a string.
static void write_register_limit(const Subject *kernel) {
  static const char *const threads[] = {"num-thread-per-eu 0", "num-thread-per-eu 8",
                                        "num-thread-per-eu 4"};
  Emitter *emitter = kernel->emitter;
  Values limit = emitter->body.entry->register_limit;
  if (!limit.count || !limit.items[0])
    return;
  uint32_t mode = LLVMIsAMDString(limit.items[0])   ? SpvExecutionModeNamedMaximumRegistersINTEL
                  : LLVMIsAConstant(limit.items[0]) ? SpvExecutionModeMaximumRegistersINTEL
                                                    : SpvExecutionModeMaximumRegistersIdINTEL;
  uint64_t number = node_number(limit, 0, COUNT_OF(threads));
  if (is_available(kernel, mode) && !is_written(kernel, mode))
    write_mode(kernel, mode, limit);
  else if (!is_available(kernel, mode) && number < COUNT_OF(threads) &&
           requirements_allow_enumerant(emitter->requirements, KIND_Decoration,
                                        SpvDecorationUserSemantic))
    builder_add_with_string(&emitter->builder, SECTION_DECORATIONS, SpvOpDecorate,
                            WORDS(kernel->id, SpvDecorationUserSemantic), slice_of(threads[number]),
                            NO_WORDS);
  else if (!is_available(kernel, mode))
    warn_of_dropped(emitter, KIND_ExecutionMode, mode);
}

// ---- Each kind of holder -----------------------------------------------------------------------

void emit_execution_modes(Emitter *emitter, Value kernel, Id id) {
  Subject subject = subject_of(emitter, ON_KERNEL, kernel, LLVMAttributeFunctionIndex, id);
  const EntryPoint *entry = emitter->body.entry;
  emit_stage_modes(emitter, subject.start, id);
  if (emitter->target->has_fixed_group_size && entry->stage == SpvExecutionModelGLCompute)
    write_required(&subject, SpvExecutionModeLocalSize, entry->group_size, 3);
  if (entry->reconverges_maximally ||
      (emitter->target->needs_structure &&
       target_prefers(emitter->target, EXTENSION_KHR_maximal_reconvergence)))
    write_required(&subject, SpvExecutionModeMaximallyReconvergesKHR, entry->group_size, 0);
  write_listed_modes(&subject);
  write_preservation(&subject);
  FOR_EACH (stated, &entry->properties)
    write_stated(&subject, stated);
  write_register_limit(&subject);
  write_attributes(&subject);
  if (emitter->target->takes_annotations)
    write_float_controls(&subject);
  emit_argument_strings(emitter);
}

void emit_function_properties(Emitter *emitter, Value function, Id id) {
  if (emitter->options->keeps_auxiliary_data)
    emit_auxiliary_data(emitter, function, id);
  Subject subject = subject_of(emitter, ON_FUNCTION, function, LLVMAttributeFunctionIndex, id);
  if (!is_kernel(function))
    write_float_controls(&subject);
  if (!emitter->target->takes_annotations)
    return;
  StatedProperties found =
      stated_properties(emitter->ir, emitter->ir->scratch, function, ON_FUNCTION);
  FOR_EACH (stated, &found)
    write_stated(&subject, stated);
  write_attributes(&subject);
  subject = subject_of(emitter, ON_RESULT, function, LLVMAttributeReturnIndex, id);
  write_attributes(&subject);
}

void emit_parameter_properties(Emitter *emitter, Value function, unsigned index, Id id) {
  Subject subject = subject_of(emitter, ON_PARAMETER, function, index + 1, id);
  write_attributes(&subject);
}

// An import that nothing uses is written for the sake of its auxiliary data.
void emit_variable_properties(Emitter *emitter) {
  bool keeps_data = emitter->options->keeps_auxiliary_data;
  FOR_EACH_GLOBAL (global, emitter->ir->module) {
    Slice name = name_of(global);
    if (keeps_data && emitter->target->links && LLVMIsDeclaration(global) &&
        has_auxiliary_data(emitter->ir, global) && !slice_starts_with(name, "llvm.") &&
        !builtin_variable_named(name))
      variable_symbol(emitter, global);
    Subject subject =
        subject_of(emitter, ON_VARIABLE, global, 0, symbol_of(emitter, global)->self.id);
    if (subject.id)
      write_attributes(&subject);
    if (subject.id && keeps_data)
      emit_auxiliary_data(emitter, global, subject.id);
    arena_reset(emitter->ir->scratch);
  }
}

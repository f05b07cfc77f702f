// Entry points: their arguments' metadata, execution modes and interfaces.
#include "emit/emitter.h"
#include "llvm/metadata.h"

static Values attached(const Ir *ir, Value kernel, const char *name) {
  return node_operands(ir->scratch, attached_node(ir, kernel, name));
}

void describe_kernel_parameter(Emitter *emitter, Value kernel, unsigned index, Id id) {
  static const struct {
    const char *qualifier;
    Attribute attribute; // that says the same, and has been written already
    SpvFunctionParameterAttribute meaning;
  } qualifiers[] = {
      {"restrict", ATTRIBUTE_NO_ALIAS, SpvFunctionParameterAttributeNoAlias},
      {"const", ATTRIBUTE_READ_ONLY, SpvFunctionParameterAttributeNoWrite},
  };
  const Ir *ir = emitter->ir;
  Builder *builder = &emitter->builder;
  Value parameter = LLVMGetParam(kernel, index);
  Slice name = node_string(attached(ir, kernel, "kernel_arg_name"), index);
  builder_name(builder, id, name.length ? name : name_of(parameter));
  if (!is_pointer(LLVMTypeOf(parameter)))
    return;
  Slice written = node_string(attached(ir, kernel, "kernel_arg_type_qual"), index);
  if (slice_contains(written, "volatile"))
    builder_decorate(builder, id, WORDS(SpvDecorationVolatile));
  // C can cast "const" away, so NoWrite is promised only where nothing can be written anyway.
  for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
    if (slice_contains(written, qualifiers[i].qualifier) &&
        !function_attribute(ir, kernel, index + 1, qualifiers[i].attribute) &&
        (qualifiers[i].attribute == ATTRIBUTE_NO_ALIAS ||
         address_space(parameter) == SPACE_CONSTANT))
      builder_decorate(builder, id, WORDS(SpvDecorationFuncParamAttr, qualifiers[i].meaning));
}

// The lane count is in the high half, and the low half numbers i8, i16, i32, i64, half, float and
// double from 0.
static uint32_t vector_type_hint(const Ir *ir, Type type) {
  uint32_t size_order = (uint32_t)__builtin_ctz(MAX(lane_bits(ir, type) / 8, 1U));
  return (is_vector(type) ? lane_count(type) << 16 : 0) |
         (is_float(lane_type(type)) ? size_order + 3 : size_order);
}

// A mode that the target lacks is an error unless it is a hint. Missing sizes are 1.
static void emit_mode(Emitter *emitter, Id kernel, uint32_t mode, Values values, size_t first) {
  const SpirvEntry *entry = spirv_enumerant(KIND_ExecutionMode, mode);
  if (!entry)
    ir_refuse(emitter->ir, "%u is not a SPIR-V execution mode", mode);
  Words *operands = scratch_words(emitter, entry->operands.count + 2);
  add_word(operands, kernel);
  add_word(operands, mode);
  SpvOp opcode = SpvOpExecutionMode;
  for (size_t i = 0; i < entry->operands.count; i++) {
    uint32_t number = (uint32_t)node_number(values, first + i, 1);
    if (spirv_kinds[entry->operands.items[i].kind].category == SPIRV_ID)
      opcode = SpvOpExecutionModeId;
    add_word(operands, opcode == SpvOpExecutionModeId ? integer_id(emitter, number) : number);
  }
  builder_add(&emitter->builder, SECTION_EXECUTION_MODES, opcode, operands->items, operands->count);
}

void emit_execution_modes(Emitter *emitter, Value kernel, Id id) {
  static const struct {
    const char *name;
    SpvExecutionMode mode;
  } modes[] = {
      {"reqd_work_group_size", SpvExecutionModeLocalSize},
      {"work_group_size_hint", SpvExecutionModeLocalSizeHint},
      {"intel_reqd_sub_group_size", SpvExecutionModeSubgroupSize},
  };
  Ir *ir = emitter->ir;
  for (size_t i = 0; i < COUNT_OF(modes); i++) {
    Values values = attached(ir, kernel, modes[i].name);
    if (values.count)
      emit_mode(emitter, id, modes[i].mode, values, 0);
  }
  Values hint = attached(ir, kernel, "vec_type_hint");
  if (hint.count && hint.items[0])
    builder_add(
        &emitter->builder, SECTION_EXECUTION_MODES, SpvOpExecutionMode,
        WORDS(id, SpvExecutionModeVecTypeHint, vector_type_hint(ir, LLVMTypeOf(hint.items[0]))));

  Values listed = named_nodes(ir, ir->scratch, "spirv.ExecutionMode");
  FOR_EACH (node, &listed) {
    Values values = node_operands(ir->scratch, *node);
    uint32_t mode = (uint32_t)node_number(values, 1, SpvExecutionModeMax);
    if (!values.count || values.items[0] != kernel)
      continue;
    if (mode == SpvExecutionModeContractionOff)
      emitter->body.symbol->multiplies = emitter->body.symbol->adds_exactly = true;
    else
      emit_mode(emitter, id, mode, values, 2);
  }
}

// Repeats names or decorations for the ids that lie `distance` further on.
static void repeat_annotations(Builder *builder, Section section, Span span, Id distance) {
  Words *words = &builder->sections[section];
  size_t copy = words->count;
  RESERVE(builder->arena, words, span.end - span.start);
  for (size_t at = span.start; at < span.end; at++)
    add_word(words, words->items[at]);
  for (; copy < words->count; copy += words->items[copy] >> SpvWordCountShift)
    words->items[copy + 1] += distance;
}

// An entry point can't be called, so a kernel that is called gets a second function in front.
static Id emit_wrapper(Emitter *emitter, const Kernel *kernel) {
  Builder *builder = &emitter->builder;
  const Symbol *symbol = kernel->symbol;
  Id id = builder_new_id(builder), first_parameter = builder->bound;
  builder_add(builder, SECTION_DEFINITIONS, SpvOpFunction,
              WORDS(symbol->self.type, id, SpvFunctionControlMaskNone, symbol->function_type));
  Words *call = scratch_words(emitter, symbol->parameters.count + 1);
  add_word(call, symbol->self.id);
  FOR_EACH (type, &symbol->parameters) {
    add_word(call, builder_new_id(builder));
    builder_add(builder, SECTION_DEFINITIONS, SpvOpFunctionParameter, WORDS(*type, LAST(call)));
  }
  builder_add(builder, SECTION_DEFINITIONS, SpvOpLabel, WORDS(builder_new_id(builder)));
  builder_write_result(builder, &builder->sections[SECTION_DEFINITIONS], SpvOpFunctionCall,
                       symbol->self.type, builder_new_id(builder), call->items, call->count);
  builder_add(builder, SECTION_DEFINITIONS, SpvOpReturn, NO_WORDS);
  builder_add(builder, SECTION_DEFINITIONS, SpvOpFunctionEnd, NO_WORDS);

  Id distance = first_parameter - kernel->first_parameter;
  repeat_annotations(builder, SECTION_NAMES, kernel->names, distance);
  repeat_annotations(builder, SECTION_DECORATIONS, kernel->decorations, distance);
  uint32_t *modes = builder->sections[SECTION_EXECUTION_MODES].items;
  for (size_t at = kernel->modes.start; at < kernel->modes.end;
       at += modes[at] >> SpvWordCountShift)
    modes[at + 1] = id;
  return id;
}

// LLVM rounds a product before adding it unless told otherwise, and an OpenCL kernel need not.
static bool forbids_contraction(const Emitter *emitter, bool multiplies, bool adds_exactly) {
  return multiplies && adds_exactly &&
         !LLVMGetNamedMetadata(emitter->ir->module, "opencl.enable.FP_CONTRACT",
                               strlen("opencl.enable.FP_CONTRACT"));
}

void emit_entry_point(Emitter *emitter, const Kernel *kernel) {
  Arena *scratch = emitter->ir->scratch;
  Symbol *root = kernel->symbol;
  Id id = root->is_called ? emit_wrapper(emitter, kernel) : root->self.id;
  // The interface is the inputs, and from SPIR-V 1.4 every variable, that the call tree uses.
  bool lists_all = emitter->requirements->version >= SPIRV_VERSION(1, 4);
  bool multiplies = false, adds_exactly = false;
  Words interface = {0};
  VECTOR(Symbol *) pending = {0};
  PUSH(scratch, &pending, root);
  while (pending.count) {
    Symbol *symbol = POP(&pending);
    if (symbol->visitor == root)
      continue;
    symbol->visitor = root;
    multiplies |= symbol->multiplies;
    adds_exactly |= symbol->adds_exactly;
    if (symbol->is_variable &&
        (lists_all || storage_of(emitter, symbol->self.type) == SpvStorageClassInput))
      PUSH(scratch, &interface, symbol->self.id);
    FOR_EACH (used, &symbol->uses)
      PUSH(scratch, &pending, *used);
  }
  builder_add_with_string(
      &emitter->builder, SECTION_ENTRY_POINTS, SpvOpEntryPoint,
      WORDS(emitter->shader ? SpvExecutionModelGLCompute : SpvExecutionModelKernel, id),
      kernel->name, interface.items, interface.count);
  if (forbids_contraction(emitter, multiplies, adds_exactly))
    builder_add(&emitter->builder, SECTION_EXECUTION_MODES, SpvOpExecutionMode,
                WORDS(id, SpvExecutionModeContractionOff));
}

// Entry points: their arguments' metadata and their interfaces.
#include "emit/decorations.h"
#include "emit/properties.h"
#include "llvm/metadata.h"

static uint64_t argument_number(const Ir *ir, Value kernel, const char *key, unsigned index) {
  return node_number(node_operands(ir->scratch, attached_node(ir, kernel, key)), index, UINT64_MAX);
}

// DPC++ lists these for every kernel, with -1 and false where it has nothing to say.
static void describe_buffer(Emitter *emitter, Value kernel, unsigned index, Id id) {
  const Ir *ir = emitter->ir;
  if (target_allows(emitter->target, EXTENSION_INTEL_fpga_buffer_location)) {
    uint64_t location = argument_number(ir, kernel, "kernel_arg_buffer_location", index);
    if (location <= INT32_MAX)
      decorate_if_allowed(emitter, SpvOpDecorate,
                          WORDS(id, SpvDecorationBufferLocationINTEL, (uint32_t)location));
  }
  if (target_allows(emitter->target, EXTENSION_INTEL_runtime_aligned) &&
      argument_number(ir, kernel, "kernel_arg_runtime_aligned", index) == 1)
    decorate_if_allowed(
        emitter, SpvOpDecorate,
        WORDS(id, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeRuntimeAlignedINTEL));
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
  Slice name = attached_string(ir, kernel, "kernel_arg_name", index);
  builder_name(builder, id, name.length ? name : name_of(parameter));
  if (!is_pointer(LLVMTypeOf(parameter)))
    return;
  describe_buffer(emitter, kernel, index, id);
  Slice written = attached_string(ir, kernel, "kernel_arg_type_qual", index);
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
  repeat_annotations(builder, SECTION_DECORATIONS, kernel->properties, id - symbol->self.id);
  uint32_t *modes = builder->sections[SECTION_EXECUTION_MODES].items;
  for (size_t at = kernel->modes.start; at < kernel->modes.end;
       at += modes[at] >> SpvWordCountShift)
    modes[at + 1] = id;
  return id;
}

void emit_entry_point(Emitter *emitter, const Kernel *kernel) {
  Arena *scratch = emitter->ir->scratch;
  Symbol *root = kernel->symbol;
  Id id = root->is_called ? emit_wrapper(emitter, kernel) : root->self.id;
  // The interface is the inputs, and from SPIR-V 1.4 every variable, that the call tree uses.
  bool lists_all = emitter->requirements->version >= SPIRV_VERSION(1, 4);
  unsigned float_uses = 0;
  Words interface = {0};
  VECTOR(Symbol *) pending = {0};
  PUSH(scratch, &pending, root);
  while (pending.count) {
    Symbol *symbol = POP(&pending);
    if (symbol->visitor == root)
      continue;
    symbol->visitor = root;
    bool is_import = !symbol->is_variable && !symbol->is_started;
    float_uses |= is_import ? RULES_OUT_CONTRACTION : symbol->float_uses;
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
  emit_contraction(emitter, root, id, float_uses == RULES_OUT_CONTRACTION);
}

// Entry points: their arguments and their interfaces.
#include "emit/decorations.h"
#include "emit/properties.h"

static void describe_buffer(Emitter *emitter, const KernelArgument *argument, Id id) {
  if (target_allows(emitter->target, EXTENSION_INTEL_fpga_buffer_location) &&
      argument->buffer_location <= INT32_MAX)
    decorate_if_allowed(
        emitter, SpvOpDecorate,
        WORDS(id, SpvDecorationBufferLocationINTEL, (uint32_t)argument->buffer_location));
  if (target_allows(emitter->target, EXTENSION_INTEL_runtime_aligned) &&
      argument->is_runtime_aligned)
    decorate_if_allowed(
        emitter, SpvOpDecorate,
        WORDS(id, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeRuntimeAlignedINTEL));
}

const KernelArgument *kernel_argument(const Emitter *emitter, Value kernel, unsigned index) {
  static const KernelArgument unknown = {.buffer_location = UINT64_MAX};
  const EntryPoint *entry = entry_point_of(&emitter->program->interface, kernel);
  return entry ? &entry->arguments[index] : &unknown;
}

// An attribute that says the same as a qualifier has been written already.
void describe_kernel_parameter(Emitter *emitter, Value kernel, unsigned index, Id id) {
  const Ir *ir = emitter->ir;
  Builder *builder = &emitter->builder;
  Value parameter = LLVMGetParam(kernel, index);
  const KernelArgument *argument = kernel_argument(emitter, kernel, index);
  builder_name(builder, id, argument->name.length ? argument->name : name_of(parameter));
  if (!is_pointer(type_of(parameter)))
    return;
  describe_buffer(emitter, argument, id);
  if (argument->is_volatile)
    builder_decorate(builder, id, WORDS(SpvDecorationVolatile));
  if (argument->is_restrict && !function_attribute(ir, kernel, index + 1, ATTRIBUTE_NO_ALIAS))
    builder_decorate(builder, id,
                     WORDS(SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeNoAlias));
  // C can cast "const" away, so NoWrite is promised only where nothing can be written anyway.
  if (argument->is_const && address_space(parameter) == SPACE_CONSTANT &&
      !function_attribute(ir, kernel, index + 1, ATTRIBUTE_READ_ONLY))
    builder_decorate(builder, id,
                     WORDS(SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeNoWrite));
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
  // The interface is the inputs and outputs, and from SPIR-V 1.4 every variable, that the call tree
  // uses.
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
    bool is_import = !symbol->is_variable && !symbol->is_started && !symbol->is_intrinsic;
    float_uses |= is_import ? RULES_OUT_CONTRACTION : symbol->float_uses;
    SpvStorageClass storage = storage_of(emitter, symbol->self.type);
    if (symbol->is_variable &&
        (lists_all || storage == SpvStorageClassInput || storage == SpvStorageClassOutput))
      PUSH(scratch, &interface, symbol->self.id);
    FOR_EACH (used, &symbol->uses)
      PUSH(scratch, &pending, *used);
  }
  builder_add_with_string(&emitter->builder, SECTION_ENTRY_POINTS, SpvOpEntryPoint,
                          WORDS(kernel->stage, id), kernel->name, interface.items, interface.count);
  emit_contraction(emitter, root, id, float_uses == RULES_OUT_CONTRACTION);
}

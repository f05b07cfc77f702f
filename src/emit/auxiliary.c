// What SPIR-V has no place for, kept on request so that it can come back: attributes and metadata
// as NonSemantic.AuxData, and the source's words for kernels' arguments as strings.
#include "mapping/properties/auxiliary.h"
#include "emit/properties.h"

Id emit_unique_string(Emitter *emitter, Map *known, LLVMMetadataRef unique, Slice text) {
  MapValue *id = map_place(emitter->ir->arena, known, KEY(unique));
  if (!id->number) {
    id->number = builder_new_id(&emitter->builder);
    builder_add_with_string(&emitter->builder, SECTION_SOURCE, SpvOpString, WORDS((Id)id->number),
                            text, NO_WORDS);
  }
  return (Id)id->number;
}

Id emit_string(Emitter *emitter, Map *known, Slice text) {
  LLVMMetadataRef unique = LLVMMDStringInContext2(emitter->ir->context, text.start, text.length);
  return emit_unique_string(emitter, known, unique, text);
}

static Id string_id(Emitter *emitter, Slice text) {
  return emit_string(emitter, &emitter->auxiliary.strings, text);
}

// To ask for the set is to allow its extension, unless that has been denied in so many words.
static Words *start_record(Emitter *emitter, AuxiliaryOpcode opcode, Id target, size_t count) {
  if (emitter->target->denies_non_semantic_info)
    require_version(emitter->requirements, SPIRV_VERSION(1, 6),
                    "--spirv-preserve-auxdata without SPV_KHR_non_semantic_info");
  if (!emitter->auxiliary.set)
    emitter->auxiliary.set = builder_import(&emitter->builder, AUXILIARY_SET);
  Words *operands = scratch_words(emitter, count + 3);
  add_word(operands, emitter->auxiliary.set);
  add_word(operands, opcode);
  add_word(operands, target);
  return operands;
}

static void finish_record(Emitter *emitter, const Words *operands) {
  Id type = type_id(emitter, emitter->ir->void_type);
  builder_write_result(&emitter->builder, &emitter->auxiliary.records, SpvOpExtInst, type,
                       builder_new_id(&emitter->builder), operands->items, operands->count);
}

static void record_attribute(Emitter *emitter, AuxiliaryOpcode opcode, Id target,
                             LLVMAttributeRef attribute) {
  Words *operands = start_record(emitter, opcode, target, 2);
  if (LLVMIsStringAttribute(attribute)) {
    unsigned length;
    const char *text = LLVMGetStringAttributeKind(attribute, &length);
    add_word(operands, string_id(emitter, (Slice){text, length}));
    text = LLVMGetStringAttributeValue(attribute, &length);
    if (length)
      add_word(operands, string_id(emitter, (Slice){text, length}));
  } else {
    const char *text = job_own_message(emitter->ir->job, accessor_attribute_text(attribute));
    add_word(operands, string_id(emitter, slice_of(text)));
  }
  finish_record(emitter, operands);
}

// Metadata hasn't been legalized, so only numbers of the types that the target has will do.
static bool is_recordable(const Emitter *emitter, Value value) {
  if (!value || !LLVMIsAConstant(value))
    return value && LLVMIsAMDString(value);
  Type type = type_of(value), lane = lane_type(type);
  if (LLVMIsAConstantExpr(value) || LLVMIsAConstantVector(value) ||
      (is_vector(type) && !target_has_vector(emitter->target, lane_count(type))))
    return false;
  if (is_integer(lane))
    return lane == emitter->ir->i1 ||
           target_has_integer(emitter->target, LLVMGetIntTypeWidth(lane));
  return is_kind(lane, LLVMHalfTypeKind) || lane == emitter->ir->f32 || lane == emitter->ir->f64;
}

static void record_metadata(Emitter *emitter, AuxiliaryOpcode opcode, Id target,
                            Attachment attachment) {
  KindName kind = emitter->ir->metadata_kinds->items[attachment.kind];
  Slice name = {kind.start, kind.length};
  if (slice_index_in(name, "dbg spirv.Decorations spirv.ParameterDecorations") >= 0)
    return;
  Values values = node_operands(emitter->ir->scratch, attachment.node);
  FOR_EACH (value, &values)
    if (!is_recordable(emitter, *value))
      return;
  Words *operands = start_record(emitter, opcode, target, values.count + 1);
  add_word(operands, string_id(emitter, name));
  for (size_t i = 0; i < values.count; i++)
    add_word(operands, LLVMIsAConstant(values.items[i])
                           ? id_of(emitter, values.items[i])
                           : string_id(emitter, node_string(values, i)));
  finish_record(emitter, operands);
}

bool has_auxiliary_data(const Ir *ir, Value variable) {
  return accessor_attribute_at(variable, 0) || attachments_of(ir, variable).count;
}

void emit_auxiliary_data(Emitter *emitter, Value global, Id id) {
  bool is_function = LLVMIsAFunction(global);
  LLVMAttributeRef attribute;
  for (unsigned i = 0; (attribute = accessor_attribute_at(global, i)); i++)
    record_attribute(emitter,
                     is_function ? AUXILIARY_FUNCTION_ATTRIBUTE : AUXILIARY_VARIABLE_ATTRIBUTE, id,
                     attribute);
  Attachments attachments = attachments_of(emitter->ir, global);
  FOR_EACH (attachment, &attachments)
    record_metadata(emitter,
                    is_function ? AUXILIARY_FUNCTION_METADATA : AUXILIARY_VARIABLE_METADATA, id,
                    *attachment);
  if (LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage)
    return;
  Words *operands = start_record(
      emitter, is_function ? AUXILIARY_FUNCTION_LINKAGE : AUXILIARY_VARIABLE_LINKAGE, id, 1);
  add_word(operands, integer_id(emitter, AUXILIARY_AVAILABLE_EXTERNALLY));
  finish_record(emitter, operands);
}

// OpExtInst can't refer to what follows it, so the records come after the last function.
void finish_auxiliary_data(Emitter *emitter) {
  const Words *records = &emitter->auxiliary.records;
  words_append(emitter->ir->arena, &emitter->builder.sections[SECTION_DEFINITIONS], records->items,
               records->count);
}

void emit_argument_strings(Emitter *emitter) {
  FOR_EACH (text, &emitter->body.entry->argument_strings)
    string_id(emitter, *text);
}

// Debug instructions as words, and their simple operands.
#include "emit/debug/writer.h"
#include "emit/properties.h"

enum { MOST_OPERANDS = SPIRV_MOST_OPERAND_WORDS - 4, LONGEST_TEXT = 4 * MOST_OPERANDS };

void warn_of_debug_loss(DebugWriter *writer, const char *what) {
  ir_warn(writer->ir, "the debug information loses %s", what);
}

// A list that is too long for an instruction is cut, by an even number to keep pairs whole.
static Words *with_set(DebugWriter *writer, unsigned opcode, const uint32_t *operands,
                       size_t count) {
  if (count > MOST_OPERANDS) {
    warn_of_debug_loss(writer, "the end of a list that is too long for an instruction");
    count = MOST_OPERANDS - count % 2;
  }
  Words *all = &writer->emitter->builder.operands;
  all->count = 0;
  words_append(writer->ir->arena, all, WORDS(writer->set_id, opcode));
  words_append(writer->ir->arena, all, operands, count);
  return all;
}

void write_debug(DebugWriter *writer, Words *to, Id id, unsigned opcode, const uint32_t *operands,
                 size_t count) {
  Builder *builder = &writer->emitter->builder;
  const Words *all = with_set(writer, opcode, operands, count);
  builder_write_result(builder, to, SpvOpExtInst, writer->void_id,
                       id ? id : builder_new_id(builder), all->items, all->count);
}

void define_debug(DebugWriter *writer, Id id, unsigned opcode, const uint32_t *operands,
                  size_t count) {
  write_debug(writer, &writer->emitter->builder.sections[SECTION_GLOBALS], id, opcode, operands,
              count);
}

void define_in_100_set(DebugWriter *writer, Id id, unsigned opcode, const uint32_t *operands,
                       size_t count) {
  Builder *builder = &writer->emitter->builder;
  if (!writer->older_set_id)
    writer->older_set_id = builder_import(builder, debug_set_names[DEBUG_SET_SHADER_100]);
  Words *all = with_set(writer, opcode, operands, count);
  all->items[0] = writer->older_set_id;
  builder_write_result(builder, &builder->sections[SECTION_GLOBALS], SpvOpExtInst, writer->void_id,
                       id, all->items, all->count);
}

Id intern_debug(DebugWriter *writer, unsigned opcode, const uint32_t *operands, size_t count) {
  const Words *all = with_set(writer, opcode, operands, count);
  return builder_intern(&writer->emitter->builder, SpvOpExtInst, writer->void_id, all->items,
                        all->count);
}

Id debug_none(DebugWriter *writer) {
  if (!writer->none)
    writer->none = intern_debug(writer, DEBUG(InfoNone), NO_WORDS);
  return writer->none;
}

Id debug_text_id(DebugWriter *writer, Slice text) {
  if (text.length > LONGEST_TEXT) {
    warn_of_debug_loss(writer, "the end of a string that is too long for an instruction");
    text.length = LONGEST_TEXT;
  }
  return emit_string(writer->emitter, &writer->strings, text);
}

Id debug_string(DebugWriter *writer, DebugRef string) {
  if (!string && !writer->empty_string)
    writer->empty_string = debug_text_id(writer, slice_of(""));
  if (!string)
    return writer->empty_string;
  // LLVM has made the string unique already, which saves hashing its text.
  Slice text = debug_text(string);
  return text.length && text.length <= LONGEST_TEXT
             ? emit_unique_string(writer->emitter, &writer->strings, string, text)
             : debug_text_id(writer, text);
}

static bool is_absolute(Slice path) {
  return slice_starts_with(path, "/") || slice_starts_with(path, "\\") ||
         (path.length > 1 && path.start[1] == ':');
}

Id debug_path(DebugWriter *writer, DebugRef file) {
  if (!file)
    return debug_string(writer, NULL);
  Id id = (Id)map_get(&writer->strings, KEY(file)).number;
  if (id)
    return id;
  DebugNode fields = accessor_read_debug_node(file);
  Slice name = debug_text(fields.links[DI_NAME]), folder = debug_text(fields.links[DI_DIRECTORY]);
  if (folder.length && !is_absolute(name)) {
    slice_take_suffix(&folder, "/");
    name = slice_of(
        arena_format(writer->ir->scratch, "%.*s/%.*s", SLICE_FORMAT(folder), SLICE_FORMAT(name)));
  }
  id = debug_text_id(writer, name);
  map_put_number(writer->ir->arena, &writer->strings, KEY(file), id);
  return id;
}

// The text is left out: a module is invalid if any line or column lies outside it, as those after
// a #line directive may.
Id debug_source(DebugWriter *writer, DebugRef file) {
  MapValue *known = map_place(writer->ir->arena, &writer->sources, file ? KEY(file) : KEY(writer));
  if (!known->number)
    known->number = intern_debug(writer, DEBUG(Source), WORDS(debug_path(writer, file)));
  return (Id)known->number;
}

uint32_t debug_number(DebugWriter *writer, uint64_t number) {
  return writer->set == DEBUG_SET_OPENCL ? (uint32_t)number
                                         : integer_id(writer->emitter, (uint32_t)number);
}

Id debug_integer(DebugWriter *writer, uint64_t value, bool is_signed) {
  Emitter *emitter = writer->emitter;
  if (is_signed ? (int64_t)value == (int32_t)value : value <= UINT32_MAX)
    return integer_id(emitter, (uint32_t)value);
  if (!requirements_declare(emitter->requirements, SpvCapabilityInt64)) {
    warn_of_debug_loss(writer, "numbers of more than 32 bits, since the code has no such integers");
    return 0;
  }
  return id_of(emitter, LLVMConstInt(writer->ir->i64, value, false));
}

static void add_note(DebugWriter *writer, Id subject, DebugField field, uint64_t number,
                     const Id *links, size_t count) {
  uint32_t front[NOTE_LINKS] = {[NOTE_SUBJECT] = subject};
  if (!writer->note_names[field])
    writer->note_names[field] = debug_text_id(writer, slice_of(debug_note_names[field]));
  front[NOTE_NAME] = writer->note_names[field];
  front[NOTE_SOURCE] = debug_source(writer, NULL);
  front[NOTE_NUMBER] = debug_number(writer, number);
  front[NOTE_UNUSED] = debug_number(writer, 0);
  PUSH(writer->ir->arena, &writer->notes, (uint32_t)(NOTE_LINKS + count));
  words_append(writer->ir->arena, &writer->notes, front, NOTE_LINKS);
  words_append(writer->ir->arena, &writer->notes, links, count);
}

void note_number(DebugWriter *writer, Id subject, DebugField field, uint64_t number) {
  add_note(writer, subject, field, number, NO_WORDS);
}

void note_links(DebugWriter *writer, Id subject, DebugField field, const Id *links, size_t count) {
  add_note(writer, subject, field, 0, links, count);
}

void write_notes(DebugWriter *writer) {
  const uint32_t *words = writer->notes.items;
  for (size_t at = 0; at < writer->notes.count; at += 1 + words[at])
    define_debug(writer, 0, DEBUG(TypeTemplateParameterPack), words + at + 1, words[at]);
}

// Operands by what they stand for. Nothing has checked them, so any word may be anything.
#include "lift/debug/reader.h"

Description *description_of(const DebugReader *reader, uint32_t id) {
  return id ? map_get(&reader->descriptions, id).pointer : NULL;
}

Value integer_constant(DebugReader *reader, uint32_t id) {
  return short_integer(value_if(reader->lifter, id, DEFINED_VALUE));
}

static uint64_t constant_value(DebugReader *reader, uint32_t id) {
  return constant_or(integer_constant(reader, id), 0);
}

uint64_t decode_number(DebugReader *reader, DebugSet set, uint32_t word) {
  return set == DEBUG_SET_OPENCL ? word : constant_value(reader, word);
}

// LLVM goes through a name for each node that has it, so its length is limited.
DebugRef make_text(const DebugReader *reader, Slice text) {
  enum { LONGEST = 1 << 15 };
  if (text.length > LONGEST)
    warn_of_dropped(reader, "the end of a very long string");
  text.length = MIN(text.length, LONGEST);
  return text.length ? LLVMMDStringInContext2(reader->ir->context, text.start, text.length) : NULL;
}

DebugRef string_node(DebugReader *reader, uint32_t id) {
  MapValue *known = map_place(reader->ir->arena, &reader->strings, PAIR_KEY(1, id));
  if (!known->pointer && defining_opcode(reader->lifter, id) == SpvOpString)
    known->pointer = make_text(reader, slice_of(defining_text(reader->lifter, id)));
  return known->pointer;
}

DebugRef file_node(DebugReader *reader, uint32_t id) {
  const Description *source = description_of(reader, id);
  if (source && source->opcode == DEBUG(Source))
    id = first_id(source->operands);
  Slice path = debug_text(string_node(reader, id));
  if (!path.length)
    return NULL;
  MapValue *known = map_place(reader->ir->arena, &reader->files, id);
  if (known->pointer)
    return known->pointer;
  size_t name = path.length - 1;
  while (name && path.start[name - 1] != '/')
    name--;
  DebugNode file = {NODE_FILE};
  file.links[DI_NAME] = make_text(reader, slice_from(path, name));
  file.links[DI_DIRECTORY] = make_text(reader, (Slice){path.start, name > 1 ? name - 1 : name});
  return known->pointer = accessor_make_debug_node(reader->ir->context, &file);
}

DebugRef unknown_file(const DebugReader *reader) {
  DebugNode file = {NODE_FILE, .links[DI_NAME] = make_text(reader, slice_of("<unknown>"))};
  return accessor_make_debug_node(reader->ir->context, &file);
}

static uint64_t decode_field(DebugReader *reader, DebugSet set, DebugField field, uint32_t word) {
  if (field == DI_SYMBOL || (field == DI_ARGUMENT && !integer_constant(reader, word)))
    return word;
  if (is_always_constant(field))
    return constant_value(reader, word);
  return debug_number_from_spirv(field, (uint32_t)decode_number(reader, set, word));
}

// llvm-spirv gives DebugImportedEntity an unused third operand.
static bool has_gap_before(const Description *description, DebugField field) {
  return description->opcode == DEBUG(ImportedEntity) && description->operands.count == 8 &&
         field == DI_FILE;
}

Decoded decode(DebugReader *reader, const Description *description) {
  Decoded decoded = {0};
  DebugLayout layout = debug_layout(description->set, description->opcode);
  Ids operands = description->operands;
  size_t at = 0;
  for (const uint8_t *field = layout.fields; *field && at < operands.count; field++, at++) {
    at += has_gap_before(description, *field);
    if (*field == DI_TAG)
      decoded.variant = decode_number(reader, description->set, operands.items[at]);
    else if (*field == DI_ARGUMENT && description->opcode == DEBUG(LocalVariable) &&
             reader->has_literal_arguments)
      decoded.numbers[*field] = operands.items[at];
    else if (*field < DI_FIRST_STRING)
      decoded.numbers[*field] = decode_field(reader, description->set, *field, operands.items[at]);
    else
      decoded.links[*field] =
          (Ids){operands.items + at, *field < DI_FIRST_LIST ? 1 : operands.count - at};
  }
  for (const Note *note = description->notes; note; note = note->next) {
    if (note->field == DI_FLAGS)
      decoded.numbers[DI_FLAGS] |= note->number & NOTED_FLAGS;
    else if (note->field < DI_FIRST_STRING)
      decoded.numbers[note->field] = (uint32_t)note->number;
    else
      decoded.links[note->field] = note->links;
  }
  return decoded;
}

// The first note on a field stands, which keeps the list short.
static void add_note(DebugReader *reader, uint32_t id, Note note) {
  Description *subject = description_of(reader, id);
  if (!subject)
    return;
  for (const Note *other = subject->notes; other; other = other->next)
    if (other->field == note.field)
      return;
  note.next = subject->notes;
  subject->notes = arena_copy(reader->ir->arena, &note, sizeof note);
}

static Ids ids_from(Ids ids, size_t first) {
  return (Ids){ids.items + first, ids.count - first};
}

static void read_note(DebugReader *reader, Description *pack) {
  const uint32_t *operands = pack->operands.items;
  if (pack->opcode != DEBUG(TypeTemplateParameterPack) || pack->operands.count < NOTE_LINKS)
    return;
  DebugField field = debug_noted_field(debug_text(string_node(reader, operands[NOTE_NAME])));
  pack->is_note = field;
  if (field)
    add_note(reader, operands[NOTE_SUBJECT],
             (Note){.field = field,
                    .number = decode_number(reader, pack->set, operands[NOTE_NUMBER]),
                    .links = ids_from(pack->operands, NOTE_LINKS)});
}

// In the non-semantic sets a member doesn't name its type.
static void adopt_members(DebugReader *reader, const Description *type) {
  Ids members = decode(reader, type).links[DI_ELEMENTS];
  for (size_t i = 0; i < members.count; i++) {
    const Description *member = description_of(reader, members.items[i]);
    if (member && (member->opcode == DEBUG(TypeMember) || member->opcode == DEBUG(TypeInheritance)))
      add_note(reader, member->id, (Note){.field = DI_SCOPE, .links = {&type->id, 1}});
  }
}

// llvm-spirv 19 and DPC++ write an argument's number as a literal in every set. Some of those
// happen to be the id of a constant, but the first, 1, is that of an import.
static bool has_literal_argument(DebugReader *reader, const Description *at) {
  enum { ARGUMENT_AT = 7 };
  return at->opcode == DEBUG(LocalVariable) && at->operands.count > ARGUMENT_AT &&
         !integer_constant(reader, at->operands.items[ARGUMENT_AT]);
}

void gather_notes(DebugReader *reader) {
  FOR_EACH (each, &reader->all) {
    read_note(reader, *each);
    reader->has_literal_arguments |= has_literal_argument(reader, *each);
  }
  FOR_EACH (each, &reader->all) {
    const Description *at = *each;
    if (at->opcode == DEBUG(TypeTemplate) && at->operands.count)
      add_note(reader, at->operands.items[0],
               (Note){.field = DI_PARAMETERS, .links = ids_from(at->operands, 1)});
    else if (at->opcode == DEBUG(TypeComposite))
      adopt_members(reader, at);
  }
}

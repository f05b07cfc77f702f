#include "spirv/builder.h"
#include "spirv/spt_names.h"
#include "spirv/text.h"

enum { BOUND = 3, LONGEST_QUOTED_TOKEN = 60 };

typedef struct {
  const SpirvTable *table;
  Slice name;
  const SpirvEntry *entry;
} KnownName;

typedef struct {
  Arena *arena;
  TextInput *input;
  const char *next, *end;
  uint32_t line;
  Words words;
  Map imports;
  bool has_draft_decorations;
  Text string;
  KnownName known[1024]; // a cache, since the grammar's tables are sorted by value
} Reader;

static _Noreturn void reject(Reader *reader, const char *at, const char *message) {
  text_input_reject(reader->input, (size_t)(at - reader->input->text.start), message);
}

static _Noreturn void reject_token(Reader *reader, Slice token, const char *expected) {
  if (!token.length)
    reject(reader, token.start, arena_format(reader->arena, "%s is missing", expected));
  token.length = MIN(token.length, LONGEST_QUOTED_TOKEN);
  reject(reader, token.start,
         arena_format(reader->arena, "'%.*s' is not %s", SLICE_FORMAT(token), expected));
}

// ---- Tokens ------------------------------------------------------------------------------------

// Moves to the line's next token, and tells whether there is one.
static bool line_goes_on(Reader *reader) {
  const char *next = reader->next;
  while (next < reader->end && *next != '\n' && is_text_space(*next))
    next++;
  if (next < reader->end && *next == ';')
    while (next < reader->end && *next != '\n')
      next++;
  reader->next = next;
  return next < reader->end && *next != '\n';
}

static bool text_goes_on(Reader *reader) {
  for (; !line_goes_on(reader); reader->next++, reader->line++)
    if (reader->next == reader->end)
      return false;
  return true;
}

static bool ends_token(const Reader *reader, const char *at) {
  return at == reader->end || is_text_space(*at) || *at == ';';
}

static Slice take_token(Reader *reader) {
  const char *start = reader->next, *next = start;
  while (!ends_token(reader, next))
    next++;
  reader->next = next;
  return (Slice){start, (size_t)(next - start)};
}

// A negative number stands for its two's complement.
static bool take_number(Reader *reader, uint32_t *word) {
  bool is_negative = reader->next < reader->end && *reader->next == '-';
  const char *digits = reader->next + is_negative, *next = digits;
  uint64_t value = 0;
  for (; next < reader->end && *next >= '0' && *next <= '9' && value <= UINT32_MAX; next++)
    value = value * 10 + (uint64_t)(*next - '0');
  if (next == digits || value > UINT32_MAX || !ends_token(reader, next))
    return false;
  *word = (uint32_t)(is_negative ? 0 - value : value);
  reader->next = next;
  return true;
}

static uint32_t read_number(Reader *reader, const char *expected) {
  uint32_t word;
  if (!take_number(reader, &word))
    reject_token(reader, take_token(reader), expected);
  return word;
}

static const SpirvEntry *find_name(Reader *reader, const SpirvTable *table, Slice name) {
  size_t hash = 0;
  for (size_t i = 0; i < name.length; i++)
    hash = hash * 31 + (unsigned char)name.start[i];
  KnownName *known = &reader->known[hash % COUNT_OF(reader->known)];
  if (known->table != table || !slice_equals(known->name, name))
    *known = (KnownName){table, name, spt_find_name(table, name)};
  return known->entry;
}

// A backslash is itself, except before a quote.
static void read_string(Reader *reader) {
  const char *opening = reader->next++;
  reader->string.count = 0;
  for (; reader->next < reader->end && *reader->next != '"'; reader->next++) {
    reader->next +=
        *reader->next == '\\' && reader->next + 1 < reader->end && reader->next[1] == '"';
    reader->line += *reader->next == '\n';
    PUSH(reader->arena, &reader->string, *reader->next);
  }
  if (reader->next == reader->end)
    reject(reader, opening, "the string has no closing quote");
  reader->next++;
  spirv_append_string(reader->arena, &reader->words,
                      (Slice){reader->string.items, reader->string.count});
}

// ---- Instructions ------------------------------------------------------------------------------

// The instruction that is being read starts at the word `start`.
static uint32_t read_word(Reader *reader, size_t start, SpirvKind kind) {
  uint32_t word;
  if (take_number(reader, &word))
    return word;
  Slice token = take_token(reader);
  const SpirvTable *names = kind == KIND_COUNT
                                ? NULL
                                : spt_names(&reader->imports, reader->words.items + start,
                                            reader->words.count - start, kind);
  if (!names)
    reject_token(reader, token, "a number of at most 32 bits");
  const SpirvEntry *entry = find_name(reader, names, token);
  if (!entry)
    reject_token(reader, token,
                 arena_format(reader->arena, "a known %s",
                              spirv_is_enumeration(kind) ? spirv_kinds[kind].name : "instruction"));
  // A draft differs from its namesake in having a number for its first operand.
  if (kind == KIND_Decoration && reader->has_draft_decorations && line_goes_on(reader) &&
      *reader->next >= '0' && *reader->next <= '9')
    return spt_draft_of(entry->value);
  return entry->value;
}

// A string may also be given as its words, of which the last ends in a zero byte.
static void read_string_operand(Reader *reader) {
  if (*reader->next == '"') {
    read_string(reader);
    return;
  }
  do
    PUSH(reader->arena, &reader->words, read_number(reader, "a string in quotes"));
  while (LAST(&reader->words) >> 24 && line_goes_on(reader));
}

// Tells whether there was a string among them.
static bool read_operands(Reader *reader, size_t start, const SpirvEntry *instruction) {
  bool has_string = false;
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, instruction->operands);
  while (line_goes_on(reader)) {
    SpirvKind kind = spirv_cursor_next(&cursor);
    if (kind == KIND_LiteralString) {
      read_string_operand(reader);
      has_string = true;
      continue;
    }
    uint32_t word = read_word(reader, start, kind);
    PUSH(reader->arena, &reader->words, word);
    if (kind == KIND_Capability && word == SpvCapabilityGlobalVariableDecorationsINTEL)
      reader->has_draft_decorations = true;
    if (kind != KIND_COUNT && spirv_is_enumeration(kind))
      spirv_cursor_choose(&cursor, kind, word);
  }
  return has_string;
}

static bool has_fixed_length(const SpirvEntry *instruction) {
  for (size_t i = 0; i < instruction->operands.count; i++) {
    SpirvOperand operand = instruction->operands.items[i];
    if (operand.quantifier != SPIRV_ONE || operand.kind == KIND_LiteralContextDependentNumber ||
        operand.kind == KIND_LiteralSpecConstantOpInteger)
      return false;
  }
  return true;
}

// People who add an instruction to a file seldom raise its bound, and the translator lets them.
static void cover_result(Reader *reader, size_t start, const SpirvEntry *instruction) {
  size_t at = start + 1 + spirv_has_result_type(instruction);
  uint32_t *words = reader->words.items;
  if (spirv_has_result(instruction) && at < reader->words.count && words[at] < SPIRV_MOST_IDS)
    words[BOUND] = MAX(words[BOUND], words[at] + 1);
}

static void read_instruction(Reader *reader) {
  const char *line_start = reader->next;
  size_t start = reader->words.count;
  uint32_t stated_count = read_number(reader, "an instruction's word count");
  line_goes_on(reader);
  Slice name = take_token(reader);
  const SpirvEntry *instruction = find_name(reader, &spirv_instructions, name);
  if (!instruction)
    reject_token(reader, name, name.length ? "a known instruction" : "the instruction's name");
  if (!stated_count && !line_goes_on(reader))
    return; // padding, which the translator skips
  PUSH(reader->arena, &reader->input->lines, (InstructionLine){(uint32_t)start, reader->line});
  PUSH(reader->arena, &reader->words, instruction->value);
  bool has_string = read_operands(reader, start, instruction);

  // Nobody counts a string's words, and a count is needless where the grammar gives it.
  size_t count = reader->words.count - start;
  if (count != stated_count && !has_string && !has_fixed_length(instruction))
    reject(reader, line_start,
           arena_format(reader->arena, "the word count is %u, but the line has %zu words",
                        stated_count, count));
  if (count - 1 > SPIRV_MOST_OPERAND_WORDS)
    reject(reader, line_start, "the instruction is longer than the limit of 65535 words");
  reader->words.items[start] |= (uint32_t)count << SpvWordCountShift;
  cover_result(reader, start, instruction);
  if (instruction->value == SpvOpExtInstImport)
    spt_note_import(reader->arena, &reader->imports, reader->words.items + start, count);
}

Words spt_read(TextInput *input) {
  Reader *reader = NEW(&input->job->arena, Reader);
  reader->arena = &input->job->arena;
  reader->input = input;
  reader->next = input->text.start;
  reader->end = input->text.start + input->text.length;
  reader->line = 1;
  text_goes_on(reader);
  for (size_t i = 0; i < SPIRV_HEADER_WORDS; i++) {
    line_goes_on(reader);
    PUSH(reader->arena, &reader->words, read_number(reader, "one of the header's five numbers"));
  }
  while (text_goes_on(reader))
    read_instruction(reader);
  return reader->words;
}

#include "spirv/spt_names.h"
#include "spirv/text.h"

enum { LONGEST_NUMBER = sizeof "4294967295" }; // with its space

typedef struct {
  Arena *arena;
  Parser *parser;
  Text text;
  Map imports;
  Map spellings; // by entry
} Writer;

// As in the translator's output, every token is followed by a space.
static char *put_number(char *to, uint32_t number) {
  size_t length = 1;
  for (uint64_t limit = 10; number >= limit; limit *= 10)
    length++;
  for (size_t i = length; i--; number /= 10)
    to[i] = (char)('0' + number % 10);
  to[length] = ' ';
  return to + length + 1;
}

static void write_numbers(Writer *writer, const uint32_t *words, size_t count) {
  Text *text = &writer->text;
  RESERVE(writer->arena, text, count * LONGEST_NUMBER);
  char *next = text->items + text->count;
  for (size_t i = 0; i < count; i++)
    next = put_number(next, words[i]);
  text->count = (size_t)(next - text->items);
}

// `entry` is the table's for the value, or NULL.
static void write_name(Writer *writer, const SpirvTable *table, const SpirvEntry *entry,
                       uint32_t value) {
  const char *name = entry ? map_get(&writer->spellings, KEY(entry)).pointer : NULL;
  if (!name && table) {
    name = spt_spelling(table, value);
    if (entry)
      map_put(writer->arena, &writer->spellings, KEY(entry), (void *)name);
  }
  if (!name) {
    write_numbers(writer, &value, 1);
    return;
  }
  text_append(writer->arena, &writer->text, name, strlen(name));
  PUSH(writer->arena, &writer->text, ' ');
}

// The format escapes nothing but the quote, so it has no spelling for a final backslash.
static void write_string(Writer *writer, OperandWords operand) {
  Slice string = slice_of((const char *)operand.words);
  if (string.length && string.start[string.length - 1] == '\\') {
    write_numbers(writer, operand.words, operand.count);
    return;
  }
  PUSH(writer->arena, &writer->text, '"');
  for (size_t i = 0; i < string.length; i++) {
    if (string.start[i] == '"')
      PUSH(writer->arena, &writer->text, '\\');
    PUSH(writer->arena, &writer->text, string.start[i]);
  }
  text_append(writer->arena, &writer->text, "\" ", 2);
}

static void write_operands(Writer *writer, const Instruction *instruction) {
  const uint32_t *words = writer->parser->words + instruction->offset;
  OperandReader reader;
  write_numbers(writer, words + 1, start_after_ids(&reader, writer->parser, instruction));
  for (OperandWords operand; next_operand(&reader, &operand);) {
    if (operand.kind == KIND_LiteralString) {
      write_string(writer, operand);
    } else if (spt_writes_name(instruction->opcode, operand.kind)) {
      size_t index = (size_t)(operand.words - words);
      const SpirvTable *table = spt_names(&writer->imports, words, index, operand.kind);
      write_name(writer, table, table ? spirv_find(table, *operand.words) : NULL, *operand.words);
      write_numbers(writer, operand.words + 1, operand.count - 1);
    } else {
      write_numbers(writer, operand.words, operand.count);
    }
  }
}

static void write_instruction(Writer *writer, const Instruction *instruction) {
  const uint32_t *words = writer->parser->words + instruction->offset;
  uint32_t count = words[0] >> SpvWordCountShift;
  if (instruction->opcode == SpvOpExtInstImport)
    spt_note_import(writer->arena, &writer->imports, words, count);
  if (instruction->opcode == SpvOpFunction || instruction->opcode == SpvOpLabel)
    PUSH(writer->arena, &writer->text, '\n');
  write_numbers(writer, &count, 1);
  write_name(writer, &spirv_instructions, instruction->entry, instruction->opcode);
  write_operands(writer, instruction);
  PUSH(writer->arena, &writer->text, '\n');
}

Slice spt_write(Parser *parser) {
  Writer writer = {&parser->job->arena, parser};
  write_numbers(&writer, parser->words, SPIRV_HEADER_WORDS);
  PUSH(writer.arena, &writer.text, '\n');
  for (Instruction instruction = {0}; parser_next(parser, &instruction);)
    write_instruction(&writer, &instruction);
  return (Slice){writer.text.items, writer.text.count};
}

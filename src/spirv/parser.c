#include "spirv/parser.h"

static uint32_t first_word(Slice bytes) {
  uint32_t word = 0;
  if (bytes.length >= sizeof word)
    memcpy(&word, bytes.start, sizeof word);
  return word;
}

bool has_spirv_magic(Slice bytes) {
  uint32_t word = first_word(bytes);
  return word == SpvMagicNumber || __builtin_bswap32(word) == SpvMagicNumber;
}

static const SpirvEntry *entry_of(Parser *parser, uint32_t opcode) {
  if (opcode >= COMMON_OPCODES)
    return spirv_find(&spirv_instructions, opcode);
  if (!parser->entries[opcode])
    parser->entries[opcode] = spirv_find(&spirv_instructions, opcode);
  return parser->entries[opcode];
}

Instruction parser_decode(Parser *parser, uint32_t offset) {
  const uint32_t *words = parser->words + offset;
  Instruction instruction = {.opcode = words[0] & SpvOpCodeMask, .offset = offset};
  instruction.entry = entry_of(parser, instruction.opcode);
  uint32_t next = 1;
  if (spirv_has_result_type(instruction.entry))
    instruction.type = words[next++];
  if (spirv_has_result(instruction.entry))
    instruction.result = words[next++];
  instruction.operands = words + next;
  instruction.count = (words[0] >> SpvWordCountShift) - next;
  return instruction;
}

static uint32_t string_words(Parser *parser, const uint32_t *words, const uint32_t *end) {
  size_t room = (size_t)(end - words) * sizeof *words, length = strnlen((const char *)words, room);
  if (length == room)
    parser_reject(parser, "a string has no end");
  return (uint32_t)(length / sizeof *words) + 1;
}

Slice instruction_string(Parser *parser, const Instruction *instruction, uint32_t *index) {
  _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "strings are read in place");
  const uint32_t *end = instruction->operands + instruction->count;
  const uint32_t *start = instruction->operands + MIN(*index, instruction->count);
  *index += string_words(parser, start, end);
  return slice_of((const char *)start);
}

void start_operands(OperandReader *reader, Parser *parser, const Instruction *instruction) {
  reader->parser = parser;
  reader->instruction = instruction;
  reader->next = parser->words + instruction->offset + 1;
  reader->end = parser->words + instruction_end(parser, instruction);
  spirv_cursor_start(&reader->cursor, instruction->entry->operands);
}

static void check_id(Parser *parser, uint32_t id) {
  if (!id || id >= parser->bound)
    parser_reject(parser, "the id %u is outside the module's bound of %u", id, parser->bound);
}

uint32_t start_after_ids(OperandReader *reader, Parser *parser, const Instruction *instruction) {
  start_operands(reader, parser, instruction);
  SpirvOperands all = instruction->entry->operands;
  uint32_t count = MIN(instruction->entry->leading_ids, (uint32_t)(reader->end - reader->next));
  reader->next += count;
  if (count)
    spirv_cursor_start(&reader->cursor, (SpirvOperands){all.items + count, all.count - count});
  return count;
}

static bool takes_the_rest(const OperandReader *reader, SpirvKind kind) {
  return kind == KIND_LiteralContextDependentNumber || kind == KIND_LiteralExtInstInteger ||
         kind == KIND_LiteralSpecConstantOpInteger ||
         (kind == KIND_LiteralInteger && reader->instruction->opcode == SpvOpSwitch);
}

bool next_operand(OperandReader *reader, OperandWords *operand) {
  Parser *parser = reader->parser;
  if (reader->next == reader->end) {
    if (!spirv_cursor_may_end(&reader->cursor))
      parser_reject(parser, "the instruction lacks an operand");
    return false;
  }
  SpirvKind kind = spirv_cursor_next(&reader->cursor);
  if (kind == KIND_COUNT)
    parser_reject(parser, "the instruction has too many operands");
  *operand = (OperandWords){kind, reader->next, 1};
  uint32_t word = *reader->next;
  if (spirv_kinds[kind].category == SPIRV_ID) {
    check_id(parser, word);
  } else if (kind == KIND_LiteralString) {
    operand->count = string_words(parser, reader->next, reader->end);
  } else if (takes_the_rest(reader, kind)) {
    operand->count = (uint32_t)(reader->end - reader->next);
    reader->cursor.depth = 0;
  } else if (spirv_is_enumeration(kind) && !spirv_cursor_choose(&reader->cursor, kind, word)) {
    parser_reject(parser, "%u is not a known %s", word, spirv_kinds[kind].name);
  }
  reader->next += operand->count;
  return true;
}

static void check_instructions(Parser *parser) {
  for (uint32_t offset = SPIRV_HEADER_WORDS, length; offset < parser->count; offset += length) {
    uint32_t opcode = parser->words[offset] & SpvOpCodeMask;
    length = parser->words[offset] >> SpvWordCountShift;
    parser->at = (Instruction){entry_of(parser, opcode), opcode, offset};
    if (!parser->at.entry)
      parser_reject(parser, "%u is not a known opcode", opcode);
    if (!length || length > parser->count - offset)
      parser_reject(parser, length ? "the module ends within the instruction"
                                   : "the instruction has a length of 0");
    OperandReader reader;
    for (uint32_t i = 1, ids = start_after_ids(&reader, parser, &parser->at); i <= ids; i++)
      check_id(parser, parser->words[offset + i]);
    for (OperandWords operand; next_operand(&reader, &operand);)
      continue;
  }
  parser->at = (Instruction){0};
}

static bool looks_like_llvm_ir(Slice bytes) {
  return slice_starts_with(bytes, "BC\xC0\xDE") || slice_starts_with(bytes, "\xDE\xC0\x17\x0B") ||
         slice_contains(bytes, "target triple") || slice_contains(bytes, "define ");
}

void parser_open(Parser *parser, Job *job, Slice bytes) {
  enum { VERSION = 1, GENERATOR, BOUND };
  parser->job = job;
  if (!has_spirv_magic(bytes))
    parser_reject(parser, "the input is not SPIR-V%s",
                  looks_like_llvm_ir(bytes) ? " but LLVM IR, which is translated without -r" : "");
  if (bytes.length % sizeof(uint32_t) || bytes.length < SPIRV_HEADER_WORDS * sizeof(uint32_t))
    parser_reject(parser, "the module is truncated: it has %zu bytes", bytes.length);
  if (bytes.length > INT32_MAX)
    job_fail(job, FAULT_UNSUPPORTED, "the module is larger than the limit of 2 GiB");
  parser->count = (uint32_t)(bytes.length / sizeof(uint32_t));
  bool is_swapped = first_word(bytes) != SpvMagicNumber;
  if (is_swapped || (uintptr_t)bytes.start % sizeof(uint32_t)) {
    uint32_t *copy = arena_copy(&job->arena, bytes.start, bytes.length);
    for (uint32_t i = 0; is_swapped && i < parser->count; i++)
      copy[i] = __builtin_bswap32(copy[i]);
    parser->words = copy;
  } else {
    parser->words = (const void *)bytes.start;
  }
  parser->version = parser->words[VERSION];
  parser->generator = parser->words[GENERATOR];
  parser->bound = parser->words[BOUND];
  if (parser->version < SPIRV_VERSION(1, 0) || parser->version > SPIRV_LATEST_VERSION ||
      parser->version & 0xFF)
    job_fail(job, FAULT_UNSUPPORTED, "the header's version, 0x%08X, is not SPIR-V 1.0 to 1.6",
             parser->version);
  check_instructions(parser);
}

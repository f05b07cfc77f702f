#include "spirv/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

// Both text forms have comments from a semicolon to the end of the line.
static Slice take_token(Slice *text) {
  while (text->length && (is_text_space(*text->start) || *text->start == ';')) {
    if (*text->start == ';')
      slice_take_until(text, '\n');
    else
      *text = slice_from(*text, 1);
  }
  Slice token = {text->start, 0};
  while (token.length < text->length && !is_text_space(token.start[token.length]))
    token.length++;
  *text = slice_from(*text, token.length);
  return token;
}

SpirvForm spirv_form_of(Slice bytes) {
  if (!bytes.length || has_spirv_magic(bytes) || slice_starts_with(bytes, "BC\xC0\xDE"))
    return FORM_BINARY;
  slice_take(&bytes, BYTE_ORDER_MARK);
  Slice token = take_token(&bytes);
  uint32_t magic;
  if (slice_take_number(&token, &magic))
    return magic == SpvMagicNumber ? FORM_SPT : FORM_BINARY;
  // LLVM IR may start with "%name =" too, but never goes on with "Op".
  if (slice_starts_with(token, "%") && slice_is(take_token(&bytes), "="))
    token = take_token(&bytes);
  return slice_starts_with(token, "Op") ? FORM_ASSEMBLY : FORM_BINARY;
}

static Slice with_plain_newlines(Arena *arena, Slice text) {
  char *copy = arena_allocate(arena, text.length, 1), *next = copy;
  for (size_t i = 0; i < text.length; i++)
    if (text.start[i] != '\r' || i + 1 == text.length || text.start[i + 1] != '\n')
      *next++ = text.start[i];
  return (Slice){copy, (size_t)(next - copy)};
}

void text_input_open(TextInput *input, Job *job, Slice bytes) {
  if (bytes.length > INT32_MAX)
    job_fail(job, FAULT_UNSUPPORTED, "the text is larger than the limit of 2 GiB");
  slice_take(&bytes, BYTE_ORDER_MARK);
  // Strings span lines, so the first line must say whether a carriage return is part of one.
  Slice rest = bytes, first_line = slice_take_until(&rest, '\n');
  if (slice_take_suffix(&first_line, "\r"))
    bytes = with_plain_newlines(&job->arena, bytes);
  *input = (TextInput){job, bytes};
  const char *zero = memchr(bytes.start, '\0', bytes.length);
  if (zero)
    text_input_reject(input, (size_t)(zero - bytes.start), "the text holds a zero byte");
}

void text_input_reject(TextInput *input, size_t index, const char *message) {
  input->line = input->column = 1;
  for (size_t i = 0; i < MIN(index, input->text.length); i++) {
    bool ends_line = input->text.start[i] == '\n';
    input->line += ends_line;
    input->column = ends_line ? 1 : input->column + 1;
  }
  job_fail(input->job, FAULT_INVALID, "%s", message);
}

void text_input_locate(TextInput *input, uint32_t offset) {
  FOR_EACH (instruction, &input->lines) {
    if (instruction->offset == offset) {
      input->line = instruction->line;
      input->column = 1;
    }
  }
}

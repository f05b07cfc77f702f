#include "support/vector.h"

#include <stdio.h>
#include <string.h>

void *vector_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t item_size) {
  enum { SMALLEST = 8 };
  size_t grown = MAX(MAX(needed, 2 * *capacity), (size_t)SMALLEST);
  items = arena_grow(arena, items, *capacity * item_size, grown * item_size);
  *capacity = grown;
  return items;
}

void words_append(Arena *arena, Words *words, const uint32_t *items, size_t count) {
  if (!count)
    return;
  RESERVE(arena, words, count);
  memcpy(words->items + words->count, items, count * sizeof *items);
  words->count += count;
}

void words_insert(Arena *arena, Words *words, size_t at, Words inserted) {
  if (!inserted.count)
    return;
  RESERVE(arena, words, inserted.count);
  memmove(words->items + at + inserted.count, words->items + at,
          (words->count - at) * sizeof(uint32_t));
  memcpy(words->items + at, inserted.items, inserted.count * sizeof(uint32_t));
  words->count += inserted.count;
}

void text_append(Arena *arena, Text *text, const char *characters, size_t length) {
  RESERVE(arena, text, length + 1);
  if (length)
    memcpy(text->items + text->count, characters, length);
  text->count += length;
  text->items[text->count] = '\0';
}

const char *number_text(Arena *arena, uint64_t number) {
  char *end =
      (char *)arena_take(arena, sizeof "18446744073709551615") + sizeof "18446744073709551615";
  *--end = '\0';
  do
    *--end = (char)('0' + number % 10);
  while (number /= 10);
  return end;
}

const char *text_add_all(Arena *arena, Text *text, const char *const *strings) {
  enum { USUAL_LENGTH = 48 };
  if (!text->capacity)
    RESERVE(arena, text, (size_t)USUAL_LENGTH);
  for (; *strings; strings++)
    text_append(arena, text, *strings, strlen(*strings));
  return text->items;
}

void text_format(Arena *arena, Text *text, const char *format, ...) {
  for (size_t length = 0;;) {
    RESERVE(arena, text, length + 1);
    size_t room = text->capacity - text->count;
    va_list arguments;
    va_start(arguments, format);
    length = (size_t)vsnprintf(text->items + text->count, room, format, arguments);
    va_end(arguments);
    if (length < room) {
      text->count += length;
      return;
    }
  }
}

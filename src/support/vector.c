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

void text_append(Arena *arena, Text *text, const char *characters, size_t length) {
  RESERVE(arena, text, length + 1);
  if (length)
    memcpy(text->items + text->count, characters, length);
  text->count += length;
  text->items[text->count] = '\0';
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

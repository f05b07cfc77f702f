// Growable arrays in an arena. A zeroed vector is empty.
#pragma once

#include "support/arena.h"

#include <stdint.h>

#define VECTOR(Type)                                                                               \
  struct {                                                                                         \
    Type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

// Makes room for `extra` more items.
#define RESERVE(arena, vector, extra)                                                              \
  do {                                                                                             \
    if ((vector)->capacity - (vector)->count < (extra))                                            \
      (vector)->items = vector_grow(arena, (vector)->items, &(vector)->capacity,                   \
                                    (vector)->count + (extra), sizeof *(vector)->items);           \
  } while (0)

// The item is computed first, so computing it may push to the same vector.
#define PUSH(arena, vector, ...)                                                                   \
  do {                                                                                             \
    __typeof__(*(vector)->items) pushed_item = (__VA_ARGS__);                                      \
    RESERVE(arena, vector, 1);                                                                     \
    (vector)->items[(vector)->count++] = pushed_item;                                              \
  } while (0)

#define POP(vector) ((vector)->items[--(vector)->count])
#define LAST(vector) ((vector)->items[(vector)->count - 1])

// `item` points to each item in turn. The vector must not grow meanwhile.
#define FOR_EACH(item, vector)                                                                     \
  for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                     \
       (item) && (item) < (vector)->items + (vector)->count; (item)++)

typedef VECTOR(uint32_t) Words;
typedef VECTOR(char) Text; // always followed by a zero byte, once anything is appended

void *vector_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

void words_append(Arena *arena, Words *words, const uint32_t *items, size_t count);
void words_insert(Arena *arena, Words *words, size_t at, Words inserted);
void text_append(Arena *arena, Text *text, const char *characters, size_t length);
const char *number_text(Arena *arena, uint64_t number);

// Appends the strings that follow, none of them NULL, several times as fast as text_format would.
#define TEXT_ADD(arena, text, ...)                                                                 \
  text_add_all(arena, text, (const char *const[]){__VA_ARGS__, NULL})
const char *text_add_all(Arena *arena, Text *text, const char *const *strings);
#define JOIN(arena, ...) TEXT_ADD(arena, &(Text){0}, __VA_ARGS__)

void text_format(Arena *arena, Text *text, const char *format, ...) PRINTF_LIKE(3);

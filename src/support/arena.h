// Memory that is released all at once. Allocation never returns NULL: it fails the job.
#pragma once

#include "support/job.h"

#include <stdarg.h>

// An allocation above ARENA_LARGE has a block to itself, so that growing it leaves nothing behind.
enum { ARENA_LARGE = 8 << 10, ARENA_ALIGNMENT = 8 };

void *arena_take_from_new_block(Arena *arena, size_t size) __attribute__((returns_nonnull));

// Memory that isn't zeroed.
static inline void *arena_take(Arena *arena, size_t size) {
  if (size > ARENA_LARGE || size >= (size_t)(arena->end - arena->next))
    return arena_take_from_new_block(arena, size);
  void *memory = arena->next;
  arena->next += (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
  return memory;
}

// Zeroed memory for `count` items, aligned for pointers and 64-bit integers.
void *arena_allocate(Arena *arena, size_t count, size_t item_size) __attribute__((returns_nonnull));
#define NEW(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

// Enlarges an allocation, or makes one if `memory` is NULL. The new part is not zeroed.
void *arena_grow(Arena *arena, void *memory, size_t old_size, size_t new_size)
    __attribute__((returns_nonnull));

// Ends one allocation early, which frees its memory if it is large.
void arena_release(Arena *arena, void *memory, size_t size);

// A copy of `size` bytes, followed by a zero byte.
void *arena_copy(Arena *arena, const void *bytes, size_t size);

char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_format_list(Arena *arena, const char *format, va_list arguments);

// Ends every allocation, but keeps one block for the next ones.
void arena_reset(Arena *arena);
void arena_destroy(Arena *arena);

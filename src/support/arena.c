#include "support/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHARED_BLOCK = 32 << 10 };

typedef struct ArenaBlock {
  struct ArenaBlock *next, *previous;
} Block;

static char *link_block(Arena *arena, Block *block) {
  if (!block)
    job_out_of_memory(arena->job);
  *block = (Block){.next = arena->blocks};
  if (block->next)
    block->next->previous = block;
  arena->blocks = block;
  return (char *)(block + 1);
}

void *arena_take_from_new_block(Arena *arena, size_t size) {
  bool is_alone = size > ARENA_LARGE;
#ifdef __SANITIZE_ADDRESS__ // which knows the bounds and lifetimes of whole blocks only
  is_alone = true;
#endif
  if (is_alone)
    return link_block(arena, malloc(sizeof(Block) + size));
  arena->next = link_block(arena, malloc(sizeof(Block) + SHARED_BLOCK));
  arena->end = arena->next + SHARED_BLOCK;
  return arena_take(arena, size);
}

void *arena_allocate(Arena *arena, size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2)
    job_out_of_memory(arena->job);
  if (size > ARENA_LARGE)
    return link_block(arena, calloc(1, sizeof(Block) + size));
  return memset(arena_take(arena, size), 0, size);
}

void *arena_grow(Arena *arena, void *memory, size_t old_size, size_t new_size) {
  if (!memory || old_size <= ARENA_LARGE) {
    void *grown = arena_take(arena, new_size);
    return memory ? memcpy(grown, memory, old_size) : grown;
  }
  Block *block = realloc((Block *)memory - 1, sizeof(Block) + new_size);
  if (!block)
    job_out_of_memory(arena->job);
  *(block->previous ? &block->previous->next : &arena->blocks) = block;
  if (block->next)
    block->next->previous = block;
  return block + 1;
}

void arena_release(Arena *arena, void *memory, size_t size) {
  if (size <= ARENA_LARGE)
    return;
  Block *block = (Block *)memory - 1;
  *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
  if (block->next)
    block->next->previous = block->previous;
  free(block);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  void *copy = arena_allocate(arena, size + 1, 1);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_format_list(Arena *arena, const char *format, va_list arguments) {
  char short_text[128];
  va_list again;
  va_copy(again, arguments);
  size_t size = (size_t)vsnprintf(short_text, sizeof short_text, format, again) + 1;
  va_end(again);
  if (size <= sizeof short_text)
    return arena_copy(arena, short_text, size - 1);
  char *text = arena_allocate(arena, size, 1);
  (void)vsnprintf(text, size, format, arguments);
  return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = arena_format_list(arena, format, arguments);
  va_end(arguments);
  return text;
}

static void free_blocks_except(Arena *arena, const Block *kept) {
  for (Block *block = arena->blocks, *next; block; block = next) {
    next = block->next;
    if (block != kept)
      free(block);
  }
  arena->blocks = NULL;
}

void arena_reset(Arena *arena) {
  Block *kept = arena->end ? (Block *)(arena->end - SHARED_BLOCK) - 1 : NULL;
  free_blocks_except(arena, kept);
  if (kept)
    arena->next = link_block(arena, kept);
}

void arena_destroy(Arena *arena) {
  free_blocks_except(arena, NULL);
  arena->next = arena->end = NULL;
}

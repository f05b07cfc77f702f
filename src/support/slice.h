// A view of characters that need not end in a zero byte, and steps for parsing one from the front.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const char *start;
  size_t length;
} Slice;

// The two arguments that "%.*s" takes.
#define SLICE_FORMAT(slice) (int)(slice).length, (slice).start

static inline Slice slice_of(const char *text) {
  return (Slice){text, strlen(text)};
}

static inline Slice slice_from(Slice slice, size_t offset) {
  return (Slice){slice.start + offset, slice.length - offset};
}

static inline bool slice_starts_with(Slice slice, const char *prefix) {
  if (*prefix && (!slice.length || *slice.start != *prefix))
    return false; // as most rows of a table are, without a call
  size_t length = strlen(prefix);
  return slice.length >= length && (!length || memcmp(slice.start, prefix, length) == 0);
}

static inline bool slice_is(Slice slice, const char *text) {
  return slice_starts_with(slice, text) && slice.length == strlen(text);
}

static inline bool slice_equals(Slice left, Slice right) {
  return left.length == right.length &&
         (!left.length || memcmp(left.start, right.start, left.length) == 0);
}

// Drops `prefix` if the slice starts with it.
static inline bool slice_take(Slice *slice, const char *prefix) {
  if (!slice_starts_with(*slice, prefix))
    return false;
  *slice = slice_from(*slice, strlen(prefix));
  return true;
}

// Drops `suffix` if the slice ends with it.
bool slice_take_suffix(Slice *slice, const char *suffix);

// Drops leading decimal digits, if there are any and their value fits.
bool slice_take_number(Slice *slice, uint32_t *number);

// Reads the likes of "2.5" and "4096.0f" whatever the locale is. Negative if there is no number.
double slice_decimal(Slice text);

// Returns what stands before the first `separator`, or all, and drops it with the separator.
Slice slice_take_until(Slice *slice, char separator);

// The place of a word in a list that spaces separate, or -1.
int slice_index_in(Slice word, const char *list);

bool slice_contains(Slice slice, const char *text);

void sort_texts(const char **texts, size_t count); // as strcmp orders them

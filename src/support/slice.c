#include "support/slice.h"

#include <stdlib.h>

bool slice_take_suffix(Slice *slice, const char *suffix) {
  size_t length = strlen(suffix);
  if (slice->length < length || !slice_is(slice_from(*slice, slice->length - length), suffix))
    return false;
  slice->length -= length;
  return true;
}

bool slice_take_number(Slice *slice, uint32_t *number) {
  size_t length = 0;
  uint64_t value = 0;
  for (; length < slice->length; length++) {
    char digit = slice->start[length];
    if (digit < '0' || digit > '9')
      break;
    value = value * 10 + (uint64_t)(digit - '0');
    if (value > UINT32_MAX)
      return false;
  }
  if (!length)
    return false;
  *number = (uint32_t)value;
  *slice = slice_from(*slice, length);
  return true;
}

Slice slice_take_until(Slice *slice, char separator) {
  Slice front = {slice->start, 0};
  while (front.length < slice->length && slice->start[front.length] != separator)
    front.length++;
  *slice = slice_from(*slice, front.length + (front.length < slice->length));
  return front;
}

bool slice_contains(Slice slice, const char *text) {
  for (size_t at = 0; at < slice.length; at++)
    if (slice.start[at] == text[0] && slice_starts_with(slice_from(slice, at), text))
      return true;
  return false;
}

int slice_index_in(Slice word, const char *list) {
  Slice rest = slice_of(list);
  for (int index = 0; rest.length; index++)
    if (slice_equals(slice_take_until(&rest, ' '), word))
      return index;
  return -1;
}

double slice_decimal(Slice text) {
  double digits = 0, scale = 1;
  bool has_point = false, has_digits = false;
  for (; text.length; text = slice_from(text, 1)) {
    if (text.start[0] == '.' && !has_point) {
      has_point = true;
    } else if (text.start[0] >= '0' && text.start[0] <= '9') {
      digits = digits * 10 + (text.start[0] - '0');
      scale *= has_point ? 10 : 1;
      has_digits = true;
    } else {
      break;
    }
  }
  return has_digits && (!text.length || slice_is(text, "f")) ? digits / scale : -1;
}

static int compare_texts(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void sort_texts(const char **texts, size_t count) {
  if (count)
    qsort((void *)texts, count, sizeof *texts, compare_texts);
}

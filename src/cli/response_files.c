// An argument "@FILE" stands for the arguments in that file, as with GCC and LLVM's tools.
#include "cli.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEEPEST_NESTING = 16, MOST_FILES = 1000 };

typedef struct {
  char **items;
  size_t count, capacity, files;
} Arguments;

static void append(Arguments *arguments, char *argument) {
  if (arguments->count == arguments->capacity) {
    arguments->capacity = 2 * arguments->capacity + 1;
    char **grown = arguments->capacity > INT_MAX
                       ? NULL
                       : (char **)realloc((void *)arguments->items,
                                          arguments->capacity * sizeof *arguments->items);
    if (!grown)
      fail("out of memory");
    arguments->items = grown;
  }
  arguments->items[arguments->count++] = argument;
}

// Unquotes the next word in place, and returns it or NULL. The byte at `end` may be overwritten.
static char *take_word(char **rest, const char *end) {
  char *from = *rest;
  while (from < end && isspace((unsigned char)*from))
    from++;
  if (from >= end)
    return NULL;
  char *word = from, *to = from;
  for (char quote = 0; from < end && (quote || !isspace((unsigned char)*from)); from++) {
    if (*from == '\\' && from + 1 < end)
      *to++ = *++from;
    else if (quote ? *from == quote : *from == '"' || *from == '\'')
      quote = (char)(quote ^ *from);
    else
      *to++ = *from;
  }
  *to = '\0';
  *rest = from + (from < end);
  return word;
}

// Where there is no such file the argument stays, and may be an input's name.
static void expand(Arguments *arguments, char *argument, unsigned depth) {
  if (argument[0] != '@' || access(argument + 1, F_OK)) {
    append(arguments, argument);
    return;
  }
  if (depth == DEEPEST_NESTING || ++arguments->files > MOST_FILES)
    fail("too many files of arguments name one another, at '%s'", argument);
  int file = open(argument + 1, O_RDONLY);
  Bytes content = read_all(file, argument + 1);
  close(file);
  char *rest = (char *)content.start, *end = rest + content.size;
  for (char *word; (word = take_word(&rest, end));)
    expand(arguments, word, depth + 1);
}

char **expand_response_files(int *count, char **given) {
  static Arguments arguments; // which last as long as the process
  append(&arguments, given[0]);
  for (int i = 1; i < *count; i++)
    expand(&arguments, given[i], 0);
  *count = (int)arguments.count;
  return arguments.items;
}

#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier,cert-*): for realpath
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Bytes read_file(const char *path) {
  enum { PIPE_GUESS = 1 << 16 };
  int file = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY);
  struct stat status;
  if (file < 0 || fstat(file, &status))
    fail("can't read '%s': %s", path, strerror(errno));
  size_t size = 0, capacity = status.st_size > 0 ? (size_t)status.st_size + 1 : PIPE_GUESS;
  for (char *bytes = NULL;; capacity *= 2) {
    char *grown = realloc(bytes, capacity);
    if (!grown)
      fail("out of memory");
    bytes = grown;
    while (size < capacity) {
      ssize_t got = read(file, bytes + size, capacity - size);
      if (got < 0)
        fail("can't read '%s': %s", path, strerror(errno));
      if (!got)
        return (Bytes){bytes, size};
      size += (size_t)got;
    }
  }
}

// Closes the file.
static bool write_all(int file, Bytes content) {
  for (size_t done = 0; file >= 0 && done < content.size;) {
    ssize_t written = write(file, (const char *)content.start + done, content.size - done);
    if (written < 0)
      return false;
    done += (size_t)written;
  }
  return file >= 0 && close(file) == 0;
}

// A new file beside the old takes its place only once it is complete.
static bool replace_file(const char *path, Bytes content, const struct stat *old) {
  const char *slash = strrchr(path, '/');
  char temporary[PATH_MAX];
  (void)snprintf(temporary, sizeof temporary, "%.*s.ferry-XXXXXX",
                 slash ? (int)(slash + 1 - path) : 0, path);
  int file = mkstemp(temporary);
  if (file < 0)
    return false;
  mode_t mask = umask(0);
  umask(mask);
  if (fchmod(file, old ? old->st_mode & 0777 : 0666 & ~mask) == 0 && write_all(file, content) &&
      rename(temporary, path) == 0)
    return true;
  int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

void write_file(const char *path, Bytes content) {
  struct stat old;
  char resolved[PATH_MAX];
  bool is_written;
  if (strcmp(path, "-") == 0)
    is_written = write_all(STDOUT_FILENO, content);
  else if (stat(path, &old))
    is_written = replace_file(path, content, NULL);
  else if (S_ISREG(old.st_mode) && strncmp(path, "/dev/", strlen("/dev/")) != 0 &&
           realpath(path, resolved))
    is_written = replace_file(resolved, content, &old);
  else
    is_written = write_all(open(path, O_WRONLY | O_TRUNC), content);
  if (!is_written)
    fail("can't write '%s': %s", path, strerror(errno));
}

bool is_same_file(const char *first, const char *second) {
  struct stat one, other;
  return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

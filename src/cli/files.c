#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

Bytes read_all(int file, const char *path) {
  enum { PIPE_GUESS = 1 << 16 };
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

Bytes read_file(const char *path) {
  return read_all(strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY), path);
}

FerryInput as_input(const char *path, Bytes content) {
  return (FerryInput){strcmp(path, "-") == 0 ? "<stdin>" : path, content.start, content.size};
}

FerryInput *read_inputs(const char *const *paths, size_t count) {
  FerryInput *inputs = calloc(count, sizeof *inputs);
  if (!inputs)
    fail("out of memory");
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    inputs[i] = as_input(paths[i], read_file(paths[i]));
    total += inputs[i].size;
  }
  prepare_heap(total);
  return inputs;
}

bool write_all(int file, Bytes content) {
  for (size_t done = 0; file >= 0 && done < content.size;) {
    ssize_t written = write(file, (const char *)content.start + done, content.size - done);
    if (written < 0)
      return false;
    done += (size_t)written;
  }
  return file >= 0 && close(file) == 0;
}

static bool fill(int file, Bytes content, const struct stat *old) {
  return file >= 0 && (!old || fchmod(file, old->st_mode & 0777) == 0) && write_all(file, content);
}

// Leaves in `folder` a path that ends in "."
static int find_folder(const char *path, char folder[PATH_MAX]) {
  const char *slash = strrchr(path, '/');
  int length = slash ? (int)(slash + 1 - path) : 0;
  (void)snprintf(folder, PATH_MAX, "%.*s.", length, path);
  return length;
}

// The new file has no name until it is complete, so no end of the process can leave it behind. It
// needs a temporary name to replace an old file, and where there are no unnamed files, as on
// NFS. Signals wait while that name exists.
static bool replace_file(const char *path, Bytes content, const struct stat *old) {
  char folder[PATH_MAX], temporary[PATH_MAX];
  int folder_length = find_folder(path, folder);
  int unnamed = open_unnamed(folder);
  bool is_complete = unnamed >= 0 && fill(dup(unnamed), content, old);
  if (is_complete && !old && link_unnamed(unnamed, path))
    return true;

  struct timespec now = {0};
  (void)clock_gettime(CLOCK_REALTIME, &now);
  (void)snprintf(temporary, sizeof temporary, "%.*s.ferry-%ld-%ld", folder_length, path,
                 (long)getpid(), now.tv_nsec);
  sigset_t all, blocked;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &blocked);
  bool is_replaced = ((is_complete && link_unnamed(unnamed, temporary)) ||
                      fill(open(temporary, O_WRONLY | O_CREAT | O_EXCL, 0666), content, old)) &&
                     rename(temporary, path) == 0;
  int cause = errno;
  if (!is_replaced)
    unlink(temporary);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  errno = cause;
  return is_replaced;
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

void check_writable(const char *path) {
  struct stat old;
  char folder[PATH_MAX];
  find_folder(path, folder);
  bool exists = stat(path, &old) == 0;
  if (strcmp(path, "-") == 0)
    return;
  if (exists && S_ISDIR(old.st_mode))
    fail("can't write '%s': %s", path, strerror(EISDIR));
  if (!exists && access(folder, W_OK))
    fail("can't write '%s': %s", path, strerror(errno));
}

bool is_same_file(const char *first, const char *second) {
  struct stat one, other;
  return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

// In the place of linux.c. The command is then slower on large modules, the processes of a batch
// finish their files if it is killed, and SIGKILL can leave a temporary file behind.
#include "cli.h"

void prepare_heap(size_t input_size) {
  (void)input_size;
}

void end_with_parent(pid_t parent) {
  (void)parent;
}

const char *own_program(const char *name) {
  return name;
}

int open_unnamed(const char *folder) {
  (void)folder;
  return -1;
}

bool link_unnamed(int unnamed, const char *path) {
  (void)unnamed;
  (void)path;
  return false;
}

// Running clang, through pipes and without a shell, as the compiler of the device that clvk shows.
#include "clspv.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm/Config/llvm-config.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUOTED(number) #number
#define CLANG_NAME(major) "clang-" QUOTED(major)

extern char **environ;

// For SPIR clang claims every extension, but these are all that clvk has on most devices.
static const char extensions[] =
    "cl_khr_byte_addressable_store,cl_khr_global_int32_base_atomics,"
    "cl_khr_global_int32_extended_atomics,cl_khr_local_int32_base_atomics,"
    "cl_khr_local_int32_extended_atomics,cl_khr_subgroup_ballot,cl_khr_subgroup_non_uniform_vote,"
    "cl_khr_subgroup_rotate,cl_khr_subgroup_shuffle,cl_arm_non_uniform_work_group_size,"
    "cl_arm_printf";
static const char dot_products[] =
    "cl_arm_integer_dot_product_int8,cl_arm_integer_dot_product_accumulate_int8,"
    "cl_arm_integer_dot_product_accumulate_int16,"
    "cl_arm_integer_dot_product_accumulate_saturate_int8";

static Words start_command(const Compilation *compilation) {
  const char *named = getenv("FERRY_CLANG");
  Words command = {0};
  append(&command, named && *named                  ? named
                   : access(BUILD_CLANG, X_OK) == 0 ? BUILD_CLANG
                                                    : CLANG_NAME(LLVM_VERSION_MAJOR));
  append(&command, compilation->is_64_bit ? "--target=spir64" : "--target=spir");
  append(&command, "-emit-llvm");
  append(&command, "-c");
  append(&command, "-o-");
  return command;
}

// The child's end of a new pipe becomes its `stream`. Returns ours, and leaves the child's.
static int open_pipe(posix_spawn_file_actions_t *actions, int stream, int *theirs) {
  int ends[2];
  if (pipe(ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC) || fcntl(ends[1], F_SETFD, FD_CLOEXEC) ||
      posix_spawn_file_actions_adddup2(actions, ends[stream], stream))
    fail("can't make a pipe: %s", strerror(errno));
  *theirs = ends[stream];
  return ends[!stream];
}

// clang reads all of its input before it writes. Without any it has our own standard input.
static Bytes run_clang(Words command, Bytes input) {
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions))
    fail("out of memory");
  int its_input = -1, its_output, status = 0;
  int to_clang = input.start ? open_pipe(&actions, STDIN_FILENO, &its_input) : -1;
  int from_clang = open_pipe(&actions, STDOUT_FILENO, &its_output);
  const char *clang = command.items[0];
  pid_t child;
  (void)signal(SIGCHLD, SIG_DFL); // a host that ignores it would leave no status to wait for
  int error = posix_spawnp(&child, clang, &actions, NULL, (char *const *)command.items, environ);
  if (error)
    fail("can't run '%s': %s; FERRY_CLANG may name another clang", clang, strerror(error));
  posix_spawn_file_actions_destroy(&actions);
  close(its_output);
  if (input.start) {
    close(its_input);
    void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    if (!write_all(to_clang, input))
      close(to_clang);
    (void)signal(SIGPIPE, on_broken_pipe);
  }
  Bytes output = read_all(from_clang, "clang's output");
  close(from_clang);
  if (waitpid(child, &status, 0) < 0 || WIFSIGNALED(status))
    fail("'%s' has crashed", clang);
  if (WEXITSTATUS(status)) // it has said why
    _Exit(EXIT_FAILURE);
  return output;
}

// ---- The language ------------------------------------------------------------------------------

// clang defines the macros of only some of them by itself.
static void enable(Words *command, const char *names) {
  char *rest;
  for (char *name = strtok_r(joined(names, ""), ",", &rest); name;
       name = strtok_r(NULL, ",", &rest)) {
    append(command, joined("-Xclang=-cl-ext=+", name));
    append(command, joined("-D", name));
  }
}

static void disable(Words *command, const char *name) {
  append(command, joined("-Xclang=-cl-ext=-", name));
  append(command, joined("-U", name));
}

// In OpenCL C 3.0 clang requires an extension and its feature to agree.
static void offer(Words *command, const Compilation *compilation, bool is_present,
                  const char *extension, const char *feature) {
  bool is_optional = compilation->version >= 300;
  if (is_optional && compilation->features)
    is_present &=
        strstr(joined(",", compilation->features), joined(joined(",", feature), ",")) != NULL;
  if (is_present && extension)
    enable(command, extension);
  if (is_optional)
    (is_present ? enable : disable)(command, feature);
}

static void describe_device(Words *command, const Compilation *compilation) {
  static const char *const versions[] = {"", "120", "200", "300"};
  append(command, "-DVULKAN=100");
  append(command, joined("-D__OPENCL_VERSION__=", versions[compilation->version / 100]));
  append(command, "-U__SPIR__");
  append(command, "-U__SPIRV__");
  append(command, "-Xclang=-cl-ext=-all");
  enable(command, extensions);
  if (compilation->version == 200)
    enable(command, "cl_khr_subgroups");
  if (compilation->version >= 300 && compilation->features)
    enable(command, compilation->features);
  if (compilation->has_halves)
    enable(command, "cl_khr_fp16");
  if (compilation->has_dot_products)
    enable(command, dot_products);
  offer(command, compilation, compilation->has_doubles, "cl_khr_fp64", "__opencl_c_fp64");
  offer(command, compilation, compilation->has_images, NULL, "__opencl_c_images");
  offer(command, compilation, compilation->has_images, "cl_khr_3d_image_writes",
        "__opencl_c_3d_image_writes");
  if (!compilation->has_images) {
    disable(command, "__opencl_c_read_write_images");
    append(command, "-U__IMAGE_SUPPORT__");
  }
}

// No pass runs yet, but at -O2 clang keeps the bodies of inline functions, and marks none optnone.
Bytes compile_source(const Compilation *compilation, const char *path, const char *text) {
  Words command = start_command(compilation);
  append(&command, "-O2");
  append(&command, "-Xclang=-disable-llvm-passes");
  describe_device(&command, compilation);
  for (size_t i = 0; i < compilation->clang_flags.count; i++)
    if (path || strncmp(compilation->clang_flags.items[i], "-cl-std=", strlen("-cl-std=")) == 0)
      append(&command, compilation->clang_flags.items[i]);
  append(&command, "-xcl");
  append(&command, !path ? "-" : *path == '@' ? joined("./", path) : path);
  return run_clang(command, (Bytes){text, text ? strlen(text) : 0});
}

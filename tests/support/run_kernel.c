// Runs kernels `test(out, in, ...)` on the first OpenCL device, many in one process because
// starting a runtime is slow. Each line of the standard input is a job, with tabs between fields:
//
//   PROGRAM  INPUT_HEX  OUTPUT_SIZE  GLOBAL_SIZE  LOCAL_SIZE  [EXTRA...]
//
// PROGRAM is SPIR-V, or OpenCL C if its name ends in ".cl", or two with "|" between them for the
// runtime to link. Each EXTRA names a row of `extras`.
// A job prints whatever its kernel prints, then "\nresult: OUTPUT_HEX\n". The first failure ends
// the process. With the argument "--features" it lists the device's extensions and optional
// features instead.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_PER_JOB = 120, IMAGE_SIDE = 4, LOCAL_BYTES = 1024, MOST_OBJECTS = 16 };

typedef struct {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
} Device;

typedef struct {
  const Device *on;
  cl_kernel kernel;
  cl_uint argument_count;
  unsigned char *input;
  size_t input_size;
  cl_mem objects[MOST_OBJECTS];
  size_t object_count;
} Job;

static _Noreturn void fail(const char *step, int status) {
  fprintf(stderr, "run_kernel: %s failed (%d)\n", step, status);
  exit(EXIT_FAILURE);
}

static void check(cl_int status, const char *step) {
  if (status != CL_SUCCESS)
    fail(step, status);
}

static void *allocate(size_t size) {
  void *memory = calloc(size + 1, 1);
  if (!memory)
    fail("allocating", 0);
  return memory;
}

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (length < 0 || fseek(file, 0, SEEK_SET) != 0)
    fail("opening the program", 0);
  char *bytes = allocate((size_t)length);
  *size = fread(bytes, 1, (size_t)length, file);
  fclose(file);
  return bytes;
}

static Device open_device(void) {
  Device on;
  cl_platform_id platform;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &on.device, NULL), "finding a device");
  on.context = clCreateContext(NULL, 1, &on.device, NULL, NULL, &status);
  check(status, "creating a context");
  on.queue = clCreateCommandQueueWithProperties(on.context, on.device, NULL, &status);
  check(status, "creating a queue");
  return on;
}

static cl_program load_program(const Device *on, const char *path) {
  size_t size;
  cl_int status;
  char *bytes = read_file(path, &size);
  const char *extension = strrchr(path, '.');
  cl_program program =
      extension && strcmp(extension, ".cl") == 0
          ? clCreateProgramWithSource(on->context, 1, (const char *[]){bytes}, &size, &status)
          : clCreateProgramWithIL(on->context, bytes, size, &status);
  free(bytes);
  check(status, "loading the program");
  return program;
}

static cl_program link_programs(const Device *on, const char *first, const char *second) {
  cl_program parts[] = {load_program(on, first), load_program(on, second)};
  for (size_t i = 0; i < 2; i++)
    check(clCompileProgram(parts[i], 1, &on->device, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL),
          "compiling a part");
  cl_int status;
  cl_program program =
      clLinkProgram(on->context, 1, &on->device, "", 2, parts, NULL, NULL, &status);
  check(status, "linking the program");
  for (size_t i = 0; i < 2; i++)
    clReleaseProgram(parts[i]);
  return program;
}

static cl_program build_program(const Device *on, char *path) {
  char *bar = strchr(path, '|');
  if (bar) {
    *bar = '\0';
    return link_programs(on, path, bar + 1);
  }
  cl_program program = load_program(on, path);
  cl_int status = clBuildProgram(program, 1, &on->device, "-cl-std=CL3.0", NULL, NULL);
  if (status != CL_SUCCESS) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, on->device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    fputs(log, stderr);
    fail("building the program", status);
  }
  return program;
}

// ---- Arguments ---------------------------------------------------------------------------------

static void pass(Job *job, size_t size, const void *value) {
  check(clSetKernelArg(job->kernel, job->argument_count++, size, value), "passing an argument");
}

static void pass_object(Job *job, cl_mem object) {
  if (!object || job->object_count == MOST_OBJECTS)
    fail("creating an argument", 0);
  job->objects[job->object_count++] = object;
  pass(job, sizeof(cl_mem), (const void *)&object);
}

static void pass_buffer(Job *job, size_t size, void *bytes) {
  pass_object(job, clCreateBuffer(job->on->context, CL_MEM_COPY_HOST_PTR, size, bytes, NULL));
}

// An image has IMAGE_SIDE pixels each way, and the input's first bytes as its RGBA channels.
static void pass_image(Job *job, cl_uint shape, cl_uint channel_type) {
  if (job->input_size < (size_t)4 * IMAGE_SIDE * IMAGE_SIDE * IMAGE_SIDE)
    fail("filling an image from the input", 0);
  cl_image_format format = {CL_RGBA, channel_type};
  cl_image_desc description = {shape, IMAGE_SIDE, IMAGE_SIDE, IMAGE_SIDE, IMAGE_SIDE};
  pass_object(job, clCreateImage(job->on->context, CL_MEM_COPY_HOST_PTR, &format, &description,
                                 job->input, NULL));
}

static void pass_sampler(Job *job, cl_uint addressing, cl_uint filter) {
  cl_sampler_properties properties[] = {CL_SAMPLER_ADDRESSING_MODE, addressing,
                                        CL_SAMPLER_FILTER_MODE, filter, 0};
  cl_sampler sampler = clCreateSamplerWithProperties(job->on->context, properties, NULL);
  pass(job, sizeof(cl_sampler), (const void *)&sampler);
}

static void pass_local(Job *job, cl_uint count, cl_uint element_size) {
  pass(job, (size_t)count * element_size, NULL);
}

// One pipe as two arguments: the end to write, then the end to read.
static void pass_pipe(Job *job, cl_uint count, cl_uint packet_size) {
  cl_mem pipe = clCreatePipe(job->on->context, 0, packet_size, count, NULL, NULL);
  pass_object(job, pipe);
  pass(job, sizeof(cl_mem), (const void *)&pipe);
}

// Not an argument: the kernel finds this queue through get_default_queue.
static void open_device_queue(Job *job, cl_uint flags, cl_uint size) {
  cl_int status;
  cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, CL_QUEUE_SIZE, size, 0};
  clCreateCommandQueueWithProperties(job->on->context, job->on->device, properties, &status);
  check(status, "creating a device queue");
}

static const struct {
  const char *name;
  void (*provide)(Job *job, cl_uint first, cl_uint second);
  cl_uint first, second;
} extras[] = {
    {"image1d", pass_image, CL_MEM_OBJECT_IMAGE1D, CL_UNORM_INT8},
    {"image1d_array", pass_image, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_UNORM_INT8},
    {"image2d", pass_image, CL_MEM_OBJECT_IMAGE2D, CL_UNORM_INT8},
    {"image2d_array", pass_image, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_UNORM_INT8},
    {"image3d", pass_image, CL_MEM_OBJECT_IMAGE3D, CL_UNORM_INT8},
    {"signed_image2d", pass_image, CL_MEM_OBJECT_IMAGE2D, CL_SIGNED_INT8},
    {"unsigned_image2d", pass_image, CL_MEM_OBJECT_IMAGE2D, CL_UNSIGNED_INT8},
    {"sampler", pass_sampler, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST},
    {"local", pass_local, LOCAL_BYTES, 1},
    {"pipe", pass_pipe, 256, sizeof(cl_int)},
    {"device_queue", open_device_queue,
     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
     16384},
};

static void provide_extra(Job *job, const char *name) {
  for (size_t i = 0; i < sizeof extras / sizeof *extras; i++) {
    if (strcmp(extras[i].name, name) == 0) {
      extras[i].provide(job, extras[i].first, extras[i].second);
      return;
    }
  }
  fail("finding the kind of an extra argument", 0);
}

// ---- Jobs --------------------------------------------------------------------------------------

static const char *next_field(char **rest) {
  const char *field = strtok_r(NULL, "\t\n", rest);
  if (!field)
    fail("reading a job", 0);
  return field;
}

static size_t next_number(char **rest) {
  return strtoul(next_field(rest), NULL, 10);
}

static unsigned char *decode_hex(const char *digits, size_t *size) {
  *size = strlen(digits) / 2;
  unsigned char *bytes = allocate(*size);
  for (size_t i = 0; i < *size; i++)
    bytes[i] = (unsigned char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
  return bytes;
}

static void print_result(const unsigned char *bytes, size_t size) {
  fputs("\nresult: ", stdout);
  for (size_t i = 0; i < size; i++)
    printf("%02x", bytes[i]);
  putchar('\n');
  fflush(stdout);
}

static void run_job(const Device *on, char *line) {
  char *rest;
  cl_int status;
  cl_program program = build_program(on, strtok_r(line, "\t", &rest));
  Job job = {.on = on, .kernel = clCreateKernel(program, "test", &status)};
  check(status, "finding the kernel 'test'");

  job.input = decode_hex(next_field(&rest), &job.input_size);
  size_t output_size = next_number(&rest);
  size_t global_size = next_number(&rest);
  size_t local_size = next_number(&rest);
  unsigned char *output = allocate(output_size);
  pass_buffer(&job, output_size, output);
  pass_buffer(&job, job.input_size, job.input);
  for (const char *extra; (extra = strtok_r(NULL, "\t\n", &rest));)
    provide_extra(&job, extra);

  status = clEnqueueNDRangeKernel(on->queue, job.kernel, 1, NULL, &global_size, &local_size, 0,
                                  NULL, NULL);
  check(status, "starting the kernel");
  check(clFinish(on->queue), "running the kernel");
  status = clEnqueueReadBuffer(on->queue, job.objects[0], CL_TRUE, 0, output_size, output, 0, NULL,
                               NULL);
  check(status, "reading the output");
  print_result(output, output_size);

  for (size_t i = 0; i < job.object_count; i++)
    clReleaseMemObject(job.objects[i]);
  clReleaseKernel(job.kernel);
  clReleaseProgram(program);
  free(job.input);
  free(output);
}

static void print_names(const Device *on, cl_device_info list) {
  static cl_name_version names[512];
  size_t size;
  check(clGetDeviceInfo(on->device, list, sizeof names, names, &size), "listing features");
  for (size_t i = 0; i < size / sizeof *names; i++)
    puts(names[i].name);
}

int main(int argument_count, char **arguments) {
  Device on = open_device();
  if (argument_count == 2 && strcmp(arguments[1], "--features") == 0) {
    print_names(&on, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    print_names(&on, CL_DEVICE_OPENCL_C_FEATURES);
    return EXIT_SUCCESS;
  }
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
    alarm(SECONDS_PER_JOB); // a wrongly translated loop may never end
    run_job(&on, line);
  }
  free(line);
  return EXIT_SUCCESS;
}

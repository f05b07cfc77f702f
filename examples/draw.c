// draw MODULE.spv: runs the module's kernel `draw` on the first OpenCL device, with a work-item for
// each character of a picture, and prints the picture.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 76, ROWS = 25 };

static void check(cl_int status, const char *step) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "draw: %s failed (%d)\n", step, status);
  exit(EXIT_FAILURE);
}

static cl_kernel load_kernel(cl_context context, const char *path) {
  static char module[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(EXIT_FAILURE);
  }
  size_t size = fread(module, 1, sizeof module, file);
  fclose(file);

  cl_int status;
  cl_program program = clCreateProgramWithIL(context, module, size, &status);
  check(status, "loading the module");
  check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the module");
  cl_kernel kernel = clCreateKernel(program, "draw", &status);
  check(status, "finding the kernel");
  return kernel;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: draw MODULE.spv\n", stderr);
    return EXIT_FAILURE;
  }
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "creating a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "creating a queue");

  char picture[ROWS][COLUMNS];
  cl_kernel kernel = load_kernel(context, argv[1]);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof picture, NULL, &status);
  check(status, "creating a buffer");
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer), "passing the buffer");
  size_t size[] = {COLUMNS, ROWS};
  check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL), "running");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof picture, picture, 0, NULL, NULL),
        "reading the picture");

  for (int row = 0; row < ROWS; row++)
    printf("%.*s\n", COLUMNS, picture[row]);
  return EXIT_SUCCESS;
}

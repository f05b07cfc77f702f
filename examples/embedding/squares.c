// What a compiler does with Ferry: builds a kernel in memory, translates it, and runs it on the
// first OpenCL device. The kernel is:
//
//   kernel void squares(global ulong *out) { size_t i = get_global_id(0); out[i] = i * i; }
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <ferry.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8, GLOBAL_ADDRESS_SPACE = 1 };

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "squares: %s\n", message);
  exit(EXIT_FAILURE);
}

// A builtin is a function without a body, named as clang mangles it.
static LLVMValueRef build_global_id(LLVMModuleRef module, LLVMBuilderRef builder) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMTypeRef type = LLVMFunctionType(LLVMInt64TypeInContext(context), &i32, 1, 0);
  LLVMValueRef builtin = LLVMAddFunction(module, "_Z13get_global_idj", type);
  LLVMValueRef dimension = LLVMConstInt(i32, 0, 0);
  return LLVMBuildCall2(builder, type, builtin, &dimension, 1, "i");
}

static LLVMModuleRef build_module(LLVMContextRef context) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("squares", context);
  LLVMSetTarget(module, "spirv64");
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, GLOBAL_ADDRESS_SPACE);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, 0);
  LLVMValueRef kernel = LLVMAddFunction(module, "squares", type);
  LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);

  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, "entry"));
  LLVMValueRef i = build_global_id(module, builder);
  LLVMValueRef place = LLVMBuildGEP2(builder, LLVMTypeOf(i), LLVMGetParam(kernel, 0), &i, 1, "");
  LLVMBuildStore(builder, LLVMBuildMul(builder, i, i, "square"), place);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  return module;
}

static void check(cl_int status, const char *message) {
  if (status != CL_SUCCESS)
    fail(message);
}

static void run(const void *spirv, size_t size, uint64_t out[COUNT]) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL), "there is no OpenCL platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "there is no device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "can't create a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "can't create a queue");

  cl_program program = clCreateProgramWithIL(context, spirv, size, &status);
  check(status, "the device doesn't take this SPIR-V");
  check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "can't build the program");
  cl_kernel kernel = clCreateKernel(program, "squares", &status);
  check(status, "can't find the kernel");

  size_t count = COUNT, bytes = COUNT * sizeof *out;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, &status);
  check(status, "can't create a buffer");
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer), "can't pass the buffer");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "can't run");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, out, 0, NULL, NULL), "can't read");

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

int main(void) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = build_module(context);
  FerryResult *result = ferry_module_to_spirv(module, NULL);
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
  if (ferry_result_error(result))
    fail(ferry_result_error(result)->text);

  size_t size;
  const void *spirv = ferry_result_bytes(result, &size);
  uint64_t squares[COUNT];
  run(spirv, size, squares);
  ferry_result_destroy(result);

  for (int i = 0; i < COUNT; i++)
    printf("%" PRIu64 "%c", squares[i], i + 1 < COUNT ? ' ' : '\n');
  return EXIT_SUCCESS;
}

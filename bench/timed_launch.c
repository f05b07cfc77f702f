// Turns the tests' run_kernel into bench_run_kernel. The linker sends its launches here, where each
// is made several times, and the best CPU time printed in seconds. So building the program is not
// timed, nor is what a runtime leaves to the first launch. The kernel must not read its output.
#define CL_TARGET_OPENCL_VERSION 300
#include "clock.h"

#include <CL/cl.h>
#include <math.h>
#include <stdio.h>

enum { LAUNCHES = 6 };

typedef cl_int Launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global_size, const size_t *local_size,
                      cl_uint event_count, const cl_event *events, cl_event *event);

Launch launch __asm__("__real_clEnqueueNDRangeKernel");
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker is its caller
Launch timed_launch __asm__("__wrap_clEnqueueNDRangeKernel");

cl_int timed_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                    const size_t *offset, const size_t *global_size, const size_t *local_size,
                    cl_uint event_count, const cl_event *events, cl_event *event) {
  double best = INFINITY;
  for (int i = 0; i < LAUNCHES; i++) {
    double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    cl_int status = launch(queue, kernel, dimensions, offset, global_size, local_size, event_count,
                           events, event);
    if (status != CL_SUCCESS || (status = clFinish(queue)) != CL_SUCCESS)
      return status;
    best = fmin(best, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
  }
  printf("%.9f", best);
  return CL_SUCCESS;
}

// Kernels enqueued from the device: with captures, local memory and events.
// extras: device_queue
// needs: __opencl_c_device_enqueue
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  if (get_global_id(0) != 0)
    return;
  global int *results = (global int *)slot;
  RECORD((int8)0);
  int captured = INPUT(int, 0);
  queue_t queue = get_default_queue();
  void (^fill)(void) = ^{
    results[get_global_id(0)] = captured + get_global_id(0);
  };
  void (^reverse)(local void *) = ^(local void *memory) {
    local int *shared = memory;
    shared[get_local_id(0)] = results[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    results[4 + get_local_id(0)] = shared[2 - get_local_id(0)];
  };
  void (^mark)(void) = ^{
    results[7] = 7;
  };
  const int flags = CLK_ENQUEUE_FLAGS_WAIT_KERNEL;
  clk_event_t filled;
  RECORD(enqueue_kernel(queue, flags, ndrange_1D(3), 0, NULL, &filled, fill));
  RECORD(is_valid_event(filled));
  RECORD(enqueue_kernel(queue, flags, ndrange_1D(3, 3), 1, &filled, NULL, reverse, 12u));
  RECORD(enqueue_kernel(queue, flags, ndrange_1D(1), mark));
  RECORD(get_kernel_work_group_size(fill) > 0);
  RECORD(get_kernel_preferred_work_group_size_multiple(fill) > 0);
  release_event(filled);
}

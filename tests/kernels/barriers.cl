// Barriers and fences, around values that pass between work-items.
// extras: local
#include "record.h"

kernel void test(global uchar *out, global uchar *in, local int *given) {
  BEGIN();
  local int ring[16];
  size_t id = get_local_id(0);
  ring[id] = INPUT(int, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  RECORD(ring[(id + 1) % 16]);
  given[id] = ring[15 - id];
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  RECORD(given[(id + 5) % 16]);
  for (size_t step = 8; step; step /= 2) {
    if (id < step)
      ring[id] ^= ring[id + step] >> 1;
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_work_group);
  }
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  read_mem_fence(CLK_LOCAL_MEM_FENCE);
  write_mem_fence(CLK_LOCAL_MEM_FENCE);
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
  RECORD(ring[0]);
}

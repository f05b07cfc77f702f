// Asynchronous copies in both directions, plain and strided.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  local int2 pairs[16];
  local uchar bytes[16];
  size_t id = get_local_id(0);
  prefetch(in, 64);
  event_t events[2];
  events[0] = async_work_group_copy(pairs, (global const int2 *)in + get_group_id(0), 16, 0);
  events[1] = async_work_group_strided_copy(bytes, in, 16, 5, 0);
  wait_group_events(2, events);
  RECORD(pairs[15 - id]);
  RECORD(bytes[id]);

  global uchar *far = in + 512 + 128 * get_group_id(0);
  event_t both = async_work_group_copy(far, bytes, 16, 0);
  both = async_work_group_strided_copy(far + 16, bytes, 16, 3, both);
  wait_group_events(1, &both);
  RECORD(far[id]);
  RECORD(far[16 + id]);
}

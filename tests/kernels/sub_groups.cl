// Sub-group functions.
#include "record.h"

// Without a fixed size the runtime may choose another for each build.
__attribute__((intel_reqd_sub_group_size(8)))
kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  int a = INPUT(int, 0) >> 5;
  uint u = INPUT(uint, 1);
  float x = INPUT(char, 2); // whole numbers, whose sum is the same in any order
  RECORD(!!sub_group_all(a > 0));
  RECORD(!!sub_group_all(u));
  RECORD(!!sub_group_any(a & 6));
  RECORD(!!sub_group_any(a == 1));
  RECORD(sub_group_broadcast(x, 3));
  RECORD(sub_group_reduce_add(a));
  RECORD(sub_group_reduce_add(x));
  RECORD(sub_group_reduce_min(a));
  RECORD(sub_group_reduce_min(u));
  RECORD(sub_group_reduce_max(x));
  RECORD(sub_group_reduce_max((long)a));
  RECORD(sub_group_scan_inclusive_add(a));
  RECORD(sub_group_scan_inclusive_max(u));
  RECORD(sub_group_scan_inclusive_min(x));
  RECORD(sub_group_scan_exclusive_add(u));
  RECORD(sub_group_scan_exclusive_max(a));
  RECORD(sub_group_scan_exclusive_min(u));
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  RECORD(get_sub_group_size());
  RECORD(get_max_sub_group_size());
  RECORD(get_num_sub_groups());
  RECORD(get_enqueued_num_sub_groups());
  RECORD(get_sub_group_id());
  RECORD(get_sub_group_local_id());
}

// Sub-group functions that only some of the work-items reach.
#include "record.h"

// Without a fixed size the runtime may choose another for each build.
__attribute__((intel_reqd_sub_group_size(8)))
kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  int a = INPUT(int, 0) >> 5;
  uint u = INPUT(uint, 1);
  RECORD(sub_group_clustered_reduce_add(a, 4));
  RECORD(sub_group_clustered_reduce_min(u, 2));
  RECORD(sub_group_non_uniform_broadcast(a, 2));
  if (u & 8)
    return;
  RECORD(!!sub_group_elect());
  RECORD(!!sub_group_non_uniform_all(a > 0));
  RECORD(!!sub_group_non_uniform_any(a > 0));
  RECORD(!!sub_group_non_uniform_all_equal(u & 8));
  RECORD(sub_group_broadcast_first(a));
  RECORD(sub_group_non_uniform_reduce_mul(u));
  RECORD(sub_group_non_uniform_reduce_max(a));
  RECORD(sub_group_non_uniform_reduce_max(u));
  RECORD(!!sub_group_non_uniform_reduce_logical_xor(a & 2));
  RECORD(sub_group_non_uniform_scan_inclusive_xor(u));
  RECORD(sub_group_non_uniform_scan_exclusive_add(a));
}

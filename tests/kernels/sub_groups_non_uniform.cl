// Sub-group functions that only some of the work-items reach.
// needs: cl_khr_subgroup_clustered_reduce cl_khr_subgroup_non_uniform_arithmetic
// needs: cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_shuffle_relative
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
  uint lane = get_sub_group_local_id();
  int above = sub_group_shuffle_down(a, 1), below = sub_group_shuffle_up(a, 2);
  RECORD(lane < 7 ? above : 0);
  RECORD(lane >= 2 ? below : 0);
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

// Work-group functions.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  int a = INPUT(int, 0) >> 5;
  uint u = INPUT(uint, 1);
  float x = INPUT(char, 2); // whole numbers, whose sum is the same in any order
  RECORD(!!work_group_all(a > 0));
  RECORD(!!work_group_all(u));
  RECORD(!!work_group_any(a & 6));
  RECORD(!!work_group_any(a == 1));
  RECORD(work_group_broadcast(x, 3));
  RECORD(work_group_reduce_add(a));
  RECORD(work_group_reduce_add(x));
  RECORD(work_group_reduce_min(a));
  RECORD(work_group_reduce_min(u));
  RECORD(work_group_reduce_max(x));
  RECORD(work_group_reduce_max((long)a));
  RECORD(work_group_scan_inclusive_add(a));
  RECORD(work_group_scan_inclusive_max(u));
  RECORD(work_group_scan_inclusive_min(x));
  RECORD(work_group_scan_exclusive_add(u));
  RECORD(work_group_scan_exclusive_max(a));
  RECORD(work_group_scan_exclusive_min(u));
  RECORD(work_group_broadcast(a, 5, 0));
  RECORD(work_group_broadcast(u, 7, 0, 0));
}

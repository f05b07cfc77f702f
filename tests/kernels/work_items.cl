// Work-item functions, with constant dimensions and with ones known only at run time.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  RECORD(get_work_dim());
  RECORD(get_global_linear_id());
  RECORD(get_local_linear_id());
  RECORD(get_global_id(0));
  RECORD(get_local_id(0));
  RECORD(get_group_id(0));
  RECORD(get_num_groups(0));
  RECORD(get_global_size(2));
  uint dimension = INPUT(uchar, 0) % 3;
  RECORD(get_global_id(dimension));
  RECORD(get_local_id(dimension));
  RECORD(get_group_id(dimension));
  RECORD(get_global_size(dimension));
  RECORD(get_local_size(dimension));
  RECORD(get_enqueued_local_size(dimension));
  RECORD(get_num_groups(dimension));
  RECORD(get_global_offset(dimension));
}

// Sub-group ballots and shuffles.
#include "record.h"

// Without a fixed size the runtime may choose another for each build.
__attribute__((intel_reqd_sub_group_size(8)))
kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  int a = INPUT(int, 0);
  uint lane = get_sub_group_local_id();
  uint4 ballot = sub_group_ballot(a & 4);
  RECORD(ballot.x);
  RECORD(sub_group_shuffle(a, 7 - lane));
  RECORD(sub_group_shuffle_xor(a, 3));
}

// Pipes: plain, reserved, and reserved by a whole group. One work-group uses the pipe.
// extras: pipe
// needs: __opencl_c_pipes
#include "record.h"

kernel void test(global uchar *out, global uchar *in, write_only pipe int source,
                 read_only pipe int sink) {
  BEGIN();
  if (get_group_id(0) != 0)
    return;
  uint id = get_local_id(0);
  int sent = INPUT(int, 0), received = 0;
  if (id == 0) {
    RECORD(write_pipe(source, &sent));
    RECORD(get_pipe_num_packets(sink));
    RECORD(get_pipe_max_packets(source) >= 256);
    RECORD(read_pipe(sink, &received));
    RECORD(received);
    reserve_id_t writing = reserve_write_pipe(source, 1);
    RECORD(is_valid_reserve_id(writing));
    RECORD(write_pipe(source, writing, 0, &sent));
    commit_write_pipe(source, writing);
    reserve_id_t reading = reserve_read_pipe(sink, 1);
    RECORD(read_pipe(sink, reading, 0, &received));
    commit_read_pipe(sink, reading);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  reserve_id_t writing = work_group_reserve_write_pipe(source, 16);
  write_pipe(source, writing, id, &sent);
  work_group_commit_write_pipe(source, writing);
  barrier(CLK_GLOBAL_MEM_FENCE);
  reserve_id_t reading = work_group_reserve_read_pipe(sink, 16);
  read_pipe(sink, reading, 15 - id, &received);
  work_group_commit_read_pipe(sink, reading);
  RECORD(received);
}

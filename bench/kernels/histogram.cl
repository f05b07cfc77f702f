// Counts bytes with atomics on local memory.
kernel void test(global uint *out, global const uchar *in) {
  local uint counts[64];
  size_t lane = get_local_id(0);
  counts[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = 0; i < 8192; i++)
    atomic_inc(&counts[in[(get_global_id(0) + i * 7) % 65536] % 64]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = counts[lane];
}

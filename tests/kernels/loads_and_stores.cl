// vload and vstore, their forms for halves, and shuffles.
#include "record.h"

constant float table[] = {1, 2, 3, 5, 8, 13, 21, 34, 55};

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  size_t id = get_global_id(0);
  float4 v = INPUT_FLOAT4(0) * 1.001f;
  RECORD(vload2(id, (global const int *)in));
  RECORD((uchar4)(vload3(id, in), 0));
  RECORD(vload16(id, in + 1));
  RECORD(vload8(id, (global const short *)in));
  RECORD(vload4(id % 2, table + 1));

  int words[8] = {0};
  vstore3(INPUT(int4, 0).xyz, 1, words);
  vstore2(INPUT(int2, 5), 0, words + 1);
  RECORD(vload8(0, words));

  ushort8 bits = 0;
  half *halves = (half *)&bits;
  vstore_half(v.x, 0, halves);
  vstore_half_rtz(v.x, 1, halves);
  vstore_half_rtp(v.x, 2, halves);
  vstore_half_rtn((double)v.x, 3, halves);
  vstore_half4_rte(v, 1, halves);
  RECORD(as_short8(bits));
  RECORD(vload_half(2, halves));
  RECORD(vload_half4(1, halves));
  RECORD((float4)(vload_half3(1, halves), 0));
  RECORD((float4)(vloada_half3(1, halves), 0));
  vstorea_half2_rtp(v.zw, 1, halves);
  RECORD(vloada_half8(0, halves));

  RECORD(shuffle(v, INPUT(uint2, 1)));
  RECORD(shuffle2(v, -v, INPUT(uint8, 2)));
}

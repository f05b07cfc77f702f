// Integer functions, where signedness picks the instruction.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  int a = INPUT(int, 0), b = INPUT(int, 3), c = INPUT(int, 9);
  uint u = a, v = b, w = c;
  char4 bytes = INPUT(char4, 1), others = INPUT(char4, 6);
  ulong2 wide = INPUT(ulong2, 2);
  RECORD(abs_diff(a, b));
  RECORD(abs_diff(u, v));
  RECORD(add_sat(a, b));
  RECORD(add_sat(u, v));
  RECORD(sub_sat(a, b));
  RECORD(sub_sat(u, v));
  RECORD(hadd(a, b));
  RECORD(hadd(u, v));
  RECORD(rhadd(a, b));
  RECORD(rhadd(u, v));
  RECORD(max(a, b));
  RECORD(max(u, v));
  RECORD(min(a, b));
  RECORD(min(u, v));
  RECORD(mul_hi(a, b));
  RECORD(mul_hi(u, v));
  RECORD(rotate(a, b));
  RECORD(rotate(u, v));
  RECORD(abs(a));
  RECORD(abs(u));
  RECORD(abs(bytes));
  RECORD(add_sat(bytes, others));
  RECORD(max(bytes, others.x));
  RECORD(clamp(a, -1000, 1 << 30));
  RECORD(clamp(u, 1000u, 3u << 30));
  RECORD(clamp(bytes, (char)-20, (char)50));
  RECORD(mad_hi(a, b, c));
  RECORD(mad_hi(u, v, w));
  RECORD(mad_sat(a >> 15, b >> 15, c));
  RECORD(mad_sat(u >> 16, v >> 16, w));
  RECORD(mul24(a >> 9, b >> 9));
  RECORD(mul24(u >> 9, v >> 9));
  RECORD(mad24(a >> 9, b >> 9, c));
  RECORD(clz(u >> (v & 31)));
  RECORD(clz(bytes));
  RECORD(ctz(u << (v & 31)));
  RECORD(popcount(wide));
  RECORD(mul_hi(wide, wide.yx));
  RECORD(upsample(a, v));
  RECORD(upsample(u, v));
  RECORD(upsample(bytes, as_uchar4(others)));
}

// Relational functions, whose truth is 1 for scalars and -1 for vectors.
#include "record.h"

constant float specials[] = {0.0f, -0.0f, 1.0f, -2.5f, INFINITY, -INFINITY, 0.0f / 0.0f, 0x1p100f};

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  float x = specials[INPUT(uchar, 0) % 8], y = specials[INPUT(uchar, 0) / 8 % 8];
  float4 v = (float4)(x, y, 1, NAN), w = (float4)(y, x, x, y);
  double2 wide = convert_double2(v.xy);
  int4 mask = INPUT(int4, 1);
  RECORD(isequal(x, y));
  RECORD(isequal(v, w));
  RECORD(isnotequal(x, y));
  RECORD(isnotequal(v, w));
  RECORD(isgreater(x, y));
  RECORD(isgreater(v, w));
  RECORD(isgreaterequal(x, y));
  RECORD(isgreaterequal(v, w));
  RECORD(isless(x, y));
  RECORD(isless(v, w));
  RECORD(islessequal(x, y));
  RECORD(islessequal(v, w));
  RECORD(islessgreater(x, y));
  RECORD(islessgreater(v, w));
  RECORD(isordered(x, y));
  RECORD(isordered(v, w));
  RECORD(isunordered(x, y));
  RECORD(isunordered(v, w));
  RECORD(isfinite(x));
  RECORD(isfinite(v));
  RECORD(isinf(x));
  RECORD(isinf(v));
  RECORD(isnan(x));
  RECORD(isnan(v));
  RECORD(isnormal(x));
  RECORD(isnormal(v));
  RECORD(signbit(x));
  RECORD(signbit(v));
  RECORD(isless(wide, wide.yx));
  RECORD(isnan(wide));
  RECORD(isinf(wide.x));
  RECORD(any(mask));
  RECORD(all(mask.xy));
  RECORD(any(mask.x));
  RECORD(all(INPUT(char, 2)));
  RECORD(any(INPUT(short2, 2)));
  RECORD(select(1, 2, mask.x & 4));
  RECORD(select(v, w, mask));
  RECORD(select(mask, ~mask, as_uint4(mask.yzwx)));
  RECORD(bitselect(mask.x, mask.y, mask.z));
  RECORD(bitselect(INPUT_FLOAT4(0), INPUT_FLOAT4(3), (float4)(-0.0f)));
}

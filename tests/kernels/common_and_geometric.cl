// Common and geometric functions, also with a scalar that stands for a vector.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  float x = INPUT_FLOAT(0);
  float4 v = INPUT_FLOAT4(1), w = INPUT_FLOAT4(6);
  RECORD(clamp(v, -1.0f, 2.0f));
  RECORD(clamp(v, -fabs(w), fabs(w)));
  RECORD(degrees(v));
  RECORD(radians(x));
  RECORD(sign(v));
  RECORD(max(v, x));
  RECORD(min(v, w));
  RECORD(mix(v, w, 0.25f));
  RECORD(step(x, v));
  RECORD(step(w, v));
  RECORD(smoothstep(-4.0f, 4.0f, v));
  RECORD(dot(x, v.y));
  RECORD(dot(v, w));
  RECORD(dot(v.xyz, w.xyz));
  RECORD(cross(v, w));
  RECORD((float4)(cross(v.xyz, w.xyz), 0));
  RECORD(length(v));
  RECORD(length(x));
  RECORD(distance(v.xy, w.xy));
  RECORD(normalize(v));
  RECORD(fast_length(v));
  RECORD(fast_distance(v, w));
  RECORD(fast_normalize(v));
}

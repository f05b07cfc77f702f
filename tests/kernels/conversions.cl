// Conversions with each rounding mode, with saturation and across signedness.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  float4 small = INPUT_FLOAT4(0), large = small * 1e9f;
  int4 numbers = INPUT(int4, 1);
  uint4 naturals = as_uint4(numbers);
  double precise = INPUT(int, 2) / 3.0;
  RECORD(convert_int4(small));
  RECORD(convert_float4(numbers));
  RECORD(convert_float(naturals.x));
  RECORD(convert_float(precise));
  RECORD(convert_int4_rte(small));
  RECORD(convert_float4_rte(numbers));
  RECORD(convert_float_rte(naturals.x));
  RECORD(convert_float_rte(precise));
  RECORD(convert_int4_rtz(small));
  RECORD(convert_float4_rtz(numbers));
  RECORD(convert_float_rtz(naturals.x));
  RECORD(convert_float_rtz(precise));
  RECORD(convert_int4_rtp(small));
  RECORD(convert_float4_rtp(numbers));
  RECORD(convert_float_rtp(naturals.x));
  RECORD(convert_float_rtp(precise));
  RECORD(convert_int4_rtn(small));
  RECORD(convert_float4_rtn(numbers));
  RECORD(convert_float_rtn(naturals.x));
  RECORD(convert_float_rtn(precise));
  RECORD(convert_uint4(fabs(small)));
  RECORD(convert_int4_sat(large));
  RECORD(convert_uint4_sat_rtp(large));
  RECORD(convert_char4_sat_rte(small * 30));
  RECORD(convert_uchar_sat(small.x * 60));
  RECORD(convert_long_sat(large.x * 2e9f));
  RECORD(convert_char4(numbers));
  RECORD(convert_char4_sat(numbers >> 23));
  RECORD(convert_uchar4_sat(numbers >> 22));
  RECORD(convert_char4_sat(naturals >> 24));
  RECORD(convert_ushort4_sat(naturals >> 15));
  RECORD(convert_uint4_sat(numbers));
  RECORD(convert_int4_sat(naturals));
  RECORD(convert_int4_sat(numbers));
  RECORD(convert_long4(numbers));
  RECORD(convert_long4(naturals));
  RECORD(convert_ulong4(numbers));
  RECORD(convert_ulong4_sat(numbers));
  RECORD(convert_long4_sat(naturals));
  RECORD(convert_int4_rtp(numbers));
  RECORD(convert_double4(small));
  RECORD(convert_double(naturals.x));
  RECORD(convert_float4_rtz(small));
}

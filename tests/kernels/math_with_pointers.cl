// Math functions that give a second result through a pointer, in each address space.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  local float shared[16];
  float x = INPUT_FLOAT(0), y = INPUT_FLOAT(3), part;
  float4 v = INPUT_FLOAT4(1), parts;
  int number;
  int4 numbers;
  RECORD(fract(v, &parts));
  RECORD(parts);
  RECORD(modf(x, &part));
  RECORD(part);
  RECORD(frexp(v, &numbers));
  RECORD(numbers);
  RECORD(remquo(x, y, &number));
  RECORD(number % 8);
  RECORD(lgamma_r(x, &number));
  RECORD(number);
  RECORD(sincos(x, &shared[get_local_id(0)]));
  RECORD(shared[get_local_id(0)]);
  RECORD(modf(y, (global float *)(slot + 4)));
}

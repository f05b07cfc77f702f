// printf, with arguments of each kind.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  if (get_global_id(0) != 3)
    RECORD(1);
  else {
    RECORD(printf("plain\n") < 0); // Intel's runtime counts the characters, as C does
    printf("%d %u %x %c %ld\n", INPUT(char, 0), INPUT(uint, 1), INPUT(ushort, 2), 'q',
           INPUT(long, 3));
    printf("%.3f %e %s\n", INPUT_FLOAT(0), (double)INPUT_FLOAT(1), "text");
    printf("%v4hld %.2v2hlf\n", INPUT(int4, 0), INPUT_FLOAT4(0).xy);
  }
}

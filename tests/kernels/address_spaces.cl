// Generic pointers, and asking where they point.
#include "record.h"

__attribute__((noinline)) int bump(int *counter) {
  return (*counter)++;
}

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  local int shared[16];
  int own = 1;
  int *places[] = {(global int *)slot, &shared[get_local_id(0)], &own};
  RECORD(2);
  shared[get_local_id(0)] = 3;
  int *place = places[INPUT(uchar, 0) % 3];
  RECORD(bump(place));
  RECORD(*place);
  RECORD(own);
  RECORD(place == &own);
  RECORD(*to_global(places[0]));
  RECORD(*to_local(places[1]));
  RECORD(*to_private(places[2]));
  RECORD(get_fence(places[0]) & CLK_GLOBAL_MEM_FENCE);
}

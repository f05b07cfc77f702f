// The atomics of OpenCL C 1.x. Each returns the value that the one before it left.
#include "record.h"

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  local uint cells[16], total;
  int a = INPUT(int, 0), b = INPUT(int, 5);
  global int *cell = (global int *)slot;
  RECORD(a);
  RECORD(atomic_add(cell, b));
  RECORD(atomic_min(cell, b));
  RECORD(atomic_sub(cell, a));
  RECORD(atomic_max(cell, a));
  RECORD(atomic_xor(cell, a));
  RECORD(atomic_or(cell, b));
  RECORD(atomic_and(cell, a));
  RECORD(atomic_inc(cell));
  RECORD(atomic_dec(cell));
  RECORD(atomic_xchg(cell, 7));
  RECORD(atomic_cmpxchg(cell, 8, a));
  RECORD(atomic_cmpxchg(cell, 7, b));
  RECORD(atomic_xchg((global float *)cell, 1.5f));

  local uint *mine = &cells[get_local_id(0)];
  *mine = a;
  RECORD(atomic_min(mine, (uint)b));
  RECORD(atom_max(mine, (uint)a));
  RECORD(atom_inc(mine));
  RECORD(*mine);

  global long *wide = (global long *)slot;
  RECORD((long)a);
  RECORD(atom_add(wide, (long)b << 20));
  RECORD(atom_min(wide, (long)b));
  RECORD(atom_cmpxchg(wide, (long)b, 3L));

  if (get_local_id(0) == 0)
    total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, (uint)a);
  barrier(CLK_LOCAL_MEM_FENCE);
  RECORD(total);
}

// The atomics of OpenCL C 2.0, with orders and scopes.
#include "record.h"

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  local atomic_uint cells[16];
  local atomic_float reals[16];
  local atomic_flag flags[16];
  size_t id = get_local_id(0);
  int a = INPUT(int, 0), b = INPUT(int, 5);
  global atomic_int *cell = (global atomic_int *)slot;
  RECORD(a);
  RECORD(atomic_fetch_add(cell, b));
  RECORD(atomic_fetch_min(cell, b));
  RECORD(atomic_fetch_sub_explicit(cell, a, memory_order_relaxed));
  RECORD(atomic_fetch_max_explicit(cell, a, memory_order_acquire, memory_scope_work_group));
  RECORD(atomic_fetch_xor_explicit(cell, b, memory_order_release, memory_scope_device));
  RECORD(atomic_fetch_or(cell, a));
  RECORD(atomic_fetch_and(cell, b));
  RECORD(atomic_exchange(cell, 7));

  // The first fails and learns the value; the second then succeeds.
  int expected = 8;
  RECORD(atomic_compare_exchange_strong(cell, &expected, a));
  RECORD(expected);
  bool exchanged = atomic_compare_exchange_strong_explicit(cell, &expected, b, memory_order_acq_rel,
                                                           memory_order_relaxed);
  RECORD(exchanged);
  RECORD(expected);
  while (!atomic_compare_exchange_weak(cell, &expected, expected / 3))
    continue;
  RECORD(atomic_load(cell));

  atomic_init(&cells[id], a);
  RECORD(atomic_fetch_min(&cells[id], (uint)b));
  RECORD(atomic_fetch_max(&cells[id], 1u << 31));
  RECORD(atomic_load_explicit(&cells[id], memory_order_acquire, memory_scope_work_group));

  float real = INPUT_FLOAT(1);
  atomic_store_explicit(&reals[id], real, memory_order_release);
  RECORD(atomic_compare_exchange_strong(&reals[id], &real, 2.5f));
  RECORD(atomic_exchange(&reals[id], real));
  RECORD(atomic_load(&reals[id]));

  atomic_flag_clear(&flags[id]);
  RECORD(atomic_flag_test_and_set(&flags[id]));
  RECORD(atomic_flag_test_and_set_explicit(&flags[id], memory_order_acquire));
}

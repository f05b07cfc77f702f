// A congruential generator with 128 bits of state. LEGALIZED leaves the product to Ferry.
#ifdef LEGALIZED
typedef unsigned _BitInt(128) Wide;

static ulong2 multiply(ulong2 a, ulong2 b) {
  Wide product = ((Wide)a.hi << 64 | a.lo) * ((Wide)b.hi << 64 | b.lo);
  return (ulong2)((ulong)product, (ulong)(product >> 64));
}
#else
static ulong2 multiply(ulong2 a, ulong2 b) {
  return (ulong2)(a.lo * b.lo, mul_hi(a.lo, b.lo) + a.lo * b.hi + a.hi * b.lo);
}
#endif

kernel void test(global ulong2 *out, global const ulong2 *in) {
  ulong2 state = in[get_global_id(0)] | 1;
  for (int turn = 0; turn < 16384; turn++)
    state = multiply(state, in[turn % 4096] | 1);
  out[get_global_id(0)] = state;
}

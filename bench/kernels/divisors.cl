// Euclid's algorithm: 64-bit remainders, in loops whose lengths differ between work-items.
kernel void test(global ulong *out, global const ulong *in) {
  ulong sum = 0;
  for (int other = 0; other < 256; other++) {
    ulong a = in[get_global_id(0)], b = in[other];
    while (b) {
      ulong rest = a % b;
      a = b;
      b = rest;
    }
    sum += a;
  }
  out[get_global_id(0)] = sum;
}

// Rounds of adding, rotating and exclusive or, on a state that stays in registers.
static void mix_pair(uint *sum, uint *other, uint turn) {
  *sum += *other;
  *other = (*other << turn | *other >> (32 - turn)) ^ *sum;
}

kernel void test(global uint4 *out, global const uint4 *in) {
  uint4 start = in[get_global_id(0)];
  uint a = start.x, b = start.y, c = start.z, d = start.w;
  for (uint turn = 0; turn < 131072; turn++) {
    mix_pair(&a, &b, 5);
    mix_pair(&c, &d, 8);
    mix_pair(&a, &d, 21);
    mix_pair(&c, &b, 13);
    a ^= rotate(c, turn);
  }
  out[get_global_id(0)] = (uint4)(a, b, c, d);
}

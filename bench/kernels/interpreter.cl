// Runs the input as a program: a switch in a loop.
kernel void test(global uint *out, global const uchar *in) {
  uint value = get_global_id(0), saved = 1;
  for (uint at = 0; at < 32768; at++) {
    uchar code = in[at % 512];
    switch (code % 8) {
    case 0: value += code; break;
    case 1: value ^= saved; break;
    case 2: saved = value | 1; break;
    case 3: value *= saved; break;
    case 4: value -= value >> 7; break;
    case 5: value += popcount(saved); break;
    case 6: saved += clz(value) * 2; break;
    default: value = ~value;
    }
  }
  out[get_global_id(0)] = value;
}

// A stencil with clamped edges: constant memory, and signed indices that may not overflow.
constant float weights[7] = {0.03f, 0.11f, 0.22f, 0.28f, 0.22f, 0.11f, 0.03f};

kernel void test(global float *out, global const uchar *in) {
  int x = get_global_id(0) % 256;
  float sum = 0;
  for (int y = 0; y < 1024; y++)
    for (int down = -3; down <= 3; down++)
      for (int across = -3; across <= 3; across++)
        sum += weights[down + 3] * weights[across + 3] *
               in[clamp(y / 4 + down, 0, 255) * 256 + clamp(x + across + y % 4, 0, 255)];
  out[get_global_id(0)] = sum;
}

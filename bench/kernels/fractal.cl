// Mandelbrot's set: doubles, and a loop with two exits.
#pragma OPENCL FP_CONTRACT OFF // one rounding can change a count

kernel void test(global uint *out, global const uint *in) {
  double real = get_global_id(0) / 512.0 - 1.5;
  uint total = 0;
  for (int row = 0; row < 512; row++) {
    double x = 0, y = 0;
    for (int turn = 0; turn < 256 && x * x + y * y < 4; turn++, total++) {
      double next = x * x - y * y + real;
      y = 2 * x * y + row / 512.0;
      x = next;
    }
  }
  out[get_global_id(0)] = total;
}

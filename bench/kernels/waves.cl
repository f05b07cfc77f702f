// A sum of damped waves: the mathematical builtins.
kernel void test(global float *out, global const uchar *in) {
  float time = get_global_id(0) / 1024.0f, sum = 0;
  for (int wave = 0; wave < 8192; wave++) {
    float pitch = in[wave] / 16.0f + 1;
    sum += exp(-time * pitch) * fabs(sin(pitch * time)) + log(pitch + time) / sqrt(pitch);
  }
  out[get_global_id(0)] = sum;
}

// Blends rows of pixels: long vectors of narrow integers, saturation and shuffles.
kernel void test(global uchar16 *out, global const uchar16 *in) {
  uchar16 below = in[get_global_id(0)];
  for (int layer = 0; layer < 8192; layer++) {
    uchar16 above = in[(get_global_id(0) + layer) % 4096];
    ushort16 alpha = convert_ushort16(above.s33337777bbbbffff);
    ushort16 blend =
        convert_ushort16(above) * alpha + convert_ushort16(below) * ((ushort16)255 - alpha);
    below = add_sat(convert_uchar16(blend >> 8), above >> 5);
  }
  out[get_global_id(0)] = below;
}

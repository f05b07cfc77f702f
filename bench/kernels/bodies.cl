// The pull of many bodies on one: vectors of floats, and geometric builtins.
kernel void test(global float4 *out, global const uchar4 *in) {
  float3 here = convert_float3(in[get_global_id(0)].xyz), pull = 0;
  for (int step = 0; step < 2; step++) {
    for (int other = 0; other < 4096; other++) {
      float4 there = convert_float4(in[other]);
      float3 way = there.xyz - here + 256;
      float inverse = rsqrt(dot(way, way) + 0.01f);
      pull += way * (there.w * inverse * inverse * inverse);
    }
    here += pull * 0.001f;
  }
  out[get_global_id(0)] = (float4)(pull, 1);
}

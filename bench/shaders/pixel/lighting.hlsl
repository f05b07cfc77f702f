// Adds up the lights that face a surface.
typedef vector<float, 4> float4;
StructuredBuffer<float4> lights : register(t0); // a place, and then a colour

float4 main(float4 place : PLACE, float4 normal : NORMAL) : SV_Target {
  float4 sum = 0.05f;
  for (unsigned light = 0; light < 64; light++) {
    float4 way = lights[2 * light] - place;
    float square = way.x * way.x + way.y * way.y + way.z * way.z;
    float facing = way.x * normal.x + way.y * normal.y + way.z * normal.z;
    if (facing > 0)
      sum += lights[2 * light + 1] * facing / (square * __builtin_elementwise_sqrt(square));
  }
  return sum;
}

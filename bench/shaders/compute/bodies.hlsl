// One step of bodies that attract one another.
typedef vector<float, 4> float4;
RWStructuredBuffer<float4> positions : register(u0); // with the mass last
RWStructuredBuffer<float4> velocities : register(u1);

[numthreads(64, 1, 1)]
void main(unsigned body : SV_DispatchThreadID) {
  float4 here = positions[body], pull = 0;
  for (unsigned other = 0; other < 1024; other++) {
    float4 there = positions[other], way = there - here;
    float square = way.x * way.x + way.y * way.y + way.z * way.z + 0.01f;
    pull += way * there.w / (square * __builtin_elementwise_sqrt(square));
  }
  velocities[body] = velocities[body] + pull * 0.001f;
}

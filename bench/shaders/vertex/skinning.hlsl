// Moves a vertex by the four bones that it hangs on.
typedef vector<float, 4> float4;
typedef vector<unsigned, 4> uint4;
StructuredBuffer<float4> bones : register(t0); // four columns each

struct Vertex {
  float4 position : SV_Position;
  float4 normal : NORMAL;
};

float4 moved(unsigned bone, float4 by) {
  return bones[4 * bone] * by.x + bones[4 * bone + 1] * by.y + bones[4 * bone + 2] * by.z +
         bones[4 * bone + 3] * by.w;
}

Vertex main(float4 position : POSITION, float4 normal : NORMAL, float4 weights : WEIGHTS,
            uint4 joints : JOINTS) {
  Vertex result = {(float4)0, (float4)0};
  for (unsigned i = 0; i < 4; i++) {
    result.position += moved(joints[i], position) * weights[i];
    result.normal += moved(joints[i], normal) * weights[i];
  }
  return result;
}

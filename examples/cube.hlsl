// A lit cube with a hole in each face, from 36 vertices that have no attributes.
typedef vector<float, 2> float2; // Debian's clang has no hlsl.h
typedef vector<float, 3> float3;
typedef vector<float, 4> float4;

struct Corner {
  float4 position : SV_Position;
  float3 place : PLACE; // after turning
  float2 uv : UV;       // on its face, from -1 to 1
};

[[vk::ext_builtin_input(42)]] static const unsigned vertex_index;

float2 turned(float2 point, float angle) {
  float sine = __builtin_elementwise_sin(angle), cosine = __builtin_elementwise_cos(angle);
  return float2(point.x * cosine - point.y * sine, point.x * sine + point.y * cosine);
}

Corner place_corner() {
  const float2 square[] = {-1, -1, 1, -1, 1, 1, -1, -1, 1, 1, -1, 1};
  unsigned face = vertex_index / 6;
  float side = face % 2 ? 1 : -1;
  Corner corner;
  corner.uv = square[vertex_index % 6];
  float3 place = float3(corner.uv.x * side, corner.uv.y, side);
  place = face < 2 ? place : face < 4 ? place.yzx : place.zxy;
  place.xz = turned(place.xz, 0.6);
  place.yz = turned(place.yz, -0.5);
  corner.place = place;
  corner.position = float4(place.x * 2.3, (place.y - 0.1) * 3.5, 1, place.z + 6);
  return corner;
}

float shade(Corner corner) : SV_Target {
  __builtin_hlsl_elementwise_clip(__builtin_hlsl_dot(corner.uv, corner.uv) - 0.3);
  // A discarded pixel still lends its neighbours a derivative.
  float3 normal = __builtin_hlsl_normalize(__builtin_hlsl_crossf32(
      __builtin_spirv_ddy(corner.place), __builtin_spirv_ddx(corner.place)));
  return 0.5 + 0.5 * __builtin_hlsl_dot(normal, float3(-0.5, -0.85, -0.1));
}

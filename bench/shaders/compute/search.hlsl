// A binary search that leaves its loop early, and a sum over the wave.
StructuredBuffer<int> sorted : register(t0);
RWStructuredBuffer<int> keys : register(u1);

[numthreads(64, 1, 1)]
void main(unsigned index : SV_DispatchThreadID) {
  int key = keys[index], found = 0;
  for (unsigned low = 0, high = 4096; low < high;) {
    unsigned middle = (low + high) / 2;
    if (sorted[middle] == key) {
      found = 1;
      break;
    }
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  keys[index] = __builtin_hlsl_wave_active_sum(found);
}

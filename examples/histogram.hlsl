// Counts how many of each group's 64 samples fall into each of 16 bins.
StructuredBuffer<float> samples : register(t0);
RWStructuredBuffer<int> counts : register(u1);
groupshared int bins[64];

[numthreads(64, 1, 1)]
void main(unsigned sample : SV_DispatchThreadID, unsigned lane : SV_GroupIndex,
          unsigned group : SV_GroupID) {
  bins[lane] = (int)(samples[sample] * 16);
  __builtin_hlsl_group_memory_barrier_with_group_sync();
  if (lane >= 16)
    return;
  int count = 0;
  for (unsigned i = 0; i < 64; i++)
    count += bins[i] == (int)lane;
  counts[group * 16 + lane] = count;
}

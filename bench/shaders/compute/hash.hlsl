// Rounds of adding, rotating and exclusive or, which the optimizer unrolls.
RWStructuredBuffer<unsigned> words : register(u0);

void mix(inout unsigned sum, inout unsigned other, unsigned turn) {
  sum += other;
  other = (other << turn | other >> (32 - turn)) ^ sum;
}

[numthreads(64, 1, 1)]
void main(unsigned block : SV_DispatchThreadID) {
  unsigned a = words[4 * block], b = words[4 * block + 1];
  unsigned c = words[4 * block + 2], d = words[4 * block + 3];
  [unroll] for (unsigned round = 0; round < 20; round++) {
    mix(a, b, 5);
    mix(c, d, 8);
    mix(a, d, 21);
    mix(c, b, 13);
  }
  words[4 * block] = a ^ b ^ c ^ d;
}

// Structures that are copied, cleared, and passed to a function that stays a function.
typedef struct {
  uint key, counts[6];
  ushort low, high;
} Record;

__attribute__((noinline)) static Record merge(Record total, global const Record *next) {
  total.counts[next->key % 6] += next->counts[total.key % 6];
  total.key += next->key;
  total.low += min(total.high, next->low);
  total.high ^= next->high;
  return total;
}

kernel void test(global Record *out, global const Record *in) {
  Record total = {0};
  for (uint i = 0; i < 4096; i++)
    total = merge(total, &in[(get_global_id(0) + i * 3) % 2048 / 2]);
  out[get_global_id(0)] = total;
}

// Introsort, with the default order, a lambda and a function.
#include "program.h"

struct Record {
  unsigned short key;
  unsigned char tag;
  double weight;
};

static bool is_heavier(const Record &left, const Record &right) {
  return left.weight > right.weight;
}

static void run(Output &out, const unsigned *in) {
  auto values = scrambled<200>(in, 1000);
  std::copy(values.begin(), values.end(), out.words);
  std::sort(out.words, out.words + 200);
  std::sort(values.begin(), values.end(), [](unsigned a, unsigned b) { return a % 37 < b % 37; });
  out.put_all(values);
  std::array<Record, 40> records;
  for (unsigned i = 0; i < records.size(); i++)
    records[i] = {(unsigned short)values[i], (unsigned char)i, values[i * 3] / 8.0};
  std::sort(records.begin(), records.end(), is_heavier);
  for (const Record &record : records)
    out.put(record.key << 8 | record.tag);
}

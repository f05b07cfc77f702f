// Order statistics and partitions.
#include "program.h"

static void run(Output &out, const unsigned *in) {
  auto values = scrambled<101>(in, 5000);
  std::nth_element(values.begin(), values.begin() + 50, values.end());
  out.put(values[50]);
  std::partial_sort(values.rbegin(), values.rbegin() + 12, values.rend(), std::greater<>());
  out.put_all(values);
  std::array<unsigned, 9> least;
  std::partial_sort_copy(in, in + 64, least.begin(), least.end());
  out.put_all(least);
  auto is_even = [](unsigned value) { return value % 2 == 0; };
  out.put(std::partition(values.begin(), values.end(), is_even) - values.begin());
  out.put(std::partition_point(values.begin(), values.end(), is_even) - values.begin());
  auto [low, high] = std::minmax_element(values.begin(), values.end());
  out.put(*low + *high * 5000 + std::clamp(in[0], *low, *high));
}

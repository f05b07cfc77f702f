// Algorithms that move elements about.
#include <numeric>

#include "program.h"

static void run(Output &out, const unsigned *in) {
  std::array<unsigned char, 37> bytes;
  std::iota(bytes.begin(), bytes.end(), in[0]);
  for (unsigned middle : {1u, 36u, in[1] % 37, 12u})
    out.put(*std::rotate(bytes.begin(), bytes.begin() + middle, bytes.end()));
  std::reverse(bytes.begin() + 3, bytes.end() - 5);
  std::shift_right(bytes.begin(), bytes.end(), 4);
  std::swap_ranges(bytes.begin(), bytes.begin() + 9, bytes.rbegin());
  out.put_all(bytes);
  auto digits = scrambled<6>(in, 4), first = digits;
  unsigned count = 0;
  while (std::next_permutation(digits.begin(), digits.end()))
    count += digits[2] + 1;
  out.put(count + std::is_permutation(digits.begin(), digits.end(), first.begin()));
  auto values = scrambled<60>(in, 5);
  auto end = std::unique(values.begin(), std::remove(values.begin(), values.end(), 3u));
  std::partial_sum(values.begin(), end, values.begin());
  std::adjacent_difference(in, in + 8, out.words + 240);
  out.put(std::inner_product(values.begin(), end, in, 0ull) + std::gcd(in[2], in[7]));
}

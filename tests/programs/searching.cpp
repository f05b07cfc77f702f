// Binary search, subsequences, and sorted ranges as sets.
#include "program.h"

static constexpr unsigned primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47};

static void run(Output &out, const unsigned *in) {
  auto values = scrambled<40>(in, 50);
  const unsigned pattern[] = {values[20], values[21]};
  out.put(std::search(values.begin(), values.end(), pattern, pattern + 2) - values.begin());
  out.put(std::find_first_of(values.begin(), values.end(), primes, primes + 6) - values.begin());
  out.put(std::mismatch(in, in + 100, in + 64).first - in);
  std::sort(values.begin(), values.end());
  for (unsigned wanted = 0; wanted < 50; wanted += 3) {
    auto [from, to] = std::equal_range(values.begin(), values.end(), wanted);
    out.put((from - values.begin()) * 100 + (to - from));
    out.put(std::binary_search(std::begin(primes), std::end(primes), wanted));
  }
  unsigned *end = std::set_intersection(values.begin(), values.end(), std::begin(primes),
                                        std::end(primes), out.words + 100);
  end = std::merge(values.begin(), values.end(), std::begin(primes), std::end(primes), end);
  out.put(end - out.words);
  out.put((values <=> scrambled<40>(in, 9)) > 0);
}

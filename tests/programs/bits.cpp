// A sieve in a bitset, spans, and <bit>.
#include <bit>
#include <bitset>
#include <span>

#include "program.h"

static unsigned long long checksum(std::span<const std::byte> bytes) {
  unsigned long long sum = 0;
  for (std::byte byte : bytes)
    sum = std::rotl(sum, 9) ^ std::to_integer<unsigned>(byte);
  return sum;
}

static void run(Output &out, const unsigned *in) {
  std::bitset<300> sieve;
  sieve.set().reset(0).reset(1);
  for (unsigned n = 2; n < sieve.size(); n++)
    for (unsigned multiple = n * n; sieve.test(n) && multiple < sieve.size(); multiple += n)
      sieve[multiple] = false;
  out.put((sieve & sieve >> 2).count());
  out.put((sieve << in[0] % 100 >> 250).to_ullong());
  out.put((~sieve ^ std::bitset<300>(in[1])).count() + sieve.any() + sieve.all());
  auto own = scrambled<16>(in, 1 << 20);
  for (std::span<const unsigned> words : {std::span(in, 20), std::span<const unsigned>(own)})
    out.put(checksum(std::as_bytes(words.subspan(3).first(11))));
  for (unsigned word : std::span(own).last<6>())
    out.put(std::bit_ceil(word) + std::countr_zero(word) + std::bit_cast<unsigned>(float(word)));
}

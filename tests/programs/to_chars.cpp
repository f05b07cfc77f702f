// Integers as text, in every kind of base.
#include <charconv>
#include <limits>

#include "program.h"

template <class Number> static void print(Output &out, Number number, int base, int room = 130) {
  char text[130];
  auto [end, error] = std::to_chars(text, text + room, number, base);
  out.put(error == std::errc() ? end - text : 999);
  if (error == std::errc())
    out.put_all(std::string_view(text, end));
}

static void run(Output &out, const unsigned *in) {
  for (int base : {10, 2, 8, 16, 7, 36}) {
    print(out, in[base], base);
    print(out, -int(in[base] >> 9), base);
    print(out, (unsigned long long)in[1] * in[base], base);
    print(out, (signed char)in[base], base);
    print(out, std::numeric_limits<long>::min(), base, 20);
    print(out, (__int128)in[2] * in[3] * in[4] * -77, base);
  }
}

// Integers from text, with overflow and rubbish.
#include <charconv>

#include "program.h"

template <class Number> static void parse(Output &out, std::string_view text, int base) {
  Number number = 1;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  out.put(number);
  out.put((end - text.data()) * 256 + int(error));
}

static void run(Output &out, const unsigned *in) {
  char text[] = "0 -128 255 65536x -9223372036854775808 18446744073709551616 fErRy 1011 +5 - ";
  text[0] += in[0] % 10;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.find(' ') + 1)) {
    for (int base : {10, 2, 16, 36}) {
      parse<signed char>(out, rest, base);
      parse<unsigned>(out, rest, base);
      parse<long long>(out, rest, base);
    }
  }
}

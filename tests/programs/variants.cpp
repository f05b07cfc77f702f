// A stack machine on variant, optional and tuple.
#include <optional>
#include <tuple>
#include <variant>

#include "program.h"

struct Add {};
struct Scale {
  short by;
};
using Instruction = std::variant<int, double, Add, Scale, std::pair<char, char>>;

template <class... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};

static Instruction decode(unsigned word) {
  const Instruction all[] = {int(word), word / 4.0, Add{}, Scale{short(word % 5 - 2)},
                             std::pair<char, char>(word % 9, 2)};
  return all[word % 5];
}

static std::optional<long> operand(const Instruction &instruction, long top) {
  using Result = std::optional<long>;
  return std::visit(Overloaded{[](int number) -> Result { return number; },
                               [](double number) -> Result { return long(number * 2); },
                               [top](Scale scale) -> Result { return top * scale.by; },
                               [](auto) -> Result { return std::nullopt; }},
                    instruction);
}

static void run(Output &out, const unsigned *in) {
  std::tuple<long, unsigned, char> state{1, 0, 'a'}, best = state;
  Instruction last;
  for (unsigned word : scrambled<40>(in, 1000)) {
    auto &[top, steps, letter] = state;
    Instruction next = decode(word);
    top = operand(next, top).value_or(top + 1);
    steps +=
        std::visit([](auto a, auto b) { return unsigned(sizeof a * 16 + sizeof b); }, last, next);
    if (auto *pair = std::get_if<4>(&next))
      letter += pair->first;
    last.swap(next);
    best = std::max(best, state);
    out.put(top + last.index());
  }
  std::apply([&](auto... parts) { (out.put(parts), ...); }, std::tuple_cat(best, state));
}

// Views, and algorithms with projections.
#include <ranges>

#include "program.h"

struct Point {
  int x, y;
  int norm() const {
    return x * x + y * y;
  }
};

static void run(Output &out, const unsigned *in) {
  namespace views = std::views;
  auto values = scrambled<48>(in, 100);
  out.put_all(values | views::filter([](unsigned value) { return value % 3; }) |
              views::transform([in](unsigned value) { return value * in[value]; }) |
              views::reverse | views::drop(2) | views::take(20));
  out.put_all(views::iota(in[0] % 7) | views::take_while([](unsigned n) { return n * n < 200; }));
  std::array<std::array<unsigned, 3>, 2> rows{scrambled<3>(in, 9), scrambled<3>(in + 9, 99)};
  out.put_all(rows | views::join);
  std::array<Point, 24> points;
  for (unsigned i = 0; i < points.size(); i++)
    points[i] = {int(values[2 * i]) - 50, int(values[2 * i + 1]) - 50};
  std::ranges::sort(points, {}, &Point::norm);
  out.put_all(points | views::transform(&Point::x));
  out.put(std::ranges::max(points, {}, &Point::y).x);
  for (auto word : std::string_view("over the wide river") | views::split(' '))
    out.put(std::ranges::distance(word));
}

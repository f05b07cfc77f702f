// A parser by recursive descent, whose tree has virtual methods.
#include "program.h"

struct Node {
  virtual long value() const = 0;
  virtual unsigned depth() const {
    return 1;
  }
};

struct Number : Node {
  long number = 0;
  long value() const override {
    return number;
  }
};

struct Operation : Node {
  const Node *left = nullptr, *right = nullptr;
  char sign = 0;
  long value() const override {
    long a = left->value(), b = right->value();
    return sign == '+' ? a + b : sign == '-' ? a - b : a * b;
  }
  unsigned depth() const override {
    return std::max(left->depth(), right->depth()) + 1;
  }
};

struct Parser {
  std::string_view rest;
  long x;
  std::array<Number, 16> numbers;
  std::array<Operation, 16> operations;
  unsigned number_count = 0, operation_count = 0;

  char take() {
    char first = rest.front();
    rest.remove_prefix(1);
    return first;
  }

  const Node *factor() {
    char first = take();
    if (first == '(') {
      const Node *inner = expression(0);
      take();
      return inner;
    }
    numbers[number_count].number = first == 'x' ? x : first - '0';
    return &numbers[number_count++];
  }

  const Node *expression(int level) {
    const Node *left = level == 2 ? factor() : expression(level + 1);
    while (level < 2 && (rest[0] == '*' ? level : !level && (rest[0] == '+' || rest[0] == '-'))) {
      Operation &operation = operations[operation_count++];
      operation.left = left;
      operation.sign = take();
      operation.right = expression(level + 1);
      left = &operation;
    }
    return left;
  }
};

static void run(Output &out, const unsigned *in) {
  Parser parser{"2*(x-3)*(4+x*(x-(7+1)))-9+x;", in[0] % 1000};
  const Node *tree = parser.expression(0);
  out.put(tree->value());
  out.put(tree->depth());
}

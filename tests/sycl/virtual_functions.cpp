// Virtual functions, each of which DPC++ puts in a module of its own.
#include "runner.h"

#include <new>

#define INDIRECT SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable)

struct Shape {
  int side = 3;
  INDIRECT virtual int area(int scale) {
    return scale;
  }
};

struct Square : Shape {
  INDIRECT int area(int scale) override {
    return side * side * scale;
  }
};

struct Cube : Shape {
  INDIRECT int area(int scale) override {
    return 6 * side * side * scale;
  }
};

struct Measure {
  Shape *shapes;
  double *out;
  int *in;
  void operator()(sycl::id<1> i) const {
    out[i] = shapes[i % 3].area(in[i]);
  }
  auto get(experimental::properties_tag) const {
    return experimental::properties{experimental::assume_indirect_calls};
  }
};

int main(int, char **arguments) {
  Runner run{arguments[1]};
  // The objects outlive the kernel that makes them, and so must the addresses in their tables.
  run("across_kernels", [&] {
    Shape *shapes = sycl::malloc_shared<Shape>(3, run.queue);
    run.queue.single_task([=] {
      new (shapes) Shape;
      new (shapes + 1) Square;
      new (shapes + 2) Cube;
    });
    run.queue.parallel_for(sycl::range<1>(COUNT), Measure{shapes, run.out, run.in});
  });
}

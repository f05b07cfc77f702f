// What the SYCL programs share. A source holds several, runs the one that its argument names, and
// prints the results.
#pragma once

#include <cstdio>
#include <cstring>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

constexpr int COUNT = 64, GROUP_SIZE = 32;

struct Runner {
  const char *wanted;
  sycl::queue queue{sycl::property::queue::in_order()};
  double *out = sycl::malloc_shared<double>(COUNT, queue);
  int *in = sycl::malloc_shared<int>(COUNT, queue);

  template <class Program> void operator()(const char *name, Program program) {
    if (std::strcmp(name, wanted) != 0)
      return;
    for (int i = 0; i < COUNT; i++) {
      out[i] = 0;
      in[i] = (i * 7919 + 13) % 101;
    }
    program();
    queue.wait_and_throw();
    for (int i = 0; i < COUNT; i++)
      std::printf("%.6g\n", out[i]);
  }
};

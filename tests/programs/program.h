// What the C++ programs share. Each defines `run`.
#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

// In HIP all that follows is for the device too, as is whatever is constexpr.
#ifdef __HIP__
#pragma clang force_cuda_host_device begin
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#endif

// Mixes what it is given into the 256 words of the result, going round.
struct Output {
  unsigned *words;
  unsigned count = 0;

  void put(unsigned long long value) {
    unsigned &word = words[count++ % 256];
    word = word * 31 + unsigned(value) + unsigned(value >> 32) * 7 + 1;
  }

  template <class Range> void put_all(Range &&range) {
    for (auto value : range)
      put(value);
  }
};

template <unsigned N> std::array<unsigned, N> scrambled(const unsigned *in, unsigned limit) {
  std::array<unsigned, N> values;
  for (unsigned i = 0; i < N; i++)
    values[i] = ((in[i % 256] + i) * 2654435761u >> 11) % limit;
  return values;
}

static void run(Output &out, const unsigned *in);

#ifdef __HIP__
#pragma clang force_cuda_host_device end
#define KERNEL __attribute__((global))
#else
#define KERNEL
#endif

extern "C" KERNEL void test(unsigned *out, const unsigned *in) {
  Output output{out};
  run(output, in);
}

#ifdef __HIP__
#pragma clang force_cuda_host_device begin
#endif

// A chart of how many steps Collatz's sequence takes, with a work-item for each character.
#include <algorithm>
#include <array>

// What HIP's headers would declare.
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

__device__ unsigned long get_global_id(unsigned);
__device__ unsigned long get_global_size(unsigned);

__device__ unsigned steps(unsigned n) {
  return n == 1 ? 0 : 1 + steps(n % 2 ? 3 * n + 1 : n / 2);
}

extern "C" __global__ void draw(char *picture) {
  unsigned column = get_global_id(0), row = get_global_id(1);
  std::array<char, 128> line;
  line.fill(' ');
  for (unsigned rest = row + 1, place = 2; rest; rest /= 10)
    line[--place] = '0' + rest % 10;
  std::fill_n(line.begin() + 3, steps(row + 1), '#');
  picture[row * get_global_size(0) + column] = line[column];
}

// What only Intel's GPUs run. These are translated, and compared with Intel's translator.
#include "runner.h"

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/oneapi/bindless_images.hpp>

using namespace sycl;
using namespace experimental::matrix;
namespace esimd = ext::intel::esimd;
namespace intel_matrix = ext::intel::experimental::matrix;
using ext::oneapi::bfloat16;

template <class T> auto global(void *pointer) {
  return address_space_cast<access::address_space::global_space, access::decorated::no>(
      static_cast<T *>(pointer));
}

template <class Factor, class Stored, class Sum, int DEPTH> void multiply(Runner &run) {
  run.queue.parallel_for(nd_range<1>(16, 16), [in = run.in, out = run.out](nd_item<1> item) {
    sub_group group = item.get_sub_group();
    joint_matrix<sub_group, Factor, use::a, 8, DEPTH, layout::row_major> a;
    joint_matrix<sub_group, Factor, use::b, DEPTH, 16, layout::ext_intel_packed> b;
    joint_matrix<sub_group, Sum, use::accumulator, 8, 16> c;
    joint_matrix_fill(group, c, 1);
    joint_matrix_prefetch<8, DEPTH>(group, reinterpret_cast<Stored *>(in), DEPTH, layout::row_major,
                                    experimental::properties{experimental::prefetch_hint_L1});
    joint_matrix_load(group, a, global<Stored>(in), DEPTH);
    joint_matrix_load(group, b, global<Stored>(in), 32);
    joint_matrix_mad(group, c, a, b, c);
    joint_matrix_apply(group, c, [](Sum &x) { x *= 2; });
    intel_matrix::joint_matrix_apply(group, c, [](Sum &x, size_t row, size_t) { x += row; });
    joint_matrix_store(group, c, global<Sum>(out), 16, layout::row_major);
  });
}

int main(int, char **arguments) {
  Runner run{arguments[1]};
  double *out = run.out;
  int *in = run.in;
  run("matrix_bfloat16", [&] { multiply<bfloat16, bfloat16, float, 16>(run); });
  run("matrix_int8", [&] { multiply<int8_t, int8_t, int, 32>(run); });
  run("matrix_tf32", [&] { multiply<precision::tf32, float, float, 8>(run); });
  run("matrix_bounds", [&] {
    run.queue.parallel_for(nd_range<1>(16, 16), [=](nd_item<1> item) {
      sub_group group = item.get_sub_group();
      joint_matrix<sub_group, float, use::accumulator, 8, 16> c;
      joint_matrix<sub_group, half, use::a, 8, 16, layout::row_major> a;
      intel_matrix::joint_matrix_fill_checked(group, c, 1, 7, 9, 0, in[0]);
      intel_matrix::joint_matrix_store_checked(group, c, global<float>(out), 16, layout::row_major,
                                               7, 9, 0, in[1]);
      intel_matrix::joint_matrix_load_checked(group, c, global<float>(in), 16, layout::row_major, 7,
                                              9, 0, in[2]);
      joint_matrix_copy(group, c, a);
      intel_matrix::joint_matrix_store(group, a, global<half>(out), 16);
    });
  });
  run("bindless_images", [&] {
    experimental::unsampled_image_handle plain(in[0]);
    experimental::sampled_image_handle sampled(in[1]);
    run.queue.parallel_for(COUNT, [=](id<1> i) {
      int2 at(i % 8, i / 8);
      float4 texel = experimental::fetch_image<float4>(plain, at) +
                     experimental::sample_image<float4>(sampled, float2(0.5f, i)) +
                     experimental::sample_mipmap<float4>(sampled, float2(0.5f, i), 1.f) +
                     experimental::fetch_image_array<float4>(plain, at, 2);
      experimental::write_image(plain, at, texel);
      experimental::write_image(plain, int(i), experimental::fetch_image<unsigned>(plain, int(i)));
    });
  });
  run("esimd_vectors", [&] {
    run.queue.parallel_for(2, [=](id<1> i) SYCL_ESIMD_KERNEL {
      esimd::simd<int, 32> a(in + i * 32), b(0, 3);
      a.select<8, 2>(1) += b.select<8, 1>(4);
      a.merge(b, a > 50);
      esimd::simd<float, 32> roots = esimd::sqrt(esimd::simd<float, 32>(a));
      esimd::simd<float, 5> odd = roots.select<5, 3>(0);
      roots.copy_to(reinterpret_cast<float *>(out) + i * 32);
      out[40] = esimd::reduce<float>(odd * odd, std::plus<>());
    });
  });
  run("esimd_memory", [&] {
    buffer<int> numbers(in, range<1>(COUNT));
    run.queue.submit([&](handler &handler) {
      accessor data(numbers, handler);
      handler.parallel_for(nd_range<1>(2, 2), [=](nd_item<1> item) SYCL_ESIMD_KERNEL {
        static_cast<void>(item.get_local_id(0));
        esimd::slm_init<1024>();
        esimd::simd<unsigned, 16> offsets(0, 4);
        esimd::slm_block_store(item.get_local_id(0) * 64, esimd::block_load<int, 16>(data, 0));
        esimd::barrier();
        esimd::scatter(in, offsets, esimd::slm_gather<int, 16>(offsets));
        esimd::atomic_update<esimd::atomic_op::inc>(reinterpret_cast<unsigned *>(in), offsets,
                                                    esimd::simd_mask<16>(1));
      });
    });
  });
}

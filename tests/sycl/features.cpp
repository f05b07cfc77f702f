// Core SYCL, and the extensions that Intel's runtime for CPUs has.
#include "runner.h"

#include <cassert>
#include <cmath>
#include <sycl/ext/intel/math.hpp>
#include <sycl/ext/oneapi/experimental/alloca.hpp>
#include <sycl/ext/oneapi/experimental/group_sort.hpp>

using namespace sycl;

struct Settings {
  int a;
  float b;
  char c[3];
  bool d;
};

constexpr specialization_id<int> factor(3);
constexpr specialization_id<Settings> settings(Settings{1, 2, {1, 2, 3}, false});
constexpr specialization_id<size_t> array_length(4);

experimental::device_global<int> seven;
experimental::device_global<int[4],
                            decltype(experimental::properties(experimental::device_image_scope))>
    table;

int main(int, char **arguments) {
  Runner run{arguments[1]};
  sycl::queue &queue = run.queue;
  double *out = run.out;
  int *in = run.in;
  nd_range<1> groups(COUNT, GROUP_SIZE);
  run("range", [&] { queue.parallel_for(COUNT, [=](auto i) { out[i] = in[i] * 2; }); });
  run("local", [&] {
    queue.submit([&](handler &h) {
      local_accessor<int> l(GROUP_SIZE, h);
      h.parallel_for(groups, [=](nd_item<1> i) {
        l[i.get_local_id(0)] = in[i.get_global_id(0)];
        group_barrier(i.get_group());
        out[i.get_global_id(0)] = l[GROUP_SIZE - 1 - i.get_local_id(0)];
      });
    });
  });
  run("reduction", [&] {
    queue.parallel_for(range<1>(COUNT), reduction(out, plus<>()), reduction(out + 1, maximum<>()),
                       [=](id<1> i, auto &s, auto &m) {
                         s += in[i];
                         m.combine(in[i]);
                       });
  });
  run("group_algorithms", [&] {
    queue.parallel_for(groups, [=](nd_item<1> i) {
      auto g = i.get_group();
      int x = in[i.get_global_id(0)];
      out[i.get_global_id(0)] = reduce_over_group(g, x, plus<>()) +
                                exclusive_scan_over_group(g, x, maximum<>()) % 1000 +
                                group_broadcast(g, x, 3) + any_of_group(g, x > 99) +
                                reduce_over_group(g, x, bit_xor<>()) +
                                reduce_over_group(g, (float)(x % 2 + 1), multiplies<>());
    });
  });
  run("atomic", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      atomic_ref<double, memory_order::relaxed, memory_scope::device>(out[0]) += in[i];
      atomic_ref<double, memory_order::acq_rel, memory_scope::device>(out[1]).fetch_max(in[i]);
    });
  });
  run("specialization", [&] {
    queue.submit([&](handler &h) {
      h.set_specialization_constant<factor>(9);
      h.set_specialization_constant<settings>(Settings{5, .5, {7, 8, 9}, true});
      h.parallel_for(range<1>(COUNT), [=](item<1> i, kernel_handler k) {
        Settings p = k.get_specialization_constant<settings>();
        out[i] = k.get_specialization_constant<factor>() * in[i] + p.a + p.b + p.c[i % 3] + p.d;
      });
    });
  });
  run("stream", [&] {
    queue.submit([&](handler &h) {
      stream s(1024, 256, h);
      h.single_task([=] {
        s << "x " << in[1] << " " << 1.5f << " ";
        out[0] = 1;
      });
    });
  });
  run("printf", [&] {
    queue.single_task([=] {
      experimental::printf("p %d %s %.1f ", in[1], "s", 2.5);
      out[0] = 1;
    });
  });
  run("assert", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      assert(in[i] < 200);
      out[i] = 1;
    });
  });
  run("sort", [&] {
    queue.submit([&](handler &h) {
      local_accessor<std::byte> l(2048, h);
      h.parallel_for(groups, [=](nd_item<1> i) {
        out[i.get_global_id(0)] = experimental::sort_over_group(
            experimental::group_with_scratchpad(i.get_group(), span<std::byte>(&l[0], 2048)),
            in[i.get_global_id(0)]);
      });
    });
  });
  run("image", [&] {
    float4 pixels[16];
    for (int i = 0; i < 16; i++)
      pixels[i] = float4(i);
    image<2> picture(pixels, image_channel_order::rgba, image_channel_type::fp32, range<2>(4, 4));
    queue
        .submit([&](handler &h) {
          auto a = picture.get_access<float4, access::mode::read>(h);
          sampler s(coordinate_normalization_mode::unnormalized, addressing_mode::clamp,
                    filtering_mode::nearest);
          h.parallel_for(range<1>(16),
                         [=](item<1> i) { out[i] = a.read(int2(i[0] % 4, i[0] / 4), s).x(); });
        })
        .wait();
  });
  run("sub_group_load", [&] {
    queue.parallel_for(groups, [=](nd_item<1> i) [[sycl::reqd_sub_group_size(8)]] {
      auto g = i.get_sub_group();
      int x[2];
      experimental::group_load(g, in + 8, span<int, 2>(x),
                               experimental::properties(experimental::contiguous_memory,
                                                        experimental::full_group,
                                                        experimental::data_placement_striped));
      out[i.get_global_id(0)] = x[0] + x[1] * 2;
    });
  });
  run("alloca", [&] {
    queue.submit([&](handler &h) {
      h.set_specialization_constant<array_length>(9);
      h.parallel_for(range<1>(COUNT), [=](item<1> i, kernel_handler k) {
        auto p = experimental::private_alloca<int, array_length, access::decorated::no>(k);
        for (int j = 0; j < 9; j++)
          p[j] = in[j] + i;
        out[i] = p[in[i] % 9];
      });
    });
  });
  run("work_group_memory", [&] {
    queue.submit([&](handler &h) {
      experimental::work_group_memory<int[GROUP_SIZE]> m(h);
      h.parallel_for(groups, [=](nd_item<1> i) {
        m[i.get_local_id(0)] = in[i.get_global_id(0)];
        i.barrier();
        out[i.get_global_id(0)] = m[3];
      });
    });
  });
  run("prefetch", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      experimental::prefetch(in + i, experimental::properties{experimental::prefetch_hint_L2});
      out[i] = in[i];
    });
  });
  run("division", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      float f = in[i] + 1.f;
      out[i] = 1 / f + sycl::sqrt(f);
    });
  });
  run("math", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      float f = in[i] * .1f;
      int e;
      float4 w{f, 1, 2, 3};
      out[i] = sycl::sin(f) + std::erf(f) + std::tgamma(f * .1 + 1) + sycl::frexp(f, &e) + e +
               dot(w, w) + sycl::clz(in[i]) + w.convert<int, rounding_mode::rtp>()[0] +
               sycl::mul_hi(in[i], 1 << 30);
    });
  });
  run("narrow_floats", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      half h = in[i];
      ext::oneapi::bfloat16 b = in[i] * 1.37f;
      out[i] = (float)sycl::sqrt(h) + (float)(b * b);
    });
  });
  run("intel_math", [&] {
    queue.parallel_for(COUNT, [=](auto i) {
      out[i] = ext::intel::math::float2int_ru(in[i] * .3f) + ext::intel::math::rcp64h(in[i] + 1.0) +
               ext::intel::math::byte_perm((unsigned)in[i], 5u, 0x40u);
    });
  });
  run("device_global", [&] {
    int value = 7;
    queue.copy(&value, seven).wait();
    queue.single_task([=] { out[0] = seven.get(); });
  });
  run("image_scope_global", [&] {
    queue.copy(in, table, 4).wait();
    queue.single_task([=] { out[0] = table[3]; });
  });
}

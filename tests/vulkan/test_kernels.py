"""OpenCL C on Vulkan: each kind of pointer, argument and data, launched by the reflection."""

import itertools
import re
import struct
import unittest

from kernel_settings import (ADDRESSES, DESCRIPTORS, PLAIN, KernelTest, Setting, bitcode, packed)
from support import harness, kernel_text, vulkan
from support.arguments import Argument, Buffer, Local
from support.kernel_text import words
from support.vulkan import Launch

BYTES = harness.DEFAULT_INPUT


def zeros(count: int) -> Buffer:
    return Buffer(bytes(4 * count))


class Pointers(KernelTest):
    def test_casts_between_every_width(self) -> None:
        self.expect("""
            typedef struct __attribute__((packed)) { uchar tag; ulong wide; ushort low; } Packed;
            kernel void test(global uchar *out, global uint *in) {
              global uchar *bytes = (global uchar *)in;
              *(global ulong *)out = ((global Packed *)(bytes + 2))[1].wide;
              ((global Packed *)(out + 8))->wide = ((global ulong *)in)[3];
              out[8] = bytes[7];
              *(global ushort *)(out + 18) = ((global ushort *)in)[5];
              *(global uchar4 *)(out + 20) = as_uchar4(((global float *)bytes)[9]).wzyx;
            }""", [zeros(6), Buffer(BYTES)],
            BYTES[14:22] + BYTES[7:8] + BYTES[24:32] + b"\0" + BYTES[10:12] + BYTES[39:35:-1],
            settings=self.settings(every_device=True))

    def test_neighbours_write_bytes_and_shorts_of_one_word(self) -> None:
        self.expect("""
            kernel void test(global uchar *out, global uchar *in) {
              local uchar bytes[32];
              int i = get_global_id(0);
              bytes[i] = in[i];
              barrier(CLK_LOCAL_MEM_FENCE);
              out[i] = bytes[31 - i];
              ((global short *)out)[16 + i] = (char)in[i];
            }""", [zeros(24), Buffer(BYTES)],
            BYTES[31::-1] + packed("h", struct.unpack_from("32b", BYTES)), size=[32], group=[32],
            settings=self.settings(every_device=True))

    def test_selects_and_phis_of_buffers(self) -> None:
        self.expect("""
            kernel void test(global int *a, global int *b, int rounds) {
              int i = get_global_id(0);
              global int *from = i & 1 ? a : b, *to = i & 1 ? b : a;
              for (int round = 0; round < rounds; round++) {
                to[i] += 2 * from[i];
                global int *other = from;
                from = to, to = other;
              }
            }""", [Buffer(words([1, 2])), Buffer(words([10, 20])), words([3])], words([125, 50]),
            size=[2])

    def test_comparisons_differences_and_integers(self) -> None:
        self.expect("""
            kernel void test(global int *out, global int *in, int n) {
              global int *end = in + n;
              for (global int *p = in; p < end; p++)
                out[0] += *p;
              out[1] = end - in;
              out[2] = *(global int *)((uintptr_t)end - 2 * sizeof(int));
              out[3] = (in == out) + 2 * (in != 0) + 4 * (end - n == in);
              out[4] = *(global int *)((uintptr_t)(in + 1) + 15 & ~(uintptr_t)15);
            }""", [zeros(5), Buffer(words(range(10, 18))), words([3])], words([33, 3, 11, 6, 14]))

    def test_pointers_in_private_and_local_memory(self) -> None:
        self.expect("""
            kernel void test(global int *out, global int *a, global int *b) {
              global int *local shared[4];
              int i = get_global_id(0);
              global int *own[] = {a, b, a + 1, b + 1};
              shared[i] = own[3 - i];
              barrier(CLK_LOCAL_MEM_FENCE);
              out[i] = *shared[i ^ 1];
            }""", [zeros(4), Buffer(words([1, 2])), Buffer(words([3, 4]))], words([2, 4, 1, 3]),
            size=[4], group=[4])

    def test_recursive_structs(self) -> None:
        self.expect("""
            typedef struct Node { struct Node *next; int value; } Node;
            kernel void test(global int *out, global int *in) {
              Node nodes[5], *head = 0;
              for (int i = 0; i < 5; i++) {
                Node **link = &head;
                while (*link && (*link)->value < in[i])
                  link = &(*link)->next;
                nodes[i] = (Node){*link, in[i]};
                *link = nodes + i;
              }
              for (; head; head = head->next)
                *out++ = head->value;
            }""", [zeros(5), Buffer(words([4, 9, 1, 7, 3]))], words([1, 3, 4, 7, 9]))

    def test_generic_pointers_chosen_at_run_time(self) -> None:
        self.expect("""
            __attribute__((noinline)) int bump(int *p) {
              return ++*p + (to_global(p) ? 100 : 0) + (to_local(p) ? 200 : 0) +
                     (to_private(p) ? 300 : 0);
            }
            kernel void test(global int *out, global int *in) {
              local int shared[3];
              int i = get_global_id(0), own = 30;
              shared[i] = 20;
              int *choices[] = {in + i, shared + i, &own};
              out[2 * i] = bump(choices[i]);
              out[2 * i + 1] = in[i] + shared[i] + own;
            }""", [zeros(6), Buffer(words([10] * 3))], words([111, 61, 221, 61, 331, 61]),
            size=[3], group=[3])

    def test_arguments_that_alias(self) -> None:
        both = zeros(3)
        self.expect("""
            kernel void test(global int *a, global int *b) {
              a[0] = 1;
              b[0] = 2;
              a[1] = a[0];
              ((global char *)b)[4] += 5;
              a[2] = a[1];
            }""", [both, both], words([2, 7, 7]))

    def test_a_buffer_is_read_only_if_nothing_that_may_be_it_is_written(self) -> None:
        source = "kernel void test(global int *%s a, global int *%s b) { *a = *b + 1; }"
        for first, second, count in ("", "", 0), ("restrict", "", 1), ("", "restrict", 1):
            module = self.translated(source % (first, second), PLAIN[2])
            self.assertEqual(harness.disassemble(module).count("NonWritable"), count)
            self.expect(source % (first, second), [zeros(1), Buffer(words([4]))], words([5]),
                        settings=[PLAIN[2]])

    # The work-items differ, since lavapipe loads from a uniform address even if none gets there.
    LIST = """
        typedef struct Node { global struct Node *next; int value; } Node;
        kernel void test(global int *out, global Node *node, global int *nothing) {
          *out++ = !nothing;
          for (node = get_local_id(0) ? 0 : node; node; node = node->next)
            *out++ = node->value;
        }"""

    def test_pointers_that_arrive_in_a_buffer(self) -> None:
        node = Buffer(struct.pack("Qi4x", 0, 7))
        for value in 8, 9:
            node = Buffer(struct.pack("Qi4x", 0, value), ((0, node),))
        self.expect(self.LIST, [zeros(4), node, None], words([1, 9, 8, 7]), size=[2], group=[2],
                    settings=[Setting("spir64", "-O0", ADDRESSES),
                              Setting("spir64", "-O2", ADDRESSES, ("int64",))])

    def test_those_need_addresses(self) -> None:
        with self.assertRaisesRegex(harness.Failure, f"error: .*'test'.*{ADDRESSES}"):
            vulkan.translate(bitcode(self.LIST, "-O2"), DESCRIPTORS)


class Arguments(KernelTest):
    def test_values_of_each_type_in_each_place(self) -> None:
        sizes = {"char": 1, "short": 2, "uchar2": 2, "long": 8, "uchar": 1, "float": 4, "Pair": 8,
                 "double": 8, "half2": 4, "short4": 8, "char16": 16}
        values = [BYTES[17 * index:][:size] for index, size in enumerate(sizes.values())]
        source = f"""
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            typedef struct {{ char a, b; short c; int d; }} Pair;
            kernel void test(global int4 *out,
                             {", ".join(f"{name} v{i}" for i, name in enumerate(sizes))}) {{
              {"".join(f"*(global {name} *)(out + {i}) = v{i};" for i, name in enumerate(sizes))}
            }}"""
        arguments: list[Argument] = [zeros(4 * len(sizes)), *values]
        output = b"".join(value.ljust(16, b"\0") for value in values)
        self.expect(source, arguments, output, settings=self.settings(every_device=True))
        self.expect(source, arguments, output, "--push-constant-limit=16", settings=PLAIN)
        self.expect(source, arguments, output, "--push-constant-limit=16",
                    "--uniform-buffer-limit=16", settings=PLAIN[::2])

    def test_a_large_struct_is_each_work_items_own(self) -> None:
        self.expect("""
            typedef struct { int table[100]; } Large;
            kernel void test(global int *out, int3 three, Large large) {
              int i = get_global_id(0);
              large.table[three.x] += i;
              out[i] = large.table[three.x] + large.table[three.z + i];
            }""", [zeros(3), words([5, 0, 90, 0]), words(range(100))], words([95, 97, 99]),
            size=[3], group=[3])

    def test_local_arguments_beside_a_local_variable(self) -> None:
        self.expect("""
            kernel void test(global int *out, local uchar *bytes, local long2 *pairs) {
              local int fixed[6];
              int i = get_local_id(0), other = 5 - i;
              bytes[i] = i, pairs[i] = (long2)(10 * i, 100 * i), fixed[i] = 1000 * i;
              barrier(CLK_LOCAL_MEM_FENCE);
              out[get_global_id(0)] = bytes[other] + pairs[other].x + pairs[other].y + fixed[other];
            }""", [zeros(12), Local(6), Local(96)], words([1111 * i for i in range(5, -1, -1)] * 2),
            size=[12], group=[6], settings=self.settings(every_device=True))

    def test_kernels_of_one_module_that_call_each_other(self) -> None:
        source = """
            constant int table[] = {3, 5, 7};
            kernel void add(global int *out, int i) { *out += table[i]; }
            kernel void speak(int i) { printf("%d;", table[i]); }
            kernel void twice(int unused, global int *out) { add(out + 1, 0), add(out + 1, *out); }
            """
        out = Buffer(words([-5, 0]))
        for setting in self.settings():
            with self.subTest(setting):
                outcome = vulkan.launch_each(
                    self.translated(source, setting, "--constant-data=buffer"),
                    [Launch("add", [out, words([2])]), Launch("speak", [words([1])]),
                     Launch("twice", [words([9]), out])])
                self.assertEqual(outcome, vulkan.Outcome([b"", words([2, 10])], "5;"))


class Data(KernelTest):
    def test_constant_data(self) -> None:
        for place in "module", "buffer":
            self.expect("""
                constant char first[] = "one", second[] = "three";
                constant struct { constant char *text; short weight; long big; } rows[] = {
                  {first, -1, 1L << 33}, {second + 1, 2, 3L << 33}};
                kernel void test(global int *out, constant char *given) {
                  int i = get_global_id(0);
                  constant char *text = i < 2 ? rows[i].text : given;
                  out[i] = text[2] * rows[i & 1].weight + (rows[i & 1].big >> 32);
                }""", [zeros(3), Buffer(b"abcd")],
                words([2 - ord("e"), 2 * ord("e") + 6, 2 - ord("c")]), f"--constant-data={place}",
                size=[3], settings=self.settings(every_device=place == "buffer"))

    def test_variables_last_between_launches(self) -> None:
        source = """
            global int count = 40, slots[3];
            global int *global next = slots;
            kernel void note(int value) { *next++ = value + count++; }
            kernel void test(global int *out) { vstore3(vload3(0, slots), 0, out); }"""
        for setting in self.settings():
            with self.subTest(setting):
                outcome = vulkan.launch_each(self.translated(source, setting), [
                    Launch("note", [words([100])]), Launch("note", [words([200])]),
                    Launch("test", [zeros(3)])])
                self.assertEqual(outcome.outputs, [words([140, 241, 0])])

    def test_initializers_and_finalizers(self) -> None:
        source = """
            global int value = 1;
            __attribute__((constructor)) void begin(void) { value += printf("begin ") + 6; }
            __attribute__((destructor)) void end(void) { printf("end %d", value); }
            kernel void test(global int *out) { *out = value++; }"""
        self.expect(source, [zeros(1)], words([7]), printed="begin end 8", settings=PLAIN[1:3])

    def test_printf(self) -> None:
        source = r"""
            kernel void test(global int *out, char c, long l, float f) {
              *out = printf("plain\n");
              printf("%d %c %5hu %lx 100%%\n", c, 'q', (ushort)c, l);
              printf("%s|%-4s|%.2f %g\n", "text", c < 0 ? "no" : "yes", f, (double)f * 2);
              printf("%v3hhd %v2ld %.1v4hlf\n", (char3)(c, 1, 2), (long2)(l, c), (float4)f);
            }"""
        values = b"\xFE", struct.pack("q", 1 << 40), struct.pack("f", 1.5)
        self.expect(source, [Buffer(words([9])), *values], words([0]),
                    settings=self.settings(every_device=True),
                    printed="plain\n-2 q 65534 10000000000 100%\ntext|no  |1.50 3\n"
                            "-2,1,2 1099511627776,-2 1.5,1.5,1.5,1.5\n")

    def test_printf_fails_when_its_buffer_is_full(self) -> None:
        self.expect("""
            kernel void test(global int *out) {
              for (int i = 0; i < 4; i++)
                out[i] = printf("%d,", i);
            }""", [zeros(4)], words([0, 0, -1, -1]), "--printf-buffer-size=24", printed="0,1,")


class Ranges(KernelTest):
    def test_offsets_and_groups_that_are_not_uniform(self) -> None:
        size, group, offset = (5, 3, 2), (2, 2, 2), (7, 0, 100)
        rows: list[int] = []
        for z, y, x in itertools.product(*map(range, size[::-1])):
            rows += [3, len(rows) // 34]
            for at, total, side, start in zip((x, y, z), size, group, offset):
                rows += [start + at, at % side, at // side, total,
                         min(side, total - at // side * side), side, -(-total // side), start]
            rows += [0, 0, 0, 1, 1, 1, 1, 0]
        self.expect("""
            kernel void test(global uint *out) {
              out += 34 * get_global_linear_id();
              *out++ = get_work_dim(), *out++ = get_global_linear_id();
              for (int d = 0; d < 4; d++, out += 8)
                vstore8((uint8)(get_global_id(d), get_local_id(d), get_group_id(d),
                                get_global_size(d), get_local_size(d), get_enqueued_local_size(d),
                                get_num_groups(d), get_global_offset(d)), 0, out);
            }""", [zeros(len(rows))], words(rows), size=size, group=group, offset=offset)

    def test_more_groups_than_a_dispatch_has(self) -> None:
        self.expect("""
            kernel void test(global uint *out) {
              if (get_group_id(0) == 69999)
                out[0] = get_global_id(0), out[1] = get_num_groups(0);
            }""", [zeros(2)], words([69999, 70000]), size=[70000], settings=PLAIN[:1])

    def test_a_required_size(self) -> None:
        self.expect("""
            kernel void other(global uint *out) { *out = get_local_size(0); }
            __attribute__((reqd_work_group_size(3, 2, 1))) kernel void test(global uint *out) {
              out[get_global_linear_id()] = get_local_linear_id() + 10 * get_local_size(0);
            }""", [zeros(12)], words([30, 31, 32] * 2 + [33, 34, 35] * 2), size=[6, 2])


class Cooperation(KernelTest):
    def test_atomics(self) -> None:
        self.expect("""
            kernel void test(global int *out) {
              local int sum;
              int i = get_global_id(0);
              if (!get_local_id(0))
                sum = 0;
              barrier(CLK_LOCAL_MEM_FENCE);
              atomic_add(&sum, i);
              barrier(CLK_LOCAL_MEM_FENCE);
              atomic_max(out, sum);
              atomic_inc(out + 1);
              atomic_or(out + 2, 1 << i);
              atomic_cmpxchg(out + 3, -i, 77);
              atomic_fetch_min_explicit((global atomic_int *)out + 4, -i, memory_order_relaxed);
              atomic_xchg((global float *)out + 5, 1.0f);
            }""", [zeros(6)], words([sum(range(16, 32)), 32, -1, 77, -31, 0x3F800000]), size=[32],
            group=[16])

    def test_sub_groups(self) -> None:
        self.expect("""
            __attribute__((intel_reqd_sub_group_size(8))) kernel void test(global int4 *out) {
              int i = get_global_id(0);
              out[i] = (int4)(sub_group_scan_inclusive_add(i), sub_group_broadcast((char)i, 3),
                              sub_group_reduce_max((short)i),
                              get_sub_group_id() + 10 * get_max_sub_group_size());
            }""", [zeros(64)],
            words(value for i in range(16)
                  for value in (sum(range(i & 8, i + 1)), (i & 8) + 3, i | 7, 80 + i // 8)),
            size=[16], group=[16], settings=self.settings(every_device=True))

    def test_sub_groups_on_numbers_that_the_device_lacks(self) -> None:
        big = 2**33 + 1
        self.expect("""
            __attribute__((intel_reqd_sub_group_size(8))) kernel void test(global long *out) {
              long i = get_global_id(0), x = i * 0x200000001;
              out += 4 * i;
              out[0] = sub_group_scan_exclusive_add(x);
              out[1] = sub_group_scan_inclusive_add((double)x);
              out[2] = sub_group_clustered_reduce_max(x, 4);
              if (i % 2)
                out[3] = sub_group_non_uniform_reduce_min(x);
            }""", [zeros(128)],
            packed("q", (big * value for i in range(16) for value in (
                sum(range(i & 8, i)), sum(range(i & 8, i + 1)), i | 3, i % 2 * (i & 8 | 1)))),
            "--device=-int64,-float64", size=[16], group=[16], settings=PLAIN[:3])

    def test_async_copies(self) -> None:
        self.expect("""
            kernel void test(global ushort *out, global ushort *in) {
              local ushort staged[11];
              event_t event = async_work_group_strided_copy(staged, in, 11, 3, 0);
              wait_group_events(1, &event);
              event = async_work_group_copy(out + 1, staged, 11, 0);
              wait_group_events(1, &event);
            }""", [zeros(6), Buffer(packed("H", range(1, 40)))],
            packed("H", [0, *range(1, 34, 3)]), size=[4], group=[4],
            settings=self.settings(every_device=True))


class Types(KernelTest):
    def test_integers_of_each_width(self) -> None:
        a, b = -0x123456789ABCDEF, 0x7654321
        self.expect("""
            kernel void test(global long *out, long a, long b) {
              *out++ = a * b, *out++ = -a / b, *out++ = a >> (b & 63), *out++ = (ulong)a % b;
              *out++ = (char)((char)a * (char)b), *out++ = (ushort)((short)a + (short)b);
              *out++ = ((char2)a >> (char2)2).y, *out++ = a < b;
            }""", [zeros(16), struct.pack("q", a), struct.pack("q", b)],
            packed("Q", (value % 2**64 for value in (a * b, -a // b, a >> 33, a % 2**64 % b,
                                                     0x31, (a + b) % 2**16, 4, 1))),
            settings=self.settings(every_device=True))

    def test_a_drivers_llvm_finds_no_three_way_comparison(self) -> None:
        source = kernel_text.as_file(kernel_text.kernel("""
            %own = getelementptr i64, ptr addrspace(1) %in, i32 %id
            %number = load i64, ptr addrspace(1) %own
            %first = load i64, ptr addrspace(1) %in
            %order = call i8 @llvm.scmp(i64 %number, i64 %first)
            %wide = zext i8 %order to i32
            store i32 %wide, ptr addrspace(1) %word"""))
        given = [zeros(3), Buffer(packed("q", [5, -2**40, 2**40]))]
        [orders, _] = vulkan.launch(vulkan.translate(source), "test", given, [3]).outputs
        self.assertEqual(orders, words([0, 255, 1]))
        legal = harness.scratch_path("legal.bc")
        harness.run(harness.FERRY, "-s", source, "-o", legal)
        self.assertNotIn("llvm.scmp", harness.run(harness.LLVM_TOOLS / "opt", "-O2", "-S", legal))

    def test_eight_and_sixteen_lanes(self) -> None:
        self.expect("""
            kernel void test(global int *out, global uchar16 *in, int lane) {
              int16 wide = convert_int16(in[1]);
              wide[lane] = -1;
              vstore16(wide.sFEDCBA9876543210 * 2, 0, out);
              vstore8(wide.even < wide.odd ? wide.lo : wide.hi, 2, out);
            }""", [zeros(24), Buffer(bytes(range(32))), words([3])],
            words([*range(62, 38, -2), -2, 36, 34, 32, 16, 25, 18, -1, 20, 21, 22, 23]),
            settings=self.settings(every_device=True))

    def test_halves_and_doubles(self) -> None:
        self.expect("""
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void test(global double *out, global half *in, double d) {
              out[0] = d + 0x1p-40;
              out[1] = in[1] * in[2];
              ((global half *)out)[9] = in[0] + (half)d;
            }""", [zeros(6), Buffer(packed("e", [0.25, 1.5, -3, 0])), struct.pack("d", 2)],
            struct.pack("2d2xe4x", 2 + 2**-40, -4.5, 2.25),
            settings=self.settings(every_device=True))


class Modules(KernelTest):
    def test_each_version_of_vulkan(self) -> None:
        for minor in range(1, 5):
            self.expect("""
                kernel void test(global char *out, local char *staged) {
                  staged[get_local_id(0)] = get_sub_group_local_id() + 1;
                  barrier(CLK_LOCAL_MEM_FENCE);
                  out[get_local_id(0)] = staged[3 - get_local_id(0)];
                }""", [zeros(1), Local(4)], bytes([4, 3, 2, 1]), f"--target-env=vulkan1.{minor}",
                size=[4], group=[4], settings=PLAIN[:2])

    def test_a_function_without_pointers_stays_a_function(self) -> None:
        """Inlined, the last would hold 2**12 copies of the first."""
        source = "__attribute__((noinline)) uint f0(uint x) { return x * 3 + 1; }" + "".join(
            f"__attribute__((noinline)) uint f{n + 1}(uint x) {{ return f{n}(f{n}(x)); }}"
            for n in range(12)) + "kernel void test(global uint *out) { *out = f12(*out); }"
        self.assertLess(self.translated(source, PLAIN[0]).stat().st_size, 8000)

    def test_calls_that_would_multiply_become_jumps(self) -> None:
        """Inlined, the last would hold 2**20 copies of the first."""
        depth = 20
        source = "__attribute__((noinline)) void f0(uint *p, uint x) { p[x % 2] += x; }" + "".join(
            f"__attribute__((noinline)) void f{n + 1}(uint *p, uint x) {{"
            f"if (x & {1 << n}) {{ f{n}(p, x); *p *= 3; }} else {{ p[1] += {n}; f{n}(p, x); }} }}"
            for n in range(depth)) + f"""
            kernel void test(global uint *out) {{
              uint own[2] = {{1, 2}};
              barrier(CLK_GLOBAL_MEM_FENCE);
              f{depth}(own, *out);
              out[0] = own[0], out[1] = own[1];
            }}"""
        given = 0x5A3C6
        second = 2 + sum(n for n in range(depth) if not given >> n & 1)
        self.expect(source, [Buffer(words([given, 0]))],
                    words([(1 + given) * 3**given.bit_count() % 2**32, second]),
                    settings=PLAIN[1:3])
        self.assertLess(self.translated(source, PLAIN[1]).stat().st_size, 100_000)

    def test_recursions_share_a_stack_unless_one_calls_the_other(self) -> None:
        source = """
            uint leaves(uint n) { return n < 2 ? 1 : leaves(n - 1) + leaves(n - 2); }
            uint other(uint n) { return n < 2 ? n : 3 * other(n - 1) ^ other(n - 2); }
            uint outer(uint n) { return n ? outer(n - 1) * leaves(n) + outer(n / 4) : 1; }
            kernel void test(global uint *out) {
              out[0] = leaves(out[0]) + leaves(out[1]) + other(out[1]), out[1] = outer(out[1]);
            }"""
        self.expect(source, [Buffer(words([10, 4]))], words([89 + 5 + 27, 82]), settings=PLAIN[1:3])
        lengths = re.findall(r"OpVariable %_ptr_Function__arr_uint_uint_(\d+)",
                             harness.disassemble(self.translated(source, PLAIN[1])))
        self.assertIn(sum(map(int, lengths)), range(2048, 2400))

    def test_what_vulkan_lacks_is_refused(self) -> None:
        status, message = kernel_text.attempt(
            harness.compile_opencl(harness.ROOT / "tests/kernels/pipes.cl"),
            "--target-env=vulkan1.3")
        self.assertEqual(status, 1)
        self.assertRegex(message, "'test'")


if __name__ == "__main__":
    unittest.main()

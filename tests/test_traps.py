"""Nothing runs after a trap, and the work-items that don't trap keep their barriers."""

import unittest

from support import harness
from support.kernel_text import GLOBAL, KernelTest, from_opencl, kernel, listing, translate, words

SIZE = 64
FUNCTIONS = """
    define internal spir_func i32 @stop(i32 %x) {
      call void @llvm.trap()
      unreachable }
    define internal spir_func i32 @twice(i32 %x) {
      %y = shl i32 %x, 1
      ret i32 %y }
    define internal spir_func i32 @stop_if_large(i32 %x) {
      %is_large = icmp ugt i32 %x, 3
      %chosen = select i1 %is_large, ptr @stop, ptr @twice
      %y = call spir_func i32 %chosen(i32 %x)
      %z = add i32 %y, 100
      ret i32 %z }"""


def calling(callee):
    """The kernel calls another, which calls `callee`. That may be `%chosen`, a pointer."""
    return kernel(f"""store i32 7, {GLOBAL} %word
        call spir_kernel void @inner({GLOBAL} %word, i32 %id)
        %old = atomicrmw add {GLOBAL} %word, i32 1000 monotonic""", f"""{FUNCTIONS}
        define spir_kernel void @inner({GLOBAL} %word, i32 %x) {{
          %is_odd = trunc i32 %x to i1
          {"%chosen = select i1 %is_odd, ptr @stop_if_large, ptr @twice" * (callee == "%chosen")}
          %y = call spir_func i32 {callee}(i32 %x)
          store i32 %y, {GLOBAL} %word
          ret void }}""")


# Each round a work-item takes in its neighbour's number. It traps in the round that `in` names.
ROUNDS = """
    __attribute__((noinline)) void check(uint round, uint last) {
      if (round == last) __builtin_trap();
    }
    __attribute__((noinline)) uint exchange(local uint *ring, uint mine, uint round, uint last) {
      ring[get_local_id(0)] = mine;
      barrier(CLK_LOCAL_MEM_FENCE);
      check(round, last);
      uint theirs = ring[(get_local_id(0) + 1) % get_local_size(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      return theirs;
    }
    kernel void test(global uint *out, global uint *in) {
      local uint ring[64];
      uint id = get_global_id(0), history[2] = {id, 1};
      for (uint round = 0; round < in[0]; round++) {
        history[round & 1] += 3 * exchange(ring, history[~round & 1] + id, round, in[id + 1]);
        out[id] = history[0] ^ history[1];
      }
      out[id] += 1000000;
    }"""


def play_rounds(first, lasts, count):
    histories = [[first + i, 1] for i in range(SIZE)]
    ring, out = [0] * SIZE, [0] * SIZE
    for round in range(count):
        for i in range(SIZE):
            if lasts[i] >= round:
                ring[i] = histories[i][~round & 1] + first + i
        for i in range(SIZE):
            if lasts[i] > round:
                histories[i][round & 1] += 3 * ring[(i + 1) % SIZE]
                out[i] = histories[i][0] ^ histories[i][1]
    return [value + 1000000 * (last >= count) for value, last in zip(out, lasts)]


class Traps(KernelTest):
    other_runtimes = harness.VULKAN
    OUTPUT = words([1100, 1102, 1104, 1106, 7, 7, 7, 7])

    def test_through_a_pointer_and_a_called_kernel(self):
        self.expect(translate(calling("@stop_if_large")), self.OUTPUT, 8)

    def test_through_two_pointers_of_one_type(self):
        self.expect(translate(calling("%chosen")),
                    words([1000, 1102, 1004, 1106, 1008, 7, 1012, 7]), 8)

    def test_through_a_real_pointer(self):
        module = translate(calling("@stop_if_large"), "--spirv-ext=+SPV_INTEL_function_pointers")
        self.assertEqual(harness.run_kernel(module, "intel", output_size=32, global_size=8,
                                            local_size=8), self.OUTPUT)

    def test_barriers_in_a_loop_and_a_callee(self):
        groups = [[i * 5 % 9 for i in range(SIZE)], [9] * SIZE, [i % 3 for i in range(SIZE)],
                  [0] + [9] * (SIZE - 1)]
        expected = words(value for index, lasts in enumerate(groups)
                         for value in play_rounds(index * SIZE, lasts, 5))
        for flags in (["-O0"], ["-O2", "-g"]):
            self.expect(translate(from_opencl(ROUNDS, *flags)), expected, len(groups) * SIZE, SIZE,
                        words(sum(groups, [5])), name=flags[0])

    def test_a_barrier_behind_a_pointer(self):
        functions = """declare spir_func void @_Z7barrierj(i32) convergent
            @sum = internal addrspace(3) global i32 5
            define internal spir_func void @meet() convergent {
              call spir_func void @_Z7barrierj(i32 1)
              ret void }
            define internal spir_func void @skip() { ret void }"""
        self.expect(translate(kernel(f"""%is_odd = trunc i32 %id to i1
            br i1 %is_odd, label %odd, label %even
            odd: call void @llvm.ubsantrap(i8 3)
            unreachable
            even: %old = atomicrmw add ptr addrspace(3) @sum, i32 1 monotonic
            %first = load i32, {GLOBAL} %in
            %meets = icmp ne i32 %first, 0
            %chosen = select i1 %meets, ptr @meet, ptr @skip
            call spir_func void %chosen() convergent
            %total = load i32, ptr addrspace(3) @sum
            store i32 %total, {GLOBAL} %word""", functions)), words([37, 0] * SIZE), 2 * SIZE, SIZE)

    def test_a_collective_ends_the_group_of_a_work_item_that_has_trapped(self):
        module = translate(from_opencl("""kernel void test(global uint *out, global uint *in) {
              uint id = get_global_id(0);
              out[id] = 1;
              if (id == in[0]) __builtin_trap();
              out[id] = work_group_reduce_add(id);
            }""", "-O2", "-cl-std=CL2.0"))
        self.expect(module, words([sum(range(SIZE))] * SIZE + [1] * SIZE), 2 * SIZE, SIZE,
                    words([SIZE + 5]))

    def test_a_copy_for_the_group_that_nobody_misses(self):
        module = translate(from_opencl("""kernel void test(global uint *out, global uint *in) {
              local uint copy[64];
              uint id = get_global_id(0);
              if (in[id] > 999) __builtin_trap();
              event_t event = async_work_group_copy(copy, in, 64, 0);
              wait_group_events(1, &event);
              if (id % 5 == 0) __builtin_trap();
              out[id] = copy[63 - id];
            }""", "-O2"))
        self.expect(module, words((63 - i) * (i % 5 != 0) for i in range(SIZE)), SIZE,
                    input=words(range(SIZE)))

    def test_a_kernel_without_a_trap_keeps_its_barriers(self):
        text = listing(from_opencl(ROUNDS.replace("__builtin_trap()", "return"), "-O0"))
        self.assertEqual(text.count("OpControlBarrier"), 2)


if __name__ == "__main__":
    unittest.main()

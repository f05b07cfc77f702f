// Insertion sort: a private array, and branches that depend on the data.
enum { COUNT = 64 };

kernel void test(global int *out, global const int *in) {
  int medians = 0;
  for (int turn = 0; turn < 32; turn++) {
    int sorted[COUNT];
    for (int i = 0; i < COUNT; i++) {
      int value = in[get_global_id(0) + turn * COUNT + i], at = i;
      for (; at > 0 && sorted[at - 1] > value; at--)
        sorted[at] = sorted[at - 1];
      sorted[at] = value;
    }
    medians ^= sorted[COUNT / 2];
  }
  out[get_global_id(0)] = medians;
}

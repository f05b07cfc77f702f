// Moves bytes both ways within a work-item's part of the output. LEGALIZED leaves that to Ferry.
#ifdef LEGALIZED
#define move __builtin_memmove
#else
// The attribute keeps the optimizer from making a memmove of the loops.
__attribute__((no_builtin)) static void move(global uchar *to, global uchar *from, size_t size) {
  if (to < from)
    for (size_t i = 0; i < size; i++)
      to[i] = from[i];
  else
    for (size_t i = size; i > 0; i--)
      to[i - 1] = from[i - 1];
}
#endif

kernel void test(global uchar *out, global const uchar *in) {
  global uchar *part = out + get_global_id(0) * 128;
  for (int i = 0; i < 128; i++)
    part[i] = in[get_global_id(0) + i];
  for (int turn = 0; turn < 1024; turn++)
    move(part + in[turn] % 32, part + in[turn + 1] % 32, 32 + in[turn + 2] % 64);
}

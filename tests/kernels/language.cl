// The language itself: structures by value, unions, tables, switches, loops and a called kernel.
#include "record.h"

typedef struct {
  char tag;
  float4 place;
  short counts[3];
} Particle;

constant char *constant names[] = {"one", "two", "three"};

__attribute__((noinline)) Particle move(Particle particle, int steps) {
  while (steps--) {
    particle.place = particle.place.yzwx * 0.5f;
    particle.counts[steps % 3] ^= particle.tag;
  }
  return particle;
}

__attribute__((noinline)) kernel void twice(global int *number) {
  *number *= 2;
}

kernel void test(global uchar *out, global uchar *in) {
  BEGIN();
  Particle particle = {INPUT(char, 0), INPUT_FLOAT4(1), {1, INPUT(short, 2), 3}};
  Particle moved = move(particle, INPUT(uchar, 3) % 5);
  RECORD(particle.place);
  RECORD(moved.tag);
  RECORD(moved.place);
  RECORD(moved.counts[1]);

  union {
    float real;
    uchar bytes[4];
  } pun = {moved.place.x};
  RECORD(pun.bytes[INPUT(uchar, 4) % 4]);
  RECORD(names[INPUT(uchar, 5) % 3][1]);

  int state = INPUT(int, 6), history[8] = {0};
  for (int i = 0; i < 20 && state % 11; i++) {
    switch (state & 7) {
    case 0:
    case 3:
      state = state / 5 + i;
      continue;
    case 5:
      state = ~state;
      break;
    default:
      state = (state >> 2) ^ history[i % 8];
    }
    history[state & 7] += i;
  }
  RECORD(state);
  RECORD(vload8(0, history));

  global int *doubled = (global int *)slot;
  RECORD(state >> 1);
  twice(doubled);
}

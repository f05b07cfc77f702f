// A product of matrices in tiles: local memory and barriers.
enum { TILE = 8, SIDE = 256 };

kernel void test(global float *out, global const uchar *restrict in) {
  local float left[TILE][TILE], right[TILE][TILE];
  int row = get_local_id(0) / TILE, column = get_local_id(0) % TILE;
  int first = get_group_id(0) * TILE;
  float sum = 0;
  for (int step = 0; step < 4096; step++) {
    int start = step * TILE % SIDE;
    left[row][column] = in[(first + row) * SIDE + start + column];
    right[row][column] = in[(start + row) * SIDE + first + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++)
      sum += left[row][k] * right[k][column];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = sum;
}

// Writing images, and reading back what was written.
// extras: image2d signed_image2d unsigned_image2d image3d
#include "record.h"

kernel void test(global uchar *out, global uchar *in, read_write image2d_t plane,
                 read_write image2d_t integers, read_write image2d_t naturals,
                 read_write image3d_t volume) {
  BEGIN();
  if (get_group_id(0) != 0)
    return;
  int2 at = (int2)(get_local_id(0) % 4, get_local_id(0) / 4);
  write_imagef(plane, at, fabs(INPUT_FLOAT4(0)) / 8);
  write_imagei(integers, at, convert_int4(INPUT(char4, 1)));
  write_imageui(naturals, at, convert_uint4(INPUT(uchar4, 2)));
  write_imagef(volume, (int4)(at, 1, 0), fabs(INPUT_FLOAT4(3)) / 8);
  work_group_barrier(CLK_IMAGE_MEM_FENCE);
  RECORD(read_imagef(plane, at.yx));
  RECORD(read_imagei(integers, at.yx));
  RECORD(read_imageui(naturals, at.yx));
  RECORD(read_imagef(volume, (int4)(at.yx, 1, 0)));
}

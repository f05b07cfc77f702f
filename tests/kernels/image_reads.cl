// Reading images of each shape, with and without samplers, and asking about them.
// extras: image1d image1d_array image2d image2d_array image3d
// extras: signed_image2d unsigned_image2d sampler
#include "record.h"

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__attribute__((noinline)) float4 read_through(image2d_t image, sampler_t sampler, float2 place) {
  return read_imagef(image, sampler, place);
}

kernel void test(global uchar *out, global uchar *in, image1d_t line, image1d_array_t lines,
                 image2d_t plane, image2d_array_t planes, image3d_t volume, image2d_t integers,
                 image2d_t naturals, sampler_t given) {
  BEGIN();
  const sampler_t smooth =
      CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
  int4 at = INPUT(int4, 0) >> 4 & 3;
  float4 place = INPUT_FLOAT4(1) / 4;
  RECORD(read_imagef(line, at.x));
  RECORD(read_imagef(line, nearest, at.x - 1));
  RECORD(read_imagef(lines, at.xy));
  RECORD(read_imagef(plane, at.xy));
  RECORD(read_imagef(plane, nearest, at.xy + 1));
  RECORD(read_imagef(plane, smooth, place.xy)); // inexact
  RECORD(read_through(plane, given, place.xy));
  RECORD(read_imagef(planes, nearest, at));
  RECORD(read_imagef(volume, at));
  RECORD(read_imagef(volume, smooth, place)); // inexact
  RECORD(read_imagei(integers, at.xy));
  RECORD(read_imagei(integers, given, place.xy));
  RECORD(read_imageui(naturals, nearest, at.xy));
  RECORD(get_image_width(line));
  RECORD(get_image_width(lines));
  RECORD(get_image_array_size(lines));
  RECORD(get_image_height(plane));
  RECORD(get_image_dim(plane));
  RECORD(get_image_dim(planes));
  RECORD(get_image_array_size(planes));
  RECORD(get_image_depth(volume));
  RECORD(get_image_dim(volume));
  RECORD(get_image_channel_order(plane));
  RECORD(get_image_channel_data_type(integers));
}

"""OpenCL's images and samplers on Vulkan."""

import math
import unittest

from kernel_settings import PLAIN, KernelTest, packed
from support.arguments import Buffer, Channel, Image, Order, Sampler
from support.kernel_text import words

# Each type's size, the coordinates of a pixel, and that pixel's index.
SHAPES = {"image1d": ((5,), "3", 3), "image1d_buffer": ((6,), "4", 4),
          "image1d_array": ((5, 3), "(int2)(3, 2)", 13), "image2d": ((5, 3), "(int2)(4, 1)", 9),
          "image2d_array": ((4, 3, 2), "(int4)(1, 2, 1, 0)", 21),
          "image3d": ((4, 3, 2), "(int4)(2, 1, 1, 0)", 18)}
KINDS = {"f": ("float", "f", Channel.FLOAT), "i": ("int", "h", Channel.SIGNED_INT16),
         "ui": ("uint", "B", Channel.UNSIGNED_INT8)}


def ramp(shape: str, size: tuple[int, ...]) -> Image:
    """Each pixel holds its index."""
    return Image(packed("f", range(math.prod(size))), size, shape, order=Order.R)


class Images(KernelTest):
    def test_reading_and_writing_each_shape(self) -> None:
        for index, (shape, (size, at, pixel)) in enumerate(SHAPES.items()):
            suffix, (name, code, channel) = [*KINDS.items()][index % len(KINDS)]
            count = 4 * math.prod(size)
            images = [Image(packed(code, values), size, shape, channel)
                      for values in ([0] * count, range(count))]
            self.expect(f"""
                kernel void test(write_only {shape}_t out, read_only {shape}_t in) {{
                  {name}4 color = read_image{suffix}(in, {at});
                  write_image{suffix}(out, {at}, color.wzyx + get_image_width(out));
                }}""", images, packed(code, (size[0] + (i ^ 3) if i // 4 == pixel else 0
                                             for i in range(count))), settings=PLAIN[index % 2::2])

    def test_an_image_that_is_read_and_written(self) -> None:
        self.expect("""
            kernel void test(read_write image2d_t image) {
              write_imagef(image, (int2)(0, 0), read_imagef(image, (int2)(1, 1)) * 2);
              atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel,
                                     memory_scope_work_item);
              write_imagef(image, (int2)(1, 0), read_imagef(image, (int2)(0, 0)) + 1);
            }""", [ramp("image2d", (2, 2))], packed("f", [6, 7, 2, 3]))

    def test_sizes_and_formats(self) -> None:
        plane = Image(bytes(8), (1, 2), "image2d", Channel.UNORM_INT8, Order.BGRA)
        self.expect("""
            int order(image2d_t image) { return get_image_channel_order(image); }
            kernel void test(global int *out, image2d_t plane, image3d_t volume,
                             write_only image2d_array_t planes, image1d_buffer_t texels) {
              vstore4(get_image_dim(volume), 0, out);
              vstore2(get_image_dim(planes), 2, out);
              out[6] = get_image_array_size(planes), out[7] = get_image_width(texels);
              out[8] = order(plane), out[9] = get_image_channel_data_type(plane);
              out[10] = get_image_channel_order(volume), out[11] = get_image_height(plane);
            }""", [Buffer(bytes(48)), plane, ramp("image3d", (4, 3, 2)),
                   ramp("image2d_array", (5, 6, 7)), ramp("image1d_buffer", (9,))],
            words([4, 3, 2, 0, 5, 6, 7, 9, Order.BGRA, Channel.UNORM_INT8, Order.R, 2]))


class Samplers(KernelTest):
    def test_literal_ones(self) -> None:
        self.expect("""
            constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            kernel void test(global float *out, image2d_t plane, image3d_t volume) {
              const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
              const sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
              const sampler_t tiled =
                  CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
              *out++ = read_imagef(plane, edge, (int2)(9, 1)).x;
              *out++ = read_imagef(plane, border, (int2)(9, 1)).x;
              *out++ = read_imagef(plane, smooth, (float2)(2, 1)).x;
              *out++ = read_imagef(plane, tiled, (float2)(1.3f, -0.25f)).x;
              *out++ = read_imagef(volume, edge, (int4)(1, 7, 1, 0)).x;
              *out++ = read_imagef(volume, smooth, (float4)(1.5f, 0.5f, 1, 0)).x;
            }""", [Buffer(bytes(24)), ramp("image2d", (4, 2)), ramp("image3d", (4, 2, 2))],
            packed("f", [7, 0, 3.5, 5, 13, 5]))

    def test_arguments(self) -> None:
        """Vulkan samples neither a volume nor an array by coordinates in pixels."""
        self.expect("""
            kernel void test(global float *out, image2d_t plane, image3d_t volume,
                             image2d_array_t planes, sampler_t pixels, sampler_t mirrored) {
              *out++ = read_imagef(plane, pixels, (float2)(2.5f, 1.5f)).x;
              *out++ = read_imagef(plane, pixels, (int2)(3, 0)).x;
              *out++ = read_imagef(volume, pixels, (float4)(2.5f, 0.5f, 1.5f, 0)).x;
              *out++ = read_imagef(planes, pixels, (float4)(1.5f, 1.5f, 1, 0)).x;
              *out++ = read_imagef(volume, mirrored, (float4)(1.1f, 0.25f, 0.75f, 0)).x;
            }""", [Buffer(bytes(20)), ramp("image2d", (4, 2)), ramp("image3d", (4, 2, 2)),
                   ramp("image2d_array", (4, 2, 2)), Sampler.CLAMP_TO_EDGE | Sampler.NEAREST,
                   Sampler.NORMALIZED | Sampler.MIRRORED_REPEAT | Sampler.NEAREST],
            packed("f", [6, 3, 10, 13, 11]))


if __name__ == "__main__":
    unittest.main()

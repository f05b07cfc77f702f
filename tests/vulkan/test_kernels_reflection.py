"""The three forms of the reflection: in the module, as JSON, and as the example's host reads it."""

import subprocess
import unittest

from kernel_settings import ADDRESSES, DESCRIPTORS, bitcode
from support import clspv_reflection, driver, harness, kernel_text, vulkan

SOURCE = """
    constant int table[100] = {3, 5, 7};
    constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    global int counter = 9;
    __attribute__((reqd_work_group_size(4, 2, 1), intel_reqd_sub_group_size(8)))
    kernel void values(global const int *restrict in, global int *out, local short *staged, char c,
                       float16 v) {
      staged[get_local_id(0)] = in[get_global_id(0)] + table[c] + counter++;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_group_id(1)] = staged[c] + v.y + get_work_dim() + get_global_size(0) +
          get_num_groups(0) + get_enqueued_local_size(0) + get_global_offset(0);
    }
    kernel void images(image3d_t in, write_only image2d_t out, sampler_t given,
                       image1d_buffer_t texels, write_only image1d_buffer_t written) {
      write_imagef(out, (int2)get_image_channel_order(in),
                   read_imagef(in, given, (float4)1) + read_imagef(in, nearest, (int4)1));
      write_imagei(written, get_image_channel_data_type(out), read_imagei(texels, 0));
      printf("%s %v2hld %u", "text", (int2)table[get_global_id(0)], get_max_sub_group_size());
    }"""


class Reflection(unittest.TestCase):
    maxDiff = None

    def test_the_module_says_what_the_json_says(self) -> None:
        for flags in ([DESCRIPTORS], [DESCRIPTORS, "--uniform-buffer-limit=16"],
                      [ADDRESSES, "--push-constant-limit=160"],
                      [ADDRESSES, "--push-constant-limit=256"]):
            with self.subTest(flags):
                module = vulkan.translate(bitcode(SOURCE, "-O2"), "--constant-data=buffer", *flags)
                json, inner = vulkan.reflection(module), clspv_reflection.read(module)
                for key in "constant_data", "variable_data", "printf_buffer_size", "formats":
                    self.assertTrue(json[key] or key == "constant_data" and DESCRIPTORS in flags)
                    self.assertEqual(inner[key], json[key])
                for ours, theirs in zip(json["entry_points"], inner["entry_points"], strict=True):
                    for key in "name", "attributes", "required_group_size", "arguments":
                        self.assertEqual(theirs[key], ours[key])
                    self.assertEqual([it for it in ours["slots"] if it not in theirs["slots"]], [])
                    self.assertEqual([it for it in theirs["slots"]
                                      if "argument" in it and it not in ours["slots"]], [])

    def test_arguments_and_attributes(self) -> None:
        entry, _ = vulkan.reflection(vulkan.translate(bitcode(SOURCE, "-O2")))["entry_points"]
        self.assertEqual([tuple(argument.values()) for argument in entry["arguments"]], [
            ("in", "int*", 0x119B, 0x11A3, 3), ("out", "int*", 0x119B, 0x11A3, 0),
            ("staged", "short*", 0x119C, 0x11A3, 0), ("c", "char", 0x119E, 0x11A3, 0),
            ("v", "float16", 0x119E, 0x11A3, 0)])
        self.assertEqual((entry["required_group_size"], entry["required_subgroup_size"]),
                         ([4, 2, 1], 8))
        self.assertIn("reqd_work_group_size(4,2,1)", entry["attributes"])

    def test_variables(self) -> None:
        reflected = vulkan.reflection(vulkan.translate(bitcode(SOURCE, "-O2")))
        self.assertEqual((reflected["variables"], reflected["variable_data"]),
                         ([{"name": "counter", "offset": 0, "size": 4}], "09000000"))

    def test_a_name_may_hold_any_bytes(self) -> None:
        name = b'"},\\\n\x7f\xc3\xa9\xf0\x9f\x9a\xa2\xff\xc0\xaf\xed\xa0\x80\xe2\x82'
        module = vulkan.translate(kernel_text.as_file(f"""{kernel_text.TRIPLE}
            define spir_kernel void @test(i32 %n) !kernel_arg_name !0 {{ ret void }}
            !0 = !{{!"{"".join(chr(92) + f"{byte:02X}" for byte in name)}"}}"""))
        module.with_suffix(".json").read_bytes().decode()
        [[argument]] = (entry["arguments"] for entry in vulkan.reflection(module)["entry_points"])
        self.assertEqual(argument["name"], name.decode(errors="surrogateescape"))

    def test_an_error_leaves_neither_file(self) -> None:
        good, folder = bitcode(SOURCE, "-O2"), harness.scratch_path("outputs")
        folder.mkdir()
        target = "--target-env=vulkan1.3"
        for message, *arguments in (
                ("needs kernels", str(good), "--reflection=a.json", "-o", "a.spv"),
                ("can't write", target, str(good), "--reflection=a.json", "-o", "absent/a.spv"),
                ("can't write", target, str(good), "--reflection=absent/a.json", "-o", "a.spv"),
                ("both", target, str(good), "--reflection=a", "-o", "a"),
                ("one translation", "-r", str(good), "--reflection=a.json", "-o", "a.bc"),
                ("error", target, __file__, "--reflection=a.json", "-o", "a.spv")):
            with self.subTest(arguments):
                with self.assertRaisesRegex(harness.Failure, message):
                    harness.run("env", "-C", folder, harness.FERRY, *arguments)
                self.assertEqual([*folder.iterdir()], [])

    def test_the_example_draws_what_opencl_draws(self) -> None:
        """Without fused products, both devices round alike."""
        ir = harness.compile_opencl(harness.ROOT / "examples/mandelbrot.cl", "-O2",
                                    "-ffp-contract=off")
        examples = harness.FERRY.parent / "examples"
        ours = subprocess.check_output([examples / "draw_vulkan", ir], env=driver.ENVIRONMENT)
        theirs = subprocess.check_output([examples / "draw", harness.translate(ir)],
                                         env=harness.runtime_environment("intel"))
        self.assertEqual(ours.decode(), theirs.decode())
        self.assertGreater(len(set(ours)), 10)


if __name__ == "__main__":
    unittest.main()

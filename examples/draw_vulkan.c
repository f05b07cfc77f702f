// draw_vulkan KERNELS.bc: translates LLVM IR for Vulkan, and runs its first kernel on the first
// device, with a work-item for each character of a picture. The kernel's one argument is the
// picture. All that the host knows of the SPIR-V comes from the reflection.
#include "vulkan_host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 76, ROWS = 25, GROUP_COLUMNS = 4, GROUP_ROWS = 5 };

// ---- Ferry's part ------------------------------------------------------------------------------

// With the picture passed by its address, and the tables in the module, nothing needs a descriptor.
static FerryResult *translate(const char *path) {
  FerryOptions *options = ferry_options_create();
  if (!options)
    fail("creating the options");
  ferry_options_set(options, "target-env", "vulkan1.3");
  ferry_options_set(options, "buffers", "addresses");
  ferry_options_set(options, "constant-data", "module");
  FerryResult *result = translate_file(path, options);
  ferry_options_destroy(options);
  return result;
}

// What a slot asks for. One dispatch covers the whole range, so every offset is zero.
static const void *content_of(const FerrySlot *slot, const VkDeviceAddress *picture) {
  static const uint32_t dimensions = 2, zeros[3] = {0}, size[] = {COLUMNS, ROWS, 1};
  static const uint32_t group[] = {GROUP_COLUMNS, GROUP_ROWS, 1};
  static const uint32_t groups[] = {COLUMNS / GROUP_COLUMNS, ROWS / GROUP_ROWS, 1};
  switch (slot->content) {
  case FERRY_BUFFER:
    return picture;
  case FERRY_DIMENSIONS:
    return &dimensions;
  case FERRY_GLOBAL_SIZE:
    return size;
  case FERRY_GROUP_COUNT:
    return groups;
  case FERRY_GROUP_SIZE:
  case FERRY_ENQUEUED_GROUP_SIZE:
    return group;
  case FERRY_GLOBAL_OFFSET:
  case FERRY_REGION_OFFSET:
  case FERRY_REGION_GROUP_OFFSET:
    return zeros;
  default:
    fail("the kernel needs more than a picture and a range");
  }
}

typedef struct {
  unsigned char pushed[128];
  VkSpecializationMapEntry entries[16];
  uint32_t constants[16], constant_count;
} Inputs;

// Puts the content where the slot says.
static void fill_slot(Inputs *inputs, const FerrySlot *slot, const void *content) {
  if (slot->passing == FERRY_PUSH_CONSTANT) {
    memcpy(inputs->pushed + slot->offset, content, slot->size);
  } else if (slot->passing == FERRY_SPEC_CONSTANT) {
    memcpy(inputs->constants + inputs->constant_count, content, slot->size);
    for (uint32_t i = 0; i < slot->size / 4; i++, inputs->constant_count++)
      inputs->entries[inputs->constant_count] =
          (VkSpecializationMapEntry){slot->spec_id + i, 4 * inputs->constant_count, 4};
  } else {
    fail("the kernel needs a descriptor");
  }
}

// ---- Vulkan's part -----------------------------------------------------------------------------

static VkPipeline create_pipeline(const FerryResult *result, const char *name, const Inputs *inputs,
                                  VkPipelineLayout layout) {
  VkSpecializationInfo constants = {inputs->constant_count, inputs->entries,
                                    sizeof inputs->constants, inputs->constants};
  VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = create_module(result), .pName = name,
           .pSpecializationInfo = &constants);
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
                                 INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = *stage, .layout = layout),
                                 NULL, &pipeline));
  return pipeline;
}

static void launch(const FerryResult *result, const char *name, const Inputs *inputs) {
  VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof inputs->pushed};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device,
                               INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                                    .pushConstantRangeCount = 1, .pPushConstantRanges = &range),
                               NULL, &layout));
  VkPipeline pipeline = create_pipeline(result, name, inputs, layout);
  VkCommandBuffer commands = begin_commands();
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdPushConstants(commands, layout, range.stageFlags, 0, range.size, inputs->pushed);
  vkCmdDispatch(commands, COLUMNS / GROUP_COLUMNS, ROWS / GROUP_ROWS, 1);
  run_commands(commands);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: draw_vulkan KERNELS.bc\n", stderr);
    return EXIT_FAILURE;
  }
  FerryResult *result = translate(argv[1]);
  const FerryReflection *reflection = ferry_result_reflection(result);
  if (!reflection || !reflection->entry_point_count)
    fail("finding a kernel");
  const FerryEntryPoint *kernel = reflection->entry_points;

  open_device();
  void *picture;
  VkBuffer buffer = share_buffer((size_t)ROWS * COLUMNS, &picture);
  VkDeviceAddress address = vkGetBufferDeviceAddress(
      device, INFO(VkBufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer));
  Inputs inputs = {0};
  for (size_t i = 0; i < kernel->slot_count; i++)
    fill_slot(&inputs, &kernel->slots[i], content_of(&kernel->slots[i], &address));
  launch(result, kernel->name, &inputs);

  for (int row = 0; row < ROWS; row++)
    printf("%.*s\n", COLUMNS, (char *)picture + row * COLUMNS);
  ferry_result_destroy(result);
  return EXIT_SUCCESS;
}

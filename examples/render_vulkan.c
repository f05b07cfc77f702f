// render_vulkan VERTEX.ll PIXEL.ll COUNT: translates two shaders, draws so many vertices as
// triangles, and prints the picture. The reflection says what the shaders are, and what they need.
#include "vulkan_host.h"

#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 76, ROWS = 25, STAGES = 2 };

static const VkFormat format = VK_FORMAT_R8_UNORM;
static const VkRect2D area = {.extent = {COLUMNS, ROWS}};
static const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

// The name lasts as long as the result.
static VkPipelineShaderStageCreateInfo describe_stage(const FerryResult *result,
                                                      VkShaderStageFlagBits stage) {
  const FerryReflection *reflection = ferry_result_reflection(result);
  if (!reflection || !reflection->entry_point_count || reflection->entry_points->stage != stage)
    fail("finding a vertex shader and then a pixel shader");
  const FerryEntryPoint *shader = reflection->entry_points;
  if (shader->slot_count)
    fail("a shader needs a resource or a constant");
  for (size_t i = 0; stage == VK_SHADER_STAGE_VERTEX_BIT && i < shader->variable_count; i++)
    if (!shader->variables[i].is_output && shader->variables[i].location_count)
      fail("the vertex shader needs an attribute");
  return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
               .module = create_module(result), .pName = shader->name);
}

static VkPipeline create_pipeline(const VkPipelineShaderStageCreateInfo *stages) {
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(
      device, INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, NULL), NULL, &layout));
  const VkViewport viewport = {0, 0, COLUMNS, ROWS, 0, 1};
  const VkPipelineColorBlendAttachmentState blend = {.colorWriteMask = VK_COLOR_COMPONENT_R_BIT};
  const VkGraphicsPipelineCreateInfo *info = INFO(
      VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
      INFO(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = 1,
           .pColorAttachmentFormats = &format),
      .stageCount = STAGES, .pStages = stages, .layout = layout,
      .pVertexInputState =
          INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL),
      .pInputAssemblyState =
          INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                             NULL, 0, 1, &viewport, 1, &area),
      .pRasterizationState =
          INFO(VkPipelineRasterizationStateCreateInfo, PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
               .cullMode = VK_CULL_MODE_BACK_BIT, .lineWidth = 1),
      .pMultisampleState =
          INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
               .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
      .pColorBlendState =
          INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
               .attachmentCount = 1, .pAttachments = &blend));
  VkPipeline pipeline;
  CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
  return pipeline;
}

static VkImage create_image(void) {
  VkImage image;
  CHECK(vkCreateImage(
      device,
      INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
           .extent = {COLUMNS, ROWS, 1}, .mipLevels = 1, .arrayLayers = 1,
           .samples = VK_SAMPLE_COUNT_1_BIT,
           .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT),
      NULL, &image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, image, &needs);
  CHECK(vkBindImageMemory(device, image, allocate(needs, 0), 0));
  return image;
}

static void render(VkCommandBuffer commands, VkPipeline pipeline, VkImage image,
                   uint32_t vertices) {
  VkImageView view;
  CHECK(vkCreateImageView(device,
                          INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
                               .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format,
                               .subresourceRange = whole),
                          NULL, &view));
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                       VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, 0, 0, NULL, 0, NULL, 1,
                       INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
                            .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                            .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image,
                            .subresourceRange = whole));
  const VkRenderingAttachmentInfo *target =
      INFO(VkRenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO, .imageView = view,
           .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR);
  vkCmdBeginRendering(commands,
                      INFO(VkRenderingInfo, RENDERING_INFO, .renderArea = area, .layerCount = 1,
                           .colorAttachmentCount = 1, .pColorAttachments = target));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  vkCmdDraw(commands, vertices, 1, 0, 0);
  vkCmdEndRendering(commands);
  add_barrier(commands);
}

static void print_picture(const unsigned char *pixels) {
  static const char shades[] = " .:-=+*#%@";
  for (int row = 0; row < ROWS; row++) {
    for (int column = 0; column < COLUMNS; column++)
      putchar(shades[*pixels++ * (sizeof shades - 1) / 256]);
    putchar('\n');
  }
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fputs("usage: render_vulkan VERTEX.ll PIXEL.ll COUNT\n", stderr);
    return EXIT_FAILURE;
  }
  FerryResult *vertex = translate_file(argv[1], NULL), *pixel = translate_file(argv[2], NULL);
  open_device();
  VkPipelineShaderStageCreateInfo stages[STAGES];
  stages[0] = describe_stage(vertex, VK_SHADER_STAGE_VERTEX_BIT);
  stages[1] = describe_stage(pixel, VK_SHADER_STAGE_FRAGMENT_BIT);
  VkPipeline pipeline = create_pipeline(stages);
  ferry_result_destroy(vertex);
  ferry_result_destroy(pixel);

  void *pixels;
  VkBuffer buffer = share_buffer((size_t)ROWS * COLUMNS, &pixels);
  VkImage image = create_image();
  VkCommandBuffer commands = begin_commands();
  render(commands, pipeline, image, (uint32_t)strtoul(argv[3], NULL, 10));
  const VkBufferImageCopy all = {.imageSubresource = {whole.aspectMask, 0, 0, 1},
                                 .imageExtent = {COLUMNS, ROWS, 1}};
  vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &all);
  run_commands(commands);
  print_picture(pixels);
  return EXIT_SUCCESS;
}

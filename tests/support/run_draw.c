// The requests of run_vulkan.c that draw triangles. Nothing is culled, blended or hidden by depth.
#include "run_vulkan.h"

#include <string.h>

enum { STAGES = 2, MOST_ATTRIBUTES = 32, MOST_TARGETS = 8, LONGEST_NAME = 256 };

// What the requests since the last draw have said about the next.
typedef struct {
  VkPipelineShaderStageCreateInfo stages[STAGES];
  char names[STAGES][LONGEST_NAME];
  VkVertexInputAttributeDescription attributes[MOST_ATTRIBUTES];
  VkVertexInputBindingDescription bindings[MOST_ATTRIBUTES];
  VkBuffer buffers[MOST_ATTRIBUTES];
  const Object *colors[MOST_TARGETS], *depth;
  uint32_t stage_count, attribute_count, color_count;
  VkSampleCountFlagBits samples;
} Draw;

static Draw plan;

// The VkShaderStageFlagBits of the last module. The bytes name the entry point.
void add_stage(const Request *request, const void *data) {
  uint32_t index = plan.stage_count++;
  REQUIRE(index < STAGES && request->size < LONGEST_NAME);
  plan.stages[index] = *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                             .stage = request->numbers[0], .module = next.shader,
                             .pName = memcpy(plan.names[index], data, request->size));
  next.shader = VK_NULL_HANDLE;
}

// Location, VkFormat, buffer, offset and stride.
void add_attribute(const Request *request, const void *data) {
  (void)data;
  const uint32_t *numbers = request->numbers, index = plan.attribute_count++;
  REQUIRE(index < MOST_ATTRIBUTES);
  plan.attributes[index] =
      (VkVertexInputAttributeDescription){numbers[0], index, numbers[1], numbers[3]};
  plan.bindings[index] = (VkVertexInputBindingDescription){index, numbers[4]};
  plan.buffers[index] = object_at(numbers[2])->buffer;
}

// The image, and its location unless it holds depth.
void add_target(const Request *request, const void *data) {
  (void)data;
  const Object *image = object_at(request->numbers[0]);
  const uint32_t location = request->numbers[1];
  REQUIRE(image->view && location < MOST_TARGETS);
  plan.samples = image->samples;
  if (image->format == VK_FORMAT_D32_SFLOAT) {
    plan.depth = image;
    return;
  }
  plan.colors[location] = image;
  if (plan.color_count <= location)
    plan.color_count = location + 1;
}

void forget_draw(void) {
  for (uint32_t i = 0; i < plan.stage_count; i++)
    vkDestroyShaderModule(device, plan.stages[i].module, NULL);
  plan = (Draw){0};
}

static VkFormat format_of(const Object *target) {
  return target ? target->format : VK_FORMAT_UNDEFINED;
}

static VkPipeline create_pipeline(VkRect2D area) {
  const VkSpecializationInfo constants = specialization();
  for (uint32_t i = 0; i < plan.stage_count; i++)
    plan.stages[i].pSpecializationInfo = &constants;
  VkFormat formats[MOST_TARGETS];
  VkPipelineColorBlendAttachmentState blends[MOST_TARGETS];
  for (uint32_t i = 0; i < plan.color_count; i++) {
    formats[i] = format_of(plan.colors[i]);
    blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xF};
  }
  // The target is a quarter of it, so a triangle can cover that without being cut into several.
  // lavapipe's helpers, which the cuts would bring, leave a loop when the last real pixel does.
  const VkViewport viewport = {0, 0, 2.0F * area.extent.width, 2.0F * area.extent.height, 0, 1};
  const VkGraphicsPipelineCreateInfo *info = INFO(
      VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
      INFO(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
           .colorAttachmentCount = plan.color_count, .pColorAttachmentFormats = formats,
           .depthAttachmentFormat = format_of(plan.depth)),
      .stageCount = plan.stage_count, .pStages = plan.stages, .layout = next.layout,
      .pVertexInputState =
          INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL,
               0, plan.attribute_count, plan.bindings, plan.attribute_count, plan.attributes),
      .pInputAssemblyState =
          INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                             NULL, 0, 1, &viewport, 1, &area),
      .pRasterizationState =
          INFO(VkPipelineRasterizationStateCreateInfo, PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
               .frontFace = VK_FRONT_FACE_CLOCKWISE, .lineWidth = 1),
      .pMultisampleState =
          INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
               .rasterizationSamples = plan.samples ? plan.samples : VK_SAMPLE_COUNT_1_BIT),
      .pDepthStencilState =
          INFO(VkPipelineDepthStencilStateCreateInfo, PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
               .depthTestEnable = VK_TRUE, .depthWriteEnable = VK_TRUE,
               .depthCompareOp = VK_COMPARE_OP_ALWAYS),
      .pColorBlendState =
          INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
               .attachmentCount = plan.color_count, .pAttachments = blends));
  VkPipeline pipeline;
  CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
  return pipeline;
}

// It keeps what it held where nothing is drawn.
static VkRenderingAttachmentInfo attachment(const Object *target) {
  return *INFO(VkRenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO,
               .imageView = target ? target->view : VK_NULL_HANDLE,
               .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
               .storeOp = VK_ATTACHMENT_STORE_OP_STORE);
}

// Width, height, and the counts of vertices and instances.
void draw(const Request *request, const void *data) {
  (void)data;
  const VkRect2D area = {.extent = {request->numbers[0], request->numbers[1]}};
  VkRenderingAttachmentInfo colors[MOST_TARGETS], depth = attachment(plan.depth);
  for (uint32_t i = 0; i < plan.color_count; i++)
    colors[i] = attachment(plan.colors[i]);
  create_sets();
  VkPipeline pipeline = create_pipeline(area);
  begin_pipeline(VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  vkCmdBeginRendering(commands, INFO(VkRenderingInfo, RENDERING_INFO, .renderArea = area,
                                     .layerCount = 1, .colorAttachmentCount = plan.color_count,
                                     .pColorAttachments = colors, .pDepthAttachment = &depth));
  if (plan.attribute_count)
    vkCmdBindVertexBuffers(commands, 0, plan.attribute_count, plan.buffers,
                           (VkDeviceSize[MOST_ATTRIBUTES]){0});
  vkCmdDraw(commands, request->numbers[2], request->numbers[3], 0, 0);
  vkCmdEndRendering(commands);
  end_pipeline(pipeline);
  forget_draw();
}

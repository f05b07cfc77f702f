// Lends driver.py the first Vulkan 1.3 device; VK_DRIVER_FILES chooses the driver.
//
// A request on the standard input is a Request and then `size` bytes. The answer on the standard
// output is a 64-bit size and then that many bytes. The first failure ends the process.
#include "run_vulkan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static VkPhysicalDevice physical;
VkDevice device;
static VkQueue queue;
VkCommandBuffer commands;
static VkDescriptorPool pool;
static Object objects[MOST_OBJECTS];
static uint32_t object_count;
Dispatch next;

_Noreturn void fail(const char *what) {
  fprintf(stderr, "run_vulkan: failed: %s\n", what);
  exit(EXIT_FAILURE);
}

static void answer(const void *bytes, uint64_t size) {
  fwrite(&size, sizeof size, 1, stdout);
  fwrite(bytes, 1, size, stdout);
  fflush(stdout);
}

// ---- The device --------------------------------------------------------------------------------

static void find_device(void) {
  VkApplicationInfo *application =
      INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
  VkInstance instance;
  CHECK(vkCreateInstance(
      INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL,
      &instance));
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
  require(count == 1, "finding a device");
}

// One that can draw too, if there is any.
static uint32_t choose_family(void) {
  VkQueueFamilyProperties families[16];
  uint32_t count = sizeof families / sizeof *families;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  const VkQueueFlags wishes[] = {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT,
                                 VK_QUEUE_COMPUTE_BIT};
  for (size_t wish = 0; wish < sizeof wishes / sizeof *wishes; wish++)
    for (uint32_t family = 0; family < count; family++)
      if (!(wishes[wish] & ~families[family].queueFlags))
        return family;
  return 0;
}

static int has_extension(const char *name) {
  static VkExtensionProperties all[1024];
  uint32_t count = sizeof all / sizeof *all;
  CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all));
  while (count && strcmp(all[count - 1].extensionName, name) != 0)
    count--;
  return count > 0;
}

// Enables every core feature that the device has, and derivatives in compute shaders.
static void open_device(uint32_t family) {
  const char *extension = "VK_KHR_compute_shader_derivatives"; // older headers have NV's names
  const uint32_t extension_count = has_extension(extension);
  void *derivatives = INFO(VkPhysicalDeviceComputeShaderDerivativesFeaturesNV,
                           PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV, NULL);
  void *chain = INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                     extension_count ? derivatives : NULL);
  chain = INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, chain);
  chain = INFO(VkPhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, chain);
  chain = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, chain);
  vkGetPhysicalDeviceFeatures2(physical, chain);
  ((VkPhysicalDeviceFeatures2 *)chain)->features.robustBufferAccess = VK_FALSE; // which is slow
  VkDeviceQueueCreateInfo *queues =
      INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
           .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(
      vkCreateDevice(physical,
                     INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, chain, .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = queues, .enabledExtensionCount = extension_count,
                          .ppEnabledExtensionNames = &extension),
                     NULL, &device));
  vkGetDeviceQueue(device, family, 0, &queue);
}

static void create_pools(uint32_t family) {
  VkCommandPool command_pool;
  CHECK(vkCreateCommandPool(device,
                            INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                 .queueFamilyIndex = family),
                            NULL, &command_pool));
  CHECK(vkAllocateCommandBuffers(device,
                                 INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandPool = command_pool, .commandBufferCount = 1),
                                 &commands));
  VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER + 1];
  for (unsigned type = 0; type < sizeof sizes / sizeof *sizes; type++)
    sizes[type] = (VkDescriptorPoolSize){type, MOST_BINDINGS};
  CHECK(vkCreateDescriptorPool(device,
                               INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = SETS, .poolSizeCount = sizeof sizes / sizeof *sizes,
                                    .pPoolSizes = sizes),
                               NULL, &pool));
}

static void begin_commands(void) {
  CHECK(vkBeginCommandBuffer(
      commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .pNext = NULL)));
}

// What they write is then visible to the host and to later commands.
static void run_commands(void) {
  vkCmdPipelineBarrier(
      commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
      INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
      0, NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(
      queue, 1,
      INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

// ---- Objects -----------------------------------------------------------------------------------

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties all;
  vkGetPhysicalDeviceMemoryProperties(physical, &all);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || wanted & ~all.memoryTypes[type].propertyFlags)
    require(++type < all.memoryTypeCount, "finding a type of memory");
  void *flags = INFO(VkMemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
                     .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device,
                         INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, flags, needs.size, type),
                         NULL, &memory));
  return memory;
}

static Object *new_object(void) {
  REQUIRE(object_count < MOST_OBJECTS);
  objects[object_count] = (Object){0};
  return &objects[object_count++];
}

const Object *object_at(uint32_t number) {
  REQUIRE(number < object_count);
  return &objects[number];
}

static Object *new_buffer(const void *data, uint32_t size) {
  const VkFlags usage =
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
      VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
  Object *object = new_object();
  object->size = size;
  CHECK(vkCreateBuffer(device,
                       INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size, .usage = usage),
                       NULL, &object->buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, object->buffer, &needs);
  needs.size += 128; // lavapipe aligns an address for less than OpenCL's largest type
  object->memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  CHECK(vkMapMemory(device, object->memory, 0, VK_WHOLE_SIZE, 0, &object->bytes));
  size_t offset = -(uintptr_t)object->bytes % 128;
  CHECK(vkBindBufferMemory(device, object->buffer, object->memory, offset));
  object->bytes = memcpy((char *)object->bytes + offset, data, size);
  return object;
}

// The VkFormat of its texels, or 0. Answers with its address.
static void create_buffer(const Request *request, const void *data) {
  Object *object = new_buffer(data, request->size);
  if (request->numbers[0])
    CHECK(vkCreateBufferView(device,
                             INFO(VkBufferViewCreateInfo, BUFFER_VIEW_CREATE_INFO,
                                  .buffer = object->buffer, .format = request->numbers[0],
                                  .range = VK_WHOLE_SIZE),
                             NULL, &object->texels));
  VkDeviceAddress address = vkGetBufferDeviceAddress(
      device, INFO(VkBufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, NULL, object->buffer));
  answer(&address, sizeof address);
}

static void upload(const Object *object, VkImageSubresourceRange whole) {
  begin_commands();
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       0, 0, NULL, 0, NULL, 1,
                       INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
                            .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                            .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = object->image,
                            .subresourceRange = whole));
  if (object->level_count)
    vkCmdCopyBufferToImage(commands, object->buffer, object->image, VK_IMAGE_LAYOUT_GENERAL,
                           object->level_count, object->levels);
  run_commands();
}

// The levels follow each other in the buffer, each with all its layers.
static void place_levels(Object *object, VkExtent3D extent, VkImageSubresourceRange whole) {
  REQUIRE(whole.levelCount <= MOST_LEVELS);
  VkDeviceSize texels = 0;
  for (uint32_t level = 0; level < whole.levelCount; level++) {
    object->levels[level] = (VkBufferImageCopy){
        texels, .imageSubresource = {whole.aspectMask, level, 0, whole.layerCount},
        .imageExtent = extent};
    texels += (VkDeviceSize)extent.width * extent.height * extent.depth * whole.layerCount;
    extent = (VkExtent3D){(extent.width + 1) / 2, (extent.height + 1) / 2, (extent.depth + 1) / 2};
  }
  for (uint32_t level = 0; level < whole.levelCount; level++)
    object->levels[level].bufferOffset *= object->size / texels;
  object->level_count = object->samples == VK_SAMPLE_COUNT_1_BIT ? whole.levelCount : 0;
}

// VkFormat, VkImageType, VkImageViewType, width, height, depth, layers, levels and samples. The
// last two may be 0 for 1. With several levels, the sizes are powers of two.
static void create_image(const Request *request, const void *data) {
  const uint32_t *numbers = request->numbers;
  const VkExtent3D extent = {numbers[3], numbers[4], numbers[5]};
  const int is_depth = numbers[0] == VK_FORMAT_D32_SFLOAT, has_samples = numbers[8] > 1;
  const int is_cube =
      numbers[2] == VK_IMAGE_VIEW_TYPE_CUBE || numbers[2] == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  const VkImageSubresourceRange whole = {is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT
                                                  : VK_IMAGE_ASPECT_COLOR_BIT,
                                         0, numbers[7] ? numbers[7] : 1, 0, numbers[6]};
  VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                            VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  usage |= is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_STORAGE_BIT;
  if (!is_depth && numbers[1] == VK_IMAGE_TYPE_2D)
    usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  Object *object = new_buffer(data, request->size);
  object->format = numbers[0];
  object->samples = has_samples ? numbers[8] : VK_SAMPLE_COUNT_1_BIT;
  place_levels(object, extent, whole);
  CHECK(vkCreateImage(device,
                      INFO(VkImageCreateInfo, IMAGE_CREATE_INFO,
                           .flags = is_cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
                           .imageType = numbers[1], .format = numbers[0], .extent = extent,
                           .mipLevels = whole.levelCount, .arrayLayers = whole.layerCount,
                           .samples = object->samples, .usage = usage),
                      NULL, &object->image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, object->image, &needs);
  object->image_memory = allocate(needs, 0);
  CHECK(vkBindImageMemory(device, object->image, object->image_memory, 0));
  CHECK(vkCreateImageView(device,
                          INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO,
                               .image = object->image, .viewType = numbers[2], .format = numbers[0],
                               .subresourceRange = whole),
                          NULL, &object->view));
  upload(object, whole);
}

// VkFilter, VkSamplerAddressMode, whether coordinates are in pixels, and a VkCompareOp or 0.
static void create_sampler(const Request *request, const void *data) {
  (void)data;
  const uint32_t filter = request->numbers[0], mode = request->numbers[1];
  CHECK(vkCreateSampler(device,
                        INFO(VkSamplerCreateInfo, SAMPLER_CREATE_INFO, .magFilter = filter,
                             .minFilter = filter, .addressModeU = mode, .addressModeV = mode,
                             .addressModeW = mode, .unnormalizedCoordinates = request->numbers[2],
                             .maxLod = request->numbers[2] ? 0 : VK_LOD_CLAMP_NONE,
                             .compareEnable = request->numbers[3] != 0,
                             .compareOp = request->numbers[3]),
                        NULL, &new_object()->sampler));
}

// The object. Answers with its bytes.
static void read_object(const Request *request, const void *data) {
  (void)data;
  const Object *object = object_at(request->numbers[0]);
  if (object->level_count) {
    begin_commands();
    vkCmdCopyImageToBuffer(commands, object->image, VK_IMAGE_LAYOUT_GENERAL, object->buffer,
                           object->level_count, object->levels);
    run_commands();
  }
  answer(object->bytes, object->size);
}

// Forgets the objects, and any dispatch or draw that was begun.
static void clear(const Request *request, const void *data) {
  (void)request, (void)data;
  for (const Object *object = objects; object < objects + object_count; object++) {
    vkDestroySampler(device, object->sampler, NULL);
    vkDestroyImageView(device, object->view, NULL);
    vkDestroyImage(device, object->image, NULL);
    vkDestroyBufferView(device, object->texels, NULL);
    vkDestroyBuffer(device, object->buffer, NULL);
    vkFreeMemory(device, object->image_memory, NULL);
    vkFreeMemory(device, object->memory, NULL);
  }
  object_count = 0;
  forget_draw();
  vkDestroyShaderModule(device, next.shader, NULL);
  next = (Dispatch){0};
}

// ---- Dispatches --------------------------------------------------------------------------------

static void load_module(const Request *request, const void *data) {
  CHECK(vkCreateShaderModule(device,
                             INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                                  .codeSize = request->size, .pCode = data),
                             NULL, &next.shader));
}

// Set, binding, VkDescriptorType, object, and the sampler that an image is combined with.
// Neighbours with the same binding make an array.
static void bind(const Request *request, const void *data) {
  (void)data;
  const uint32_t *numbers = request->numbers;
  REQUIRE(next.binding_count < MOST_BINDINGS && numbers[0] < SETS && numbers[3] < object_count);
  uint32_t sampler = numbers[numbers[2] == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ? 4 : 3];
  next.bindings[next.binding_count++] =
      (Binding){numbers[0], numbers[1], numbers[2], numbers[3], sampler};
}

// The constant's id.
static void specialize(const Request *request, const void *data) {
  uint32_t index = next.constant_count++;
  REQUIRE(index < MOST_CONSTANTS && request->size <= sizeof(uint64_t));
  memcpy(&next.constant_values[index], data, request->size);
  next.constants[index] =
      (VkSpecializationMapEntry){request->numbers[0], index * sizeof(uint64_t), request->size};
}

static void push(const Request *request, const void *data) {
  REQUIRE(request->size <= MOST_PUSHED);
  memcpy(next.pushed, data, next.pushed_size = request->size);
}

static void create_set_layout(uint32_t set) {
  VkDescriptorSetLayoutBinding bindings[MOST_BINDINGS] = {0};
  uint32_t count = 0;
  for (Binding *bound = next.bindings; bound < next.bindings + next.binding_count; bound++) {
    if (bound->set != set)
      continue;
    if (!count || bindings[count - 1].binding != bound->binding)
      bindings[count++] =
          (VkDescriptorSetLayoutBinding){bound->binding, bound->type, 0, VK_SHADER_STAGE_ALL};
    bound->element = bindings[count - 1].descriptorCount++;
  }
  CHECK(vkCreateDescriptorSetLayout(device,
                                    INFO(VkDescriptorSetLayoutCreateInfo,
                                         DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count,
                                         .pBindings = bindings),
                                    NULL, &next.set_layouts[set]));
}

static void write_descriptor(const Binding *bound) {
  const Object *object = &objects[bound->object];
  const VkDescriptorBufferInfo range = {object->buffer, 0, object->size};
  const VkDescriptorImageInfo image = {object_at(bound->sampler)->sampler, object->view,
                                       VK_IMAGE_LAYOUT_GENERAL};
  vkUpdateDescriptorSets(device, 1,
                         INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET,
                              .dstSet = next.sets[bound->set], .dstBinding = bound->binding,
                              .dstArrayElement = bound->element, .descriptorCount = 1,
                              .descriptorType = bound->type, .pImageInfo = &image,
                              .pBufferInfo = &range, .pTexelBufferView = &object->texels),
                         0, NULL);
}

void create_sets(void) {
  for (uint32_t set = 0; set < SETS; set++)
    create_set_layout(set);
  const VkPushConstantRange pushed = {VK_SHADER_STAGE_ALL, 0,
                                      next.pushed_size > 128 ? next.pushed_size : 128};
  CHECK(vkCreatePipelineLayout(device,
                               INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                                    .setLayoutCount = SETS, .pSetLayouts = next.set_layouts,
                                    .pushConstantRangeCount = 1, .pPushConstantRanges = &pushed),
                               NULL, &next.layout));
  CHECK(vkAllocateDescriptorSets(device,
                                 INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                      .descriptorPool = pool, .descriptorSetCount = SETS,
                                      .pSetLayouts = next.set_layouts),
                                 next.sets));
  for (uint32_t i = 0; i < next.binding_count; i++)
    write_descriptor(&next.bindings[i]);
}

VkSpecializationInfo specialization(void) {
  return (VkSpecializationInfo){next.constant_count, next.constants, sizeof next.constant_values,
                                next.constant_values};
}

static VkPipeline create_pipeline(const char *name, uint32_t subgroup_size) {
  const VkSpecializationInfo constants = specialization();
  void *required = INFO(VkPipelineShaderStageRequiredSubgroupSizeCreateInfo,
                        PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
                        .requiredSubgroupSize = subgroup_size);
  VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
           subgroup_size ? required : NULL, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
           .module = next.shader, .pName = name, .pSpecializationInfo = &constants);
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
                                 INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = *stage, .layout = next.layout),
                                 NULL, &pipeline));
  return pipeline;
}

void begin_pipeline(VkPipelineBindPoint point, VkPipeline pipeline) {
  begin_commands();
  vkCmdBindPipeline(commands, point, pipeline);
  vkCmdBindDescriptorSets(commands, point, next.layout, 0, SETS, next.sets, 0, NULL);
  if (next.pushed_size)
    vkCmdPushConstants(commands, next.layout, VK_SHADER_STAGE_ALL, 0, next.pushed_size,
                       next.pushed);
}

void end_pipeline(VkPipeline pipeline) {
  run_commands();
  vkDestroyPipeline(device, pipeline, NULL);
  vkDestroyShaderModule(device, next.shader, NULL);
  CHECK(vkResetDescriptorPool(device, pool, 0));
  vkDestroyPipelineLayout(device, next.layout, NULL);
  for (unsigned set = 0; set < SETS; set++)
    vkDestroyDescriptorSetLayout(device, next.set_layouts[set], NULL);
  next = (Dispatch){0};
}

// Three counts of groups, and the size of a subgroup or 0. The bytes name the entry point.
static void dispatch(const Request *request, const void *data) {
  create_sets();
  VkPipeline pipeline = create_pipeline(data, request->numbers[3]);
  begin_pipeline(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdDispatch(commands, request->numbers[0], request->numbers[1], request->numbers[2]);
  end_pipeline(pipeline);
}

// ---- Requests ----------------------------------------------------------------------------------

static const struct {
  const char *name;
  Handler *handle;
  int answers; // or else the answer is empty
} handlers[] = {
    {"buffer", create_buffer, 1},
    {"image", create_image},
    {"sampler", create_sampler},
    {"read", read_object, 1},
    {"clear", clear},
    {"module", load_module},
    {"bind", bind},
    {"specialize", specialize},
    {"push", push},
    {"dispatch", dispatch},
    {"stage", add_stage},
    {"attribute", add_attribute},
    {"target", add_target},
    {"draw", draw},
};

static void serve(const Request *request) {
  void *data = calloc((size_t)request->size + 1, 1);
  REQUIRE(data && fread(data, 1, request->size, stdin) == request->size);
  size_t row = 0;
  while (strncmp(handlers[row].name, request->name, sizeof request->name) != 0)
    require(++row < sizeof handlers / sizeof *handlers, "finding the request's handler");
  alarm(SECONDS_PER_REQUEST); // a wrongly translated loop may never end
  handlers[row].handle(request, data);
  alarm(0);
  if (!handlers[row].answers)
    answer("", 0);
  free(data);
}

int main(void) {
  find_device();
  uint32_t family = choose_family();
  open_device(family);
  create_pools(family);
  for (Request request; fread(&request, sizeof request, 1, stdin);)
    serve(&request);
  return EXIT_SUCCESS;
}

#include "vulkan_host.h"

#include <stdio.h>
#include <stdlib.h>

static VkPhysicalDevice physical;
VkDevice device;

_Noreturn void fail(const char *what) {
  fprintf(stderr, "failed: %s\n", what);
  exit(EXIT_FAILURE);
}

FerryResult *translate_file(const char *path, const FerryOptions *options) {
  static char ir[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file)
    fail("opening the input");
  size_t size = fread(ir, 1, sizeof ir, file);
  fclose(file);
  FerryResult *result = ferry_ir_to_spirv(ir, size, options);
  if (ferry_result_error(result))
    fail(ferry_result_error(result)->text);
  return result;
}

void open_device(void) {
  VkApplicationInfo *application =
      INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
  VkInstance instance;
  CHECK(vkCreateInstance(
      INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL,
      &instance));
  CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
  if (!physical)
    fail("finding a device");
  void *chain = INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, NULL);
  chain = INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, chain);
  chain = INFO(VkPhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, chain);
  chain = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, chain);
  vkGetPhysicalDeviceFeatures2(physical, chain);
  ((VkPhysicalDeviceFeatures2 *)chain)->features.robustBufferAccess = VK_FALSE; // which is slow
  VkDeviceQueueCreateInfo *queue = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(vkCreateDevice(physical,
                       INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, chain,
                            .queueCreateInfoCount = 1, .pQueueCreateInfos = queue),
                       NULL, &device));
}

VkShaderModule create_module(const FerryResult *result) {
  size_t count;
  const uint32_t *words = ferry_result_words(result, &count);
  VkShaderModule module;
  CHECK(vkCreateShaderModule(device,
                             INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                                  .codeSize = count * sizeof *words, .pCode = words),
                             NULL, &module));
  return module;
}

VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties all;
  vkGetPhysicalDeviceMemoryProperties(physical, &all);
  uint32_t type = 0; // Vulkan promises that one fits
  while (!(needs.memoryTypeBits >> type & 1) || wanted & ~all.memoryTypes[type].propertyFlags)
    type++;
  void *flags = INFO(VkMemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
                     .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device,
                         INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, flags, needs.size, type),
                         NULL, &memory));
  return memory;
}

VkBuffer share_buffer(size_t size, void **bytes) {
  VkBuffer buffer;
  CHECK(vkCreateBuffer(
      device,
      INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
           .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT),
      NULL, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkDeviceMemory memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, bytes));
  return buffer;
}

VkCommandBuffer begin_commands(void) {
  VkCommandPool pool;
  VkCommandBuffer commands;
  CHECK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, NULL),
                            NULL, &pool));
  CHECK(vkAllocateCommandBuffers(device,
                                 INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandPool = pool, .commandBufferCount = 1),
                                 &commands));
  CHECK(vkBeginCommandBuffer(commands,
                             INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, NULL)));
  return commands;
}

void add_barrier(VkCommandBuffer commands) {
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       INFO(VkMemoryBarrier, MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                            VK_ACCESS_MEMORY_READ_BIT),
                       0, NULL, 0, NULL);
}

void run_commands(VkCommandBuffer commands) {
  add_barrier(commands);
  CHECK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  CHECK(vkQueueSubmit(
      queue, 1,
      INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

// Turns the tests' run_vulkan into bench_run_vulkan. The linker sends four of its calls here, so
// that memory is the device's own, and each dispatch is made FERRY_BENCH_LAUNCHES times between
// timestamps. The standard error gets a line with the best, in seconds, and the device's name.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum { MOST_LAUNCHES = 64 };

// NOLINTBEGIN(misc-use-internal-linkage): the linker is their caller
#define WRAP(name, real, wrapper)                                                                  \
  __typeof__(name)(real) __asm__("__real_" #name), (wrapper) __asm__("__wrap_" #name)
WRAP(vkCreateDevice, create_device, create_timed_device);
WRAP(vkAllocateMemory, allocate, allocate_on_device);
WRAP(vkCmdDispatch, dispatch, timed_dispatch);
WRAP(vkQueueWaitIdle, wait_idle, wait_and_print);
// NOLINTEND(misc-use-internal-linkage)

static VkPhysicalDeviceProperties properties;
static VkPhysicalDeviceMemoryProperties memories;
static VkDevice timed_device;
static VkQueryPool timestamps;
static uint32_t timestamp_count;

VkResult create_timed_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *device) {
  vkGetPhysicalDeviceProperties(physical, &properties);
  vkGetPhysicalDeviceMemoryProperties(physical, &memories);
  VkResult result = create_device(physical, info, allocator, device);
  if (result != VK_SUCCESS)
    return result;
  timed_device = *device;
  const VkQueryPoolCreateInfo pool = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = 2 * MOST_LAUNCHES};
  return vkCreateQueryPool(*device, &pool, NULL, &timestamps);
}

// The first type that a host can map is the host's memory, where a kernel would time the bus.
VkResult allocate_on_device(VkDevice device, const VkMemoryAllocateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
  const VkFlags mapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkFlags wanted = (memories.memoryTypes[info->memoryTypeIndex].propertyFlags & mapped) |
                         VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  VkMemoryAllocateInfo local = *info;
  for (; local.memoryTypeIndex < memories.memoryTypeCount; local.memoryTypeIndex++)
    if (!(wanted & ~memories.memoryTypes[local.memoryTypeIndex].propertyFlags))
      return allocate(device, &local, allocator, memory);
  fputs("the host can map none of the device's own memory\n", stderr);
  return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

void timed_dispatch(VkCommandBuffer commands, uint32_t width, uint32_t height, uint32_t depth) {
  const VkFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                   VK_ACCESS_MEMORY_WRITE_BIT,
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  const char *asked = getenv("FERRY_BENCH_LAUNCHES");
  const long launches = asked ? strtol(asked, NULL, 10) : 1;
  vkCmdResetQueryPool(commands, timestamps, 0, 2 * MOST_LAUNCHES);
  for (long i = 0; i < launches && i < MOST_LAUNCHES; i++) {
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps,
                        timestamp_count++);
    dispatch(commands, width, height, depth);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps,
                        timestamp_count++);
    vkCmdPipelineBarrier(commands, all, all, 0, 1, &barrier, 0, NULL, 0, NULL);
  }
}

VkResult wait_and_print(VkQueue queue) {
  VkResult result = wait_idle(queue);
  if (result != VK_SUCCESS || !timestamp_count)
    return result;
  uint64_t ticks[2 * MOST_LAUNCHES] = {0};
  result = vkGetQueryPoolResults(timed_device, timestamps, 0, timestamp_count, sizeof ticks, ticks,
                                 sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  double best = INFINITY;
  for (; timestamp_count; timestamp_count -= 2)
    best = fmin(best, (double)(ticks[timestamp_count - 1] - ticks[timestamp_count - 2]));
  fprintf(stderr, "%.9f %s\n", best * properties.limits.timestampPeriod / 1e9,
          properties.deviceName);
  return result;
}

// Runs compute shaders on the first Vulkan 1.3 device; VK_DRIVER_FILES chooses the driver.
//
//   run_shader JOBS
//
// Each line of JOBS is a SPIR-V file and, in hex, the bytes of the storage buffer at set 0,
// binding 0. One workgroup of `main` runs, and the buffer's final bytes are printed as a line.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { BUFFER_SIZE = 4096 };

typedef struct {
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands;
  VkDescriptorSet set;
  VkPipelineLayout layout;
  VkBuffer buffer;
  unsigned char *bytes; // the buffer's, mapped
} Runner;

static _Noreturn void fail(const char *what, const char *detail) {
  fprintf(stderr, "run_shader: %s: %s\n", what, detail);
  exit(EXIT_FAILURE);
}

static void check(VkResult result, const char *call) {
  if (result < VK_SUCCESS)
    fail("Vulkan failed", call);
}

#define CHECK(call) check(call, #call)
#define INFO(Type, NAME, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##NAME, __VA_ARGS__})

static VkPhysicalDevice first_device(void) {
  VkApplicationInfo *application =
      INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
  VkInstance instance;
  CHECK(vkCreateInstance(
      INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL,
      &instance));
  uint32_t count = 1;
  VkPhysicalDevice device;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &device));
  if (!count)
    fail("no device", "see VK_DRIVER_FILES");
  return device;
}

// Enables every core feature that the device has. Queue family 0 can compute on lavapipe.
static void open_device(Runner *runner) {
  runner->physical = first_device();
  void *chain =
      INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = NULL);
  chain = INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, chain);
  chain = INFO(VkPhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, chain);
  chain = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, chain);
  vkGetPhysicalDeviceFeatures2(runner->physical, chain);
  VkDeviceQueueCreateInfo *queue = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(vkCreateDevice(runner->physical,
                       INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, chain,
                            .queueCreateInfoCount = 1, .pQueueCreateInfos = queue),
                       NULL, &runner->device));
  vkGetDeviceQueue(runner->device, 0, 0, &runner->queue);
}

static void create_commands(Runner *runner) {
  VkCommandPool pool;
  CHECK(vkCreateCommandPool(runner->device,
                            INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
                            NULL, &pool));
  CHECK(vkAllocateCommandBuffers(runner->device,
                                 INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandPool = pool, .commandBufferCount = 1),
                                 &runner->commands));
}

static uint32_t host_memory_type(const Runner *runner, uint32_t allowed) {
  const VkFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(runner->physical, &memory);
  for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
    if (allowed >> i & 1 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted)
      return i;
  fail("no memory", "none is visible to the host");
}

static void create_buffer(Runner *runner) {
  VkDevice device = runner->device;
  CHECK(vkCreateBuffer(device,
                       INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_SIZE,
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                       NULL, &runner->buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, runner->buffer, &needs);
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device,
                         INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                              .allocationSize = needs.size,
                              .memoryTypeIndex = host_memory_type(runner, needs.memoryTypeBits)),
                         NULL, &memory));
  CHECK(vkBindBufferMemory(device, runner->buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&runner->bytes));
}

static void bind_buffer(Runner *runner) {
  VkDevice device = runner->device;
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayout layout;
  CHECK(vkCreateDescriptorSetLayout(device,
                                    INFO(VkDescriptorSetLayoutCreateInfo,
                                         DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
                                         .pBindings = &binding),
                                    NULL, &layout));
  CHECK(vkCreatePipelineLayout(device,
                               INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                                    .setLayoutCount = 1, .pSetLayouts = &layout),
                               NULL, &runner->layout));
  VkDescriptorPool pool;
  CHECK(vkCreateDescriptorPool(device,
                               INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = 1, .poolSizeCount = 1,
                                    .pPoolSizes = &(VkDescriptorPoolSize){type, 1}),
                               NULL, &pool));
  CHECK(vkAllocateDescriptorSets(device,
                                 INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                      .descriptorPool = pool, .descriptorSetCount = 1,
                                      .pSetLayouts = &layout),
                                 &runner->set));
  const VkDescriptorBufferInfo whole = {runner->buffer, 0, VK_WHOLE_SIZE};
  vkUpdateDescriptorSets(device, 1,
                         INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = runner->set,
                              .descriptorCount = 1, .descriptorType = type, .pBufferInfo = &whole),
                         0, NULL);
}

static VkShaderModule load_shader(const Runner *runner, const char *path) {
  FILE *file = fopen(path, "rb");
  long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
  uint32_t *words = size > 0 ? malloc(size) : NULL;
  if (!words || fseek(file, 0, SEEK_SET) || fread(words, size, 1, file) != 1)
    fail("can't read", path);
  fclose(file);
  VkShaderModule shader;
  CHECK(vkCreateShaderModule(
      runner->device,
      INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words),
      NULL, &shader));
  free(words);
  return shader;
}

static void dispatch(const Runner *runner, VkPipeline pipeline) {
  VkCommandBuffer commands = runner->commands;
  CHECK(vkBeginCommandBuffer(
      commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .pNext = NULL)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, runner->layout, 0, 1,
                          &runner->set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(
      runner->queue, 1,
      INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(runner->queue));
}

static void run_shader(const Runner *runner, const char *path) {
  VkShaderModule shader = load_shader(runner, path);
  VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "main");
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(runner->device, VK_NULL_HANDLE, 1,
                                 INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = *stage, .layout = runner->layout),
                                 NULL, &pipeline));
  dispatch(runner, pipeline);
  vkDestroyPipeline(runner->device, pipeline, NULL);
  vkDestroyShaderModule(runner->device, shader, NULL);
}

static void run_job(const Runner *runner, char *line) {
  char *hex = strrchr(line, ' ');
  size_t size = hex ? strspn(hex + 1, "0123456789abcdef") / 2 : 0;
  if (!size || size > BUFFER_SIZE)
    fail("bad job", line);
  *hex++ = 0;
  for (size_t i = 0; i < size; i++)
    runner->bytes[i] = (unsigned char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
  run_shader(runner, line);
  for (size_t i = 0; i < size; i++)
    printf("%02x", runner->bytes[i]);
  puts("");
  fflush(stdout); // if the driver crashes, the lines so far tell on which job
}

int main(int count, char **arguments) {
  FILE *jobs = count == 2 ? fopen(arguments[1], "r") : NULL;
  if (!jobs)
    fail("usage", "run_shader JOBS");
  Runner runner;
  open_device(&runner);
  create_commands(&runner);
  create_buffer(&runner);
  bind_buffer(&runner);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, jobs) > 0;)
    run_job(&runner, line);
  free(line);
  fclose(jobs);
  return EXIT_SUCCESS;
}

// draw_vulkan KERNELS.bc: translates LLVM IR for Vulkan, and runs its first kernel on the first
// device, with a work-item for each character of a picture. The kernel's one argument is the
// picture. All that the host knows of the SPIR-V comes from the reflection.
#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { COLUMNS = 76, ROWS = 25, GROUP_COLUMNS = 4, GROUP_ROWS = 5 };

#define INFO(Type, NAME, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##NAME, __VA_ARGS__})
#define CHECK(call) ((call) < VK_SUCCESS ? fail(#call) : (void)0)

static _Noreturn void fail(const char *what) {
  fprintf(stderr, "draw_vulkan: failed: %s\n", what);
  exit(EXIT_FAILURE);
}

// ---- Ferry's part ------------------------------------------------------------------------------

// With the picture passed by its address, and the tables in the module, nothing needs a descriptor.
static FerryResult *translate(const char *path) {
  static char ir[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file)
    fail("opening the input");
  size_t size = fread(ir, 1, sizeof ir, file);
  fclose(file);

  FerryOptions *options = ferry_options_create();
  if (!options)
    fail("creating the options");
  ferry_options_set(options, "target-env", "vulkan1.3");
  ferry_options_set(options, "buffers", "addresses");
  ferry_options_set(options, "constant-data", "module");
  FerryResult *result = ferry_ir_to_spirv(ir, size, options);
  ferry_options_destroy(options);
  if (ferry_result_error(result))
    fail(ferry_result_error(result)->text);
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

static VkPhysicalDevice physical;
static VkDevice device;

// With every core feature that it has, and a queue of family 0, which as a rule can compute.
static void open_device(void) {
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
  VkDeviceQueueCreateInfo *queue = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(vkCreateDevice(physical,
                       INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, chain,
                            .queueCreateInfoCount = 1, .pQueueCreateInfos = queue),
                       NULL, &device));
}

// Memory that both sides can reach: the host through `*bytes`, and the device by the result.
static VkDeviceAddress share_memory(size_t size, void **bytes) {
  VkBuffer buffer;
  CHECK(vkCreateBuffer(device,
                       INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
                            .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT),
                       NULL, &buffer));
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties all;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(physical, &all);
  const VkFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0; // Vulkan promises that one fits
  while (!(needs.memoryTypeBits >> type & 1) || wanted & ~all.memoryTypes[type].propertyFlags)
    type++;
  void *flags = INFO(VkMemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
                     .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device,
                         INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, flags, needs.size, type),
                         NULL, &memory));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, bytes));
  return vkGetBufferDeviceAddress(
      device, INFO(VkBufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer));
}

static VkPipeline create_pipeline(const FerryResult *result, const char *name, const Inputs *inputs,
                                  VkPipelineLayout layout) {
  size_t count;
  const uint32_t *words = ferry_result_words(result, &count);
  VkShaderModule module;
  CHECK(vkCreateShaderModule(device,
                             INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                                  .codeSize = count * sizeof *words, .pCode = words),
                             NULL, &module));
  VkSpecializationInfo constants = {inputs->constant_count, inputs->entries,
                                    sizeof inputs->constants, inputs->constants};
  VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = name,
           .pSpecializationInfo = &constants);
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
                                 INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = *stage, .layout = layout),
                                 NULL, &pipeline));
  return pipeline;
}

static VkCommandBuffer begin_commands(void) {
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

// Returns when the host can see what they have written.
static void run_commands(VkCommandBuffer commands) {
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1,
                       INFO(VkMemoryBarrier, MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                            VK_ACCESS_HOST_READ_BIT),
                       0, NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  CHECK(vkQueueSubmit(
      queue, 1,
      INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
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
  VkDeviceAddress address = share_memory((size_t)ROWS * COLUMNS, &picture);
  Inputs inputs = {0};
  for (size_t i = 0; i < kernel->slot_count; i++)
    fill_slot(&inputs, &kernel->slots[i], content_of(&kernel->slots[i], &address));
  launch(result, kernel->name, &inputs);

  for (int row = 0; row < ROWS; row++)
    printf("%.*s\n", COLUMNS, (char *)picture + row * COLUMNS);
  ferry_result_destroy(result);
  return EXIT_SUCCESS;
}

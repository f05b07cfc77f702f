// Runs compute shaders on the first Vulkan 1.3 device; VK_DRIVER_FILES chooses the driver.
//
//   run_shader JOBS
//
// Each line of JOBS is a SPIR-V file and then its inputs, each as KIND:SET:BINDING:FORMAT:HEX. KIND
// is a VkDescriptorType, or one of the two below. Neighbours with the same binding make an array.
// One workgroup of `main` runs, and the inputs' final bytes are printed as a line.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { PUSH_CONSTANTS = 100, SPECIALIZATION = 101 }; // the second has its number for a binding
enum { SETS = 4, MOST_INPUTS = 32, INPUT_SIZE = 32768, PUSH_SIZE = 128 };

typedef struct {
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands;
  VkDescriptorPool pool;
  VkBuffer buffer;      // holds all inputs
  unsigned char *bytes; // the buffer's, mapped
} Runner;

typedef struct {
  uint32_t kind, set, binding, format;
  uint32_t offset, size, element;
  VkBufferView view;
} Input;

typedef struct {
  const char *path;
  Input inputs[MOST_INPUTS];
  unsigned count;
  VkDescriptorSetLayout set_layouts[SETS];
  VkDescriptorSet sets[SETS];
  VkPipelineLayout layout;
} Job;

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
  const VkFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                        VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                        VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
  CHECK(vkCreateBuffer(device,
                       INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO,
                            .size = (VkDeviceSize)MOST_INPUTS * INPUT_SIZE, .usage = usage),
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

static void create_pool(Runner *runner) {
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MOST_INPUTS},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MOST_INPUTS},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, MOST_INPUTS},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, MOST_INPUTS}};
  CHECK(vkCreateDescriptorPool(runner->device,
                               INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = SETS, .poolSizeCount = sizeof sizes / sizeof *sizes,
                                    .pPoolSizes = sizes),
                               NULL, &runner->pool));
}

static void create_set_layout(const Runner *runner, Job *job, uint32_t set) {
  VkDescriptorSetLayoutBinding bindings[MOST_INPUTS] = {0};
  uint32_t count = 0;
  for (Input *input = job->inputs; input < job->inputs + job->count; input++) {
    if (input->kind >= PUSH_CONSTANTS || input->set != set)
      continue;
    if (!count || bindings[count - 1].binding != input->binding)
      bindings[count++] = (VkDescriptorSetLayoutBinding){input->binding, input->kind, 0,
                                                         VK_SHADER_STAGE_COMPUTE_BIT};
    input->element = bindings[count - 1].descriptorCount++;
  }
  CHECK(vkCreateDescriptorSetLayout(runner->device,
                                    INFO(VkDescriptorSetLayoutCreateInfo,
                                         DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count,
                                         .pBindings = bindings),
                                    NULL, &job->set_layouts[set]));
}

static void write_descriptor(const Runner *runner, const Job *job, Input *input) {
  const VkDescriptorBufferInfo range = {runner->buffer, input->offset, input->size};
  if (input->format)
    CHECK(vkCreateBufferView(runner->device,
                             INFO(VkBufferViewCreateInfo, BUFFER_VIEW_CREATE_INFO,
                                  .buffer = range.buffer, .format = input->format,
                                  .offset = range.offset, .range = range.range),
                             NULL, &input->view));
  vkUpdateDescriptorSets(
      runner->device, 1,
      INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = job->sets[input->set],
           .dstBinding = input->binding, .dstArrayElement = input->element, .descriptorCount = 1,
           .descriptorType = input->kind, .pBufferInfo = &range, .pTexelBufferView = &input->view),
      0, NULL);
}

static void bind_inputs(const Runner *runner, Job *job) {
  for (uint32_t set = 0; set < SETS; set++)
    create_set_layout(runner, job, set);
  const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_SIZE};
  CHECK(vkCreatePipelineLayout(runner->device,
                               INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                                    .setLayoutCount = SETS, .pSetLayouts = job->set_layouts,
                                    .pushConstantRangeCount = 1, .pPushConstantRanges = &pushed),
                               NULL, &job->layout));
  CHECK(vkAllocateDescriptorSets(runner->device,
                                 INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                      .descriptorPool = runner->pool, .descriptorSetCount = SETS,
                                      .pSetLayouts = job->set_layouts),
                                 job->sets));
  for (unsigned i = 0; i < job->count; i++)
    if (job->inputs[i].kind < PUSH_CONSTANTS)
      write_descriptor(runner, job, &job->inputs[i]);
}

static void unbind_inputs(const Runner *runner, const Job *job) {
  CHECK(vkResetDescriptorPool(runner->device, runner->pool, 0));
  vkDestroyPipelineLayout(runner->device, job->layout, NULL);
  for (unsigned set = 0; set < SETS; set++)
    vkDestroyDescriptorSetLayout(runner->device, job->set_layouts[set], NULL);
  for (unsigned i = 0; i < job->count; i++)
    vkDestroyBufferView(runner->device, job->inputs[i].view, NULL);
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

static void dispatch(const Runner *runner, const Job *job, VkPipeline pipeline) {
  VkCommandBuffer commands = runner->commands;
  CHECK(vkBeginCommandBuffer(
      commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .pNext = NULL)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->layout, 0, SETS, job->sets,
                          0, NULL);
  for (const Input *input = job->inputs; input < job->inputs + job->count; input++)
    if (input->kind == PUSH_CONSTANTS)
      vkCmdPushConstants(commands, job->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, input->size,
                         runner->bytes + input->offset);
  vkCmdDispatch(commands, 1, 1, 1);
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(
      runner->queue, 1,
      INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(runner->queue));
}

static void run_shader(const Runner *runner, const Job *job) {
  VkSpecializationMapEntry entries[MOST_INPUTS];
  VkSpecializationInfo constants = {0, entries, (size_t)job->count * INPUT_SIZE, runner->bytes};
  for (const Input *input = job->inputs; input < job->inputs + job->count; input++)
    if (input->kind == SPECIALIZATION)
      entries[constants.mapEntryCount++] =
          (VkSpecializationMapEntry){input->binding, input->offset, input->size};
  VkShaderModule shader = load_shader(runner, job->path);
  VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "main",
           .pSpecializationInfo = &constants);
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(runner->device, VK_NULL_HANDLE, 1,
                                 INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = *stage, .layout = job->layout),
                                 NULL, &pipeline));
  dispatch(runner, job, pipeline);
  vkDestroyPipeline(runner->device, pipeline, NULL);
  vkDestroyShaderModule(runner->device, shader, NULL);
}

static void read_input(const Runner *runner, Job *job, char *text) {
  Input input = {.offset = job->count * INPUT_SIZE};
  uint32_t *numbers[] = {&input.kind, &input.set, &input.binding, &input.format};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    *numbers[i] = (uint32_t)strtoul(text, &text, 10);
    text += *text == ':';
  }
  input.size = (uint32_t)strlen(text) / 2;
  if (!input.size || input.size > INPUT_SIZE || input.set >= SETS || job->count == MOST_INPUTS)
    fail("bad job", job->path);
  for (size_t i = 0; i < input.size; i++)
    runner->bytes[input.offset + i] =
        (unsigned char)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
  job->inputs[job->count++] = input;
}

static void run_job(const Runner *runner, char *line) {
  Job job = {strtok(line, "\t\n")};
  for (char *field; (field = strtok(NULL, "\t\n"));)
    read_input(runner, &job, field);
  bind_inputs(runner, &job);
  run_shader(runner, &job);
  unbind_inputs(runner, &job);
  for (const Input *input = job.inputs; input < job.inputs + job.count; input++) {
    for (size_t i = 0; i < input->size; i++)
      printf("%02x", runner->bytes[input->offset + i]);
    putchar(' ');
  }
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
  create_pool(&runner);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, jobs) > 0;)
    run_job(&runner, line);
  free(line);
  fclose(jobs);
  return EXIT_SUCCESS;
}

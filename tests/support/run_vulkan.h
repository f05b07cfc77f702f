// What run_vulkan.c shares with run_draw.c.
#pragma once

#include <stdint.h>
#include <vulkan/vulkan.h>

enum { SETS = 4, MOST_OBJECTS = 1024, MOST_BINDINGS = 256, MOST_CONSTANTS = 256 };
enum { MOST_PUSHED = 256, MOST_LEVELS = 8, SECONDS_PER_REQUEST = 280 };

typedef struct {
  char name[16]; // of a row of `handlers`
  uint32_t numbers[9], size;
} Request;

// Objects are numbered in the order of their creation. An image's buffer stages its pixels.
typedef struct {
  VkBuffer buffer;
  VkDeviceMemory memory, image_memory;
  void *bytes; // the buffer's, mapped
  uint32_t size;
  VkBufferView texels;
  VkImage image;
  VkImageView view;
  VkBufferImageCopy levels[MOST_LEVELS];
  uint32_t level_count; // 0 if it has several samples, which can't be copied
  VkFormat format;
  VkSampleCountFlagBits samples;
  VkSampler sampler;
} Object;

typedef struct {
  uint32_t set, binding, type, object, sampler, element;
} Binding;

// What the requests since the last dispatch or draw have said about the next.
typedef struct {
  VkShaderModule shader;
  Binding bindings[MOST_BINDINGS];
  VkSpecializationMapEntry constants[MOST_CONSTANTS];
  uint64_t constant_values[MOST_CONSTANTS];
  unsigned char pushed[MOST_PUSHED];
  uint32_t binding_count, constant_count, pushed_size;
  VkDescriptorSetLayout set_layouts[SETS];
  VkDescriptorSet sets[SETS];
  VkPipelineLayout layout;
} Dispatch;

#define REQUIRE(condition) require(condition, #condition)
#define CHECK(call) require((call) >= VK_SUCCESS, #call)
#define INFO(Type, NAME, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##NAME, __VA_ARGS__})

extern VkDevice device;
extern VkCommandBuffer commands;
extern Dispatch next;

_Noreturn void fail(const char *what);

static inline void require(int holds, const char *what) {
  if (!holds)
    fail(what);
}

const Object *object_at(uint32_t number);

// A dispatch or a draw: create_sets, a pipeline of next.layout, begin_pipeline, then end_pipeline.
void create_sets(void);
VkSpecializationInfo specialization(void);
void begin_pipeline(VkPipelineBindPoint point, VkPipeline pipeline);
void end_pipeline(VkPipeline pipeline);

typedef void Handler(const Request *request, const void *data);
Handler add_stage, add_attribute, add_target, draw;
void forget_draw(void);

// What the examples for Vulkan share. The first failure ends the process.
#pragma once

#include <ferry.h>
#include <vulkan/vulkan.h>

#define INFO(Type, NAME, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##NAME, __VA_ARGS__})
#define CHECK(call) ((call) < VK_SUCCESS ? fail(#call) : (void)0)

extern VkDevice device;

_Noreturn void fail(const char *what);

FerryResult *translate_file(const char *path, const FerryOptions *options);

// The first, with every core feature that it has, and a queue of family 0, which as a rule can both
// draw and compute.
void open_device(void);

VkShaderModule create_module(const FerryResult *result);
VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted);

// The host reaches its memory through `*bytes`.
VkBuffer share_buffer(size_t size, void **bytes);

VkCommandBuffer begin_commands(void);

// Later commands and the host see what the commands so far have written.
void add_barrier(VkCommandBuffer commands);

// Returns when they are done.
void run_commands(VkCommandBuffer commands);

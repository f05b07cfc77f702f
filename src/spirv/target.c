// The kinds of consumer. This is the one place that tells them apart.
#include "spirv/target.h"

#include "support/job.h"

// What changes how code is lowered, and so must be off where the result would mean nothing.
static void deny_kernel_instructions(Target *target) {
  static const SpirvExtension denied[] = {
      EXTENSION_KHR_abort, EXTENSION_INTEL_masked_gather_scatter, EXTENSION_INTEL_vector_compute,
      EXTENSION_INTEL_cache_controls};
  for (size_t i = 0; i < COUNT_OF(denied); i++)
    target->extensions[denied[i]] = PERMIT_NO;
}

void target_describe_llvm(Target *target) {
  deny_kernel_instructions(target);
  target->math = MATH_LLVM;
  target->memory_model = SpvMemoryModelOpenCL;
  target->links = true;
}

// OpenCL 1.2 has atomics at the device's scope only, and no memory that is shared beyond it.
void target_describe_opencl(Target *target, bool is_version_1) {
  target->math = MATH_OPENCL;
  target->memory_model = SpvMemoryModelOpenCL;
  target->has_subgroup_scope = true;
  target->has_cross_device_scope = target->has_atomic_scopes = !is_version_1;
  target->avoids_mask_equality = true;
  target->links = target->takes_annotations = true;
}

static void settle_vulkan_extensions(Target *target) {
  // What a shader says in its source is asked for by that alone.
  static const SpirvExtension implied[] = {EXTENSION_KHR_storage_buffer_storage_class,
                                           EXTENSION_KHR_16bit_storage,
                                           EXTENSION_KHR_8bit_storage,
                                           EXTENSION_KHR_float_controls,
                                           EXTENSION_EXT_descriptor_indexing,
                                           EXTENSION_EXT_shader_image_int64,
                                           EXTENSION_EXT_demote_to_helper_invocation,
                                           EXTENSION_EXT_shader_stencil_export,
                                           EXTENSION_KHR_compute_shader_derivatives,
                                           EXTENSION_KHR_multiview,
                                           EXTENSION_KHR_shader_draw_parameters,
                                           EXTENSION_KHR_terminate_invocation,
                                           EXTENSION_KHR_maximal_reconvergence};
  static const SpirvExtension denied[] = {
      EXTENSION_INTEL_function_pointers, EXTENSION_INTEL_variable_length_array,
      EXTENSION_INTEL_memory_access_aliasing, EXTENSION_INTEL_fp_max_error};
  for (size_t i = 0; i < COUNT_OF(implied); i++)
    target->extensions[implied[i]] = MAX(target->extensions[implied[i]], PERMIT_IF_NEEDED);
  for (size_t i = 0; i < COUNT_OF(denied); i++)
    target->extensions[denied[i]] = PERMIT_NO;
  if (!target_prefers(target, EXTENSION_NV_compute_shader_derivatives)) // KHR's has replaced it
    target->extensions[EXTENSION_NV_compute_shader_derivatives] = PERMIT_NO;
  deny_kernel_instructions(target);
}

// Each version of Vulkan takes SPIR-V up to some version, which is used unless the triple has named
// one.
void target_describe_vulkan(Target *target, unsigned minor_version) {
  static const uint32_t newest[] = {SPIRV_VERSION(1, 0), SPIRV_VERSION(1, 3), SPIRV_VERSION(1, 5),
                                    SPIRV_VERSION(1, 6)};
  if (target->min_version != target->max_version)
    target->min_version = target->max_version =
        MIN(target->max_version, newest[MIN(minor_version, 3U)]);
  settle_vulkan_extensions(target);
  target->longest_vector = 4;
  target->logical_spaces = UINT32_MAX;
  target->has_descriptors = true;
  target->memory_model = SpvMemoryModelGLSL450;
  target->has_atomic_scopes = true;
  target->math = MATH_GLSL;
  target->needs_structure = target->forbids_contraction_per_instruction = true;
  target->has_fixed_group_size = true;
}

void target_emulate_opencl(Target *target) {
  static const SpirvExtension implied[] = {EXTENSION_KHR_physical_storage_buffer,
                                           EXTENSION_KHR_non_semantic_info,
                                           EXTENSION_KHR_subgroup_rotate};
  for (size_t i = 0; i < COUNT_OF(implied); i++)
    target->extensions[implied[i]] = MAX(target->extensions[implied[i]], PERMIT_IF_NEEDED);
  target->emulates_opencl = true;
  target->has_fixed_group_size = target->has_amd_conventions = false;
}

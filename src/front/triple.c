#include "front/front.h"
#include "llvm/metadata.h"

static void read_version(Ir *ir, Slice text, Target *target) {
  uint32_t minor;
  if (!slice_take_number(&text, &minor) || text.length || minor > (SPIRV_LATEST_VERSION >> 8 & 255))
    ir_refuse(ir, "the target triple '%s' names no known SPIR-V version",
              LLVMGetTarget(ir->module));
  if (SPIRV_VERSION(1, minor) > target->max_version)
    ir_refuse(ir, "the target triple asks for SPIR-V 1.%u, but --spirv-max-version is %u.%u", minor,
              SPIRV_VERSION_FORMAT(target->max_version));
  target->min_version = target->max_version = SPIRV_VERSION(1, minor);
}

// Each version of Vulkan takes SPIR-V up to some version, which is used unless the triple names
// one.
static void describe_vulkan(Ir *ir, Slice system, Target *target) {
  static const uint32_t newest[] = {SPIRV_VERSION(1, 0), SPIRV_VERSION(1, 3), SPIRV_VERSION(1, 5),
                                    SPIRV_VERSION(1, 6)};
  // What a shader says in its source is asked for by that alone.
  static const SpirvExtension implied[] = {EXTENSION_KHR_storage_buffer_storage_class,
                                           EXTENSION_KHR_16bit_storage,
                                           EXTENSION_KHR_8bit_storage,
                                           EXTENSION_KHR_float_controls,
                                           EXTENSION_EXT_descriptor_indexing,
                                           EXTENSION_EXT_shader_image_int64,
                                           EXTENSION_KHR_maximal_reconvergence};
  uint32_t minor = 2;
  while (system.length) {
    Slice part = slice_take_until(&system, '-');
    if (slice_take(&part, "vulkan1."))
      slice_take_number(&part, &minor);
  }
  if (target->min_version != target->max_version)
    target->min_version = target->max_version = MIN(target->max_version, newest[MIN(minor, 3U)]);
  for (size_t i = 0; i < COUNT_OF(implied); i++)
    target->extensions[implied[i]] = MAX(target->extensions[implied[i]], PERMIT_IF_NEEDED);
  target->is_shader = true;
  target->longest_vector = 4;
  ir->size_type = ir->i32; // of offsets, since there are no addresses
}

// Linking keeps the version of each part. HIP states 0.0.
static bool is_for_opencl_1(const Ir *ir) {
  Values versions = named_nodes(ir, ir->scratch, "opencl.ocl.version");
  FOR_EACH (version, &versions)
    if (node_number(node_operands(ir->scratch, *version), 0, 0) != 1)
      return false;
  return versions.count > 0;
}

void read_triple(Ir *ir, Target *target) {
  static const struct {
    const char *name;
    unsigned pointer_bits;
    const char *before_version;
    bool is_shader;
  } architectures[] = {{"spirv64", 64, "v1."},
                       {"spirv32", 32, "v1."},
                       {"spirv", 64, "1.", true},
                       {"spir64", 64},
                       {"spir", 32}};
  bool is_shader = false;
  if (!*LLVMGetTarget(ir->module) && !LLVMGetFirstFunction(ir->module) &&
      !LLVMGetFirstGlobal(ir->module))
    LLVMSetTarget(ir->module, "spir64-unknown-unknown"); // nothing depends on which it is
  const char *triple = LLVMGetTarget(ir->module);
  Slice rest = slice_of(triple), architecture = slice_take_until(&rest, '-');
  for (size_t i = 0; i < COUNT_OF(architectures) && !target->pointer_bits; i++) {
    Slice variant = architecture;
    if (!slice_take(&variant, architectures[i].name))
      continue;
    if (architectures[i].before_version && slice_take(&variant, architectures[i].before_version))
      read_version(ir, variant, target);
    else if (variant.length && variant.start[0] != '_') // such as spir64_gen
      continue;
    is_shader = architectures[i].is_shader;
    target->pointer_bits = architectures[i].pointer_bits;
  }
  if (!target->pointer_bits)
    ir_refuse(ir,
              "the target triple is '%s', and must be spir, spir64, spirv, spirv32 or spirv64; "
              "-mtriple gives another",
              triple);
  if (LLVMByteOrder(ir->layout) == LLVMBigEndian)
    ir_refuse(ir, "the data layout is big-endian, and devices are little-endian");
  if (!*LLVMGetDataLayoutStr(ir->module) || LLVMPointerSize(ir->layout) * 8 != target->pointer_bits)
    ir_set_layout(ir, standard_layout(target->pointer_bits));
  target->is_amd = slice_starts_with(rest, "amd-");
  target->is_opencl_1 = is_for_opencl_1(ir);
  if (is_shader)
    describe_vulkan(ir, rest, target);
}

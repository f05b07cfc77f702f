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

static unsigned vulkan_minor_version(Slice system) {
  uint32_t minor = 2;
  while (system.length) {
    Slice part = slice_take_until(&system, '-');
    if (slice_take(&part, "vulkan1."))
      slice_take_number(&part, &minor);
  }
  return minor;
}

// Linking keeps the version of each part. HIP states 0.0.
static bool is_for_opencl(const Ir *ir, uint64_t newest) {
  Values versions = named_nodes(ir, ir->scratch, "opencl.ocl.version");
  FOR_EACH (version, &versions)
    if (node_number(node_operands(ir->scratch, *version), 0, 0) - 1 >= newest)
      return false;
  return versions.count > 0;
}

// Tells whether it is the logical one, which clang has for HLSL.
static bool read_architecture(Ir *ir, Slice architecture, Target *target) {
  static const struct {
    const char *name;
    unsigned pointer_bits;
    const char *before_version;
    bool is_logical;
  } architectures[] = {{"spirv64", 64, "v1."},
                       {"spirv32", 32, "v1."},
                       {"spirv", 64, "1.", true},
                       {"spir64", 64},
                       {"spir", 32}};
  for (size_t i = 0; i < COUNT_OF(architectures); i++) {
    Slice variant = architecture;
    if (!slice_take(&variant, architectures[i].name))
      continue;
    if (architectures[i].before_version && slice_take(&variant, architectures[i].before_version))
      read_version(ir, variant, target);
    else if (variant.length && variant.start[0] != '_') // such as spir64_gen
      continue;
    target->pointer_bits = architectures[i].pointer_bits;
    return architectures[i].is_logical;
  }
  ir_refuse(ir,
            "the target triple is '%s', and must be spir, spir64, spirv, spirv32 or spirv64; "
            "-mtriple gives another",
            LLVMGetTarget(ir->module));
}

static void settle_layout(Program *program) {
  Ir *ir = program->ir;
  unsigned wanted = program->target->pointer_bits;
  unsigned stated = *LLVMGetDataLayoutStr(ir->module) ? LLVMPointerSize(ir->layout) * 8 : 0;
  if (LLVMByteOrder(ir->layout) == LLVMBigEndian)
    ir_refuse(ir, "the data layout is big-endian, and devices are little-endian");
  if (stated != wanted)
    ir_set_layout(ir, standard_layout(wanted));
  if (*program->options->triple && stated && stated != wanted)
    check_pointer_width(program->input, ir, UINT32_MAX);
}

static void allow(Target *target, SpirvExtension extension) {
  target->extensions[extension] = MAX(target->extensions[extension], PERMIT_IF_NEEDED);
}

// AMD's runtime knows a module for its own by the generator's number.
static void follow_amd(Target *target) {
  for (SpirvExtension extension = 0; extension < EXTENSION_COUNT; extension++)
    allow(target, extension);
  target->extensions[EXTENSION_KHR_float_controls2] = PERMIT_NO;
  target->min_version = target->max_version;
  target->generator = UINT16_MAX;
}

// OpenMP's runtime calls the outlined regions through pointers.
static void follow_intel(Target *target) {
  allow(target, EXTENSION_INTEL_function_pointers);
  allow(target, EXTENSION_EXT_relaxed_printf_string_address_space);
}

// Vendors' runtimes expect what LLVM's back end writes, to which clang passes no flags.
static void follow_vendor(Target *target, Slice vendor) {
  if (slice_is(vendor, "amd"))
    follow_amd(target);
  else if (slice_is(vendor, "intel"))
    follow_intel(target);
}

// Intel's vector compiler, which takes ESIMD, has vectors of any length.
static bool is_vector_compute(const Ir *ir, const Target *target) {
  if (target_allows(target, EXTENSION_INTEL_vector_compute))
    FOR_EACH_FUNCTION (function, ir->module)
      if (accessor_string_attribute(function, "VCFunction"))
        return true;
  return false;
}

void read_triple(Program *program) {
  Ir *ir = program->ir;
  Target *target = program->target;
  program->architecture = architecture_of(LLVMGetTarget(ir->module));
  if (*program->options->triple)
    LLVMSetTarget(ir->module, program->options->triple);
  if (!*LLVMGetTarget(ir->module) && !LLVMGetFirstFunction(ir->module) &&
      !LLVMGetFirstGlobal(ir->module))
    LLVMSetTarget(ir->module, "spir64-unknown-unknown"); // nothing depends on which it is
  Slice rest = slice_of(LLVMGetTarget(ir->module));
  uint32_t most_version = target->max_version;
  bool is_for_vulkan = read_architecture(ir, slice_take_until(&rest, '-'), target);
  settle_layout(program);
  target->has_amd_conventions = slice_starts_with(rest, "amd-");
  bool has_plain_part = program->input->has_plain_part;
  if (has_plain_part || !is_for_opencl(ir, UINT32_MAX))
    program->source = SOURCE_PLAIN;
  unsigned asked = program->options->vulkan_version;
  if (is_for_vulkan) {
    program->source = SOURCE_HLSL;
    target_describe_vulkan(target, asked ? asked - 1 : vulkan_minor_version(rest));
    target->has_device_addresses = false;
    ir->size_type = ir->i32; // of offsets, since there are no addresses
  } else if (program->goal != GOAL_SPIRV && (asked || program->goal == GOAL_LEGAL_IR)) {
    target_describe_llvm(target);
  } else if (asked) {
    target->min_version = SPIRV_VERSION(1, 0); // the triple's was for an OpenCL device
    target->max_version = most_version;
    target_describe_vulkan(target, asked - 1);
    target_emulate_opencl(target);
    if (target->has_device_addresses && target->pointer_bits != 64)
      ir_refuse(ir, "--buffers=addresses needs a module whose pointers have 64 bits");
  } else {
    target_describe_opencl(target, !has_plain_part && is_for_opencl(ir, 1));
    follow_vendor(target, slice_take_until(&rest, '-'));
    target->has_any_vector = is_vector_compute(ir, target);
  }
}

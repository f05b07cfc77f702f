#include "prepare/prepare.h"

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

void read_triple(Ir *ir, Target *target) {
  static const struct {
    const char *name;
    unsigned pointer_bits;
    const char *before_version;
  } architectures[] = {
      {"spirv64", 64, "v1."}, {"spirv32", 32, "v1."}, {"spir64", 64}, {"spir", 32}};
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
    target->pointer_bits = architectures[i].pointer_bits;
  }
  if (!target->pointer_bits)
    ir_refuse(ir, "the target triple is '%s', and must be spir, spir64, spirv32 or spirv64",
              triple);
  if (LLVMByteOrder(ir->layout) == LLVMBigEndian)
    ir_refuse(ir, "the data layout is big-endian, and devices are little-endian");
  if (!*LLVMGetDataLayoutStr(ir->module) || LLVMPointerSize(ir->layout) * 8 != target->pointer_bits)
    ir_set_layout(ir, standard_layout(target->pointer_bits));
}

#include "mapping/spaces.h"

#include "llvm/ir.h"

static const SpvStorageClass classes[] = {
    [SPACE_PRIVATE] = SpvStorageClassFunction,
    [SPACE_GLOBAL] = SpvStorageClassCrossWorkgroup,
    [SPACE_CONSTANT] = SpvStorageClassUniformConstant,
    [SPACE_LOCAL] = SpvStorageClassWorkgroup,
    [SPACE_GENERIC] = SpvStorageClassGeneric,
    [SPACE_DEVICE_ONLY] = SpvStorageClassDeviceOnlyINTEL,
    [SPACE_HOST_ONLY] = SpvStorageClassHostOnlyINTEL,
    [SPACE_INPUT] = SpvStorageClassInput,
    [SPACE_INPUT + 1] = SpvStorageClassMax,
    [SPACE_CODE] = SpvStorageClassCodeSectionINTEL,
    [SPACE_INVOCATION] = SpvStorageClassPrivate,
    [SPACE_BUFFER] = SpvStorageClassStorageBuffer,
    [SPACE_UNIFORM] = SpvStorageClassUniform,
    [SPACE_PUSH_CONSTANT] = SpvStorageClassPushConstant,
};

SpvStorageClass class_of_space(unsigned space) {
  return space < COUNT_OF(classes) ? classes[space] : SpvStorageClassMax;
}

unsigned space_of_class(uint32_t storage_class) {
  for (unsigned space = 0; space < COUNT_OF(classes); space++)
    if (classes[space] == storage_class && storage_class != SpvStorageClassMax)
      return space;
  return NO_SPACE;
}

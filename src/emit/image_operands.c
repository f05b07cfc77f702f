// What an image's type asks of the other operands, by SPIR-V's "Image Instructions" and "Image
// Operands".
#include "emit/invocation.h"
#include "mapping/builtins/handles.h"

static _Noreturn void reject_image(Ir *ir, const Invocation *invocation) {
  reject_argument(ir, invocation, 0);
}

// A sampled image has the type that its image implies, whatever the call that made it says.
static Type image_of(Ir *ir, const Invocation *invocation) {
  Value handle = invocation->arguments.items[0];
  Value maker = LLVMIsACallInst(handle) ? called_function(handle) : NULL;
  if (handle_opcode(LLVMTypeOf(handle)) != SpvOpTypeSampledImage || !maker ||
      !slice_contains(name_of(maker), "__spirv_SampledImage") || !LLVMIsDeclaration(maker))
    return LLVMTypeOf(handle);
  if (LLVMGetInstructionParent(handle) != LLVMGetInstructionParent(invocation->call))
    ir_refuse(ir, "a sampled image can only be used in the block that makes it");
  return operand_type(handle, 0);
}

static bool has_levels(Type image) {
  return handle_number(image, IMAGE_DIM) <= SpvDimCube && !handle_number(image, IMAGE_MULTISAMPLED);
}

static unsigned coordinate_count(Type image) {
  return image_dimensions(image) + (handle_number(image, IMAGE_ARRAYED) != 0);
}

// 32-bit floats, or else integers.
static void check_operand(Ir *ir, const Invocation *invocation, size_t index, bool is_float,
                          unsigned lanes) {
  if (argument_type(invocation, index) != vector_or_scalar(is_float ? ir->f32 : ir->i32, lanes))
    reject_argument(ir, invocation, index);
}

// A kernel can use no other bits; those of shaders need capabilities that it lacks.
static void check_mask(Ir *ir, const Invocation *invocation, Type image, size_t at, Type texel) {
  const uint64_t extensions = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask;
  const uint64_t offsets = SpvImageOperandsConstOffsetMask;
  bool samples = invocation->callee->operation == OP(ImageSampleExplicitLod);
  uint64_t mask = 0;
  if (at < invocation->arguments.count)
    constant_number(invocation->arguments.items[at++], &mask);
  uint64_t detail = mask & (SpvImageOperandsLodMask | SpvImageOperandsGradMask);
  uint64_t rest = mask & ~(detail | offsets | extensions | SpvImageOperandsNontemporalMask);
  bool fits =
      rest == (handle_number(image, IMAGE_MULTISAMPLED) ? SpvImageOperandsSampleMask : 0) &&
      (detail == SpvImageOperandsLodMask ? has_levels(image)
                                         : detail == (samples ? SpvImageOperandsGradMask : 0)) &&
      (!(mask & extensions) || is_integer(lane_type(texel)));
  if (!fits)
    ir_reject(ir, "the image operands 0x%llx don't suit %s of this image and texel",
              (unsigned long long)mask, invocation->entry->name);
  if (mask & SpvImageOperandsLodMask)
    check_operand(ir, invocation, at++, samples, 1);
  for (int i = 0; i < 2 && mask & SpvImageOperandsGradMask; i++)
    check_operand(ir, invocation, at++, true, image_dimensions(image));
  if (mask & offsets && !LLVMIsConstant(invocation->arguments.items[at]))
    ir_reject(ir, "the image operand ConstOffset must be a constant");
  if (mask & offsets)
    check_operand(ir, invocation, at++, false, image_dimensions(image));
  if (rest)
    check_operand(ir, invocation, at, false, 1);
}

static void check_access(Ir *ir, const Invocation *invocation, Type image) {
  enum { COORDINATE = 1, TEXEL };
  Operation operation = invocation->callee->operation;
  bool writes = operation == OP(ImageWrite), samples = operation == OP(ImageSampleExplicitLod);
  Type coordinate = argument_type(invocation, COORDINATE);
  Type texel = writes ? argument_type(invocation, TEXEL) : invocation->result;
  Type sampled = LLVMGetTargetExtTypeNumTypeParams(image) ? LLVMGetTargetExtTypeTypeParam(image, 0)
                                                          : ir->void_type;
  if (lane_bits(ir, coordinate) != 32 || lane_count(coordinate) < coordinate_count(image) ||
      (!samples && !is_integer(lane_type(coordinate))))
    reject_argument(ir, invocation, COORDINATE);
  if ((sampled != ir->void_type && sampled != lane_type(texel)) ||
      (samples ? handle_number(image, IMAGE_MULTISAMPLED)
               : handle_number(image, IMAGE_SAMPLED) == 1))
    reject_image(ir, invocation);
  check_mask(ir, invocation, image, TEXEL + writes, texel);
}

void check_image_operands(Ir *ir, const Invocation *invocation) {
  Type image = image_of(ir, invocation);
  Operation operation = invocation->callee->operation;
  bool fits = true;
  switch (operation) {
  case OP(SampledImage):
    fits =
        handle_number(image, IMAGE_SAMPLED) < 2 && handle_number(image, IMAGE_DIM) < SpvDimBuffer;
    break;
  case OP(Image):
    fits = invocation->result ==
           image_type_as(ir, image, SpvOpTypeImage, handle_number(image, IMAGE_ACCESS));
    break;
  case OP(ImageQuerySize):
  case OP(ImageQuerySizeLod):
    if (lane_count(invocation->result) != coordinate_count(image))
      reject_result(ir, invocation);
    fits = operation == OP(ImageQuerySizeLod)
               ? has_levels(image)
               : !has_levels(image) || handle_number(image, IMAGE_SAMPLED) != 1;
    break;
  case OP(ImageQueryLevels):
    fits = handle_number(image, IMAGE_DIM) <= SpvDimCube;
    break;
  case OP(ImageQuerySamples):
    fits = handle_number(image, IMAGE_DIM) == SpvDim2D && handle_number(image, IMAGE_MULTISAMPLED);
    break;
  default:
    check_access(ir, invocation, image);
  }
  if (!fits)
    reject_image(ir, invocation);
}

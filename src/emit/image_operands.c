// What an image's type asks of the other operands, by SPIR-V's "Image Instructions" and "Image
// Operands".
#include "emit/invocation.h"
#include "mapping/builtins/handles.h"

// A sampled image has the type that its image implies, whatever the call that made it says.
static Type image_of(const Invocation *invocation) {
  Value handle = invocation->arguments.items[0];
  if (classify_call(invocation->emitter->callees, handle)->operation != OP(SampledImage))
    return type_of(handle);
  if (LLVMGetInstructionParent(handle) != LLVMGetInstructionParent(invocation->call))
    ir_refuse(invocation->ir, "a sampled image can only be used in the block that makes it");
  return operand_type(handle, 0);
}

static bool has_levels(Type image) {
  return handle_number(image, IMAGE_DIM) <= SpvDimCube && !handle_number(image, IMAGE_MULTISAMPLED);
}

// 32-bit floats, or else integers.
static void check_operand(const Invocation *invocation, size_t index, bool is_float,
                          unsigned lanes) {
  Type lane = is_float ? invocation->ir->f32 : invocation->ir->i32;
  if (argument_type(invocation, index) != vector_or_scalar(lane, lanes))
    reject_argument(invocation, index);
}

// A kernel can use no other bits; those of shaders need capabilities that it lacks.
static void check_mask(const Invocation *invocation, Type image, size_t at, Type texel) {
  const uint64_t extensions = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask;
  const uint64_t offsets = SpvImageOperandsConstOffsetMask;
  bool samples = invocation->operation == OP(ImageSampleExplicitLod);
  uint64_t mask = at < invocation->arguments.count ? number_at(invocation, at++) : 0;
  uint64_t detail = mask & (SpvImageOperandsLodMask | SpvImageOperandsGradMask);
  uint64_t rest = mask & ~(detail | offsets | extensions | SpvImageOperandsNontemporalMask);
  bool fits =
      rest == (handle_number(image, IMAGE_MULTISAMPLED) ? SpvImageOperandsSampleMask : 0) &&
      (detail == SpvImageOperandsLodMask ? has_levels(image)
                                         : detail == (samples ? SpvImageOperandsGradMask : 0)) &&
      (!(mask & extensions) || is_integer(lane_type(texel)));
  if (!fits)
    ir_reject(invocation->ir, "the image operands 0x%llx don't suit %s of this image and texel",
              (unsigned long long)mask, invocation->entry->name);
  if (mask & SpvImageOperandsLodMask)
    check_operand(invocation, at++, samples, 1);
  for (int i = 0; i < 2 && mask & SpvImageOperandsGradMask; i++)
    check_operand(invocation, at++, true, image_dimensions(image));
  if (mask & offsets && !is_constant_value(invocation->arguments.items[at]))
    ir_reject(invocation->ir, "the image operand ConstOffset must be a constant");
  if (mask & offsets)
    check_operand(invocation, at++, false, image_dimensions(image));
  if (rest)
    check_operand(invocation, at, false, 1);
}

static void check_access(const Invocation *invocation, Type image) {
  enum { COORDINATE = 1, TEXEL };
  const Ir *ir = invocation->ir;
  Operation operation = invocation->operation;
  bool writes = operation == OP(ImageWrite), samples = operation == OP(ImageSampleExplicitLod);
  Type coordinate = argument_type(invocation, COORDINATE);
  Type texel = writes ? argument_type(invocation, TEXEL) : invocation->result;
  Type sampled = handle_component(image);
  if (lane_bits(ir, coordinate) != 32 || lane_count(coordinate) < image_coordinates(image) ||
      (!samples && !is_integer(lane_type(coordinate))))
    reject_argument(invocation, COORDINATE);
  if ((sampled && sampled != ir->void_type && sampled != lane_type(texel)) ||
      (samples ? handle_number(image, IMAGE_MULTISAMPLED)
               : handle_number(image, IMAGE_SAMPLED) == 1))
    reject_argument(invocation, 0);
  check_mask(invocation, image, TEXEL + writes, texel);
}

void check_image_operands(const Invocation *invocation) {
  Type image = image_of(invocation);
  Operation operation = invocation->operation;
  bool fits = true;
  switch (operation) {
  case OP(SampledImage):
    fits =
        handle_number(image, IMAGE_SAMPLED) < 2 && handle_number(image, IMAGE_DIM) < SpvDimBuffer;
    break;
  case OP(Image):
    fits = invocation->result == image_type_as(invocation->ir, image, SpvOpTypeImage);
    break;
  case OP(ImageQuerySize):
  case OP(ImageQuerySizeLod):
    if (lane_count(invocation->result) != image_coordinates(image))
      reject_result(invocation);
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
    check_access(invocation, image);
  }
  if (!fits)
    reject_argument(invocation, 0);
}

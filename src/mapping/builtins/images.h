// SPIR-V's instructions on images, as Vulkan has them.
#pragma once

#include "mapping/builtins/handles.h"
#include "mapping/builtins/table.h"

enum { IMAGE_OPERAND, COORDINATE_OPERAND, TEXEL_OPERAND, TEXEL_LANES = 4 };

enum {
  EXTENSION_OPERANDS = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask,
};

static inline bool is_image_instruction(Operation operation) {
  return operation >= OP(SampledImage) && operation <= OP(ImageQuerySamples);
}

static inline bool is_image_query(Operation operation) {
  return operation >= OP(ImageQueryFormat) && operation <= OP(ImageQuerySamples);
}

// The eight that sample have a bit of their number for each of their traits.
typedef enum { SAMPLES_EXPLICITLY = 1, SAMPLES_DEPTH = 2, SAMPLES_PROJECTED = 4 } SamplingTrait;

static inline bool is_sampling(Operation operation) {
  return operation >= OP(ImageSampleImplicitLod) && operation <= OP(ImageSampleProjDrefExplicitLod);
}

static inline bool samples_so(Operation operation, SamplingTrait trait) {
  return is_sampling(operation) && (operation - OP(ImageSampleImplicitLod)) & trait;
}

static inline bool is_gather(Operation operation) {
  return operation == OP(ImageGather) || operation == OP(ImageDrefGather);
}

static inline bool takes_sampler(Operation operation) {
  return is_sampling(operation) || is_gather(operation) || operation == OP(ImageQueryLod);
}

// Whether all four invocations of a quad have to execute it together.
static inline bool takes_derivatives(Operation operation) {
  return (is_sampling(operation) && !samples_so(operation, SAMPLES_EXPLICITLY)) ||
         operation == OP(ImageQueryLod) || (operation >= OP(DPdx) && operation <= OP(FwidthCoarse));
}

// How many operands come before the mask of image operands, or in all if there can be none.
static inline unsigned fixed_operand_count(Operation operation) {
  if (samples_so(operation, SAMPLES_DEPTH) || is_gather(operation) || operation == OP(ImageWrite))
    return 3;
  return operation < OP(Image) || operation == OP(ImageQuerySizeLod) ||
                 operation == OP(ImageQueryLod)
             ? 2
             : 1;
}

// Rather than a storage image. OpenCL's own leave that to their access qualifier.
static inline bool is_sampled(Type image) {
  return is_kind(handle_component(image), LLVMVoidTypeKind)
             ? handle_number(image, IMAGE_ACCESS) == SpvAccessQualifierReadOnly
             : handle_number(image, IMAGE_SAMPLED) == 1;
}

static inline bool has_mipmaps(Type image) {
  return is_sampled(image) && handle_number(image, IMAGE_DIM) != SpvDimBuffer &&
         !handle_number(image, IMAGE_MULTISAMPLED);
}

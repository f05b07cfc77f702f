// Image reads, writes and sizes, and samplers.
#include "mapping/builtins/from_spirv.h"
#include "mapping/builtins/handles.h"
#include "mapping/builtins/to_spirv.h"

static Type image_argument_type(const Rewrite *rewrite) {
  Type image = type_of(rewrite->arguments.items[0]);
  if (handle_opcode(image) != SpvOpTypeImage)
    ir_reject(rewrite->ir, "an image builtin is called on something that is not an image");
  return image;
}

// Only the builtin's name tells signed texels from unsigned ones. SPIR-V can say so from 1.4 on.
static uint32_t texel_signedness(const Rewrite *rewrite, Type texel) {
  const Target *target = rewrite->callees->target;
  if (!is_integer(lane_type(texel)) ||
      (target->max_version < SPIRV_VERSION(1, 4) && !target->emulates_opencl) ||
      LLVMGetCallSiteStringAttribute(rewrite->call, LLVMAttributeFunctionIndex,
                                     EITHER_SIGN_ATTRIBUTE, strlen(EITHER_SIGN_ATTRIBUTE)))
    return 0;
  return slice_contains(slice_of(rewrite->callee->row->name), "imageui")
             ? SpvImageOperandsZeroExtendMask
             : SpvImageOperandsSignExtendMask;
}

static void add_image_operands(Rewrite *rewrite, uint32_t mask, const Value *values, size_t count) {
  if (mask)
    add_constant_operand(rewrite, mask);
  for (size_t i = 0; i < count; i++)
    add_operand(rewrite, values[i]);
}

// After the coordinate comes nothing, a level of detail, or two gradients.
static Value rewrite_sampled_read(Rewrite *rewrite, Type image) {
  enum { IMAGE, SAMPLER, COORDINATE, DETAIL };
  Ir *ir = rewrite->ir;
  Value *arguments = rewrite->arguments.items, level_zero = constant_float(ir->f32, 0);
  add_operand(rewrite, arguments[IMAGE]);
  add_operand(rewrite, arguments[SAMPLER]);
  Type pair = image_type_as(ir, image, SpvOpTypeSampledImage);
  add_operand(rewrite, finish_operation(rewrite, OP(SampledImage), pair));
  add_operand(rewrite, arguments[COORDINATE]);

  size_t details = rewrite->arguments.count - DETAIL;
  // A gradient has a lane for each dimension, where OpenCL C pads three to four.
  for (size_t i = DETAIL; details == 2 && image_dimensions(image) == 3 && i < DETAIL + details; i++)
    arguments[i] = build_shuffle(ir, arguments[i], arguments[i], (const int[]){0, 1, 2}, 3);
  uint32_t mask = details == 2 ? SpvImageOperandsGradMask : SpvImageOperandsLodMask;
  add_image_operands(rewrite, mask | texel_signedness(rewrite, rewrite->result),
                     details ? arguments + DETAIL : &level_zero, MAX(details, 1));
  if (!is_integer(lane_type(rewrite->result)) && !is_float(lane_type(rewrite->result)))
    ir_reject(ir, "an image holds numbers");
  // Sampling always gives four lanes, even where a depth image has one.
  Value texel = finish_operation(rewrite, OP(ImageSampleExplicitLod),
                                 LLVMVectorType(lane_type(rewrite->result), 4));
  return is_vector(rewrite->result) ? texel : build_lane(ir, texel, 0);
}

Value rewrite_image_read(Rewrite *rewrite) {
  enum { IMAGE, COORDINATE, SAMPLE };
  Type image = image_argument_type(rewrite);
  if (rewrite->callee->operation == OP(ImageSampleExplicitLod))
    return rewrite_sampled_read(rewrite, image);
  size_t samples = rewrite->arguments.count - SAMPLE;
  add_operand(rewrite, rewrite->arguments.items[IMAGE]);
  add_operand(rewrite, rewrite->arguments.items[COORDINATE]);
  add_image_operands(rewrite,
                     (samples ? SpvImageOperandsSampleMask : 0) |
                         texel_signedness(rewrite, rewrite->result),
                     rewrite->arguments.items + SAMPLE, samples);
  return finish_operation(rewrite, OP(ImageRead), rewrite->result);
}

Value rewrite_image_write(Rewrite *rewrite) {
  enum { IMAGE, COORDINATE, LEVEL };
  image_argument_type(rewrite);
  Value texel = LAST(&rewrite->arguments);
  size_t levels = rewrite->arguments.count - 1 - LEVEL;
  add_operand(rewrite, rewrite->arguments.items[IMAGE]);
  add_operand(rewrite, rewrite->arguments.items[COORDINATE]);
  add_operand(rewrite, texel);
  // Validators refuse any level on a write, and the first needs no mention.
  if (levels && is_zero(rewrite->arguments.items[LEVEL]))
    levels = 0;
  add_image_operands(
      rewrite, (levels ? SpvImageOperandsLodMask : 0) | texel_signedness(rewrite, type_of(texel)),
      rewrite->arguments.items + LEVEL, levels);
  return finish_operation(rewrite, OP(ImageWrite), rewrite->ir->void_type);
}

Value rewrite_image_size(Rewrite *rewrite) {
  Ir *ir = rewrite->ir;
  Type image = image_argument_type(rewrite), lane = lane_type(rewrite->result);
  unsigned dimensions = image_dimensions(image);
  unsigned count = image_coordinates(image);
  bool has_levels =
      handle_number(image, IMAGE_DIM) != SpvDimBuffer && !handle_number(image, IMAGE_MULTISAMPLED);
  add_operand(rewrite, rewrite->arguments.items[0]);
  if (has_levels)
    add_constant_operand(rewrite, 0);
  Value size = finish_operation(rewrite, has_levels ? OP(ImageQuerySizeLod) : OP(ImageQuerySize),
                                vector_or_scalar(lane, count));

  ImageSize wanted = rewrite->callee->row->steps[0].value;
  if (wanted != SIZE_ALL && wanted != SIZE_LAYERS && wanted >= dimensions)
    ir_reject(ir, "the image has no such dimension");
  if (wanted != SIZE_ALL)
    return build_lane(ir, size, wanted == SIZE_LAYERS ? count - 1 : wanted);
  unsigned lanes = lane_count(rewrite->result);
  Value *sides = NEW_ARRAY(ir->scratch, Value, lanes);
  for (unsigned i = 0; i < lanes; i++)
    sides[i] = i < dimensions ? build_lane(ir, size, i) : constant(lane, 0);
  return build_vector(ir, rewrite->result, sides);
}

static Value constant_sampler(Rewrite *rewrite, uint64_t bits) {
  add_constant_operand(rewrite, bits >> SAMPLER_ADDRESSING_SHIFT & 7);
  add_constant_operand(rewrite, bits & 1);
  add_constant_operand(rewrite,
                       (bits >> SAMPLER_FILTER_SHIFT & 3) == SpvSamplerFilterModeLinear + 1);
  return finish_operation(rewrite, OP(ConstantSampler), rewrite->result);
}

Value rewrite_sampler(Rewrite *rewrite) {
  Ir *ir = rewrite->ir;
  Value bits = rewrite->arguments.items[0], sampler = NULL;
  uint64_t known;
  if (constant_number(bits, &known))
    return constant_sampler(rewrite, known);
  // The optimizer merges the initializers of two branches into one, of a phi.
  for (unsigned filter = SpvSamplerFilterModeNearest; filter <= SpvSamplerFilterModeLinear;
       filter++)
    for (unsigned low = 0;
         low >> SAMPLER_ADDRESSING_SHIFT <= SpvSamplerAddressingModeRepeatMirrored; low++) {
      unsigned candidate = (filter + 1) << SAMPLER_FILTER_SHIFT | low;
      Value next = constant_sampler(rewrite, candidate);
      sampler = sampler ? build_select(ir, build_compare_with(ir, LLVMIntEQ, bits, candidate), next,
                                       sampler)
                        : next;
    }
  return sampler;
}

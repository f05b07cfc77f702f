// Calls of instructions on images, for Vulkan: checked by SPIR-V's "Image Instructions" and
// Vulkan's "Standalone SPIR-V Validation", and given the types that it has. A texel is four lanes
// of 32 or 64 bits, a size has 32, and what is sampled at is floats.
#include "mapping/builtins/images.h"
#include "legalize/legalizer.h"

#define MASK(name) SpvImageOperands##name##Mask

typedef struct {
  Ir *ir;
  Operation operation;
  Type image;
  Values arguments;
  uint64_t mask;
} Call;

static void need(const Call *call, bool is_met, const char *what) {
  if (!is_met)
    ir_reject(call->ir, "Op%s needs %s", operation_entry(call->operation)->name, what);
}

static unsigned field(const Call *call, ImageField which) {
  return handle_number(call->image, which);
}

static bool is_number(const Ir *ir, Type type) {
  return (is_float(lane_type(type)) || is_integer(lane_type(type))) && !is_boolean(ir, type) &&
         lane_count(type) <= TEXEL_LANES;
}

// Lanes that are added repeat the last.
static Value build_converted(Ir *ir, Value value, Type type, bool is_signed) {
  unsigned count = lane_count(type_of(value));
  Type shaped = shaped_like(type, lane_type(type_of(value)));
  if (shaped != type_of(value)) {
    Value lanes[TEXEL_LANES], last = NULL;
    for (unsigned i = 0; i < lane_count(type); i++)
      lanes[i] = last = i < count ? build_lane(ir, value, i) : last;
    value = build_vector(ir, shaped, lanes);
  }
  return is_float(lane_type(type)) ? LLVMBuildFPCast(ir->builder, value, type, "")
                                   : build_resize(ir, value, type, is_signed);
}

// Of `lanes` lanes, or if that is negative of at least so many.
static void take_numbers(Call *call, size_t index, bool has_floats, int lanes, const char *what) {
  Ir *ir = call->ir;
  need(call, index < call->arguments.count, what);
  Value *given = &call->arguments.items[index];
  Type type = type_of(*given);
  int count = (int)lane_count(type);
  need(call,
       is_number(ir, type) && is_float(lane_type(type)) == has_floats &&
           (lanes < 0 ? count >= -lanes : count == lanes),
       what);
  *given = build_converted(ir, *given,
                           vector_or_scalar(has_floats ? ir->f32 : ir->i32, (unsigned)count), true);
}

// ---- The image ---------------------------------------------------------------------------------

// A sampled image has the type that its image implies, whatever the call that made it says.
static Type image_of(Legalizer *legalizer, const Call *call) {
  Value handle = call->arguments.items[IMAGE_OPERAND];
  bool is_pair = takes_sampler(call->operation) || call->operation == OP(Image);
  need(call, handle_opcode(type_of(handle)) == (is_pair ? SpvOpTypeSampledImage : SpvOpTypeImage),
       is_pair ? "a sampled image" : "an image");
  if (classify_call(legalizer->callees, handle)->operation == OP(SampledImage) &&
      LLVMGetNumArgOperands(handle))
    handle = operand(handle, IMAGE_OPERAND);
  need(call, handle_component(type_of(handle)), "an image whose type names its texels");
  return type_of(handle);
}

static bool suits_image(const Call *call) {
  Operation operation = call->operation;
  SpvDim dimensions = field(call, IMAGE_DIM);
  if ((takes_sampler(operation) || operation == OP(ImageQueryLevels)) && !has_mipmaps(call->image))
    return false;
  if (samples_so(operation, SAMPLES_PROJECTED) &&
      (dimensions == SpvDimCube || field(call, IMAGE_ARRAYED)))
    return false;
  switch (operation) {
  case OP(SampledImage):
    return has_mipmaps(call->image);
  case OP(ImageGather):
  case OP(ImageDrefGather):
    return dimensions == SpvDim2D || dimensions == SpvDimCube;
  case OP(ImageFetch):
    return is_sampled(call->image) && dimensions != SpvDimCube;
  case OP(ImageRead):
    return !is_sampled(call->image) || dimensions != SpvDimCube;
  case OP(ImageWrite):
  case OP(ImageTexelPointer):
    return !is_sampled(call->image);
  case OP(ImageQueryFormat):
  case OP(ImageQueryOrder):
    return handle_component(call->image) == call->ir->void_type;
  case OP(ImageQuerySamples):
    return field(call, IMAGE_MULTISAMPLED);
  default:
    return !samples_so(operation, SAMPLES_DEPTH) || dimensions != SpvDim3D;
  }
}

// ---- Operands ----------------------------------------------------------------------------------

static int direction_lanes(const Call *call) {
  return field(call, IMAGE_DIM) == SpvDimCube ? 3 : (int)image_dimensions(call->image);
}

// An integer names a texel, whose middle is half a step on, or else a layer.
static Value build_middle(Ir *ir, Value coordinate, Type image) {
  Type type = shaped_like(type_of(coordinate), ir->f32);
  Value steps[TEXEL_LANES];
  for (unsigned i = 0; i < TEXEL_LANES; i++)
    steps[i] = constant_float(ir->f32, i < image_dimensions(image) ? 0.5 : 0);
  Value corner = build_cast(ir, LLVMSIToFP, coordinate, type);
  return build(ir, LLVMFAdd, corner, build_vector(ir, type, steps));
}

// A cube's texel has its face and its layer in one coordinate.
static void take_coordinate(Call *call) {
  Ir *ir = call->ir;
  Operation operation = call->operation;
  Value *given = &call->arguments.items[COORDINATE_OPERAND];
  bool samples = takes_sampler(operation);
  if (samples && handle_component(call->image) == ir->void_type && is_number(ir, type_of(*given)) &&
      is_integer(lane_type(type_of(*given))))
    *given = build_middle(ir, *given, call->image);
  bool has_layer = field(call, IMAGE_ARRAYED) && operation != OP(ImageQueryLod) &&
                   (samples || field(call, IMAGE_DIM) != SpvDimCube);
  take_numbers(call, COORDINATE_OPERAND, samples,
               -(direction_lanes(call) + has_layer + samples_so(operation, SAMPLES_PROJECTED)),
               samples ? "a float for each coordinate" : "an integer for each coordinate");
}

static uint64_t allowed_operands(const Call *call) {
  Operation operation = call->operation;
  bool fetches =
      operation == OP(ImageFetch) || (operation == OP(ImageRead) && is_sampled(call->image));
  uint64_t offsets = field(call, IMAGE_DIM) == SpvDimCube ? 0 : MASK(ConstOffset) | MASK(Offset);
  if (is_gather(operation))
    return offsets | (offsets ? MASK(ConstOffsets) : 0);
  if (samples_so(operation, SAMPLES_EXPLICITLY))
    return offsets | (call->mask & MASK(Grad) ? MASK(Grad) | MASK(MinLod) : MASK(Lod));
  if (is_sampling(operation))
    return offsets | MASK(Bias) | MASK(MinLod);
  return (fetches ? offsets : 0) | (fetches && has_mipmaps(call->image) ? MASK(Lod) : 0) |
         (field(call, IMAGE_MULTISAMPLED) ? MASK(Sample) : 0);
}

// Only a gather's offset may be computed.
static size_t take_offsets(Call *call, size_t at) {
  uint64_t kind = call->mask & (MASK(ConstOffset) | MASK(Offset) | MASK(ConstOffsets));
  if (!kind)
    return at;
  need(call, !(kind & (kind - 1)) && at < call->arguments.count, "one kind of offset");
  Value given = call->arguments.items[at];
  if (kind == MASK(ConstOffsets))
    need(call, type_of(given) == LLVMArrayType2(LLVMVectorType(call->ir->i32, 2), 4),
         "four offsets of two integers");
  else
    take_numbers(call, at, false, direction_lanes(call), "an offset for each dimension");
  bool is_constant = is_constant_value(given) && !LLVMIsUndef(given) && !LLVMIsAConstantExpr(given);
  need(call, is_constant || (kind == MASK(Offset) && is_gather(call->operation)),
       "a constant offset");
  if (kind == MASK(Offset) && is_constant)
    call->mask ^= MASK(Offset) | MASK(ConstOffset);
  return at + 1;
}

// They follow the mask in the order of its bits.
static void take_image_operands(Call *call) {
  size_t mask_at = fixed_operand_count(call->operation), at = mask_at + 1;
  uint64_t required = field(call, IMAGE_MULTISAMPLED)                   ? MASK(Sample)
                      : samples_so(call->operation, SAMPLES_EXPLICITLY) ? MASK(Lod) | MASK(Grad)
                                                                        : 0;
  call->mask &= ~(uint64_t)MASK(Nontemporal);
  need(call,
       !(call->mask & ~(allowed_operands(call) | EXTENSION_OPERANDS)) &&
           (!required || call->mask & required),
       "other image operands for this image");
  if (call->mask & (MASK(Bias) | MASK(Lod)))
    take_numbers(call, at++, is_sampling(call->operation), 1, "one number for its level of detail");
  for (int i = 0; i < 2 && call->mask & MASK(Grad); i++)
    take_numbers(call, at++, true, direction_lanes(call), "a gradient for each dimension");
  at = take_offsets(call, at);
  if (call->mask & MASK(Sample))
    take_numbers(call, at++, false, 1, "the number of a sample");
  if (call->mask & MASK(MinLod))
    take_numbers(call, at++, true, 1, "one number for its least level of detail");
  need(call, call->arguments.count <= at, "fewer operands");
  if (mask_at < call->arguments.count)
    call->arguments.items[mask_at] = constant_i32(call->ir, call->mask);
}

// ---- Texels and results ------------------------------------------------------------------------

static Type texel_type(const Call *call, Type given) {
  const Ir *ir = call->ir;
  Type component = lane_type(handle_component(call->image));
  bool has_floats = is_float(lane_type(given));
  need(call,
       is_number(ir, given) && (component == ir->void_type || is_float(component) == has_floats) &&
           (!has_floats || !(call->mask & EXTENSION_OPERANDS)) &&
           (call->mask & EXTENSION_OPERANDS) != EXTENSION_OPERANDS,
       "texels of the image's kind of number");
  Type lane = has_floats ? ir->f32 : component == ir->i64 ? ir->i64 : ir->i32;
  return vector_or_scalar(lane, samples_so(call->operation, SAMPLES_DEPTH) ? 1 : TEXEL_LANES);
}

static bool has_signed_texels(const Call *call) {
  return is_signed_image(call->image) || call->mask & MASK(SignExtend);
}

// These three check the operands, and return the type that the instruction gives.
static Type take_access(Call *call, Type result) {
  Operation operation = call->operation;
  Value *third = &call->arguments.items[TEXEL_OPERAND];
  take_coordinate(call);
  take_image_operands(call);
  if (samples_so(operation, SAMPLES_DEPTH) || operation == OP(ImageDrefGather))
    take_numbers(call, TEXEL_OPERAND, true, 1, "a float to compare with");
  if (operation == OP(ImageGather)) {
    need(call, constant_or(*third, TEXEL_LANES) < TEXEL_LANES, "a constant component");
    take_numbers(call, TEXEL_OPERAND, false, 1, "a constant component");
  }
  if (operation != OP(ImageWrite))
    return texel_type(call, result);
  need(call, result == call->ir->void_type, "no result");
  *third =
      build_converted(call->ir, *third, texel_type(call, type_of(*third)), has_signed_texels(call));
  return result;
}

static Type take_query(Call *call, Type result) {
  const Ir *ir = call->ir;
  Operation operation = call->operation;
  bool is_level = operation == OP(ImageQueryLod);
  bool is_size = operation == OP(ImageQuerySize) || operation == OP(ImageQuerySizeLod);
  if (is_level)
    take_coordinate(call);
  if (operation == OP(ImageQuerySizeLod))
    take_numbers(call, 1, false, 1, "the number of a level");
  Type type = is_level ? LLVMVectorType(ir->f32, 2)
                       : vector_or_scalar(ir->i32, is_size ? image_coordinates(call->image) : 1);
  need(call,
       is_number(ir, result) && is_float(lane_type(result)) == is_level &&
           lane_count(result) == lane_count(type),
       "another type of result");
  return type;
}

static Type take_handles(Call *call, Type result) {
  Value *second = &call->arguments.items[1];
  if (call->operation == OP(ImageTexelPointer)) {
    take_coordinate(call);
    int lanes = field(call, IMAGE_DIM) == SpvDimCube ? 3 : (int)image_coordinates(call->image);
    *second =
        build_converted(call->ir, *second, vector_or_scalar(call->ir->i32, (unsigned)lanes), true);
    take_numbers(call, 2, false, 1, "the number of a sample");
    need(call,
         is_pointer(result) &&
             (field(call, IMAGE_MULTISAMPLED) || is_zero(call->arguments.items[2])),
         "a pointer as its result, and no sample but the image's");
  } else if (call->operation == OP(SampledImage)) {
    need(call,
         handle_opcode(type_of(*second)) == SpvOpTypeSampler &&
             handle_opcode(result) == SpvOpTypeSampledImage,
         "a sampler, and a sampled image as its result");
  } else {
    bool is_same = handle_opcode(result) == SpvOpTypeImage &&
                   handle_component(result) == handle_component(call->image);
    for (ImageField i = IMAGE_DIM; is_same && i < IMAGE_ACCESS; i++)
      is_same = handle_number(result, i) == field(call, i);
    need(call, is_same, "the type of its image as its result");
  }
  return result;
}

Value lower_image_operation(Legalizer *legalizer, Value instruction, Operation operation) {
  Ir *ir = legalizer->ir;
  Call call = {ir, operation,
               .arguments =
                   operands_of(ir->scratch, instruction, LLVMGetNumArgOperands(instruction))};
  bool is_access = operation > OP(SampledImage) && operation < OP(Image);
  size_t fixed = operation == OP(ImageTexelPointer) ? 3 : fixed_operand_count(operation);
  need(&call, is_access ? call.arguments.count >= fixed : call.arguments.count == fixed,
       "another number of operands");
  if (call.arguments.count > fixed)
    need(&call, constant_number(call.arguments.items[fixed], &call.mask),
         "a constant mask of image operands");
  call.image = image_of(legalizer, &call);
  need(&call, suits_image(&call), "another kind of image");
  Type type = type_of(instruction);
  Type own = (is_access                   ? take_access
              : is_image_query(operation) ? take_query
                                          : take_handles)(&call, type);
  bool changes = own != type;
  for (unsigned i = 0; i < call.arguments.count; i++)
    changes |= call.arguments.items[i] != operand(instruction, i);
  if (!changes)
    return NULL;
  Value result = build_operation(legalizer->callees, operation, own, call.arguments.items,
                                 call.arguments.count);
  return own == type ? result
                     : build_converted(ir, result, type, is_access && has_signed_texels(&call));
}

// Image reads, writes and sizes.
#include "mapping/builtins/from_spirv.h"
#include "mapping/builtins/handles.h"

enum { IMAGE, COORDINATE };
enum { EXTENSION_MASKS = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask };

typedef struct {
  Namer *namer;
  Type image;
  uint64_t mask;
  const Argument *extras; // the operands of the mask
  CallArguments arguments;
} Access;

// OpenCL C has no three-lane coordinates.
static unsigned padded(unsigned lanes) {
  return lanes == 3 ? 4 : lanes;
}

static bool add_number(Access *access, Value value, Type lane, unsigned lanes, bool is_signed) {
  Ir *ir = access->namer->ir;
  value = build_reshaped(ir, value, vector_or_scalar(lane, padded(lanes)), is_signed);
  if (value)
    add_argument(ir, &access->arguments, (Argument){.value = value}, is_signed);
  return value != NULL;
}

// Adds the arguments up to the coordinate. False if the mask has a bit that isn't `allowed`.
static bool start_access(Access *access, const Invoked *invoked, size_t mask_at, uint64_t allowed) {
  Ir *ir = access->namer->ir;
  const Argument *operands = invoked->operands;
  if (invoked->count < mask_at ||
      (invoked->count > mask_at && !constant_number(operands[mask_at].value, &access->mask)))
    return false;
  access->extras = operands + MIN(mask_at + 1, invoked->count);
  allowed |= EXTENSION_MASKS | SpvImageOperandsNontemporalMask;
  // Naming the first level is the same as naming none. No operand of a lower bit is allowed.
  if (access->mask & SpvImageOperandsLodMask && !(access->mask & SpvImageOperandsBiasMask) &&
      is_zero(access->extras[0].value)) {
    access->mask &= ~(uint64_t)SpvImageOperandsLodMask;
    access->extras++;
  }
  if (operands[IMAGE].sampler)
    add_argument(ir, &access->arguments,
                 (Argument){operands[IMAGE].sampler, plain_handle_type(ir, SpvOpTypeSampler)},
                 true);
  Value coordinate = operands[COORDINATE].value;
  Type lane = is_float(lane_type(type_of(coordinate))) ? ir->f32 : ir->i32;
  return !(access->mask & ~allowed) &&
         add_number(access, coordinate, lane, image_coordinates(access->image), true);
}

static bool is_signed_texel(const Access *access) {
  return !(access->mask & SpvImageOperandsZeroExtendMask);
}

// No builtin takes texels of 64 bits.
static bool is_plain_texel(const Access *access, Type type) {
  Type lane = lane_type(type);
  return (is_integer(lane) || is_float(lane)) && lane_bits(access->namer->ir, lane) <= 32;
}

// What the builtin reads or writes, for an instruction's texel of this type.
static Type texel_type(const Access *access, Type given) {
  const Ir *ir = access->namer->ir;
  Type lane = lane_type(given);
  if (!is_kind(lane, LLVMHalfTypeKind))
    lane = is_float(lane) ? ir->f32 : ir->i32;
  return handle_number(access->image, IMAGE_DEPTH) == 1 ? lane : LLVMVectorType(lane, 4);
}

static Value finish_access(Access *access, const char *verb, Type texel, Type result) {
  Ir *ir = access->namer->ir;
  Type lane = lane_type(texel);
  const char *suffix = is_kind(lane, LLVMHalfTypeKind) ? "h"
                       : is_float(lane)                ? "f"
                       : is_signed_texel(access)       ? "i"
                                                       : "ui";
  Value call = build_named_call(access->namer, JOIN(ir->scratch, verb, "_image", suffix), result,
                                &access->arguments, EFFECTS_ANY);
  if (is_integer(lane) && !(access->mask & EXTENSION_MASKS))
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateStringAttribute(ir->context, EITHER_SIGN_ATTRIBUTE,
                                                       strlen(EITHER_SIGN_ATTRIBUTE), "", 0));
  if (access->mask & SpvImageOperandsNontemporalMask)
    ir_warn(ir, "OpenCL C has no Nontemporal hint for images, so it is dropped");
  return call;
}

static bool add_read_options(Access *access) {
  const Ir *ir = access->namer->ir;
  if (access->mask & SpvImageOperandsGradMask) {
    unsigned lanes = image_dimensions(access->image);
    return !(access->mask & SpvImageOperandsLodMask) &&
           add_number(access, access->extras[0].value, ir->f32, lanes, true) &&
           add_number(access, access->extras[1].value, ir->f32, lanes, true);
  }
  if (access->mask & SpvImageOperandsSampleMask)
    return add_number(access, access->extras[0].value, ir->i32, 1, true);
  return !(access->mask & SpvImageOperandsLodMask) ||
         add_number(access, access->extras[0].value, ir->f32, 1, true);
}

static Value call_read(Access *access, const Invoked *invoked, uint64_t allowed) {
  if (!is_plain_texel(access, invoked->result) ||
      !start_access(access, invoked, COORDINATE + 1, allowed) || !add_read_options(access))
    return NULL;
  Type texel = texel_type(access, invoked->result);
  return build_reshaped(access->namer->ir, finish_access(access, "read", texel, texel),
                        invoked->result, is_signed_texel(access));
}

static Value call_write(Access *access, const Invoked *invoked) {
  enum { TEXEL = COORDINATE + 1 };
  const Ir *ir = access->namer->ir;
  if (!start_access(access, invoked, TEXEL + 1, SpvImageOperandsLodMask) ||
      (access->mask & SpvImageOperandsLodMask &&
       !add_number(access, access->extras[0].value, ir->i32, 1, true)))
    return NULL;
  Value value = invoked->operands[TEXEL].value;
  Type texel = texel_type(access, type_of(value));
  if (!is_plain_texel(access, type_of(value)) ||
      !add_number(access, value, lane_type(texel), lane_count(texel), is_signed_texel(access)))
    return NULL;
  return finish_access(access, "write", texel, ir->void_type);
}

// The builtins give the first level's size; each further level has half of it, and at least 1.
static Value call_size(Access *access, const Invoked *invoked) {
  Namer *namer = access->namer;
  Ir *ir = namer->ir;
  unsigned dimensions = image_dimensions(access->image);
  Value level = invoked->count > 1 ? invoked->operands[1].value : constant_i32(ir, 0);
  if (!is_integer(lane_type(invoked->result)) || !is_integer(type_of(level)))
    return NULL;
  Value size = build_named_call(namer, dimensions == 1 ? "get_image_width" : "get_image_dim",
                                vector_or_scalar(ir->i32, padded(dimensions)), &access->arguments,
                                EFFECTS_NONE);
  if (!is_zero(level)) {
    level = build_splat(ir, build_resize(ir, level, ir->i32, false), type_of(size));
    size = build_intrinsic(ir, "umax",
                           VALUES(build(ir, LLVMLShr, size, level), constant_like(size, 1)));
  }
  size = build_reshaped(ir, size, invoked->result, false);
  if (!handle_number(access->image, IMAGE_ARRAYED) || dimensions >= lane_count(invoked->result))
    return size;
  Value layers = build_named_call(namer, "get_image_array_size", ir->size_type, &access->arguments,
                                  EFFECTS_NONE);
  return LLVMBuildInsertElement(ir->builder, size,
                                build_resize(ir, layers, lane_type(invoked->result), false),
                                constant_i32(ir, dimensions), "");
}

Value call_image_builtin(Namer *namer, const Invoked *invoked) {
  Type handle = invoked->count ? invoked->operands[IMAGE].handle : NULL;
  bool is_sampled = invoked->operation == OP(ImageSampleExplicitLod);
  if (!handle || handle_opcode(handle) != (is_sampled ? SpvOpTypeSampledImage : SpvOpTypeImage) ||
      (is_sampled && !invoked->operands[IMAGE].sampler))
    return NULL;
  Access access = {namer, image_type_as(namer->ir, handle, SpvOpTypeImage)};
  Argument image = {invoked->operands[IMAGE].value, access.image};
  add_argument(namer->ir, &access.arguments, image, true);
  switch (invoked->operation) {
  case OP(ImageSampleExplicitLod):
    return call_read(&access, invoked, SpvImageOperandsLodMask | SpvImageOperandsGradMask);
  case OP(ImageRead):
    return call_read(&access, invoked, SpvImageOperandsSampleMask);
  case OP(ImageWrite):
    return call_write(&access, invoked);
  case OP(ImageQuerySize):
  case OP(ImageQuerySizeLod):
    return call_size(&access, invoked);
  default:
    return NULL;
  }
}

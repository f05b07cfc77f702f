// SPIR-V's instructions on images, for each image and sampler that a handle may be. OpenCL's image
// doesn't say what its texels are, so it gets a view for each kind that it is accessed as.
#include "logical/places.h"
#include "logical/resources.h"
#include "mapping/builtins/images.h"
#include "mapping/builtins/operations.h"

enum { IMAGE, COORDINATE };

typedef struct {
  Visit visit; // to the view
  Program *program;
  Ir *ir;
  const Storage *image;
  Operation operation;
  Values operands; // up to the mask
  uint64_t mask;
  Values details; // after it
} Use;

bool is_image_operation(Program *program, Value instruction) {
  Operation operation = classify_call(program->callees, instruction)->operation;
  return is_image_instruction(operation) && operation != OP(SampledImage) && operation != OP(Image);
}

// Legalization has checked the operands.
static Use read_use(const Visit *visit) {
  Program *program = visit->program;
  Ir *ir = program->ir;
  Value call = visit->instruction;
  Use use = {*visit, program, ir, visit->root->storage,
             classify_call(program->callees, call)->operation};
  if (use.image->kind != STORAGE_IMAGE ||
      (visit->sampler && visit->sampler_root->storage->kind != STORAGE_SAMPLER))
    ir_reject(ir, "the handle is not that of an image and a sampler");
  unsigned count = LLVMGetNumArgOperands(call), mask_at = fixed_operand_count(use.operation);
  use.operands = operands_of(ir->scratch, call, mask_at);
  use.mask = mask_at < count ? constant_or(operand(call, mask_at), 0) : 0;
  for (unsigned i = mask_at + 1; i < count; i++)
    PUSH(ir->scratch, &use.details, operand(call, i));
  return use;
}

static Storage *view_for(const Use *use, Type texel) {
  enum { WITH_SAMPLER = 1, WITHOUT_SAMPLER };
  Ir *ir = use->ir;
  unsigned fields[IMAGE_ACCESS];
  for (unsigned i = 0; i < IMAGE_ACCESS; i++)
    fields[i] = handle_number(use->image->handle, i);
  fields[IMAGE_SAMPLED] = use->image->is_read_only ? WITH_SAMPLER : WITHOUT_SAMPLER;
  Type lane = lane_type(texel);
  bool is_signed = use->mask & SpvImageOperandsSignExtendMask;
  return image_view_of(ir, use->visit.root->storage,
                       LLVMTargetExtTypeInContext(ir->context,
                                                  is_signed ? "spirv.SignedImage" : "spirv.Image",
                                                  &lane, 1, fields, IMAGE_ACCESS));
}

// A question about the image takes a view that is there anyway.
static Storage *view_of_use(const Use *use) {
  if (!use->image->is_untyped)
    return use->visit.root->storage;
  if (is_image_query(use->operation))
    return use->image->next_view ? use->image->next_view : view_for(use, use->ir->f32);
  return view_for(use, type_of(use->operation == OP(ImageWrite) ? LAST(&use->operands)
                                                                : use->visit.instruction));
}

void plan_image_operation(const Visit *visit) {
  Use use = read_use(visit);
  if (!is_image_query(use.operation))
    view_of_use(&use);
}

static bool is_combined(const Storage *image) {
  return handle_opcode(image->handle) == SpvOpTypeSampledImage;
}

static Value load_handle(const Use *use) {
  Value variable = build_chain(&use->visit, (Values){0});
  return build_load(use->ir, use->visit.root->storage->image, variable, 1);
}

static Value load_image(const Use *use) {
  Value handle = load_handle(use);
  if (!is_combined(use->image))
    return handle;
  return build_operation(use->program->callees, OP(Image),
                         image_type_as(use->ir, type_of(handle), SpvOpTypeImage), VALUES(handle));
}

static Value build_use(Use *use, Operation operation, Type result) {
  Ir *ir = use->ir;
  if (use->image->is_untyped) // whose view's type says so
    use->mask &= ~(uint64_t)EXTENSION_OPERANDS;
  if (use->mask)
    PUSH(ir->scratch, &use->operands, constant_i32(ir, use->mask));
  FOR_EACH (detail, &use->details)
    PUSH(ir->scratch, &use->operands, *detail);
  return build_operation(use->program->callees, operation, result, use->operands.items,
                         use->operands.count);
}

static Value build_size(const Use *use, Value level) {
  Ir *ir = use->ir;
  Value operands[] = {load_image(use), level};
  bool takes_level = has_mipmaps(use->image->handle);
  return build_operation(
      use->program->callees, takes_level ? OP(ImageQuerySizeLod) : OP(ImageQuerySize),
      vector_or_scalar(ir->i32, image_coordinates(use->image->handle)), operands, 1U + takes_level);
}

// For a sampler that is bound as a normalized one. The nearest texel is aimed at in its middle, so
// that the division's error can't choose its neighbour.
static Value build_scaled(const Use *use, const Storage *sampler, Value coordinate) {
  Ir *ir = use->ir;
  Value mask = sampler->pushed.exists ? build_pushed_word(use->program, sampler->pushed.offset)
                                      : constant_i32(ir, sampler->mask);
  Value is_normalized = build_resize(ir, mask, ir->i1, false);
  Value is_nearest =
      build_resize(ir, build_with(ir, LLVMLShr, mask, SAMPLER_FILTER_SHIFT), ir->i1, false);
  Value size = build_size(use, constant_i32(ir, 0)), lanes[TEXEL_LANES];
  for (unsigned i = 0; i < lane_count(type_of(coordinate)); i++) {
    lanes[i] = build_lane(ir, coordinate, i);
    if (i >= image_dimensions(use->image->handle))
      continue;
    Value corner = build_alike(use->program->callees, GLSL(Floor), VALUES(lanes[i]));
    Value middle = build(ir, LLVMFAdd, corner, constant_float(ir->f32, 0.5));
    Value aim = build_select(ir, is_nearest, middle, lanes[i]);
    Value side = build_cast(ir, LLVMUIToFP, build_lane(ir, size, i), ir->f32);
    lanes[i] = build_select(ir, is_normalized, lanes[i], build(ir, LLVMFDiv, aim, side));
  }
  return build_vector(ir, type_of(coordinate), lanes);
}

static Value build_sample(Use *use, Type result) {
  Ir *ir = use->ir;
  Visit to_sampler = {use->program, .root = use->visit.sampler_root, .place = use->visit.sampler};
  const Storage *sampler = to_sampler.root->storage;
  if (sampler->is_scaled)
    use->operands.items[COORDINATE] = build_scaled(use, sampler, use->operands.items[COORDINATE]);
  Value image = load_image(use);
  Value state = build_load(ir, sampler->handle, build_chain(&to_sampler, (Values){0}), 1);
  use->operands.items[IMAGE] =
      build_operation(use->program->callees, OP(SampledImage), type_of(use->operands.items[IMAGE]),
                      VALUES(image, state));
  return build_use(use, use->operation, result);
}

static Value build_read(Use *use, Type result) {
  enum { BGRA = 0x10B6 }; // CL_BGRA
  Ir *ir = use->ir;
  if (has_mipmaps(use->image->handle) && !(use->mask & SpvImageOperandsLodMask)) {
    use->mask |= SpvImageOperandsLodMask;
    PUSH(ir->scratch, &use->details, constant_i32(ir, 0));
    memmove(use->details.items + 1, use->details.items, (use->details.count - 1) * sizeof(Value));
    use->details.items[0] = constant_i32(ir, 0);
  }
  use->operands.items[IMAGE] = load_image(use);
  Value texel = build_use(use, use->image->is_read_only ? OP(ImageFetch) : OP(ImageRead), result);
  if (!target_has(use->program->target, FEATURE_SWAPS_BGRA) || !use->image->pushed.exists ||
      handle_number(use->image->handle, IMAGE_DIM) != SpvDimBuffer)
    return texel;
  Value order = build_pushed_word(use->program, use->image->pushed.offset);
  Value swapped = build_shuffle(ir, texel, texel, (const int[]){2, 1, 0, 3}, TEXEL_LANES);
  return build_select(ir, build_compare_with(ir, LLVMIntEQ, order, BGRA), swapped, texel);
}

Value build_image_operation(const Visit *visit) {
  Use use = read_use(visit);
  Ir *ir = use.ir;
  Type result = type_of(visit->instruction);
  bool is_order = use.operation == OP(ImageQueryOrder);
  if (is_order || use.operation == OP(ImageQueryFormat))
    return build_with(
        ir, LLVMSub,
        build_pushed_word(use.program,
                          (is_order ? use.image->pushed : use.image->pushed_type).offset),
        first_channel(is_order ? RESULT_CHANNEL_ORDER : RESULT_CHANNEL_TYPE));
  use.visit.root = &(Root){view_of_use(&use)};
  if (visit->sampler)
    return build_sample(&use, result);
  if (use.operation == OP(ImageRead) || use.operation == OP(ImageFetch))
    return build_read(&use, result);
  if (use.operation == OP(ImageQuerySize) || use.operation == OP(ImageQuerySizeLod))
    return build_size(&use, use.operands.count > 1 ? use.operands.items[1] : constant_i32(ir, 0));
  if (takes_sampler(use.operation) && !is_combined(use.image))
    ir_refuse(ir, "a sampled image can't be selected, or kept in memory");
  use.operands.items[IMAGE] = (takes_sampler(use.operation) ? load_handle : load_image)(&use);
  return build_use(&use, use.operation, result);
}

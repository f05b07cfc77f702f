// Vulkan's texels have four lanes of 32 bits, its sizes 32 bits, and what it samples at is floats.
#include "legalize/opencl/opencl.h"
#include "mapping/builtins/handles.h"

enum { IMAGE, COORDINATE, TEXEL, TEXEL_LANES = 4 };

static Type texel_type(const Ir *ir, Type given) {
  return LLVMVectorType(is_float(lane_type(given)) ? ir->f32 : ir->i32, TEXEL_LANES);
}

// Lanes that are added repeat the last.
static Value build_converted(Ir *ir, Value value, Type type, bool is_signed) {
  unsigned count = lane_count(LLVMTypeOf(value));
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; count != lane_count(type) && i < lane_count(type); i++)
    lanes[i] = i < count ? build_lane(ir, value, i) : lanes[i - 1];
  if (count != lane_count(type))
    value = build_vector(ir, shaped_like(type, lane_type(LLVMTypeOf(value))), lanes);
  return is_float(lane_type(type)) ? LLVMBuildFPCast(ir->builder, value, type, "")
                                   : build_resize(ir, value, type, is_signed);
}

// An integer names a texel, whose middle is half a step on, or else a layer.
static Value build_middle(Ir *ir, Value coordinate, Type image) {
  Type type = shaped_like(LLVMTypeOf(coordinate), ir->f32);
  Value steps[TEXEL_LANES];
  for (unsigned i = 0; i < TEXEL_LANES; i++)
    steps[i] = constant_float(ir->f32, i < image_dimensions(image) ? 0.5 : 0);
  Value corner = build_cast(ir, LLVMSIToFP, coordinate, type);
  return build(ir, LLVMFAdd, corner, build_vector(ir, type, steps));
}

static bool is_signed_access(Values arguments, size_t mask_at) {
  return mask_at < arguments.count &&
         constant_or(arguments.items[mask_at], 0) & SpvImageOperandsSignExtendMask;
}

Value emulate_image_operation(Legalizer *legalizer, Value call, const Callee *callee) {
  Ir *ir = legalizer->ir;
  Operation operation = callee->operation;
  if (operation < OP(SampledImage) || operation > OP(ImageQuerySamples) ||
      legalizer->has_logical_pointers)
    return NULL;
  check_operation_types(ir, call, operation);
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  Type type = LLVMTypeOf(call), wanted = type;
  bool changes = false;
  if (operation == OP(ImageWrite)) {
    Value *texel = &arguments.items[TEXEL];
    *texel = build_converted(ir, *texel, texel_type(ir, LLVMTypeOf(*texel)),
                             is_signed_access(arguments, TEXEL + 1));
    changes = *texel != operand(call, TEXEL);
  } else if (operation == OP(ImageRead) || operation == OP(ImageSampleExplicitLod)) {
    wanted = texel_type(ir, type);
  } else if (operation == OP(ImageQuerySize) || operation == OP(ImageQuerySizeLod)) {
    wanted = vector_or_scalar(ir->i32, image_coordinates(operand_type(call, IMAGE)));
  } else if (operation > OP(Image)) {
    wanted = ir->i32;
  }
  if (operation == OP(ImageSampleExplicitLod) &&
      is_integer(lane_type(operand_type(call, COORDINATE)))) {
    arguments.items[COORDINATE] =
        build_middle(ir, arguments.items[COORDINATE], operand_type(call, IMAGE));
    changes = true;
  }
  if (!changes && wanted == type)
    return NULL;
  Value result =
      build_operation(legalizer->callees, operation, wanted, arguments.items, arguments.count);
  return wanted == type ? result : build_converted(ir, result, type, false);
}

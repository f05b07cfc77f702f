// Accesses through a pointer to a texel, which SPIR-V has only for atomics.
#include "mapping/builtins/images.h"
#include "logical/places.h"
#include "logical/resources.h"
#include "mapping/builtins/operations.h"

typedef struct {
  const Visit *visit;
  Ir *ir;
  const Storage *storage;
  Type content; // as declared
  Type texel;   // as SPIR-V reads and writes it
  Value index, sample;
} Texel;

// An operation on the image, with `count` more operands.
static Value on_image(const Visit *visit, Operation operation, Type result, const Value *more,
                      size_t count) {
  Ir *ir = visit->program->ir;
  Value operands[3] = {
      build_load(ir, visit->root->storage->image, build_chain(visit, (Values){0}), 1)};
  for (size_t i = 0; i < count; i++)
    operands[1 + i] = more[i];
  return build_operation(visit->program->callees, operation, result, operands, 1 + count);
}

// Between a declared texel and SPIR-V's, either way. Lanes that are added repeat the last.
static Value convert(const Texel *texel, Value value, Type type) {
  Ir *ir = texel->ir;
  bool is_signed = is_signed_image(texel->storage->handle);
  Value lanes[TEXEL_LANES] = {build_lane(ir, value, 0)};
  for (unsigned i = 1; i < MIN(lane_count(type), (unsigned)TEXEL_LANES); i++)
    lanes[i] = i < lane_count(type_of(value)) ? build_lane(ir, value, i) : lanes[i - 1];
  Type shaped = shaped_like(type, lane_type(type_of(value)));
  value = shaped == type_of(value) ? value : build_vector(ir, shaped, lanes);
  return is_float(lane_type(type)) ? LLVMBuildFPCast(ir->builder, value, type, "")
                                   : build_resize(ir, value, type, is_signed);
}

static Value read_texel(const Texel *texel, Type type) {
  Operation operation = texel->storage->is_read_only ? OP(ImageFetch) : OP(ImageRead);
  return convert(texel, on_image(texel->visit, operation, texel->texel, &texel->index, 1), type);
}

static void write_texel(const Texel *texel, Value value) {
  value = convert(texel, value, texel->texel);
  on_image(texel->visit, OP(ImageWrite), texel->ir->void_type, VALUES(texel->index, value));
}

// Some of a texel's lanes, from `first` on. Writing them writes the others back as they were.
static Value move_some_lanes(const Texel *texel, Type type, Value first, Value stored) {
  Ir *ir = texel->ir;
  Type lane = lane_type(texel->content);
  unsigned count = lane_bits(ir, type) * lane_count(type) / lane_bits(ir, lane);
  if (!count || count > TEXEL_LANES ||
      count * lane_bits(ir, lane) != lane_bits(ir, type) * lane_count(type))
    ir_refuse(ir, "an image is accessed in whole components of one texel");
  Type part = vector_or_scalar(lane, count);
  Value whole = read_texel(texel, LLVMVectorType(lane, TEXEL_LANES)), lanes[TEXEL_LANES];
  for (unsigned i = 0; i < count; i++) {
    Value at = build_with(ir, LLVMAdd, first, i);
    if (stored)
      whole = LLVMBuildInsertElement(ir->builder, whole,
                                     build_lane(ir, build_bitcast(ir, stored, part), i), at, "");
    else
      lanes[i] = LLVMBuildExtractElement(ir->builder, whole, at, "");
  }
  if (!stored)
    return build_bitcast(ir, build_vector(ir, part, lanes), type);
  write_texel(texel, whole);
  return NULL;
}

// The emitter casts between the instruction's integer and the texel's type, so whatever computes
// or compares needs a texel of its own kind.
static Value build_texel_atomic(const Texel *texel, Type type) {
  Ir *ir = texel->ir;
  Value atomic = texel->visit->instruction;
  bool only_moves = LLVMIsAAtomicRMWInst(atomic)
                        ? LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpXchg
                        : !LLVMIsAAtomicCmpXchgInst(atomic);
  unsigned format = handle_number(texel->storage->handle, IMAGE_FORMAT);
  bool has_format = format == SpvImageFormatR32i || format == SpvImageFormatR32ui ||
                    format == SpvImageFormatR32f || format == SpvImageFormatR64i ||
                    format == SpvImageFormatR64ui;
  if (!has_format || texel->storage->is_read_only || texel->content != lane_type(texel->texel) ||
      type != (only_moves ? integer_like(ir, texel->content) : texel->content))
    ir_refuse(ir,
              "an atomic on an image needs a writable format of one component, of its own type");
  Value pointer = build_operation(
      texel->visit->program->callees, OP(ImageTexelPointer), pointer_type(ir, SPACE_BUFFER),
      VALUES(build_chain(texel->visit, (Values){0}), texel->index, texel->sample));
  return build_atomic_at(texel->visit, pointer);
}

Value build_image_access(const Visit *visit) {
  Ir *ir = visit->program->ir;
  Value instruction = visit->instruction;
  const Storage *storage = visit->root->storage;
  if (as_call(instruction))
    return storage->is_read_only && handle_number(storage->handle, IMAGE_DIM) != SpvDimBuffer
               ? on_image(visit, OP(ImageQuerySizeLod), ir->i32, VALUES(constant_i32(ir, 0)))
               : on_image(visit, OP(ImageQuerySize), ir->i32, NULL, 0);
  Type type = accessed_type(instruction), content = content_type(storage);
  Type sampled = LLVMVectorType(handle_component(storage->image), TEXEL_LANES);
  Value pointer = operand(instruction, (unsigned)accessed_operand(instruction));
  if (classify_call(visit->program->callees, pointer)->operation == OP(ImageTexelPointer))
    return build_texel_atomic(
        &(Texel){visit, ir, storage, content, sampled, operand(pointer, 1), operand(pointer, 2)},
        type);
  const Shape *shape = shape_of(ir, LLVMArrayType2(content, 0), false);
  Path path = {shape, visit->place->offset};
  if (!shape || is_aggregate(type) || shape->element->kind > SHAPE_VECTOR ||
      !descend(ir, &path, content))
    ir_refuse(ir, "an image is accessed in whole components of one texel");
  Texel texel = {visit, ir, storage, content, sampled, path.indexes.items[0], constant_i32(ir, 0)};
  if (is_atomic_access(instruction))
    return build_texel_atomic(&texel, type);
  Value stored = LLVMIsAStoreInst(instruction) ? operand(instruction, 0) : NULL;
  if (path.indexes.count > 1 ||
      lane_bits(ir, type) * lane_count(type) != lane_bits(ir, content) * lane_count(content))
    return move_some_lanes(
        &texel, type, path.indexes.count > 1 ? path.indexes.items[1] : constant_i32(ir, 0), stored);
  if (!stored)
    return build_bitcast(ir, read_texel(&texel, content), type);
  write_texel(&texel, build_bitcast(ir, stored, content));
  return NULL;
}

#include "logical/untyped.h"

#include "logical/resources.h"
#include "mapping/builtins/operations.h"

static bool can_store(const Program *program, Type lane) {
  unsigned bits = lane_bits(program->ir, lane);
  return (is_float(lane) || program->integer_widths & bits) &&
         (bits >= 32 ||
          target_has(program->target, bits == 8 ? FEATURE_STORAGE8 : FEATURE_STORAGE16));
}

// An array's element is aligned to its size, and three lanes are no such thing.
static bool is_whole(const Visit *visit, Type type, unsigned alignment) {
  unsigned lane = lane_bits(visit->program->ir, type) / 8, lanes = lane_count(type);
  if (!can_store(visit->program, lane_type(type)))
    return false;
  return visit->root->storage->kind == STORAGE_DEVICE ? alignment >= lane
                                                      : lanes != 3 && alignment >= lane * lanes;
}

Type untyped_cell_type(const Visit *visit, Type type, unsigned alignment) {
  Ir *ir = visit->program->ir;
  if (is_whole(visit, type, alignment))
    return type;
  unsigned size = lane_bits(ir, type) / 8 * lane_count(type), words = size / WORD_BYTES;
  if (size < WORD_BYTES)
    return !is_vector(type) && alignment >= size ? ir->i32 : NULL;
  Type as_words = vector_or_scalar(ir->i32, words);
  return size % WORD_BYTES == 0 && words <= 4 && is_whole(visit, as_words, alignment) ? as_words
                                                                                      : NULL;
}

static Value build_pushed_address(Program *program, Pushed pushed) {
  Ir *ir = program->ir;
  Value low = build_pushed_word(program, pushed.offset);
  Value words[] = {low, build_pushed_word(program, pushed.offset + WORD_BYTES)};
  return build_bitcast(ir, build_vector(ir, LLVMVectorType(ir->i32, 2), words), ir->i64);
}

// The emitter takes the pointee from the second operand, and its coherence from the third.
static Cell build_device_cell(const Visit *visit, Type type, Offset offset, unsigned alignment) {
  Program *program = visit->program;
  Ir *ir = program->ir;
  const Storage *storage = visit->root->storage;
  Value base =
      is_addressed(visit) ? visit->place->address : build_pushed_address(program, storage->pushed);
  Value bytes = build_resize(ir, build_offset_value(ir, &offset), ir->i64, false);
  Value address = build(ir, LLVMAdd, base, bytes);
  Cell cell = {type, .alignment = MAX(alignment, lane_bits(ir, type) / 8)};
  if (alignment < cell.alignment) {
    Value rest = build_with(ir, LLVMAnd, build_resize(ir, address, ir->i32, false), WORD_BYTES - 1);
    add_scaled(ir, &cell.rest, rest, 1);
    address = build_with(ir, LLVMAnd, address, ~(uint64_t)(WORD_BYTES - 1));
  }
  if (!(program->integer_widths & 64))
    address = build_bitcast(ir, address, LLVMVectorType(ir->i32, 2));
  bool is_coherent = storage->is_coherent && !storage->is_read_only;
  cell.pointer =
      build_operation(program->callees, OP(ConvertUToPtr), pointer_type(ir, SPACE_ADDRESS),
                      VALUES(address, LLVMGetPoison(type), constant(ir->i1, is_coherent)));
  return cell;
}

Cell build_untyped_cell(const Visit *visit, Type type, Offset offset, unsigned alignment) {
  Ir *ir = visit->program->ir;
  if (visit->root->storage->kind == STORAGE_DEVICE)
    return build_device_cell(visit, type, offset, alignment);
  Visit viewing = *visit;
  viewing.root = &(Root){view_of(ir, visit->root->storage, type)};
  Value indexes[] = {constant_i32(ir, 0),
                     take_index(ir, &offset, (int64_t)allocated_size(ir, type))};
  return (Cell){type, build_chain(&viewing, (Values){indexes, COUNT_OF(indexes)}), 1, offset};
}

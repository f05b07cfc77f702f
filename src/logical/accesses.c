// An access of any type at any offset, as accesses of just the numbers and vectors that are there.
#include "legalize/legalize.h"
#include "logical/resources.h"
#include "logical/untyped.h"
#include "mapping/builtins/operations.h"

enum { MOST_MEMBERS = 1 << 16 };

// A number or vector that is moved, and where to or from.
typedef struct {
  Type type;
  Offset offset;
  unsigned alignment;
  Value value;      // NULL unless it is stored
  bool is_relative; // to an address that may have any alignment
} Piece;

Type accessed_type(Value instruction) {
  if (LLVMIsAAtomicCmpXchgInst(instruction))
    return operand_type(instruction, 1);
  return LLVMIsAStoreInst(instruction) ? operand_type(instruction, 0) : type_of(instruction);
}

bool is_atomic_access(Value instruction) {
  return LLVMIsAAtomicCmpXchgInst(instruction) ||
         LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
}

static bool is_shared(const Storage *storage) {
  return storage->kind >= STORAGE_WORKGROUP;
}

static unsigned size_of(const Ir *ir, Type type) {
  return lane_bits(ir, type) / 8 * lane_count(type);
}

static Piece part_of(const Ir *ir, const Piece *whole, Type type, uint64_t distance) {
  Piece part = {type, whole->offset, alignment_at(whole->alignment, distance)};
  part.offset.constant += (int64_t)distance;
  part.is_relative = whole->is_relative;
  if (!part.is_relative)
    part.alignment = MAX(part.alignment, offset_alignment(ir, &part.offset, sizeof(uint64_t)));
  return part;
}

static Piece whole_piece(const Visit *visit) {
  Value instruction = visit->instruction;
  Piece whole = {accessed_type(instruction),
                 is_addressed(visit) ? (Offset){0} : visit->place->offset,
                 alignment_of(instruction)};
  whole.is_relative = is_addressed(visit);
  whole = part_of(visit->program->ir, &whole, whole.type, 0);
  whole.value = LLVMIsAStoreInst(instruction) ? operand(instruction, 0) : NULL;
  return whole;
}

// From an offset in the root to one in its storage. The buffer may be less aligned than LLVM
// thinks.
static Piece in_storage(const Visit *visit, Piece piece) {
  Ir *ir = visit->program->ir;
  const Root *root = visit->root;
  if (!root->actual)
    return piece;
  if (root->seen)
    piece.offset = translate_offset(ir, piece.offset, root->seen, root->actual);
  piece.alignment = MIN(piece.alignment, lane_bits(ir, piece.type) / 8);
  Piece placed = part_of(ir, &piece, piece.type, root->start);
  placed.value = piece.value;
  return placed;
}

static bool find_path(const Visit *visit, const Piece *piece, Path *path) {
  *path = (Path){visit->root->storage->shape, piece->offset, visit->root->storage->room};
  return descend(visit->program->ir, path, piece->type);
}

static Type half_type(const Ir *ir, Type type) {
  return integer_type(ir, lane_bits(ir, type) / 2);
}

// ---- Planning ----------------------------------------------------------------------------------

// Writing a part of a number reads the rest, which other invocations might be writing.
static bool fits(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  Path path;
  if (!find_path(visit, piece, &path) || path.rest.count || path.may_be_padding)
    return false;
  unsigned size = size_of(ir, piece->type);
  if (is_atomic_access(visit->instruction) || path.shape->size == size)
    return !path.rest.constant &&
           (path.shape->type == piece->type || !is_atomic_access(visit->instruction));
  if (path.shape->size > size)
    return (uint64_t)path.rest.constant + size <= path.shape->size &&
           (LLVMIsALoadInst(visit->instruction) || !is_shared(visit->root->storage));
  Piece low = part_of(ir, piece, half_type(ir, piece->type), 0),
        high = part_of(ir, piece, low.type, size / 2);
  return fits(visit, &low) && fits(visit, &high);
}

// No other invocation can tell an atomic on private memory from plain accesses.
static bool is_shared_atomic(const Visit *visit) {
  return is_atomic_access(visit->instruction) && is_shared(visit->root->storage);
}

// An atomic on a buffer doesn't decide its shape, since it can go through a view.
static void plan_numbers(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  Storage *storage = visit->root->storage;
  if (is_atomic_access(visit->instruction) && storage->kind == STORAGE_BUFFER &&
      !storage->is_read_only)
    return;
  Type lane = lane_type(piece->type);
  if (!is_integer(lane) && !is_float(lane))
    ir_refuse(ir, "a shader can't move a pointer or a resource as a part of a larger value");
  unsigned size = size_of(ir, lane);
  for (unsigned i = 0; !storage->is_untyped && i < lane_count(piece->type); i++) {
    Piece number = part_of(ir, piece, lane, (uint64_t)i * size);
    storage->is_flat = storage->is_flat || !fits(visit, &number);
    if (is_shared_atomic(visit))
      storage->atomic_unit = size;
    else if (LLVMIsAStoreInst(visit->instruction) && is_shared(storage))
      storage->unit = MIN(storage->unit, MIN(size, number.alignment));
  }
}

static void plan_piece(const Visit *visit, const Piece *piece, uint64_t *count) {
  Ir *ir = visit->program->ir;
  if (++*count > MOST_MEMBERS)
    ir_refuse(ir, "the value has more than the limit of %d members", MOST_MEMBERS);
  if (!is_aggregate(piece->type)) {
    Piece placed = in_storage(visit, *piece);
    plan_numbers(visit, &placed);
    return;
  }
  for (uint64_t i = 0; i < member_count(piece->type); i++) {
    Piece member =
        part_of(ir, piece, member_type(piece->type, i), member_offset(ir, piece->type, i));
    plan_piece(visit, &member, count);
  }
}

static void note_use(Program *program, Storage *storage, const Place *place) {
  storage->is_used = true;
  storage->is_indexed |=
      storage->binding.count != 1 && (!is_constant_value(place->descriptor) ||
                                      (is_opaque(storage) && !is_constant_value(place->root)));
  program->has_computed_index |=
      storage->is_indexed || (storage->kind == STORAGE_PUSH_CONSTANT && place->offset.count);
}

void plan_access(const Visit *visit) {
  Storage *storage = visit->root->storage;
  note_use(visit->program, storage, visit->place);
  if (visit->sampler)
    note_use(visit->program, visit->sampler_root->storage, visit->sampler);
  if (is_image_operation(visit->program, visit->instruction))
    plan_image_operation(visit);
  if (as_call(visit->instruction))
    return;
  storage->is_volatile |= LLVMGetVolatile(visit->instruction);
  if (storage->kind != STORAGE_IMAGE) {
    Piece whole = whole_piece(visit);
    plan_piece(visit, &whole, &(uint64_t){0});
  }
}

// ---- Building ----------------------------------------------------------------------------------

Value build_chain(const Visit *visit, Values indexes) {
  Ir *ir = visit->program->ir;
  Storage *storage = visit->root->storage;
  Value variable = variable_of(visit->program, storage);
  Values all = {0};
  if (storage->binding.count != 1)
    PUSH(ir->scratch, &all, visit->place->descriptor);
  FOR_EACH (index, &indexes)
    PUSH(ir->scratch, &all, *index);
  return build_access_chain(ir, variable, all);
}

static Cell cell_at(const Visit *visit, const Path *path) {
  return (Cell){path->shape->type, build_chain(visit, path->indexes), 1, path->rest};
}

// Loads the cell if `value` is NULL, and else stores it.
static Value move_cell(const Visit *visit, const Cell *cell, Value value) {
  Ir *ir = visit->program->ir;
  Value access =
      value ? build_store(ir, build_bitcast(ir, value, cell->type), cell->pointer, cell->alignment)
            : build_load(ir, cell->type, cell->pointer, cell->alignment);
  LLVMSetVolatile(access, LLVMGetVolatile(visit->instruction));
  return access;
}

static Value move_within_cell(const Visit *visit, const Piece *piece, const Cell *path) {
  Ir *ir = visit->program->ir;
  Type cell = integer_like(ir, path->type), bits = integer_like(ir, piece->type);
  Value shift = build_resize(ir, build_with(ir, LLVMShl, build_offset_value(ir, &path->rest), 3),
                             cell, false);
  if (!piece->value) {
    Value shifted = build(ir, LLVMLShr, build_bits(ir, move_cell(visit, path, NULL)), shift);
    return build_bitcast(ir, build_resize(ir, shifted, bits, false), piece->type);
  }
  Value kept = build_not(
      ir, build(ir, LLVMShl, constant_bit_range(ir, cell, 0, lane_bits(ir, bits)), shift));
  Value added =
      build(ir, LLVMShl, build_resize(ir, build_bits(ir, piece->value), cell, false), shift);
  if (!is_shared(visit->root->storage))
    return move_cell(visit, path,
                     build(ir, LLVMOr, added,
                           build(ir, LLVMAnd, kept, build_bits(ir, move_cell(visit, path, NULL)))));
  LLVMBuildAtomicRMW(ir->builder, LLVMAtomicRMWBinOpAnd, path->pointer, kept,
                     LLVMAtomicOrderingMonotonic, false);
  return LLVMBuildAtomicRMW(ir->builder, LLVMAtomicRMWBinOpOr, path->pointer, added,
                            LLVMAtomicOrderingMonotonic, false);
}

// Of a piece that fills the cell or lies within it.
static Value move_in_cell(const Visit *visit, const Piece *piece, Cell cell) {
  Ir *ir = visit->program->ir;
  if (size_of(ir, piece->type) < size_of(ir, cell.type))
    return move_within_cell(visit, piece, &cell);
  Value moved = move_cell(visit, &cell, piece->value);
  return piece->value ? NULL : build_bitcast(ir, moved, piece->type);
}

static Value move_piece(const Visit *visit, const Piece *piece);

// As the lanes of a vector of the same size.
static Value move_lanes(const Visit *visit, const Piece *piece, Type vector) {
  Ir *ir = visit->program->ir;
  Value lanes[4], stored = piece->value ? build_bitcast(ir, piece->value, vector) : NULL;
  for (unsigned i = 0; i < lane_count(vector); i++) {
    Piece lane =
        part_of(ir, piece, lane_type(vector), (uint64_t)i * size_of(ir, lane_type(vector)));
    lane.value = stored ? build_lane(ir, stored, i) : NULL;
    lanes[i] = move_piece(visit, &lane);
  }
  return stored ? NULL : build_bitcast(ir, build_vector(ir, vector, lanes), piece->type);
}

static Value move_untyped(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  Type type = piece->type, cell = untyped_cell_type(visit, type, piece->alignment);
  if (cell)
    return move_in_cell(visit, piece,
                        build_untyped_cell(visit, cell, piece->offset, piece->alignment));
  return move_lanes(visit, piece, is_vector(type) ? type : LLVMVectorType(half_type(ir, type), 2));
}

// Planning has seen to it that only an access out of bounds finds no path.
static Value move_piece(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  if (visit->root->storage->is_untyped)
    return move_untyped(visit, piece);
  Path path;
  bool is_found = find_path(visit, piece, &path);
  if (is_vector(piece->type) && (!is_found || path.shape->type != piece->type))
    return move_lanes(visit, piece, piece->type);
  if (!is_found)
    return LLVMGetUndef(piece->type);
  unsigned size = size_of(ir, piece->type);
  bool may_straddle =
      visit->root->storage->is_flat && !is_vector(piece->type) && piece->alignment < size;
  if (size > path.shape->size || may_straddle)
    return move_lanes(visit, piece, LLVMVectorType(half_type(ir, piece->type), 2));
  return move_in_cell(visit, piece, cell_at(visit, &path));
}

static Value move_value(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  if (!is_aggregate(piece->type)) {
    Piece placed = in_storage(visit, *piece);
    return move_piece(visit, &placed);
  }
  uint64_t count = member_count(piece->type);
  Value *members = NEW_ARRAY(ir->scratch, Value, count);
  for (unsigned i = 0; i < count; i++) {
    Piece member =
        part_of(ir, piece, member_type(piece->type, i), member_offset(ir, piece->type, i));
    member.value = piece->value ? build_member(ir, piece->value, i) : NULL;
    members[i] = move_value(visit, &member);
  }
  return piece->value ? NULL : build_aggregate(ir, piece->type, members, count);
}

Value build_atomic_at(const Visit *visit, Value pointer) {
  Value atomic = LLVMInstructionClone(visit->instruction);
  LLVMSetOperand(atomic, LLVMIsAStoreInst(atomic) != NULL, pointer);
  LLVMInsertIntoBuilder(visit->program->ir->builder, atomic);
  return atomic;
}

// An atomic is aligned, so in an array of its own type it can't be between two cells.
static bool find_cell(const Visit *visit, const Piece *piece, Path *path) {
  return (visit->root->storage->is_flat || fits(visit, piece)) && find_path(visit, piece, path) &&
         path->shape->type == piece->type;
}

static Value update_privately(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  Value old = move_value(visit, piece), matches;
  Piece updated = *piece;
  updated.value = build_stored_value(ir, visit->instruction, old, &matches);
  move_value(visit, &updated);
  return matches ? build_pair(ir, old, matches) : old;
}

static Value build_atomic(const Visit *visit, const Piece *piece) {
  Ir *ir = visit->program->ir;
  Storage *storage = visit->root->storage;
  Path path;
  if (!is_shared(storage))
    return update_privately(visit, piece);
  if (storage->is_untyped)
    return build_atomic_at(
        visit, build_untyped_cell(visit, piece->type, piece->offset, piece->alignment).pointer);
  if (find_cell(visit, piece, &path))
    return build_atomic_at(visit, build_chain(visit, path.indexes));
  if (storage->kind != STORAGE_BUFFER)
    ir_refuse(ir, "on Vulkan the atomics on one workgroup variable must all have the same type");
  Visit viewing = *visit;
  viewing.root = &(Root){view_of(ir, storage, piece->type)};
  find_path(&viewing, piece, &path);
  return build_atomic_at(visit, build_chain(&viewing, path.indexes));
}

// In elements as they were declared, which for a raw buffer are bytes.
static Value build_length(const Visit *visit) {
  Ir *ir = visit->program->ir;
  const Storage *storage = visit->root->storage;
  if (storage->is_untyped) {
    Visit viewing = *visit;
    viewing.root = &(Root){view_of(ir, visit->root->storage, ir->i32)};
    return build_length(&viewing);
  }
  Type content = content_type(storage);
  if (storage->kind != STORAGE_BUFFER || !is_kind(content, LLVMArrayTypeKind) ||
      member_count(content))
    ir_reject(ir, "the resource has no length");
  Value length = build_operation(visit->program->callees, OP(ArrayLength), ir->i32,
                                 VALUES(build_chain(visit, (Values){0}), constant_i32(ir, 0)));
  if (!storage->is_flat)
    return length;
  return build_with(ir, LLVMUDiv, build_with(ir, LLVMMul, length, storage->unit),
                    MAX(element_stride(ir, member_type(content, 0)), 1));
}

Value build_access(const Visit *visit) {
  Storage *storage = visit->root->storage;
  if (is_image_operation(visit->program, visit->instruction))
    return build_image_operation(visit);
  if (!storage->is_untyped)
    variable_of(visit->program, storage);
  if (storage->kind == STORAGE_IMAGE)
    return build_image_access(visit);
  if (as_call(visit->instruction))
    return build_length(visit);
  Piece whole = whole_piece(visit);
  bool only_reads =
      LLVMIsALoadInst(visit->instruction) && (!is_shared(storage) || storage->is_read_only);
  bool only_writes = LLVMIsAStoreInst(visit->instruction) && !is_shared(storage);
  if (is_atomic_access(visit->instruction) && !only_reads && !only_writes)
    return build_atomic(visit, &whole);
  return move_value(visit, &whole);
}

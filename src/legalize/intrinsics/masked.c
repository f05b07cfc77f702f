// Accesses that go lane by lane, each only if its lane is active.
#include "legalize/intrinsics/expansion.h"

typedef struct {
  Ir *ir;
  unsigned layout, alignment;
  Value place, mask;
  uint64_t lane_bytes;
  Value packed_offset;
} Lanes;

typedef struct {
  Value is_active, pointer;
  unsigned alignment;
} Lane;

static Lanes start_lanes(Ir *ir, unsigned layout, Type type, Value place, unsigned alignment,
                         Value mask) {
  if (layout != SCATTERED && lane_bits(ir, type) % 8)
    ir_refuse(ir, "the lanes of a masked access must be whole bytes");
  uint64_t lane_bytes =
      layout == PACKED ? allocated_size(ir, lane_type(type)) : lane_bits(ir, type) / 8;
  return (Lanes){ir, layout, MAX(alignment, 1), place, mask, lane_bytes, constant_i32(ir, 0)};
}

static Lane next_lane(Lanes *lanes, unsigned index) {
  Ir *ir = lanes->ir;
  Lane lane = {build_lane(ir, lanes->mask, index), NULL, lanes->alignment};
  if (lanes->layout == SCATTERED) {
    lane.pointer = build_lane(ir, lanes->place, index);
    return lane;
  }
  lane.alignment = alignment_at(lanes->alignment, lanes->lane_bytes);
  lane.pointer = build_offset(ir, lanes->place, lanes->packed_offset);
  Value step = constant_i32(ir, lanes->lane_bytes);
  if (lanes->layout == PACKED)
    step = build_select(ir, lane.is_active, step, constant_i32(ir, 0));
  lanes->packed_offset = build(ir, LLVMAdd, lanes->packed_offset, step);
  return lane;
}

Value build_masked_load(const Use *use, unsigned layout, Value place, unsigned alignment,
                        Value mask, Value otherwise) {
  Ir *ir = use->ir;
  Type type = type_of(otherwise);
  Lanes lanes = start_lanes(ir, layout, type, place, alignment, mask);
  Value *values = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++) {
    Lane lane = next_lane(&lanes, i);
    values[i] = build_load_if(ir, &use->legalizer->helpers, lane.is_active, lane.pointer,
                              lane.alignment, build_lane(ir, otherwise, i));
  }
  return build_vector(ir, type, values);
}

Value build_masked_store(const Use *use, unsigned layout, Value value, Value place,
                         unsigned alignment, Value mask) {
  Ir *ir = use->ir;
  Lanes lanes = start_lanes(ir, layout, type_of(value), place, alignment, mask);
  for (unsigned i = 0; i < lane_count(type_of(value)); i++) {
    Lane lane = next_lane(&lanes, i);
    build_store_if(ir, &use->legalizer->helpers, lane.is_active, build_lane(ir, value, i),
                   lane.pointer, lane.alignment);
  }
  return nothing(use->legalizer);
}

// Before LLVM 22 the alignment is a fourth argument, after the pointer.
static unsigned masked_alignment(const Use *use, unsigned pointer) {
  return use->count == 4 ? (unsigned)LLVMConstIntGetZExtValue(use->arguments[pointer + 1])
                         : argument_alignment(use->ir, use->call, pointer);
}

// It takes only typed pointers.
static bool has_instruction(const Use *use, Type data) {
  return use->variant == SCATTERED && !illegalities_of(use->legalizer, data) &&
         !target_prefers(use->legalizer->target, EXTENSION_KHR_untyped_pointers) &&
         target_prefers(use->legalizer->target, EXTENSION_INTEL_masked_gather_scatter);
}

// The instruction fills all inactive lanes with one scalar.
Value expand_masked_load(const Use *use) {
  if (has_instruction(use, use->type)) {
    Value mask = use->arguments[use->count - 2];
    Value loaded =
        build_operation(use->legalizer->callees, OP(MaskedGatherINTEL), use->type,
                        VALUES(use->arguments[0], constant_i32(use->ir, masked_alignment(use, 0)),
                               mask, LLVMConstNull(lane_type(use->type))));
    return build_select(use->ir, mask, loaded, use->arguments[use->count - 1]);
  }
  return build_masked_load(use, use->variant, use->arguments[0], masked_alignment(use, 0),
                           use->arguments[use->count - 2], use->arguments[use->count - 1]);
}

Value expand_masked_store(const Use *use) {
  if (has_instruction(use, type_of(use->arguments[0])))
    return build_operation(use->legalizer->callees, OP(MaskedScatterINTEL), use->type,
                           VALUES(use->arguments[0], use->arguments[1],
                                  constant_i32(use->ir, masked_alignment(use, 1)),
                                  use->arguments[use->count - 1]));
  return build_masked_store(use, use->variant, use->arguments[0], use->arguments[1],
                            masked_alignment(use, 1), use->arguments[use->count - 1]);
}

// Lanes may share a bucket, so each is updated before the next is read.
Value expand_histogram(const Use *use) {
  Ir *ir = use->ir;
  Helpers *helpers = &use->legalizer->helpers;
  Value amount = use->arguments[1];
  Lanes lanes =
      start_lanes(ir, SCATTERED, type_of(amount), use->arguments[0], 1, use->arguments[2]);
  for (unsigned i = 0; i < lane_count(type_of(lanes.mask)); i++) {
    Lane lane = next_lane(&lanes, i);
    Value old = build_load_if(ir, helpers, lane.is_active, lane.pointer, lane.alignment, amount);
    build_store_if(ir, helpers, lane.is_active, build_reduction_step(ir, use->name, old, amount),
                   lane.pointer, lane.alignment);
  }
  return nothing(use->legalizer);
}

// The arguments after a stored matrix: pointer, stride in elements, volatility, rows, columns.
Value expand_matrix_access(const Use *use) {
  Ir *ir = use->ir;
  bool is_store = slice_is(use->name, "store");
  const Value *arguments = use->arguments + is_store;
  Type type = is_store ? type_of(use->arguments[0]) : use->type;
  uint64_t rows = LLVMConstIntGetZExtValue(arguments[3]),
           size = allocated_size(ir, lane_type(type));
  unsigned alignment = alignment_at(argument_alignment(ir, use->call, is_store), size);
  Value stride = build_resize(ir, arguments[1], ir->size_type, false);
  Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
  for (unsigned i = 0; i < lane_count(type); i++) {
    Value index = build_with(ir, LLVMAdd, build_with(ir, LLVMMul, stride, i / rows), i % rows);
    Value place = build_offset(ir, arguments[0], build_with(ir, LLVMMul, index, size));
    lanes[i] = is_store ? build_store(ir, build_lane(ir, use->arguments[0], i), place, alignment)
                        : build_load(ir, lane_type(type), place, alignment);
    LLVMSetVolatile(lanes[i], !is_zero(arguments[2]));
  }
  return is_store ? nothing(use->legalizer) : build_vector(ir, type, lanes);
}

// Copying and filling memory. A short constant length is done in line, and any other by a loop over
// the widest units that the alignment and the length allow, after one over vectors of them.
#include "legalize/intrinsics/expansion.h"

enum { TARGET, SOURCE, LENGTH, FLAG };
enum { MOST_INLINE_UNITS = 16, RUN_BYTES = 16, MOST_COPIED_ZEROS = 256 };

typedef struct {
  Type unit;
  unsigned stride, alignment;
  bool is_volatile, is_atomic;
  bool is_fill, may_overlap, is_logical;
  bool has_runs;    // of several units at once
  Callees *callees; // if the two may be one buffer under different descriptors; else NULL
} Transfer;

static Value mark_access(Value access, const Transfer *transfer) {
  LLVMSetVolatile(access, transfer->is_volatile);
  if (transfer->is_atomic)
    LLVMSetOrdering(access, LLVMAtomicOrderingUnordered);
  return access;
}

static Value read_unit(Ir *ir, const Transfer *transfer, Value source, Value offset) {
  if (transfer->is_fill)
    return build_splat(ir, source, transfer->unit);
  return mark_access(
      build_load(ir, transfer->unit, build_offset(ir, source, offset), transfer->alignment),
      transfer);
}

static void write_unit(Ir *ir, const Transfer *transfer, Value value, Value target, Value offset) {
  mark_access(build_store(ir, value, build_offset(ir, target, offset), transfer->alignment),
              transfer);
}

// Runs over the units between two offsets, in that direction.
static void build_loop(Ir *ir, Value function, const Transfer *transfer, Value from, Value to,
                       bool is_backward) {
  Block before = LLVMGetInsertBlock(ir->builder);
  Block loop = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntEQ, from, to), done, loop);
  build_at_end(ir, loop);
  Value position = build_phi(ir, from, before);
  Value next = build_with(ir, is_backward ? LLVMSub : LLVMAdd, position, transfer->stride);
  Value offset = is_backward ? next : position;
  write_unit(ir, transfer, read_unit(ir, transfer, LLVMGetParam(function, SOURCE), offset),
             LLVMGetParam(function, TARGET), offset);
  add_incoming(position, next, loop);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntEQ, next, to), done, loop);
  build_at_end(ir, done);
}

// Whole runs lie first in memory, and single units after them.
static void build_loops(Ir *ir, Value function, const Transfer *units, bool is_backward) {
  Value length = LLVMGetParam(function, LENGTH), zero = constant_like(length, 0), middle = zero;
  Transfer runs = *units;
  if (units->has_runs) {
    runs.unit = LLVMVectorType(units->unit, RUN_BYTES / units->stride);
    runs.stride = RUN_BYTES;
    middle = build(ir, LLVMAnd, length, constant_signed(type_of(length), -RUN_BYTES));
  }
  if (is_backward)
    build_loop(ir, function, units, length, middle, true);
  if (units->has_runs)
    build_loop(ir, function, &runs, is_backward ? middle : zero, is_backward ? zero : middle,
               is_backward);
  if (!is_backward)
    build_loop(ir, function, units, middle, length, false);
  LLVMBuildRetVoid(ir->builder);
}

// Pointers into two address spaces that may overlap are compared in one that holds both.
static Value target_is_higher(Ir *ir, const Transfer *transfer, Value target, Value source) {
  if (transfer->callees)
    return build_is_negative(
        ir, build_operation(transfer->callees, OP(PtrDiff), ir->i32, VALUES(source, target)));
  if (address_space(target) != address_space(source)) {
    target = build_space_cast(ir, target, SPACE_GENERIC);
    source = build_space_cast(ir, source, SPACE_GENERIC);
  }
  return build_compare(ir, LLVMIntUGT, target, source);
}

static void define_transfer(Ir *ir, Value function, const void *data) {
  const Transfer *transfer = data;
  if (transfer->may_overlap) {
    Block backward = add_block(ir, function), forward = add_block(ir, function);
    LLVMBuildCondBr(ir->builder,
                    target_is_higher(ir, transfer, LLVMGetParam(function, TARGET),
                                     LLVMGetParam(function, SOURCE)),
                    backward, forward);
    build_at_end(ir, backward);
    build_loops(ir, function, transfer, true);
    build_at_end(ir, forward);
  }
  build_loops(ir, function, transfer, false);
}

// Reads everything before writing anything, so the two may overlap.
static void transfer_in_line(const Use *use, const Transfer *transfer, Value source,
                             uint64_t count) {
  Ir *ir = use->ir;
  Value units[MOST_INLINE_UNITS];
  for (uint64_t i = 0; i < count; i++)
    units[i] = read_unit(ir, transfer, source, constant_i32(ir, i * transfer->stride));
  for (uint64_t i = 0; i < count; i++)
    write_unit(ir, transfer, units[i], use->arguments[TARGET],
               constant_i32(ir, i * transfer->stride));
}

static Value build_transfer(const Use *use, const Transfer *transfer, Value source, Value length) {
  Ir *ir = use->ir;
  uint64_t known;
  if (constant_number(length, &known) && known / transfer->stride <= MOST_INLINE_UNITS) {
    transfer_in_line(use, transfer, source, known / transfer->stride);
    return nothing(use->legalizer);
  }
  const char *name =
      arena_format(ir->scratch, "%s.%u.align%u%s%s",
                   transfer->is_fill       ? "fill"
                   : transfer->may_overlap ? "move"
                                           : "copy",
                   transfer->stride, transfer->alignment, transfer->is_volatile ? ".volatile" : "",
                   transfer->is_atomic ? ".atomic" : "");
  return call_helper(
      ir, &use->legalizer->helpers, name, define_transfer, transfer, ir->void_type,
      VALUES(use->arguments[TARGET], source, build_resize(ir, length, ir->size_type, false)));
}

// A power of two that the length is known to be a multiple of.
static unsigned length_factor(const Ir *ir, Value length, unsigned most) {
  return alignment_at(most, 1U << MIN(accessor_known_trailing_zeros(length, ir->layout), 16U));
}

// The last argument is the size of an element in the atomic forms, and else tells volatility.
static Transfer plan_transfer(const Use *use, bool is_fill) {
  Ir *ir = use->ir;
  Transfer transfer = {.is_fill = is_fill, .is_atomic = slice_contains(use->name, "atomic")};
  unsigned flag = (unsigned)LLVMConstIntGetZExtValue(use->arguments[FLAG]);
  unsigned alignment = argument_alignment(ir, use->call, TARGET);
  if (!is_fill)
    alignment = MIN(alignment, argument_alignment(ir, use->call, SOURCE));
  alignment = MIN(alignment, use->legalizer->target->widest_integer / 8);
  // Logical memory is mostly words, and what else it is comes out only when pointers are traced.
  transfer.is_logical = is_logical(use->legalizer->target, address_space(use->arguments[0])) ||
                        (is_pointer(type_of(use->arguments[SOURCE])) &&
                         is_logical(use->legalizer->target, address_space(use->arguments[SOURCE])));
  unsigned widest = transfer.is_logical ? sizeof(uint32_t) : alignment;
  transfer.stride = transfer.is_atomic ? flag : length_factor(ir, use->arguments[LENGTH], widest);
  transfer.alignment = transfer.is_atomic ? flag : MIN(transfer.stride, alignment);
  transfer.unit = integer_type(ir, 8 * transfer.stride);
  transfer.is_volatile = flag && !transfer.is_atomic;
  transfer.has_runs = !flag && !transfer.is_logical;
  return transfer;
}

// OpCopyMemorySized must not have a constant size of 0.
Value expand_copy(const Use *use) {
  Ir *ir = use->ir;
  Value length = use->arguments[LENGTH];
  Transfer transfer = plan_transfer(use, false);
  if (is_zero(length) || LLVMIsUndef(length))
    return nothing(use->legalizer);
  if (transfer.is_atomic || transfer.is_logical)
    return build_transfer(use, &transfer, use->arguments[SOURCE], length);
  if (use->is_direct && (type_of(length) == ir->size_type || type_of(length) == ir->i32))
    return NULL;
  Value copy = LLVMBuildMemCpy(ir->builder, use->arguments[TARGET],
                               argument_alignment(ir, use->call, TARGET), use->arguments[SOURCE],
                               argument_alignment(ir, use->call, SOURCE),
                               build_resize(ir, length, ir->size_type, false));
  LLVMSetOperand(copy, FLAG, use->arguments[FLAG]);
  return copy;
}

// A shader's pointers all pass through address space 0.
static unsigned memory_kind(const Use *use, Value pointer) {
  unsigned space = address_space(pointer);
  if (space == SPACE_PRIVATE && is_logical(use->legalizer->target, space))
    return SPACE_GENERIC;
  return space == SPACE_DEVICE_ONLY || space == SPACE_HOST_ONLY ? SPACE_GLOBAL : space;
}

Value expand_move(const Use *use) {
  unsigned target = memory_kind(use, use->arguments[TARGET]),
           source = memory_kind(use, use->arguments[SOURCE]);
  if (source == SPACE_CONSTANT ||
      (target != source && target != SPACE_GENERIC && source != SPACE_GENERIC))
    return expand_copy(use);
  Transfer transfer = plan_transfer(use, false);
  transfer.may_overlap = true;
  transfer.callees = use->legalizer->target->emulates_opencl ? use->legalizer->callees : NULL;
  return build_transfer(use, &transfer, use->arguments[SOURCE], use->arguments[LENGTH]);
}

// Runtimes know this form from llvm-spirv, and make a memset of it again.
static Value copy_zeros(const Use *use, uint64_t length) {
  enum { ALIGNMENT = 16 };
  Ir *ir = use->ir;
  MapValue *zeros = map_place(ir->arena, &use->legalizer->zeros, length);
  if (!zeros->pointer)
    zeros->pointer =
        add_constant_variable(ir, LLVMConstNull(LLVMArrayType2(ir->i8, length)), ALIGNMENT);
  return LLVMBuildMemCpy(ir->builder, use->arguments[TARGET],
                         argument_alignment(ir, use->call, TARGET), zeros->pointer, ALIGNMENT,
                         constant(ir->size_type, length));
}

Value expand_fill(const Use *use) {
  Ir *ir = use->ir;
  Transfer transfer = plan_transfer(use, true);
  uint64_t length;
  if (transfer.has_runs && target_writes_spirv(use->legalizer->target) &&
      is_zero(use->arguments[SOURCE]) && constant_number(use->arguments[LENGTH], &length) &&
      length > transfer.stride && length <= MOST_COPIED_ZEROS)
    return copy_zeros(use, length);
  Value byte = build_resize(ir, use->arguments[SOURCE], transfer.unit, false);
  return build_transfer(use, &transfer, build_with(ir, LLVMMul, byte, UINT64_MAX / UINT8_MAX),
                        use->arguments[LENGTH]);
}

Value expand_pattern_fill(const Use *use) {
  Ir *ir = use->ir;
  Value pattern = use->arguments[SOURCE];
  Transfer transfer = {.unit = type_of(pattern),
                       .stride = (unsigned)allocated_size(ir, type_of(pattern)),
                       .is_volatile = !is_zero(use->arguments[FLAG]),
                       .is_fill = true};
  if (!transfer.stride)
    return nothing(use->legalizer);
  transfer.alignment = alignment_at(argument_alignment(ir, use->call, TARGET), transfer.stride);
  Value count = build_resize(ir, use->arguments[LENGTH], ir->size_type, false);
  return build_transfer(use, &transfer, pattern, build_with(ir, LLVMMul, count, transfer.stride));
}

// An offset keeps the pointer tied to its object, which a trip through an integer would not.
Value expand_pointer_mask(const Use *use) {
  Ir *ir = use->ir;
  Value mask = use->arguments[1];
  Value address = build_cast(ir, LLVMPtrToInt, use->arguments[0], type_of(mask));
  return build_offset(ir, use->arguments[0],
                      build(ir, LLVMSub, build(ir, LLVMAnd, address, mask), address));
}

Value expand_relative_load(const Use *use) {
  Ir *ir = use->ir;
  Value entry = build_offset(ir, use->arguments[0], use->arguments[1]);
  return build_offset(ir, use->arguments[0], build_load(ir, ir->i32, entry, 4));
}

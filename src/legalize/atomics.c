// Atomics that core SPIR-V lacks, from the compare-exchange of 32 or 64 bits that it has. A byte
// or a short goes through the aligned word around it.
#include "legalize/legalizer.h"
#include "mapping/builtins/memory_model.h"

enum { WORD_BITS = 32, WORD_BYTES = 4 };

typedef struct {
  unsigned operation; // LLVMAtomicRMWBinOp
  LLVMAtomicOrdering ordering, on_failure;
  Slice scope;
} Atomic;

// Where a value lies within the memory that the instructions really access.
typedef struct {
  Type type, word_type;
  Value word, shift;
} Place;

static Atomic describe(Value instruction) {
  Atomic atomic = LLVMIsAAtomicCmpXchgInst(instruction)
                      ? (Atomic){0, LLVMGetCmpXchgSuccessOrdering(instruction),
                                 LLVMGetCmpXchgFailureOrdering(instruction)}
                      : (Atomic){0, LLVMGetOrdering(instruction), LLVMAtomicOrderingMonotonic};
  atomic.scope.start = accessor_sync_scope(instruction, &atomic.scope.length);
  return atomic;
}

static Type whole_integer(const Ir *ir, Type type) {
  return integer_type(ir, lane_bits(ir, type) * lane_count(type));
}

static Value as_integer(Ir *ir, Value value) {
  return build_bitcast(ir, value, whole_integer(ir, type_of(value)));
}

static bool is_native_integer(const Ir *ir, Type type) {
  return type == ir->i32 || type == ir->i64;
}

static void check_width(Ir *ir, Type type) {
  if (lane_bits(ir, whole_integer(ir, type)) > 64)
    ir_refuse(ir, "no device has atomics on more than 64 bits");
}

// An alignment of 0 stands for one that is too great to be told.
static void check_alignment(Ir *ir, Value atomic, Type type) {
  uint64_t size = LLVMStoreSizeOfType(ir->layout, type);
  unsigned alignment = alignment_of(atomic);
  if (alignment && alignment < size)
    ir_refuse(ir, "no device has atomics on memory that isn't aligned to its size");
}

static Place locate(Ir *ir, Value pointer, Type type) {
  unsigned bits = lane_bits(ir, whole_integer(ir, type));
  Place place = {type, integer_type(ir, MAX(bits, WORD_BITS)), pointer, NULL};
  place.shift = constant(place.word_type, 0);
  if (bits < WORD_BITS) {
    Value bytes =
        build_with(ir, LLVMAnd, build_cast(ir, LLVMPtrToInt, pointer, ir->i32), WORD_BYTES - 1);
    place.word = build_offset(ir, pointer, build_negate(ir, bytes));
    place.shift = build_with(ir, LLVMShl, bytes, 3);
  }
  return place;
}

static Value extract(Ir *ir, Place place, Value word) {
  Value lowered = build(ir, LLVMLShr, word, place.shift);
  return build_bitcast(ir, build_resize(ir, lowered, whole_integer(ir, place.type), false),
                       place.type);
}

static Value insert(Ir *ir, Place place, Value word, Value value) {
  value = as_integer(ir, value);
  Value ones = build_resize(ir, LLVMConstAllOnes(type_of(value)), place.word_type, false);
  Value others = build(ir, LLVMAnd, word, build_not(ir, build(ir, LLVMShl, ones, place.shift)));
  value = build_resize(ir, value, place.word_type, false);
  return build(ir, LLVMOr, others, build(ir, LLVMShl, value, place.shift));
}

static Value in_scope(Value instruction, const Atomic *atomic) {
  accessor_set_sync_scope(instruction, atomic->scope.start, atomic->scope.length);
  return instruction;
}

static Value load_word(Ir *ir, Place place, const Atomic *atomic, LLVMAtomicOrdering ordering) {
  Value load = build_load(ir, place.word_type, place.word, lane_bits(ir, place.word_type) / 8);
  LLVMSetOrdering(load, ordering);
  return in_scope(load, atomic);
}

static Value exchange_word(Ir *ir, Value word, const Atomic *atomic, Value expected,
                           Value desired) {
  return in_scope(LLVMBuildAtomicCmpXchg(ir->builder, word, expected, desired, atomic->ordering,
                                         atomic->on_failure, false),
                  atomic);
}

static Value build_update(Ir *ir, const Atomic *atomic, Value pointer, Value value) {
  return in_scope(
      LLVMBuildAtomicRMW(ir->builder, atomic->operation, pointer, value, atomic->ordering, false),
      atomic);
}

static Value build_updated_value(Ir *ir, unsigned operation, Value old, Value value) {
  static const struct {
    LLVMOpcode opcode;
    const char *intrinsic;
  } simple[] = {
      [LLVMAtomicRMWBinOpAdd] = {LLVMAdd},
      [LLVMAtomicRMWBinOpSub] = {LLVMSub},
      [LLVMAtomicRMWBinOpAnd] = {LLVMAnd},
      [LLVMAtomicRMWBinOpOr] = {LLVMOr},
      [LLVMAtomicRMWBinOpXor] = {LLVMXor},
      [LLVMAtomicRMWBinOpFAdd] = {LLVMFAdd},
      [LLVMAtomicRMWBinOpFSub] = {LLVMFSub},
      [LLVMAtomicRMWBinOpMax] = {.intrinsic = "smax"},
      [LLVMAtomicRMWBinOpMin] = {.intrinsic = "smin"},
      [LLVMAtomicRMWBinOpUMax] = {.intrinsic = "umax"},
      [LLVMAtomicRMWBinOpUMin] = {.intrinsic = "umin"},
      [LLVMAtomicRMWBinOpFMax] = {.intrinsic = "maxnum"},
      [LLVMAtomicRMWBinOpFMin] = {.intrinsic = "minnum"},
      [LLVMAtomicRMWBinOpUSubSat] = {.intrinsic = "usub.sat"},
      [LLVMAtomicRMWBinOpFMaximum] = {.intrinsic = "maximum"},
      [LLVMAtomicRMWBinOpFMinimum] = {.intrinsic = "minimum"},
  };
  switch (operation) {
  case LLVMAtomicRMWBinOpXchg:
    return value;
  case LLVMAtomicRMWBinOpNand:
    return build_not(ir, build(ir, LLVMAnd, old, value));
  case LLVMAtomicRMWBinOpUIncWrap: {
    Value next = build_with(ir, LLVMAdd, old, 1);
    return build_select(ir, build_compare(ir, LLVMIntUGE, old, value), constant_like(old, 0), next);
  }
  case LLVMAtomicRMWBinOpUDecWrap: // 0 wraps to the greatest number, and so to `value` too
    return build_intrinsic(ir, "umin", VALUES(build_with(ir, LLVMSub, old, 1), value));
  case LLVMAtomicRMWBinOpUSubCond:
    return build_intrinsic(ir, "umin", VALUES(build(ir, LLVMSub, old, value), old));
  default:
    return simple[operation].opcode
               ? build(ir, simple[operation].opcode, old, value)
               : build_intrinsic(ir, simple[operation].intrinsic, VALUES(old, value));
  }
}

// Starts a loop over the word's value as last seen. Returns the phi.
static Value begin_retrying(Ir *ir, Value function, Place place, const Atomic *atomic) {
  Block entry = LLVMGetInsertBlock(ir->builder), loop = add_block(ir, function);
  Value first = load_word(ir, place, atomic, LLVMAtomicOrderingMonotonic);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  return build_phi(ir, first, entry);
}

static void end_retrying(Ir *ir, Value word, Value seen, Value is_done, Value result) {
  Block loop = LLVMGetInsertBlock(ir->builder), done = add_block(ir, function_around(word));
  add_incoming(word, seen, loop);
  LLVMBuildCondBr(ir->builder, is_done, done, loop);
  build_at_end(ir, done);
  build_return(ir, result);
}

static void define_update(Ir *ir, Value function, const void *data) {
  const Atomic *atomic = data;
  Value value = LLVMGetParam(function, 1);
  Place place = locate(ir, LLVMGetParam(function, 0), type_of(value));
  Value word = begin_retrying(ir, function, place, atomic), old = extract(ir, place, word);
  Value desired = insert(ir, place, word, build_updated_value(ir, atomic->operation, old, value));
  Value outcome = exchange_word(ir, place.word, atomic, word, desired);
  Value seen = build_member(ir, outcome, 0);
  end_retrying(ir, word, seen, build_member(ir, outcome, 1), old);
}

// Tries again only if it was the neighbours that changed. Returns the old value.
static void define_exchange(Ir *ir, Value function, const void *data) {
  const Atomic *atomic = data;
  Value expected = LLVMGetParam(function, 1);
  Place place = locate(ir, LLVMGetParam(function, 0), type_of(expected));
  Value word = begin_retrying(ir, function, place, atomic);
  Value expected_word = insert(ir, place, word, expected);
  Value outcome = exchange_word(ir, place.word, atomic, expected_word,
                                insert(ir, place, word, LLVMGetParam(function, 2)));
  Value seen = build_member(ir, outcome, 0), old = extract(ir, place, seen);
  Value differs = build_compare(ir, LLVMIntNE, old, expected);
  end_retrying(ir, word, seen, build(ir, LLVMOr, build_member(ir, outcome, 1), differs), old);
}

static Value call_loop(Legalizer *legalizer, const Atomic *atomic, HelperBody *body,
                       const Value *arguments, size_t count) {
  Ir *ir = legalizer->ir;
  check_width(ir, type_of(arguments[1]));
  const char *name =
      arena_format(ir->scratch, "atomic.%u.%u.%u.%.*s", atomic->operation, atomic->ordering,
                   atomic->on_failure, SLICE_FORMAT(atomic->scope));
  return call_helper(ir, &legalizer->helpers, name, body, atomic, type_of(arguments[1]), arguments,
                     count);
}

// OpenCL's SPIR-V environment leaves an atomic on function memory undefined ("Validation Rules"),
// and Vulkan forbids it. No other work-item can see such memory, so plain accesses mean the same.
// Unreachable code may derive a pointer from itself.
static bool is_on_stack(Value pointer) {
  for (unsigned steps = 0; steps < DEEPEST_NESTING &&
                           (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer));
       steps++)
    pointer = operand(pointer, 0);
  return as_alloca(pointer);
}

Value build_stored_value(Ir *ir, Value atomic, Value old, Value *matches) {
  Value given = operand(atomic, 1);
  *matches = LLVMIsAAtomicCmpXchgInst(atomic) ? build_compare(ir, LLVMIntEQ, old, given) : NULL;
  return *matches ? build_select(ir, *matches, operand(atomic, 2), old)
                  : build_updated_value(ir, LLVMGetAtomicRMWBinOp(atomic), old, given);
}

static Value update_plainly(Ir *ir, Value atomic) {
  build_before(ir, atomic);
  Value old = build_partial_load(ir, atomic, operand_type(atomic, 1), 0), matches;
  Value stored = build_stored_value(ir, atomic, old, &matches);
  LLVMSetVolatile(build_store(ir, stored, operand(atomic, 0), alignment_of(atomic)),
                  LLVMGetVolatile(atomic));
  return matches ? build_pair(ir, old, matches) : old;
}

Value lower_atomic_access(Legalizer *legalizer, Value access) {
  Ir *ir = legalizer->ir;
  bool is_load = LLVMIsALoadInst(access);
  Type type = is_load ? type_of(access) : operand_type(access, 0);
  if (is_on_stack(operand(access, !is_load))) {
    build_before(ir, access);
    return is_load ? build_partial_load(ir, access, type, 0)
                   : build_partial_store(ir, access, operand(access, 0), 0);
  }
  check_width(ir, type);
  check_alignment(ir, access, type);
  if (is_native_integer(ir, type))
    return NULL;
  build_before(ir, access);
  Atomic atomic = describe(access);
  if (is_load) {
    Place place = locate(ir, operand(access, 0), type);
    return extract(ir, place, load_word(ir, place, &atomic, atomic.ordering));
  }
  Value bits = as_integer(ir, operand(access, 0));
  if (is_native_integer(ir, type_of(bits))) {
    LLVMSetOperand(access, 0, bits);
    return access;
  }
  atomic.operation = LLVMAtomicRMWBinOpXchg;
  atomic.ordering = MAX(atomic.ordering, LLVMAtomicOrderingMonotonic);
  return build_update(ir, &atomic, operand(access, 1), bits);
}

static bool has_float_atomic(const Legalizer *legalizer, SpvOp opcode, Type type) {
  const Target *target = legalizer->target;
  if (is_vector(type) && is_kind(lane_type(type), LLVMHalfTypeKind))
    return (lane_count(type) == 2 || lane_count(type) == 4) &&
           target_has_vector(target, lane_count(type)) &&
           target_prefers(target, EXTENSION_NV_shader_atomic_fp16_vector);
  if (!is_float(type) || lacks_float_arithmetic(legalizer, type))
    return false;
  if (opcode != SpvOpAtomicFAddEXT)
    return target_allows(target, EXTENSION_EXT_shader_atomic_float_min_max);
  return target_allows(target, lane_bits(legalizer->ir, type) > 16
                                   ? EXTENSION_EXT_shader_atomic_float_add
                                   : EXTENSION_EXT_shader_atomic_float16_add);
}

Value lower_atomic_update(Legalizer *legalizer, Value update) {
  Ir *ir = legalizer->ir;
  Type type = type_of(update);
  Value pointer = operand(update, 0), value = operand(update, 1);
  if (is_on_stack(pointer))
    return update_plainly(ir, update);
  check_alignment(ir, update, type);
  SpvOp opcode = atomic_opcode(LLVMGetAtomicRMWBinOp(update));
  if (is_float_atomic(opcode) ? has_float_atomic(legalizer, opcode, type)
                              : opcode != SpvOpNop && is_native_integer(ir, type))
    return NULL;
  build_before(ir, update);
  Atomic atomic = describe(update);
  atomic.operation = LLVMGetAtomicRMWBinOp(update);
  if (opcode == SpvOpAtomicExchange && !is_integer(type))
    return build_bitcast(ir, build_update(ir, &atomic, pointer, as_integer(ir, value)), type);
  return call_loop(legalizer, &atomic, define_update, VALUES(pointer, value));
}

Value lower_compare_exchange(Legalizer *legalizer, Value exchange) {
  Ir *ir = legalizer->ir;
  Type type = operand_type(exchange, 1);
  if (is_on_stack(operand(exchange, 0)))
    return update_plainly(ir, exchange);
  check_alignment(ir, exchange, type);
  if (is_native_integer(ir, type))
    return NULL;
  build_before(ir, exchange);
  Atomic atomic = describe(exchange);
  Value expected = as_integer(ir, operand(exchange, 1));
  Value desired = as_integer(ir, operand(exchange, 2)), pointer = operand(exchange, 0);
  Value old =
      is_pointer(type)
          ? build_member(ir, exchange_word(ir, pointer, &atomic, expected, desired), 0)
          : call_loop(legalizer, &atomic, define_exchange, VALUES(pointer, expected, desired));
  Value succeeded = build_compare(ir, LLVMIntEQ, old, expected);
  return build_pair(ir, build_bitcast(ir, old, type), succeeded);
}

// A scope or order that is only known at run time is covered by the strongest.
Value lower_float_atomic_builtin(Legalizer *legalizer, Value call, const Callee *callee) {
  enum { POINTER, SCOPE, SEMANTICS, VALUE, ARGUMENTS };
  SpvOp opcode = callee->operation;
  if (!is_float_atomic(opcode) || LLVMGetNumArgOperands(call) != ARGUMENTS ||
      !is_float(lane_type(type_of(call))) || operand_type(call, VALUE) != type_of(call) ||
      !is_pointer(operand_type(call, POINTER)) ||
      has_float_atomic(legalizer, opcode, type_of(call)))
    return NULL;
  uint64_t scope = constant_or(operand(call, SCOPE), SpvScopeCrossDevice);
  uint64_t semantics = constant_or(operand(call, SEMANTICS), ORDER_BITS);
  Atomic atomic = {.operation = opcode == SpvOpAtomicFAddEXT   ? LLVMAtomicRMWBinOpFAdd
                                : opcode == SpvOpAtomicFMinEXT ? LLVMAtomicRMWBinOpFMin
                                                               : LLVMAtomicRMWBinOpFMax,
                   .ordering = ordering_of_semantics((uint32_t)semantics),
                   .scope = slice_of(sync_scope_name((SpvScope)scope))};
  return build_update(legalizer->ir, &atomic, operand(call, POINTER), operand(call, VALUE));
}

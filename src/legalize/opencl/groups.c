// What a sub-group does together, as Vulkan's non-uniform instructions, and what a work-group does,
// through local memory.
#include "legalize/opencl/opencl.h"

enum { SCOPE, KIND, DATA };

typedef struct {
  Operation uniform, non_uniform;
  LLVMOpcode opcode;
  const char *intrinsic;
  enum { ZERO, ONE, ALL_ONES, GREATEST, LEAST } identity;
} Reduction;

#define ROW(name, suffix, ...) {OP(Group##name##suffix), OP(GroupNonUniform##name), __VA_ARGS__}

static const Reduction reductions[] = {
    ROW(IAdd, , LLVMAdd),
    ROW(FAdd, , LLVMFAdd),
    ROW(IMul, KHR, LLVMMul, NULL, ONE),
    ROW(FMul, KHR, LLVMFMul, NULL, ONE),
    ROW(SMin, , 0, "smin", GREATEST),
    ROW(UMin, , 0, "umin", ALL_ONES),
    ROW(FMin, , 0, "minnum", GREATEST),
    ROW(SMax, , 0, "smax", LEAST),
    ROW(UMax, , 0, "umax"),
    ROW(FMax, , 0, "maxnum", LEAST),
    ROW(BitwiseAnd, KHR, LLVMAnd, NULL, ALL_ONES),
    ROW(BitwiseOr, KHR, LLVMOr),
    ROW(BitwiseXor, KHR, LLVMXor),
    ROW(LogicalAnd, KHR, LLVMAnd, NULL, ALL_ONES),
    ROW(LogicalOr, KHR, LLVMOr),
    ROW(LogicalXor, KHR, LLVMXor),
    ROW(All, , LLVMAnd, NULL, ALL_ONES),
    ROW(Any, , LLVMOr),
};

static const Reduction *reduction_of(Operation operation) {
  for (const Reduction *row = reductions; row < reductions + COUNT_OF(reductions); row++)
    if (row->uniform == operation || row->non_uniform == operation)
      return row;
  return NULL;
}

static Value identity_of(Ir *ir, const Reduction *row, Type type) {
  if (is_float(lane_type(type)))
    return constant_float(type, row->identity == GREATEST ? __builtin_inf()
                                : row->identity == LEAST  ? -__builtin_inf()
                                                          : row->identity == ONE);
  unsigned bits = lane_bits(ir, type);
  const unsigned from[] = {[LEAST] = bits - 1};
  const unsigned to[] = {[ONE] = 1, [ALL_ONES] = bits, [GREATEST] = bits - 1, [LEAST] = bits};
  return constant_bit_range(ir, type, from[row->identity], to[row->identity]);
}

static Value combine(Ir *ir, const Reduction *row, Value left, Value right) {
  return row->opcode ? build(ir, row->opcode, left, right)
                     : build_intrinsic(ir, row->intrinsic, VALUES(left, right));
}

typedef struct {
  Legalizer *legalizer;
  const Reduction *row;
} Scan;

static Value read_variable(Callees *callees, Operation variable) {
  return build_operation(callees, variable,
                         builtin_variable_type(callees, operation_number(variable)), NULL, 0);
}

// ---- Sub-groups --------------------------------------------------------------------------------

static bool is_exchange(Operation operation) {
  return operation == OP(GroupNonUniformRotateKHR) ||
         (operation >= OP(GroupNonUniformBroadcast) &&
          operation <= OP(GroupNonUniformBroadcastFirst)) ||
         (operation >= OP(GroupNonUniformShuffle) && operation <= OP(GroupNonUniformShuffleDown));
}

// A driver may lack these for all but 32 bits, even where it has the types.
static Value build_on_words(Legalizer *legalizer, Operation operation, Values arguments,
                            size_t at) {
  Ir *ir = legalizer->ir;
  Value given = arguments.items[at];
  Type type = type_of(given);
  unsigned bits = lane_bits(ir, type), count = lane_count(type);
  if (count > 1) {
    Value *lanes = NEW_ARRAY(ir->scratch, Value, count);
    for (unsigned i = 0; i < count; i++) {
      arguments.items[at] = build_lane(ir, given, i);
      lanes[i] = build_operation(legalizer->callees, operation, lane_type(type), arguments.items,
                                 arguments.count);
    }
    return build_vector(ir, type, lanes);
  }
  Type words = vector_or_scalar(ir->i32, (bits + 31) / 32),
       whole = integer_type(ir, 32 * lane_count(words));
  arguments.items[at] =
      build_bitcast(ir, build_resize(ir, build_bits(ir, given), whole, false), words);
  Value moved =
      build_operation(legalizer->callees, operation, words, arguments.items, arguments.count);
  return build_bitcast(
      ir, build_resize(ir, build_bitcast(ir, moved, whole), integer_like(ir, type), false), type);
}

// A short integer keeps its order and its identities in the high bits of a word.
static Value build_widened(Legalizer *legalizer, Operation operation, Values arguments) {
  Ir *ir = legalizer->ir;
  Value *data = &arguments.items[DATA];
  Type type = type_of(*data);
  bool has_floats = is_float(lane_type(type));
  Type wide = shaped_like(type, has_floats ? ir->f32 : ir->i32);
  unsigned shift = operation == OP(GroupNonUniformIMul) ? 0 : 32 - lane_bits(ir, type);
  *data = has_floats ? build_cast(ir, LLVMFPExt, *data, wide)
                     : build_with(ir, LLVMShl, build_resize(ir, *data, wide, false), shift);
  Value result =
      build_operation(legalizer->callees, operation, wide, arguments.items, arguments.count);
  return has_floats ? build_cast(ir, LLVMFPTrunc, result, type)
                    : build_resize(ir, build_with(ir, LLVMLShr, result, shift), type, false);
}

// Every lane reads each in turn, and combines the active ones of a range, given by start and count.
static void define_fold(Ir *ir, Value function, const void *data) {
  enum { VALUE, START, COUNT };
  const Scan *scan = data;
  Callees *callees = scan->legalizer->callees;
  Value value = LLVMGetParam(function, VALUE), scope = constant_i32(ir, SpvScopeSubgroup);
  Value size = read_variable(callees, VARIABLE(SubgroupSize));
  Value active = build_operation(callees, OP(GroupNonUniformBallot), LLVMVectorType(ir->i32, 4),
                                 VALUES(scope, constant(ir->i1, true)));
  Block entry = LLVMGetInsertBlock(ir->builder), loop = add_block(ir, function),
        done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value lane = build_phi(ir, constant_i32(ir, 0), entry),
        sum = build_phi(ir, identity_of(ir, scan->row, type_of(value)), entry);
  Value other = build_operation(callees, OP(GroupNonUniformShuffle), type_of(value),
                                VALUES(scope, value, lane));
  Value is_active = build_operation(callees, OP(GroupNonUniformBallotBitExtract), ir->i1,
                                    VALUES(scope, active, lane));
  Value place = build(ir, LLVMSub, lane, LLVMGetParam(function, START));
  Value counts = build(ir, LLVMAnd, is_active,
                       build_compare(ir, LLVMIntULT, place, LLVMGetParam(function, COUNT)));
  Value result = build_select(ir, counts, combine(ir, scan->row, sum, other), sum),
        next = build_with(ir, LLVMAdd, lane, 1);
  add_incoming(lane, next, loop);
  add_incoming(sum, result, loop);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntULT, next, size), loop, done);
  build_at_end(ir, done);
  build_return(ir, result);
}

// For numbers that the device lacks.
static Value build_fold(Legalizer *legalizer, const Reduction *row, Values arguments) {
  Ir *ir = legalizer->ir;
  uint64_t kind = constant_or(arguments.items[KIND], UINT64_MAX);
  Value own = read_variable(legalizer->callees, VARIABLE(SubgroupLocalInvocationId));
  Value start = constant_i32(ir, 0), count = constant_i32(ir, UINT32_MAX);
  if (kind == SpvGroupOperationClusteredReduce && arguments.count > DATA + 1) {
    count = build_resize(ir, arguments.items[DATA + 1], ir->i32, false);
    start = build(ir, LLVMSub, own, build(ir, LLVMURem, own, count));
  } else if (kind > SpvGroupOperationExclusiveScan) {
    ir_refuse(ir, "with emulated numbers a sub-group can only reduce and scan");
  } else if (kind != SpvGroupOperationReduce) {
    count = build_with(ir, LLVMAdd, own, kind == SpvGroupOperationInclusiveScan);
  }
  return call_helper(ir, &legalizer->helpers, operation_entry(row->non_uniform)->name, define_fold,
                     &(Scan){legalizer, row}, type_of(arguments.items[DATA]),
                     VALUES(arguments.items[DATA], start, count));
}

static Value emulate_in_subgroup(Legalizer *legalizer, Value call, Operation operation) {
  Ir *ir = legalizer->ir;
  Type type = type_of(call);
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  const Reduction *row = reduction_of(operation);
  bool is_computed =
      operation == OP(GroupNonUniformBroadcast) && !is_constant_value(LAST(&arguments));
  Operation own = row                                              ? row->non_uniform
                  : operation == OP(GroupBroadcast) || is_computed ? OP(GroupNonUniformShuffle)
                                                                   : operation;
  if (operation == OP(GroupBroadcast))
    LAST(&arguments) = build_resize(ir, build_lane(ir, LAST(&arguments), 0), ir->i32, false);
  unsigned bits = is_aggregate(type) ? 32 : lane_bits(ir, type);
  if (is_exchange(own) && ((bits != 32 && bits != 1) || lane_count(type) > 4))
    return build_on_words(legalizer, own, arguments, 1);
  if (row && arguments.count > DATA && bits > 1 && bits < 32)
    return build_widened(legalizer, own, arguments);
  if (row && arguments.count > DATA && bits == 64 &&
      !target_has(legalizer->target, is_float(lane_type(type)) ? FEATURE_FLOAT64 : FEATURE_INT64))
    return build_fold(legalizer, row, arguments);
  return own == operation
             ? NULL
             : build_operation(legalizer->callees, own, type, arguments.items, arguments.count);
}

// Intel's shuffles up and down go on into a second value.
static Value emulate_intel_shuffle(Legalizer *legalizer, Value call, Operation operation) {
  Ir *ir = legalizer->ir;
  Callees *callees = legalizer->callees;
  Value scope = constant_i32(ir, SpvScopeSubgroup), first = operand(call, 0),
        second = operand(call, 1);
  Type type = type_of(call);
  if (operation == OP(SubgroupShuffleINTEL) || operation == OP(SubgroupShuffleXorINTEL))
    return build_operation(callees,
                           operation == OP(SubgroupShuffleINTEL) ? OP(GroupNonUniformShuffle)
                                                                 : OP(GroupNonUniformShuffleXor),
                           type, VALUES(scope, first, second));
  Value size = read_variable(callees, VARIABLE(SubgroupSize));
  Value own = read_variable(callees, VARIABLE(SubgroupLocalInvocationId)), step = operand(call, 2);
  Value place =
      build(ir, LLVMAdd, own,
            operation == OP(SubgroupShuffleDownINTEL) ? step : build(ir, LLVMSub, size, step));
  Value lane = build(ir, LLVMAnd, place, build_with(ir, LLVMSub, size, 1));
  first = build_operation(callees, OP(GroupNonUniformShuffle), type, VALUES(scope, first, lane));
  second = build_operation(callees, OP(GroupNonUniformShuffle), type, VALUES(scope, second, lane));
  return build_select(ir, build_compare(ir, LLVMIntULT, place, size), first, second);
}

// ---- Work-groups -------------------------------------------------------------------------------

static Value build_group_size(Callees *callees) {
  Ir *ir = callees->ir;
  Value sizes = read_variable(callees, VARIABLE(WorkgroupSize)), items = constant_i32(ir, 1);
  for (unsigned i = 0; i < 3; i++)
    items = build(ir, LLVMMul, items, build_lane(ir, sizes, i));
  return items;
}

// Each work-item has an element of this type, which holds nothing between two operations.
static Value build_element(Legalizer *legalizer, Type type, Value index) {
  Ir *ir = legalizer->ir;
  MapValue *array = map_place(ir->arena, &legalizer->exchanges, KEY(type));
  if (!array->pointer) {
    array->pointer =
        LLVMAddGlobalInAddressSpace(ir->module, LLVMArrayType2(type, 0), "exchange", SPACE_LOCAL);
    accessor_add_attribute(array->pointer, PER_WORK_ITEM_ATTRIBUTE, "");
  }
  return LLVMBuildGEP2(ir->builder, type, array->pointer, &index, 1, "");
}

static Value share(Legalizer *legalizer, Value value, Value own, Value other) {
  Ir *ir = legalizer->ir;
  Type type = type_of(value);
  LLVMBuildStore(ir->builder, value, build_element(legalizer, type, own));
  build_local_barrier(legalizer->callees);
  Value received = LLVMBuildLoad2(ir->builder, type, build_element(legalizer, type, other), "");
  build_local_barrier(legalizer->callees);
  return received;
}

// The inclusive scan of Hillis and Steele, which doubles its reach in each round.
static void define_scan(Ir *ir, Value function, const void *data) {
  const Scan *scan = data;
  Callees *callees = scan->legalizer->callees;
  Value own = read_variable(callees, VARIABLE(LocalInvocationIndex)),
        size = build_group_size(callees);
  Block entry = LLVMGetInsertBlock(ir->builder), loop = add_block(ir, function),
        done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value reach = build_phi(ir, constant_i32(ir, 1), entry),
        value = build_phi(ir, LLVMGetParam(function, 0), entry);
  Value has_more = build_compare(ir, LLVMIntUGE, own, reach);
  Value earlier = share(scan->legalizer, value, own,
                        build_select(ir, has_more, build(ir, LLVMSub, own, reach), own));
  Value both = combine(ir, scan->row, earlier, value);
  Value result = build_select(ir, has_more, both, value), next = build_with(ir, LLVMShl, reach, 1);
  add_incoming(reach, next, loop);
  add_incoming(value, result, loop);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntULT, next, size), loop, done);
  build_at_end(ir, done);
  build_return(ir, result);
}

static Value emulate_reduction(Legalizer *legalizer, Value call, const Reduction *row) {
  Ir *ir = legalizer->ir;
  unsigned count = LLVMGetNumArgOperands(call);
  uint64_t kind =
      count > DATA ? constant_or(operand(call, KIND), UINT64_MAX) : SpvGroupOperationReduce;
  if (kind > SpvGroupOperationExclusiveScan)
    ir_refuse(ir, "a work-group can only reduce and scan");
  Value given = operand(call, count - 1);
  Value scanned = call_helper(ir, &legalizer->helpers, operation_entry(row->uniform)->name,
                              define_scan, &(Scan){legalizer, row}, type_of(given), VALUES(given));
  Value own = read_variable(legalizer->callees, VARIABLE(LocalInvocationIndex));
  if (kind == SpvGroupOperationReduce)
    scanned = share(legalizer, scanned, own,
                    build_with(ir, LLVMSub, build_group_size(legalizer->callees), 1));
  if (kind == SpvGroupOperationExclusiveScan) {
    Value is_first = build_compare_with(ir, LLVMIntEQ, own, 0);
    Value before = share(legalizer, scanned, own,
                         build_select(ir, is_first, own, build_with(ir, LLVMSub, own, 1)));
    scanned = build_select(ir, is_first, identity_of(ir, row, type_of(given)), before);
  }
  return type_of(scanned) == type_of(call) ? scanned
                                           : build_resize(ir, scanned, type_of(call), false);
}

static Value emulate_broadcast(Legalizer *legalizer, Value call) {
  enum { VALUE = 1, SOURCE };
  Ir *ir = legalizer->ir;
  Value sizes = read_variable(legalizer->callees, VARIABLE(WorkgroupSize)),
        index = constant_i32(ir, 0);
  for (unsigned i = lane_count(operand_type(call, SOURCE)); i--;) {
    index = build(ir, LLVMMul, index, build_lane(ir, sizes, i));
    index = build(ir, LLVMAdd, index,
                  build_resize(ir, build_lane(ir, operand(call, SOURCE), i), ir->i32, false));
  }
  return share(legalizer, operand(call, VALUE),
               read_variable(legalizer->callees, VARIABLE(LocalInvocationIndex)), index);
}

// ---- Copies ------------------------------------------------------------------------------------

// The parameters are the target and its stride, the source and its stride, the count, and an
// element.
static void define_copy(Ir *ir, Value function, const void *legalizer) {
  enum { TARGET, SOURCE = 2, COUNT = 4, ELEMENT };
  Callees *callees = ((const Legalizer *)legalizer)->callees;
  Type element = type_of(LLVMGetParam(function, ELEMENT));
  Value first = read_variable(callees, VARIABLE(LocalInvocationIndex)),
        step = build_group_size(callees);
  Block entry = LLVMGetInsertBlock(ir->builder), test = add_block(ir, function);
  Block body = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildBr(ir->builder, test);
  build_at_end(ir, test);
  Value index = build_phi(ir, first, entry), places[SOURCE + 1];
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntULT, index, LLVMGetParam(function, COUNT)),
                  body, done);
  build_at_end(ir, body);
  for (unsigned side = TARGET; side <= SOURCE; side += SOURCE) {
    Value at = build(ir, LLVMMul, build_resize(ir, index, ir->size_type, false),
                     LLVMGetParam(function, side + 1));
    places[side] = LLVMBuildGEP2(ir->builder, element, LLVMGetParam(function, side), &at, 1, "");
  }
  LLVMBuildStore(ir->builder, LLVMBuildLoad2(ir->builder, element, places[SOURCE], ""),
                 places[TARGET]);
  add_incoming(index, build(ir, LLVMAdd, index, step), body);
  LLVMBuildBr(ir->builder, test);
  build_at_end(ir, done);
  LLVMBuildRetVoid(ir->builder);
}

// It is over when the call returns, so its event says nothing. Three lanes are copied as four.
static Value emulate_copy(Legalizer *legalizer, Value call, const Callee *callee) {
  enum { TARGET = 1, SOURCE, COUNT, STRIDE };
  Ir *ir = legalizer->ir;
  Type element = callee_pointee(callee, TARGET) ? callee_pointee(callee, TARGET) : ir->i8;
  element = vector_or_scalar(integer_like(ir, lane_type(element)),
                             lane_count(element) + (lane_count(element) == 3));
  Value one = constant(ir->size_type, 1),
        stride = build_resize(ir, operand(call, STRIDE), ir->size_type, false);
  Value count = build_resize(ir, operand(call, COUNT), ir->i32, false);
  bool gathers = address_space(operand(call, TARGET)) == SPACE_LOCAL;
  call_helper(ir, &legalizer->helpers, "group_copy", define_copy, legalizer, ir->void_type,
              VALUES(operand(call, TARGET), gathers ? one : stride, operand(call, SOURCE),
                     gathers ? stride : one, count, LLVMGetPoison(element)));
  return LLVMConstNull(type_of(call));
}

Value emulate_group_operation(Legalizer *legalizer, Value call, const Callee *callee) {
  Operation operation = callee->operation;
  bool is_intel = operation >= OP(SubgroupShuffleINTEL) && operation <= OP(SubgroupShuffleXorINTEL);
  const Reduction *row = reduction_of(operation);
  if (!row && !is_intel && !is_exchange(operation) &&
      (operation < OP(GroupAsyncCopy) || operation > OP(GroupBroadcast)))
    return NULL;
  if (is_aggregate(type_of(call)) || is_pointer(type_of(call)) ||
      call_attribute(legalizer->ir, call, 1, ATTRIBUTE_STRUCT_RETURN))
    return NULL; // which is taken apart first
  check_operation_types(legalizer->ir, call, operation);
  if (is_intel)
    return emulate_intel_shuffle(legalizer, call, operation);
  uint64_t scope = constant_or(operand(call, SCOPE), SpvScopeMax);
  if (scope == SpvScopeSubgroup && operation > OP(GroupWaitEvents))
    return emulate_in_subgroup(legalizer, call, operation);
  if (scope != SpvScopeWorkgroup || is_exchange(operation))
    ir_refuse(legalizer->ir, "Vulkan has nothing for Op%s at this scope",
              operation_entry(operation)->name);
  if (legalizer->keeps_collectives)
    return NULL;
  if (operation == OP(GroupWaitEvents))
    return build_barrier(legalizer->callees, SpvScopeWorkgroup,
                         SpvMemorySemanticsWorkgroupMemoryMask |
                             SpvMemorySemanticsUniformMemoryMask);
  return operation == OP(GroupAsyncCopy) ? emulate_copy(legalizer, call, callee)
         : row                           ? emulate_reduction(legalizer, call, row)
                                         : emulate_broadcast(legalizer, call);
}

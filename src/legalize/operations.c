// Calls that stand for a SPIR-V operation, at types that the operation doesn't take.
#include "mapping/builtins/operations.h"
#include "legalize/legalizer.h"

enum { LARGEST_EXCHANGE = 1 << 16 }; // bytes

static bool is_within(Operation operation, Operation first, Operation last) {
  return operation >= first && operation <= last;
}

// ---- Values that pass between invocations ------------------------------------------------------

// The arguments of an exchange that are the data; the others say where it comes from.
typedef struct {
  Operation operation;
  size_t first, count;
} Exchange;

static Exchange exchange_of(Operation operation) {
  if (operation == OP(GroupBroadcast) || operation == OP(GroupNonUniformRotateKHR) ||
      is_within(operation, OP(GroupNonUniformBroadcast), OP(GroupNonUniformBroadcastFirst)) ||
      is_within(operation, OP(GroupNonUniformShuffle), OP(GroupNonUniformShuffleDown)) ||
      is_within(operation, OP(GroupNonUniformQuadBroadcast), OP(GroupNonUniformQuadSwap)))
    return (Exchange){operation, 1, 1};
  if (is_within(operation, OP(SubgroupShuffleDownINTEL), OP(SubgroupShuffleUpINTEL)))
    return (Exchange){operation, 0, 2};
  return (Exchange){operation, 0,
                    operation == OP(SubgroupShuffleINTEL) ||
                        operation == OP(SubgroupShuffleXorINTEL)};
}

static bool is_exchangeable(const Legalizer *legalizer, Type type) {
  return !is_aggregate(type) && !is_pointer(lane_type(type)) &&
         !lacks_float_arithmetic(legalizer, type);
}

// The depth is that of the type, which is bounded.
static Value build_exchange(Legalizer *legalizer, Exchange exchange, Values arguments, Type type) {
  Ir *ir = legalizer->ir;
  if (is_exchangeable(legalizer, type))
    return build_operation(legalizer->callees, exchange.operation, type, arguments.items,
                           arguments.count);
  Values parts = {NEW_ARRAY(ir->scratch, Value, arguments.count), arguments.count};
  memcpy(parts.items, arguments.items, arguments.count * sizeof(Value));
  if (!is_aggregate(type)) {
    for (size_t i = exchange.first; i < exchange.first + exchange.count; i++)
      parts.items[i] = build_bits(ir, arguments.items[i]);
    return build_bitcast(ir, build_exchange(legalizer, exchange, parts, integer_like(ir, type)),
                         type);
  }
  if (allocated_size(ir, type) > LARGEST_EXCHANGE)
    ir_refuse(ir, "a value that passes between invocations has a limit of %d bytes",
              LARGEST_EXCHANGE);
  Value whole = LLVMGetPoison(type);
  for (unsigned member = 0; allocated_size(ir, type) && member < member_count(type); member++) {
    for (size_t i = exchange.first; i < exchange.first + exchange.count; i++)
      parts.items[i] = build_member(ir, arguments.items[i], member);
    Value received = build_exchange(legalizer, exchange, parts, member_type(type, member));
    whole = LLVMBuildInsertValue(ir->builder, whole, received, member, "");
  }
  return whole;
}

// C++ passes and returns a struct through pointers. The emitter rejects types that don't agree.
static Value lower_exchange(Legalizer *legalizer, Value call, Exchange exchange) {
  Ir *ir = legalizer->ir;
  Type type = type_of(call);
  LLVMAttributeRef returned =
      type == ir->void_type ? call_attribute(ir, call, 1, ATTRIBUTE_STRUCT_RETURN) : NULL;
  unsigned skipped = returned != NULL, count = LLVMGetNumArgOperands(call) - skipped;
  if ((!returned && is_exchangeable(legalizer, type)) || count < exchange.first + exchange.count)
    return NULL;
  type = returned ? LLVMGetTypeAttributeValue(returned) : type;
  illegalities_of(legalizer, type); // refuses one that nests too deeply
  Values arguments = {operands_of(ir->scratch, call, count + skipped).items + skipped, count};
  for (unsigned i = (unsigned)exchange.first; i < exchange.first + exchange.count; i++) {
    Value *data = &arguments.items[i];
    if (is_aggregate(type) && is_pointer(type_of(*data)))
      *data = build_load(ir, type, *data, argument_alignment(ir, call, i + skipped));
    if (type_of(*data) != type)
      return NULL;
  }
  Value result = build_exchange(legalizer, exchange, arguments, type);
  if (!returned)
    return result;
  build_store(ir, result, operand(call, 0), argument_alignment(ir, call, 0));
  return nothing(legalizer);
}

// ---- Floats that the target lacks --------------------------------------------------------------

// Whether the operation is a function of its operands' values, and not of their bits or format.
static bool computes_as_float(const Target *target, Operation operation) {
  if (operation_set(operation) == OPERATION_OPENCL)
    return !target_prefers(target, EXTENSION_INTEL_bfloat16_arithmetic) &&
           operation <= STD(Fast_normalize) && operation != STD(Nextafter) &&
           operation != STD(Nan) && operation != STD(Fract);
  return is_within(operation, GLSL(Round), GLSL(NClamp)) ||
         is_within(operation, OP(FNegate), OP(VectorTimesScalar)) ||
         is_within(operation, OP(IsNan), OP(Unordered)) ||
         is_within(operation, OP(FOrdEqual), OP(FUnordGreaterThanEqual)) ||
         is_within(operation, OP(DPdx), OP(FwidthCoarse)) ||
         is_within(operation, OP(GroupIAdd), OP(GroupSMax)) ||
         is_within(operation, OP(GroupNonUniformIAdd), OP(GroupNonUniformFMax)) ||
         operation == OP(GroupNonUniformAllEqual) || operation == OP(GroupFMulKHR);
}

static Value lower_through_float(Legalizer *legalizer, Value call, Operation operation,
                                 Type lacking) {
  Ir *ir = legalizer->ir;
  if (lacking == ir->f64)
    ir_refuse(ir, "%s on doubles needs --device=+float64", operation_entry(operation)->name);
  Type type = type_of(call);
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  FOR_EACH (argument, &arguments)
    if (is_pointer(type_of(*argument)))
      return NULL;
  // Through float this one would round twice.
  if ((operation == STD(Fma) || operation == GLSL(Fma)) && arguments.count == 3 &&
      operand_type(call, 0) == type && operand_type(call, 1) == type &&
      operand_type(call, 2) == type)
    return build_intrinsic(ir, "fma", arguments.items, arguments.count);
  FOR_EACH (argument, &arguments)
    if (lane_type(type_of(*argument)) == lacking)
      *argument = build_cast(ir, LLVMFPExt, *argument, shaped_like(type_of(*argument), ir->f32));
  Value result = build_operation(legalizer->callees, operation,
                                 lane_type(type) == lacking ? shaped_like(type, ir->f32) : type,
                                 arguments.items, arguments.count);
  return lane_type(type) == lacking ? build_cast(ir, LLVMFPTrunc, result, type) : result;
}

Value lower_operation_call(Legalizer *legalizer, Value call, const Callee *callee) {
  Exchange exchange = exchange_of(callee->operation);
  if (exchange.count)
    return lower_exchange(legalizer, call, exchange);
  unsigned count = LLVMGetNumArgOperands(call);
  Type type = type_of(call);
  if (count && !lacks_float_arithmetic(legalizer, type))
    type = operand_type(call, count - 1);
  return count && lacks_float_arithmetic(legalizer, type) &&
                 computes_as_float(legalizer->target, callee->operation)
             ? lower_through_float(legalizer, call, callee->operation, lane_type(type))
             : NULL;
}

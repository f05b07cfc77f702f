// OpenCL's atomics as LLVM's, its barriers in Vulkan's terms, and its questions about pointers.
#include "legalize/opencl/opencl.h"
#include "mapping/builtins/memory_model.h"
#include "program/address_map.h"

enum { POINTER, SCOPE, SEMANTICS };

// ---- Atomics -----------------------------------------------------------------------------------

// The strongest order covers one that is known only at run time, or that the access can't have.
static LLVMAtomicOrdering ordering_of(Value semantics, bool reads, bool writes) {
  LLVMAtomicOrdering ordering = ordering_of_semantics((uint32_t)constant_or(semantics, ORDER_BITS));
  bool is_both = ordering == LLVMAtomicOrderingAcquireRelease;
  return (!reads && (is_both || ordering == LLVMAtomicOrderingAcquire)) ||
                 (!writes && (is_both || ordering == LLVMAtomicOrderingRelease))
             ? LLVMAtomicOrderingSequentiallyConsistent
             : ordering;
}

static Value in_scope(Value atomic, Value call) {
  const char *name = sync_scope_name((SpvScope)constant_or(operand(call, SCOPE), SpvScopeDevice));
  accessor_set_sync_scope(atomic, name, strlen(name));
  return atomic;
}

static Value build_move(Ir *ir, Value call, Value stored) {
  Type type = type_of(stored ? stored : call);
  unsigned size = (unsigned)LLVMStoreSizeOfType(ir->layout, type);
  Value access = stored ? build_store(ir, stored, operand(call, POINTER), size)
                        : build_load(ir, type, operand(call, POINTER), size);
  LLVMSetOrdering(access, ordering_of(operand(call, SEMANTICS), !stored, stored));
  return in_scope(access, call);
}

static Value build_update(Ir *ir, Value call, LLVMAtomicRMWBinOp operation, Value value) {
  return in_scope(LLVMBuildAtomicRMW(ir->builder, operation, operand(call, POINTER), value,
                                     ordering_of(operand(call, SEMANTICS), true, true), false),
                  call);
}

static Value build_exchange(Ir *ir, Value call) {
  enum { ON_FAILURE = SEMANTICS + 1, VALUE, COMPARATOR };
  Value exchange = LLVMBuildAtomicCmpXchg(
      ir->builder, operand(call, POINTER), operand(call, COMPARATOR), operand(call, VALUE),
      ordering_of(operand(call, SEMANTICS), true, true),
      ordering_of(operand(call, ON_FAILURE), true, false), false);
  return build_member(ir, in_scope(exchange, call), 0);
}

Value emulate_atomic(Legalizer *legalizer, Value call, const Callee *callee) {
  Ir *ir = legalizer->ir;
  if (!is_atomic_operation(callee->operation))
    return NULL;
  check_operation_types(ir, call, callee->operation);
  Value last = operand(call, LLVMGetNumArgOperands(call) - 1);
  switch (callee->operation) {
  case OP(AtomicLoad):
    return build_move(ir, call, NULL);
  case OP(AtomicStore):
    return build_move(ir, call, last);
  case OP(AtomicFlagClear):
    return build_move(ir, call, constant_i32(ir, 0));
  case OP(AtomicFlagTestAndSet): {
    Value old = build_update(ir, call, LLVMAtomicRMWBinOpXchg, constant_i32(ir, 1));
    return build_resize(ir, build_compare_with(ir, LLVMIntNE, old, 0), type_of(call), false);
  }
  case OP(AtomicCompareExchange):
  case OP(AtomicCompareExchangeWeak):
    return build_exchange(ir, call);
  case OP(AtomicIIncrement):
    return build_update(ir, call, LLVMAtomicRMWBinOpAdd, constant_like(call, 1));
  case OP(AtomicIDecrement):
    return build_update(ir, call, LLVMAtomicRMWBinOpSub, constant_like(call, 1));
  default: {
    LLVMAtomicRMWBinOp operation = LLVMAtomicRMWBinOpXchg;
    while (atomic_opcode(operation) != callee->operation)
      operation++;
    return build_update(ir, call, operation, last);
  }
  }
}

// ---- Barriers ----------------------------------------------------------------------------------

static uint32_t vulkan_semantics(Value given) {
  uint64_t semantics = constant_or(given, UINT32_MAX), order = semantics & ORDER_BITS;
  uint32_t memories = semantics & VULKAN_MEMORIES;
  if (semantics & SpvMemorySemanticsCrossWorkgroupMemoryMask)
    memories |= SpvMemorySemanticsUniformMemoryMask;
  if (order != SpvMemorySemanticsAcquireMask && order != SpvMemorySemanticsReleaseMask)
    order = SpvMemorySemanticsAcquireReleaseMask;
  return memories ? memories | (uint32_t)order : 0;
}

static uint32_t vulkan_scope(Value given) {
  uint64_t scope = constant_or(given, SpvScopeDevice);
  return scope == SpvScopeWorkgroup                                 ? SpvScopeWorkgroup
         : scope == SpvScopeSubgroup || scope == SpvScopeInvocation ? SpvScopeSubgroup
                                                                    : SpvScopeDevice;
}

Value emulate_barrier(Legalizer *legalizer, Value call, const Callee *callee) {
  Ir *ir = legalizer->ir;
  bool waits = callee->operation == OP(ControlBarrier);
  if ((!waits && callee->operation != OP(MemoryBarrier)) ||
      LLVMGetNumArgOperands(call) != 2U + waits)
    return NULL;
  Value scope = constant_i32(ir, vulkan_scope(operand(call, waits)));
  Value semantics = constant_i32(ir, vulkan_semantics(operand(call, waits + 1U)));
  if (!waits && is_zero(semantics))
    return nothing(legalizer);
  if (scope == operand(call, waits) && semantics == operand(call, waits + 1U))
    return NULL;
  const Value arguments[] = {operand(call, 0), scope, semantics};
  return build_operation(legalizer->callees, callee->operation, ir->void_type, arguments + !waits,
                         2U + waits);
}

// ---- Pointers ----------------------------------------------------------------------------------

static Value build_is_in(Legalizer *legalizer, Value pointer, Range range) {
  Ir *ir = legalizer->ir;
  Value offset =
      build_with(ir, LLVMSub, build_bits(ir, pointer), range_start(legalizer->target, range));
  return build_compare_with(ir, LLVMIntULT, offset, range_size(legalizer->target, range));
}

static Value build_checked_cast(Legalizer *legalizer, Value pointer, Type type) {
  Ir *ir = legalizer->ir;
  unsigned space = LLVMGetPointerAddressSpace(type);
  Value is_private = build_is_in(legalizer, pointer, RANGE_PRIVATE);
  Value is_local = build_is_in(legalizer, pointer, RANGE_LOCAL);
  Value fits = space == SPACE_PRIVATE ? is_private
               : space == SPACE_LOCAL ? is_local
                                      : build_not(ir, build(ir, LLVMOr, is_private, is_local));
  return build_select(ir, fits, build_space_cast(ir, pointer, space), LLVMConstNull(type));
}

Value emulate_pointer_operation(Legalizer *legalizer, Value call, const Callee *callee) {
  Ir *ir = legalizer->ir;
  Operation operation = callee->operation;
  Type type = type_of(call);
  if (!LLVMGetNumArgOperands(call) || !is_pointer(operand_type(call, POINTER)))
    return NULL;
  Value pointer = operand(call, POINTER);
  if (operation == OP(Store) && LLVMGetNumArgOperands(call) == 2)
    return LLVMBuildStore(ir->builder, operand(call, 1), pointer);
  if (operation == OP(GenericPtrMemSemantics) && is_integer(type))
    return build_select(ir, build_is_in(legalizer, pointer, RANGE_LOCAL),
                        constant(type, SpvMemorySemanticsWorkgroupMemoryMask),
                        constant(type, SpvMemorySemanticsCrossWorkgroupMemoryMask));
  if (operation < OP(PtrCastToGeneric) || operation > OP(GenericCastToPtrExplicit) ||
      !is_pointer(type))
    return NULL;
  return operation == OP(GenericCastToPtrExplicit)
             ? build_checked_cast(legalizer, pointer, type)
             : build_space_cast(ir, pointer, LLVMGetPointerAddressSpace(type));
}

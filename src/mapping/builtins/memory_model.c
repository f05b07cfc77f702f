#include "mapping/builtins/memory_model.h"

typedef struct {
  uint32_t opencl, spirv;
} Pair;

// OpenCL C leaves these values to the implementation; they are clang's. The last of each list is
// the strongest, and stands in for any value that isn't listed.
static const Pair scopes[] = {
    {0, SpvScopeInvocation}, {4, SpvScopeSubgroup},    {1, SpvScopeWorkgroup},
    {2, SpvScopeDevice},     {3, SpvScopeCrossDevice},
};
static const Pair orders[] = {
    {0, SpvMemorySemanticsMaskNone},
    {2, SpvMemorySemanticsAcquireMask},
    {3, SpvMemorySemanticsReleaseMask},
    {4, SpvMemorySemanticsAcquireReleaseMask},
    {5, SpvMemorySemanticsSequentiallyConsistentMask},
};
static const Pair fences[] = {
    {1, SpvMemorySemanticsWorkgroupMemoryMask},
    {2, SpvMemorySemanticsCrossWorkgroupMemoryMask},
    {4, SpvMemorySemanticsImageMemoryMask},
};

// In the order of `orders`.
static const LLVMAtomicOrdering orderings[] = {
    LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingAcquire, LLVMAtomicOrderingRelease,
    LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingSequentiallyConsistent};

// clang's names come first, and then those of the translator and of AMD's targets.
static const struct {
  const char *name;
  SpvScope scope;
} sync_scopes[] = {
    {"singlethread", SpvScopeInvocation},
    {"subgroup", SpvScopeSubgroup},
    {"workgroup", SpvScopeWorkgroup},
    {"device", SpvScopeDevice},
    {"work_item", SpvScopeInvocation},
    {"sub_group", SpvScopeSubgroup},
    {"work_group", SpvScopeWorkgroup},
    {"wavefront", SpvScopeSubgroup},
    {"agent", SpvScopeDevice},
};

static uint32_t source_of(Pair pair, Direction direction) {
  return direction == TO_SPIRV ? pair.opencl : pair.spirv;
}

static Value build_lookup(Ir *ir, Direction direction, Value key, const Pair *pairs, size_t count) {
  key = build_resize(ir, key, ir->i32, false);
  Value result = constant_i32(ir, source_of(pairs[count - 1], !direction));
  for (size_t i = count - 1; i--;) {
    Value matches = build_compare_with(ir, LLVMIntEQ, key, source_of(pairs[i], direction));
    result = build_select(ir, matches, constant_i32(ir, source_of(pairs[i], !direction)), result);
  }
  return result;
}

Value build_scope(Ir *ir, Direction direction, Value scope) {
  return build_lookup(ir, direction, scope, scopes, COUNT_OF(scopes));
}

Value build_order_semantics(Ir *ir, Value opencl_order, uint32_t memory) {
  Pair pairs[COUNT_OF(orders)];
  for (size_t i = 0; i < COUNT_OF(orders); i++)
    pairs[i] = (Pair){orders[i].opencl, orders[i].spirv ? orders[i].spirv | memory : 0};
  return build_lookup(ir, TO_SPIRV, opencl_order, pairs, COUNT_OF(pairs));
}

Value build_opencl_order(Ir *ir, Value semantics) {
  Value order = build_with(ir, LLVMAnd, semantics, ORDER_BITS);
  return build_lookup(ir, TO_OPENCL, order, orders, COUNT_OF(orders));
}

Value build_fence_bits(Ir *ir, Direction direction, Value bits) {
  LLVMOpcode shift = direction == TO_SPIRV ? LLVMShl : LLVMLShr;
  bits = build_resize(ir, bits, ir->i32, false);
  Value result = constant_i32(ir, 0);
  for (size_t i = 0; i < COUNT_OF(fences); i++) {
    Value bit = build_with(ir, LLVMAnd, bits, source_of(fences[i], direction));
    unsigned distance = (unsigned)__builtin_ctz(fences[i].spirv / fences[i].opencl);
    result = build(ir, LLVMOr, result, build_with(ir, shift, bit, distance));
  }
  return result;
}

uint32_t memory_of_space(unsigned space) {
  return (space == SPACE_LOCAL || space == SPACE_GENERIC ? SpvMemorySemanticsWorkgroupMemoryMask
                                                         : 0) |
         (space != SPACE_LOCAL ? SpvMemorySemanticsCrossWorkgroupMemoryMask : 0);
}

// A scope that Ferry doesn't know is covered by the widest.
SpvScope scope_of_atomic(Value atomic) {
  Slice name;
  name.start = accessor_sync_scope(atomic, &name.length);
  for (size_t i = 0; i < COUNT_OF(sync_scopes); i++)
    if (slice_is(name, sync_scopes[i].name))
      return sync_scopes[i].scope;
  return SpvScopeCrossDevice;
}

const char *sync_scope_name(SpvScope scope) {
  for (size_t i = 0; i < COUNT_OF(sync_scopes); i++)
    if (sync_scopes[i].scope == scope)
      return sync_scopes[i].name;
  return "";
}

// LLVM's orderings apply to all memory, whatever the address space of the access.
uint32_t semantics_of_ordering(LLVMAtomicOrdering ordering) {
  for (size_t i = 1; i < COUNT_OF(orderings); i++)
    if (orderings[i] == ordering)
      return orders[i].spirv | memory_of_space(SPACE_GENERIC);
  return SpvMemorySemanticsMaskNone;
}

uint32_t glsl_semantics(SpvOp opcode, LLVMAtomicOrdering ordering) {
  if (ordering == LLVMAtomicOrderingSequentiallyConsistent)
    ordering = opcode == SpvOpAtomicLoad    ? LLVMAtomicOrderingAcquire
               : opcode == SpvOpAtomicStore ? LLVMAtomicOrderingRelease
                                            : LLVMAtomicOrderingAcquireRelease;
  uint32_t order = semantics_of_ordering(ordering) & ORDER_BITS;
  return order ? order | VULKAN_MEMORIES : 0;
}

LLVMAtomicOrdering ordering_of_semantics(uint32_t semantics) {
  for (size_t i = 0; i < COUNT_OF(orders); i++)
    if (orders[i].spirv == (semantics & ORDER_BITS))
      return orderings[i];
  return LLVMAtomicOrderingSequentiallyConsistent;
}

SpvOp atomic_opcode(LLVMAtomicRMWBinOp operation) {
  static const SpvOp opcodes[] = {
      [LLVMAtomicRMWBinOpXchg] = SpvOpAtomicExchange, [LLVMAtomicRMWBinOpAdd] = SpvOpAtomicIAdd,
      [LLVMAtomicRMWBinOpSub] = SpvOpAtomicISub,      [LLVMAtomicRMWBinOpAnd] = SpvOpAtomicAnd,
      [LLVMAtomicRMWBinOpOr] = SpvOpAtomicOr,         [LLVMAtomicRMWBinOpXor] = SpvOpAtomicXor,
      [LLVMAtomicRMWBinOpMax] = SpvOpAtomicSMax,      [LLVMAtomicRMWBinOpMin] = SpvOpAtomicSMin,
      [LLVMAtomicRMWBinOpUMax] = SpvOpAtomicUMax,     [LLVMAtomicRMWBinOpUMin] = SpvOpAtomicUMin,
      [LLVMAtomicRMWBinOpFAdd] = SpvOpAtomicFAddEXT,  [LLVMAtomicRMWBinOpFSub] = SpvOpAtomicFAddEXT,
      [LLVMAtomicRMWBinOpFMax] = SpvOpAtomicFMaxEXT,  [LLVMAtomicRMWBinOpFMin] = SpvOpAtomicFMinEXT,
  };
  return operation < COUNT_OF(opcodes) ? opcodes[operation] : SpvOpNop;
}

LLVMAtomicOrdering success_ordering(Value exchange) {
  LLVMAtomicOrdering success = LLVMGetCmpXchgSuccessOrdering(exchange);
  LLVMAtomicOrdering failure = LLVMGetCmpXchgFailureOrdering(exchange);
  if (success == LLVMAtomicOrderingRelease && failure == LLVMAtomicOrderingAcquire)
    return LLVMAtomicOrderingAcquireRelease;
  return MAX(success, failure);
}

// The operands of an operation that need more than their id: pointers, scopes and memory semantics.
// And the rules that a pattern of types can't state.
#include "emit/instructions.h"
#include "emit/invocation.h"
#include "mapping/builtins/handles.h"
#include "mapping/builtins/memory_model.h"

static bool is_power_of_two(uint64_t number) {
  return number && !(number & (number - 1));
}

static void need(const Invocation *invocation, bool is_met, const char *what) {
  if (!is_met)
    ir_reject(invocation->ir, "%s needs %s", invocation->entry->name, what);
}

// ---- Pointers ----------------------------------------------------------------------------------

static Id wanted_pointee(Emitter *emitter, const Invocation *invocation, size_t index) {
  OperandForm form = invocation->checked->forms[index];
  Type implied = implied_pointee(emitter->ir, form, invocation->result, invocation->arguments);
  if (implied)
    return type_id(emitter, implied);
  if (form.pointee == '^' || (form.kind == '^' && invocation->checked->forms[index - 1].pointee))
    return wanted_pointee(emitter, invocation, index - 1);
  // What is passed or returned as a pointer has the type that type_id gives it.
  if (form.pointee == '.' || form.kind == '=')
    return any_pointee(emitter);
  Type named = callee_pointee(invocation->callee, invocation->first + index);
  if (named)
    return type_id(emitter, named);
  Id actual = pointee_of(emitter, operand_of(emitter, invocation->arguments.items[index]).type);
  return form.pointee == 't' && actual == UNTYPED ? type_id(emitter, emitter->ir->i8) : actual;
}

static SpvStorageClass storage_of_argument(const Invocation *invocation, size_t index) {
  Emitter *emitter = invocation->emitter;
  OperandForm form = invocation->checked->forms[index];
  SpvStorageClass actual =
      storage_of(emitter, operand_of(emitter, invocation->arguments.items[index]).type);
  switch (form.kind == '*' ? form.detail : 'A') {
  case 'R':
    return actual == SpvStorageClassUniformConstant ? actual : writable_storage(emitter, actual);
  case 'W':
    return writable_storage(emitter, actual);
  case 'G':
    return SpvStorageClassGeneric;
  case 'C':
    return SpvStorageClassCrossWorkgroup;
  default:
    return actual;
  }
}

Operand pointer_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  Id pointee = wanted_pointee(emitter, invocation, index);
  SpvStorageClass storage = storage_of_argument(invocation, index);
  return pointer_as(emitter, invocation->arguments.items[index],
                    pointer_type_id(emitter, storage, pointee));
}

static SpvStorageClass storage_of_cast(Emitter *emitter, Type pointer) {
  unsigned space = LLVMGetPointerAddressSpace(pointer);
  return space == SPACE_PRIVATE ? SpvStorageClassFunction
                                : writable_storage(emitter, storage_of_space(emitter, space));
}

Id invocation_type_id(Emitter *emitter, const Invocation *invocation) {
  Operation operation = invocation->operation;
  if (operation == OP(SampledImage))
    return type_id(emitter,
                   image_type_as(emitter->ir, argument_type(invocation, 0), SpvOpTypeSampledImage));
  if (operation == OP(GenericCastToPtr) || operation == OP(GenericCastToPtrExplicit))
    return pointer_type_id(emitter, storage_of_cast(emitter, invocation->result),
                           any_pointee(emitter));
  if (is_untyped_chain(operation))
    return pointer_type_id(emitter, storage_of_argument(invocation, 1), UNTYPED);
  return value_type_id(emitter, invocation->result);
}

// ---- Scopes and semantics ----------------------------------------------------------------------

enum {
  ACQUIRE = SpvMemorySemanticsAcquireMask,
  RELEASE = SpvMemorySemanticsReleaseMask,
  BOTH = SpvMemorySemanticsAcquireReleaseMask,
  SEQUENTIAL = SpvMemorySemanticsSequentiallyConsistentMask,
  KERNEL_MEMORIES = SpvMemorySemanticsSubgroupMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
                    SpvMemorySemanticsCrossWorkgroupMemoryMask |
                    SpvMemorySemanticsAtomicCounterMemoryMask | SpvMemorySemanticsImageMemoryMask,
};

// The validation rules for scopes and semantics are stricter under this capability.
static bool has_shader_rules(const Emitter *emitter) {
  return requirements_declare(emitter->requirements, SpvCapabilityShader);
}

static Id computed_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  Type type = argument_type(invocation, index);
  if (!is_integer(type) || type == emitter->ir->i1)
    reject_argument(invocation, index);
  if (has_shader_rules(emitter))
    ir_refuse(emitter->ir, "a shader's scopes and memory semantics must be constants");
  Operand given = operand_of(emitter, invocation->arguments.items[index]);
  return emit_resized(emitter, given, emitter->ir->i32).id;
}

#define SCOPE(name) (1U << SpvScope##name)

// A bit for each. Only an instruction's first operand can be the scope of its execution.
static unsigned allowed_scopes(const Emitter *emitter, const Invocation *invocation, size_t index) {
  const unsigned groups = SCOPE(Workgroup) | SCOPE(Subgroup);
  Operation operation = invocation->operation;
  bool is_non_uniform =
      (operation >= OP(GroupNonUniformElect) && operation <= OP(GroupNonUniformQuadSwap)) ||
      operation == OP(GroupNonUniformRotateKHR);
  if (!has_shader_rules(emitter))
    return is_non_uniform ? groups
                          : groups | SCOPE(CrossDevice) | SCOPE(Device) | SCOPE(Invocation);
  if (is_non_uniform || operation == OP(ReadClockKHR))
    return SCOPE(Subgroup) | (is_non_uniform ? 0 : SCOPE(Device));
  return groups | (index || operation == OP(MemoryBarrier) ? SCOPE(Device) : 0);
}

Id scope_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  uint64_t scope;
  if (!constant_number(invocation->arguments.items[index], &scope))
    return computed_operand(emitter, invocation, index);
  if (scope > SpvScopeInvocation || !(allowed_scopes(emitter, invocation, index) >> scope & 1))
    ir_reject(emitter->ir, "%s can't have the scope %llu", invocation->entry->name,
              (unsigned long long)scope);
  return integer_id(emitter, (uint32_t)scope);
}

static bool is_compare_exchange(Operation operation) {
  return operation == OP(AtomicCompareExchange) || operation == OP(AtomicCompareExchangeWeak);
}

// An order that makes no sense for the access is undefined behavior, but only once it is executed,
// and code that switches over all orders has it. The strongest one is always right.
static uint32_t valid_order(const Invocation *invocation, size_t index, uint64_t semantics) {
  enum { EQUAL = 2, UNEQUAL };
  Operation operation = invocation->operation;
  uint32_t order = semantics & ORDER_BITS;
  bool only_reads =
      operation == OP(AtomicLoad) || (is_compare_exchange(operation) && index == UNEQUAL);
  bool only_writes = operation == OP(AtomicStore) || operation == OP(AtomicFlagClear);
  if (order & (order - 1) || (only_reads && order & (RELEASE | BOTH)) ||
      (only_writes && order & (ACQUIRE | BOTH)))
    return SEQUENTIAL;
  uint64_t on_failure;
  if (!is_compare_exchange(operation) || index != EQUAL || invocation->arguments.count <= UNEQUAL ||
      !constant_number(invocation->arguments.items[UNEQUAL], &on_failure))
    return order;
  // Success must order at least as much as failure does.
  uint32_t least = valid_order(invocation, UNEQUAL, on_failure);
  return least == SEQUENTIAL || !order ? least : order;
}

static bool suits_vulkan(Operation operation, uint32_t order, uint64_t memories) {
  return order != SEQUENTIAL && !(memories & ~(uint64_t)VULKAN_MEMORIES) && !order == !memories &&
         (order || operation != OP(MemoryBarrier));
}

Id semantics_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  uint64_t semantics;
  if (!constant_number(invocation->arguments.items[index], &semantics))
    return computed_operand(emitter, invocation, index);
  uint32_t order = valid_order(invocation, index, semantics);
  uint64_t memories = semantics & ~(uint64_t)ORDER_BITS;
  // The lowest bit means nothing, and some front ends set it.
  if (has_shader_rules(emitter) ? !suits_vulkan(invocation->operation, order, memories)
                                : memories & ~(uint64_t)(KERNEL_MEMORIES | 1))
    ir_reject(emitter->ir, "%s can't have the memory semantics 0x%llx in this kind of module",
              invocation->entry->name, (unsigned long long)semantics);
  return integer_id(emitter, order | (uint32_t)memories);
}

// Making a pointer available, visible or non-private is for Vulkan's own memory model.
void check_memory_operands(const Invocation *invocation, size_t index, uint32_t mask) {
  Operation operation = invocation->operation;
  bool is_predicated =
      operation == OP(PredicatedLoadINTEL) || operation == OP(PredicatedStoreINTEL);
  uint32_t allowed = SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask |
                     (is_predicated ? 0 : SpvMemoryAccessVolatileMask);
  if (mask & ~allowed)
    ir_reject(invocation->ir, "%s can't have the memory operands 0x%x", invocation->entry->name,
              mask);
  if (mask & SpvMemoryAccessAlignedMask)
    need(invocation, is_power_of_two(number_at(invocation, index + 1)),
         "a power of two as its alignment");
}

// ---- Rules beyond types ------------------------------------------------------------------------

enum { MATRIX_SCOPE, ROWS, COLUMNS, USE }; // the numbers of a cooperative matrix's type

static bool has_matrix_shape(Type matrix, Type other) {
  for (unsigned i = MATRIX_SCOPE; is_handle(matrix) && i <= USE; i++)
    if (handle_number(matrix, i) != handle_number(other, i))
      return false;
  return true;
}

static void check_conversion(const Invocation *invocation) {
  Operation operation = invocation->operation;
  Type from = argument_type(invocation, 0), to = invocation->result;
  need(invocation, is_handle(from) == is_handle(to) && has_matrix_shape(from, to),
       "matrices of the same shape");
  if (is_handle(from)) {
    from = handle_component(from);
    to = handle_component(to);
  }
  unsigned from_bits = lane_bits(invocation->ir, from), to_bits = lane_bits(invocation->ir, to);
  if (operation == OP(Bitcast))
    need(invocation, from_bits * lane_count(from) == to_bits * lane_count(to), "types of one size");
  else if (operation == OP(ConvertFToBF16INTEL) || operation == OP(ConvertBF16ToFINTEL))
    need(invocation, MIN(from_bits, to_bits) == 16, "16-bit integers");
  else
    need(invocation, lane_type(from) != lane_type(to), "two different types");
}

static void check_construction(const Invocation *invocation) {
  Type type = invocation->result;
  size_t count = invocation->arguments.count, lanes = 0;
  if (is_handle(type)) {
    need(invocation,
         count == 1 && handle_opcode(type) != SpvOpTypeImage &&
             handle_component(type) == argument_type(invocation, 0),
         "one value of the matrix's component type");
    return;
  }
  bool fits = is_vector(type) ? count > 1 : is_aggregate(type) && member_count(type) == count;
  for (size_t i = 0; fits && i < count; i++) {
    Type given = argument_type(invocation, i);
    lanes += lane_count(given);
    fits = is_vector(type) ? lane_type(given) == lane_type(type)
                           : given == member_type(type, i) && !is_pointer(given);
  }
  need(invocation, fits && (!is_vector(type) || lanes == lane_count(type)), "the result's members");
}

static void check_space_cast(const Invocation *invocation) {
  SpvStorageClass to = storage_of_cast(invocation->emitter, invocation->result);
  bool is_named = invocation->operation == OP(GenericCastToPtr) || number_at(invocation, 1) == to;
  if (invocation->operation == OP(PtrCastToGeneric))
    need(invocation, to == SpvStorageClassGeneric && storage_of_argument(invocation, 0) != to,
         "a generic result, and an operand that isn't");
  else
    need(invocation, is_named && to != SpvStorageClassGeneric,
         "a result in the global, local or private address space that it names");
}

static bool points_to_numbers(const Invocation *invocation, size_t index) {
  Type named = callee_pointee(invocation->callee, invocation->first + index);
  return !named || lane_bits(invocation->ir, named) > 1;
}

static void check_async_copy(const Invocation *invocation) {
  SpvStorageClass to = storage_of_argument(invocation, 1);
  SpvStorageClass from = storage_of_argument(invocation, 2);
  bool crosses =
      MIN(from, to) == SpvStorageClassWorkgroup && MAX(from, to) == SpvStorageClassCrossWorkgroup;
  need(invocation, crosses && points_to_numbers(invocation, 1),
       "a local and a global pointer to numbers");
}

// Of a reduction or a rotation. Only a reduction has a kind, which may ask for the operand.
static void check_clusters(const Invocation *invocation) {
  enum { KIND = 1, CLUSTER = 3 };
  uint64_t kind =
      invocation->operation == OP(GroupNonUniformRotateKHR) ? 0 : number_at(invocation, KIND);
  Type cluster = invocation->arguments.count > CLUSTER ? argument_type(invocation, CLUSTER) : NULL;
  if (kind > SpvGroupOperationClusteredReduce)
    need(invocation, cluster == LLVMVectorType(invocation->ir->i32, 4),
         "a ballot for its partitions");
  else if (kind == SpvGroupOperationClusteredReduce || cluster)
    need(invocation, is_power_of_two(number_at(invocation, CLUSTER)),
         "a constant power of two as the size of its clusters");
}

static void check_dot_product(const Invocation *invocation) {
  const Ir *ir = invocation->ir;
  Type input = argument_type(invocation, 0);
  bool is_packed = invocation->arguments.count > (invocation->operation < OP(SDotAccSat) ? 2U : 3U);
  bool widens = is_vector(input) && lane_bits(ir, input) <= lane_bits(ir, invocation->result);
  need(invocation, is_packed ? input == ir->i32 : widens,
       "packed 32-bit integers, or vectors no wider in their lanes than the result");
}

static void check_matrix_product(const Invocation *invocation) {
  Type a = argument_type(invocation, 0), b = argument_type(invocation, 1);
  Type c = argument_type(invocation, 2);
  bool fits = has_matrix_shape(c, invocation->result) &&
              handle_number(a, ROWS) == handle_number(c, ROWS) &&
              handle_number(b, COLUMNS) == handle_number(c, COLUMNS) &&
              handle_number(a, COLUMNS) == handle_number(b, ROWS);
  for (unsigned i = 0; i < 3; i++)
    fits &= handle_number(argument_type(invocation, i), MATRIX_SCOPE) ==
                handle_number(c, MATRIX_SCOPE) &&
            handle_number(argument_type(invocation, i), USE) == i;
  need(invocation, fits, "matrices for A, B and an accumulator, of one scope and matching sizes");
}

static void check_matrix_access(const Invocation *invocation) {
  size_t at = invocation->operation == OP(CooperativeMatrixLoadKHR) ? 1 : 2;
  Value layout = invocation->arguments.items[at];
  bool is_constant = as_constant_int(layout) || is_specialization(invocation->emitter, layout);
  need(invocation,
       is_constant && invocation->arguments.count > at + 1 && points_to_numbers(invocation, 0),
       "a pointer to numbers, a constant layout and a stride");
}

static void check_pair(const Invocation *invocation) {
  Type result = invocation->result, first = argument_type(invocation, 0);
  bool has_exponent = invocation->operation == GLSL(FrexpStruct);
  Type second = has_exponent ? shaped_like(first, invocation->ir->i32) : first;
  need(invocation,
       is_struct(result) && member_count(result) == 2 && member_type(result, 0) == first &&
           member_type(result, 1) == second,
       has_exponent ? "a result of such a value and 32-bit integers"
                    : "a result of two such values");
}

// The rules that take one condition.
static void check_other(const Invocation *invocation) {
  const Ir *ir = invocation->ir;
  Operation operation = invocation->operation;
  Type result = invocation->result, first = argument_type(invocation, 0);
  unsigned lanes = lane_count(result);
  bool has_halves = is_kind(lane_type(result), LLVMHalfTypeKind) && (lanes == 2 || lanes == 4);
  bool has_computed_lanes = invocation->emitter->requirements->version >= SPIRV_VERSION(1, 5);
  if (operation == OP(Any) || operation == OP(All))
    need(invocation, is_integer(lane_type(first)), "a vector of booleans or integers");
  if (is_atomic_operation(operation))
    need(invocation, !is_vector(result) || has_halves, "a scalar, or two or four halves");
  if (operation == OP(GroupNonUniformQuadSwap) ||
      (operation == OP(GroupNonUniformQuadBroadcast) && !has_computed_lanes))
    need(invocation, number_at(invocation, 2) != UINT64_MAX, "a constant as its last operand");
  if (operation == OP(GetNumPipePackets) || operation == OP(GetMaxPipePackets))
    need(invocation, handle_number(first, 0) != SpvAccessQualifierReadWrite,
         "a pipe for either reading or writing");
  if (operation == OP(AbortKHR))
    need(invocation, !is_boolean(ir, first), "a message of numbers");
  if (operation == OP(ReadClockKHR))
    need(invocation, result == ir->i64 || result == LLVMVectorType(ir->i32, 2),
         "a result of type i64 or <2 x i32>");
  if (is_untyped_chain(operation))
    need(invocation, invocation->arguments.count == 3, "one index");
  if (operation == STD(Vloadn) || operation == STD(Vload_halfn) || operation == STD(Vloada_halfn))
    need(invocation, number_at(invocation, 2) == lanes, "as many lanes as it names");
  else if (operation >= STD(Vstore_half) && operation <= STD(Vstorea_halfn_r))
    need(invocation, lane_bits(ir, first) >= 32, "floats or doubles");
  if (operation == STD(Shuffle) || operation == STD(Shuffle2))
    need(invocation, lanes != 3 && lane_count(first) <= 16 && is_power_of_two(lane_count(first)),
         "vectors of 2, 4, 8 or 16 lanes");
  if (operation == STD(Prefetch))
    need(invocation,
         points_to_numbers(invocation, 0) && LLVMGetPointerAddressSpace(first) != SPACE_LOCAL,
         "a global pointer to numbers");
  if (lacks_doubles(operation))
    need(invocation, lane_bits(ir, result) <= 32, "halves or floats");
}

void check_special_operands(const Invocation *invocation) {
  static const struct {
    Operation first, last;
    void (*check)(const Invocation *);
  } rules[] = {
      {OP(UConvert), OP(FConvert), check_conversion},
      {OP(Bitcast), OP(Bitcast), check_conversion},
      {OP(ConvertFToBF16INTEL), OP(ConvertBF16ToFINTEL), check_conversion},
      {OP(SampledImage), OP(ImageQuerySamples), check_image_operands},
      {OP(CompositeConstruct), OP(CompositeConstruct), check_construction},
      {OP(PtrCastToGeneric), OP(GenericCastToPtrExplicit), check_space_cast},
      {OP(IAddCarry), OP(SMulExtended), check_pair},
      {GLSL(ModfStruct), GLSL(FrexpStruct), check_pair},
      {OP(GroupAsyncCopy), OP(GroupAsyncCopy), check_async_copy},
      {OP(GroupNonUniformIAdd), OP(GroupNonUniformLogicalXor), check_clusters},
      {OP(GroupNonUniformRotateKHR), OP(GroupNonUniformRotateKHR), check_clusters},
      {OP(SDot), OP(SUDotAccSat), check_dot_product},
      {OP(CooperativeMatrixLoadKHR), OP(CooperativeMatrixStoreKHR), check_matrix_access},
      {OP(CooperativeMatrixMulAddKHR), OP(CooperativeMatrixMulAddKHR), check_matrix_product},
      {0, UINT32_MAX, check_other},
  };
  size_t row = 0;
  while (invocation->operation < rules[row].first || invocation->operation > rules[row].last)
    row++;
  need(invocation, invocation->arguments.count, "operands");
  rules[row].check(invocation);
}
